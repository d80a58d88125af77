//! Tells a challenge page from an ordinary one while the body streams.
//!
//! Ordinary pages load bot-protection scripts and show captchas in their forms, so a marker alone is
//! no evidence. A challenge is HTML with a marker, very little visible text, and no product data or
//! contact form.

use crate::robots::BARE_METAL;

/// More visible characters than any challenge page shows.
const LITTLE_TEXT: u16 = 1000;
/// Challenge pages with inline fonts and scripts stay well under this.
const LARGEST_CHALLENGE: u32 = 512 * 1024;
/// Imperva's script is on its customers' ordinary pages too, so it counts only on a nearly empty one.
const NEARLY_EMPTY_BYTES: u32 = 4096;
const NEARLY_NO_TEXT: u16 = 100;
/// How many of the latest bytes are compared with the signs.
const WINDOW: usize = 16;
const JSON_LD: &[u8] = b"application/ld+j";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Sign {
    Marker,
    WeakMarker,
    Ordinary,
    CodeStarts,
    CodeEnds,
}

/// In lower case, and from 4 to 16 bytes long to fit the window.
const SIGNS: [(&[u8], Sign); 30] = [
    (b"_cf_chl_opt", Sign::Marker),
    (b"e>just a moment", Sign::Marker),
    (b"e>attention requ", Sign::Marker),
    (b"ing your browser", Sign::Marker),
    (b"you are human", Sign::Marker),
    (b"you are a human", Sign::Marker),
    (b"are you a robot", Sign::Marker),
    (b"captcha-delivery", Sign::Marker),
    (b"px-captcha", Sign::Marker),
    (b"/validatecaptcha", Sign::Marker),
    (b"sgcaptcha", Sign::Marker),
    (b"sg-captcha", Sign::Marker),
    (b"gokuprops", Sign::Marker),
    (b"capsula incident", Sign::Marker),
    (b"capsula_resource", Sign::WeakMarker),
    (JSON_LD, Sign::Ordinary),
    (b"itemprop=\"price", Sign::Ordinary),
    (b"org/product", Sign::Ordinary),
    (b"org/menu", Sign::Ordinary),
    (b":price:amount", Sign::Ordinary),
    (b"<textarea", Sign::Ordinary),
    (b"type=\"email", Sign::Ordinary),
    (b"<urlset", Sign::Ordinary),
    (b"<rss", Sign::Ordinary),
    (b"<feed", Sign::Ordinary),
    (b"<shopitem", Sign::Ordinary),
    (b"<script", Sign::CodeStarts),
    (b"<style", Sign::CodeStarts),
    (b"</script", Sign::CodeEnds),
    (b"</style", Sign::CodeEnds),
];

/// The last four bytes of each sign.
static ENDINGS: [u32; SIGNS.len()] = {
    let mut endings = [0; SIGNS.len()];
    let mut index = 0;
    while index < SIGNS.len() {
        let Some(ending) = SIGNS[index].0.last_chunk() else { panic!("a sign has four bytes or more") };
        endings[index] = u32::from_be_bytes(*ending);
        index += 1;
    }
    endings
};

/// A Bloom filter over the endings, so that most bytes cost one lookup.
static MAYBE_SIGN: [u8; 256] = {
    let mut filter = [0; 256];
    let mut index = 0;
    while index < SIGNS.len() {
        let slot = slot(ENDINGS[index]);
        filter[slot / 8] |= 1 << (slot % 8);
        index += 1;
    }
    filter
};

/// It ignores the bit that tells a letter's case.
const fn slot(last_bytes: u32) -> usize {
    ((last_bytes | 0x2020_2020).wrapping_mul(0x9e37_79b1) >> 21) as usize
}

#[inline]
fn may_end_sign(last_bytes: u32) -> bool {
    let slot = slot(last_bytes);
    BARE_METAL || MAYBE_SIGN[slot / 8] >> (slot % 8) & 1 == 1
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ChallengeDetector {
    /// The last 16 bytes in lower case, as two halves so that a permit stays 8-byte aligned.
    window: (u64, u64),
    bytes: u32,
    visible: u16,
    started: bool,
    in_tag: bool,
    in_code: bool,
    has_code: bool,
    marker: bool,
    weak_marker: bool,
    ordinary: bool,
}

impl ChallengeDetector {
    pub fn push(&mut self, chunk: &[u8]) {
        // Most product pages say what they are, and one search finds that far sooner than the loop.
        if !BARE_METAL
            && !self.ordinary
            && chunk.len() >= WINDOW
            && memchr::memmem::find(chunk, JSON_LD).is_some()
        {
            self.ordinary = true;
        }
        // A copy, which the compiler can keep in registers.
        let (mut detector, mut at) = (*self, 0);
        while let Some(byte) = chunk.get(at).filter(|_| !detector.ordinary) {
            detector.take(byte.to_ascii_lowercase());
            at += 1;
            if !BARE_METAL && (detector.in_tag || detector.in_code) && at >= WINDOW {
                at += detector.skip_markup(&chunk[at - WINDOW..]);
            }
        }
        *self = detector;
    }

    /// Skips the bytes of a tag or script up to the next that may matter, and gives their number. `bytes` starts
    /// with the last [`WINDOW`] bytes that were read.
    #[inline]
    fn skip_markup(&mut self, bytes: &[u8]) -> usize {
        let can_skip =
            |four: &&[u8; 4]| !matches!(four[3], b'<' | b'>') && !may_end_sign(u32::from_be_bytes(**four));
        let count = bytes[WINDOW - 3..].array_windows().take_while(can_skip).count();
        if let Some(mut window) = bytes[count..].first_chunk::<WINDOW>().copied() {
            window.make_ascii_lowercase();
            let window = u128::from_be_bytes(window);
            self.window = ((window >> 64) as u64, window as u64);
        }
        self.bytes = self.bytes.saturating_add(count.try_into().unwrap_or(u32::MAX));
        self.ordinary |= self.bytes > LARGEST_CHALLENGE;
        count
    }

    #[inline]
    fn take(&mut self, byte: u8) {
        let blank = byte.is_ascii_whitespace() || self.bytes < 3 && b"\xef\xbb\xbf".contains(&byte);
        if !self.started && !blank {
            self.started = true;
            // robots.txt and JSON may well mention a vendor's paths.
            self.ordinary = byte != b'<';
        }
        self.bytes += 1;
        match byte {
            b'<' => self.in_tag = true,
            b'>' => self.in_tag = false,
            _ => self.visible += u16::from(!(blank || self.in_tag || self.in_code)),
        }
        self.ordinary |= self.visible > LITTLE_TEXT || self.bytes > LARGEST_CHALLENGE;
        let (older, newer) = self.window;
        self.window = (older << 8 | newer >> 56, newer << 8 | u64::from(byte));
        if may_end_sign(self.window.1 as u32) {
            match sign_ending(self.window) {
                Some(Sign::Marker) => self.marker = true,
                Some(Sign::WeakMarker) => self.weak_marker = true,
                Some(Sign::Ordinary) => self.ordinary = true,
                Some(Sign::CodeStarts) => (self.in_code, self.has_code) = (true, true),
                Some(Sign::CodeEnds) => self.in_code = false,
                None => {}
            }
        }
    }

    #[inline]
    pub fn is_challenge(&self) -> bool {
        let nearly_empty = self.bytes < NEARLY_EMPTY_BYTES && self.visible < NEARLY_NO_TEXT;
        !self.ordinary && (self.marker || self.weak_marker && nearly_empty)
    }

    /// Whether the body held nothing but white space and tags: no text, data or script.
    pub fn is_blank(&self) -> bool {
        self.visible == 0 && !self.ordinary && !self.has_code
    }
}

fn sign_ending((older, newer): (u64, u64)) -> Option<Sign> {
    let window = (u128::from(older) << 64 | u128::from(newer)).to_be_bytes();
    let mut candidates = ENDINGS.iter().zip(&SIGNS).filter(|(ending, _)| **ending == newer as u32);
    candidates.find(|(_, (text, _))| window.ends_with(text)).map(|(_, (_, sign))| *sign)
}

#[cfg(test)]
mod tests {
    extern crate std;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn skipping_changes_no_verdict(parts in prop::collection::vec((0..60_usize, any::<bool>()), 0..14)) {
            let fillers: [&[u8]; 5] = [b"<a class='a rather long name' ", b">", b"<", b" ", b"var x = 1 + 2 + 3 + 4;"];
            let mut page = b"<html lang='en'>".to_vec();
            for (number, is_upper) in parts {
                let part = SIGNS.get(number).map_or(fillers[number % fillers.len()], |sign| sign.0);
                page.extend(if is_upper { part.to_ascii_uppercase() } else { part.to_vec() });
            }
            let [whole, bytewise] = [page.len(), 1].map(|size| {
                let mut detector = ChallengeDetector::default();
                page.chunks(size).for_each(|chunk| detector.push(chunk));
                (!detector.ordinary).then(|| std::format!("{detector:?}"))
            });
            prop_assert_eq!(whole, bytewise);
        }
    }
}
