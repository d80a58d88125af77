//! Which text stands above which: a heading above a name, and a name above its description.

use std::collections::HashMap;

use super::{Font, Piece, median, share};

/// Ranks closer than this are the same to the eye.
const NOTICEABLE: f32 = 0.4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Style {
    font: Font,
    half_points: u16,
    capitals: bool,
}

impl Style {
    pub fn of(piece: &Piece) -> Style {
        let is_small = |c: char| c.is_lowercase() && c != 'ß';
        let opening = piece.text.split(is_small).next().unwrap_or_default();
        let enough = if opening.len() == piece.text.len() { 2 } else { 5 };
        Style {
            font: piece.font,
            half_points: (2.0 * piece.size).round().max(1.0) as u16,
            capitals: opening.chars().filter(|c| c.is_uppercase()).count() >= enough,
        }
    }

    pub fn size(self) -> f32 {
        f32::from(self.half_points) / 2.0
    }

    /// Whether only letter case could tell the two apart.
    pub fn same_type(self, other: Style) -> bool {
        self.without_case() == other.without_case()
    }

    pub fn without_case(self) -> Style {
        Style { capitals: false, ..self }
    }

    pub fn is_capitals(self) -> bool {
        self.capitals
    }

    /// How much it stands out by its looks alone. Bold adds about 1.
    pub fn prominence(self) -> f32 {
        let Font { weight, italic, colour: [red, green, blue], .. } = self.font;
        let (darkest, lightest) = (red.min(green).min(blue), red.max(green).max(blue));
        let coloured = lightest - darkest > 50;
        let grey = !coloured && (60..200).contains(&lightest);
        let signs = [(0.8, self.capitals), (-0.6, italic), (0.5, coloured), (-0.4, grey)];
        let marks: f32 = signs.iter().filter(|(_, holds)| *holds).map(|(worth, _)| worth).sum();
        6.0 * self.size().ln() + 0.35 * f32::from(weight) + marks
    }
}

/// One use of a style, at the start of a paragraph.
pub(crate) struct Sample<'a> {
    pub style: Style,
    pub text: &'a str,
    /// The empty space above and below the paragraph, in sizes of ordinary text.
    pub space: (f32, f32),
}

/// The order of a document's styles.
pub(crate) struct Ranks(HashMap<Style, f32>);

impl Ranks {
    /// Looks can mislead, and a font need not say that it is bold. But a title also keeps close to what
    /// follows it, is short, and starts with a capital.
    pub fn learn<'a>(samples: impl Iterator<Item = Sample<'a>>) -> Ranks {
        let mut uses: HashMap<Style, Vec<Sample>> = HashMap::new();
        samples.for_each(|sample| uses.entry(sample.style).or_default().push(sample));
        let rank = |(style, uses): (Style, Vec<Sample>)| {
            let usual = |measure: fn(&Sample) -> f32| median(uses.iter().map(measure)).unwrap_or_default();
            let leads = usual(|sample| (sample.space.0 - sample.space.1).clamp(-0.6, 0.6));
            let length = usual(|sample| (sample.text.len() as f32 / 25.0).ln().clamp(-0.5, 0.7));
            let lower_case = share(uses.iter().map(|sample| sample.text.starts_with(char::is_lowercase)));
            let trust = uses.len() as f32 / (uses.len() as f32 + 2.0);
            (style, style.prominence() + trust * (1.2 * leads - 0.6 * length - lower_case))
        };
        Ranks(uses.into_iter().map(rank).collect())
    }

    pub fn is_above(&self, style: Style, other: Style) -> bool {
        let rank = |style: Style| self.0.get(&style).copied().unwrap_or_else(|| style.prominence());
        match style.size() / other.size() {
            ..0.85 if style.prominence() < other.prominence() => false,
            1.15.. if style.prominence() > other.prominence() => true,
            _ => rank(style) > rank(other) + NOTICEABLE,
        }
    }
}
