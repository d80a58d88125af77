//! The vocabulary of menus.

use std::collections::HashSet;

use super::{Dish, MAX_PORTIONS};
use crate::pattern;

pub(super) const WEEKDAY: &str = "montag|dienstag|mittwoch|donnerstag|freitag|samstag|sonntag|\
    lunes|martes|mi[eé]rcoles|jueves|viernes|s[aá]bado|domingo";

const COURSE: &str = "entrantes|primeros|segundos|principales|postres|raciones|tapas|bebidas|ensaladas|carnes|\
    pescados|arroces|bocadillos|desayunos|vinos|cervezas|refrescos|vorspeisen|haupt(?:gerichte|speisen)|\
    nachspeisen|desserts|suppen|salate|beilagen|getränke|starters|mains";

const GROUP: &str = "studierende|studenten|schüler|bedienstete|mitarbeite(?:r|nde)|beschäftigte|\
    \\w*angehörige|gäste|externe?|interne?|kinder|erwachsene|senioren|adultos?|niños?|socios?";

const SIZE: &str = "(?:media|½|1/2)(?: ?raci[oó]n| ?rac\\.)?|ø ?\\d\\d|raci[oó]n(?: entera)?|entera|tapa|pincho|copa|botella|jarra|\
    barra|mesa|terraza|pequeñ[oa]|median[oa]|grande|familiar|\
    (?:kleine?|gro(?:ß|ss)e?|halbe|ganze)(?: portion)?|mittel|normal|glas|flasche|karaffe|tasse|kännchen|kl\\.|gr\\.|fl\\.|\
    (?:senioren|kinder)portion|als (?:vorspeise|hauptgang|hauptgericht|beilage)|(?:1/[248]|[¼½⅛]) ?(?:l|ltr|liter)\\b\\.?|\
    (?:ø ?)?\\d+(?:[.,]\\d+)? ?(?:ml|cl|ltr|l|liter|litros?|cm|kg|gr?|uds?|unidades|stück|stk|gänge|pases|courses)\\b\\.?";

/// Matches every name of a portion or customer group.
pub(super) fn labels() -> &'static regex::Regex {
    pattern!(r"(?i)(?:^|[\s(/|,:–-])(", SIZE, "|", GROUP, r")(?:\b|$|[\s):/|])")
}

/// Splits a portion or customer group off the end of the text.
pub(super) fn split_label(text: &str) -> (&str, Option<&str>) {
    let found = pattern!(r"(?i)(?:^|[\s(/|,:–-])\(?(", SIZE, "|", GROUP, r")\)?$").captures(text);
    let Some((all, label)) = found.and_then(|found| found.get(0).zip(found.get(1))) else {
        return (text, None);
    };
    let before = &text[..all.start()];
    // In "Jamón de media ración" or "Pizza 2,5 l" the label must not start inside a phrase or number.
    if is_unfinished(before.trim_end_matches([',', '-', ' ']))
        || all.as_str().starts_with(',') && before.ends_with(char::is_numeric)
    {
        return (text, None);
    }
    (before, Some(label.as_str()))
}

/// The portions in a line that holds nothing else.
pub(super) fn only_labels(text: &str) -> Option<Vec<String>> {
    let mut labels = Vec::new();
    let mut rest = text.trim_end_matches([':', '*', ' ']);
    while !rest.is_empty() && labels.len() < MAX_PORTIONS {
        let (before, label) = split_label(rest);
        labels.insert(0, label?.to_owned());
        rest = before.trim_end_matches([' ', '/', '|', '-', '–', '·']);
    }
    (rest.is_empty() && !labels.is_empty()).then_some(labels)
}

/// The portion that a table's column is for, such as "klein" in "Preis klein".
pub(super) fn portion_in_title(title: &str) -> Option<String> {
    split_label(title).1.map(str::to_owned)
}

pub(super) fn append_line(name: &mut String, line: &str) {
    if !name.is_empty() && !name.ends_with('-') {
        name.push(' ');
    }
    name.push_str(line);
}

pub(super) fn is_weekday(text: &str) -> bool {
    pattern!(r"(?i)^(?:", WEEKDAY, r")\b(?:[\s\d.,:/-]|den|de|\b\pL+\.? \d{4})*$").is_match(text)
}

/// A heading by its words alone.
pub(super) fn is_heading(text: &str) -> bool {
    is_weekday(text) || pattern!(r"(?i)^(?:", COURSE, r"|extras|gerichte? am [\d.]+):?$").is_match(text)
}

pub(super) fn is_set_meal(text: &str) -> bool {
    pattern!(r"(?i)^(?:men[uú] (?:del d[ií]a|degustaci[oó]n|infantil)|[\w -]{3,20}menü\b|menü [\dIVX]+$)")
        .is_match(text)
}

pub(super) fn is_column_title(text: &str) -> bool {
    pattern!(r"(?i)^(?:gerichte?|preise?|platos?|precios?|pvp|nr\.?|euros?|neu|nuevo|vegan[oa]?)\W*$")
        .is_match(text)
}

/// The next line must belong to this one.
pub(super) fn is_unfinished(text: &str) -> bool {
    pattern!(r"(?i)(?:[,&-]|\b(?:mit|in|an|auf|und|vom|von|dazu|im|con|de|del|y|al|en|a la))$").is_match(text)
}

pub(super) fn starts_description(text: &str) -> bool {
    text.starts_with(|c: char| c.is_lowercase() || c == '(')
}

/// "mit Pute" cannot be ordered without the dish above it.
pub(super) fn starts_variant(text: &str) -> bool {
    pattern!(r"(?i)^(?:mit|ohne|und|oder|dazu|als|vom|wahlweise|auch|con|sin|de|with)\b").is_match(text)
}

/// Words that make the amount beside them a change to another price.
pub(super) fn is_surcharge(text: &str) -> bool {
    pattern!(
        r"(?i)aufpreis|aufschlag|zuschlag|\bberechnen\b|änderung|umbestell|sup+l[eé]mento?|recargo|incremento|^add\b"
    )
    .is_match(text)
}

/// Things with a price that nobody eats.
pub(super) fn is_charge(name: &str) -> bool {
    pattern!(
        r"(?i)mindestbestell|liefer(?:ung|kosten|gebühr)|versand|gutschein|parkplatz|übernachtung|zimmer\b|stammkapital|",
        r"\babz(?:ug|üglich|gl)\b|nachlass|rabatt|ermäßigung|descuento|",
        r"pedido m[ií]nimo|env[ií]os?\b|a domicilio|habitaci[oó]n|\b(?:total|summe|tel|telefon|tel[eé]fono|fax|pfand)\b"
    )
    .is_match(name)
}

pub(super) fn is_shop(text: &str) -> bool {
    pattern!(
        r"(?i)add to (?:cart|basket|bag)|in den (?:warenkorb|einkaufswagen)|añadir a(?:l carrito| la cesta)|",
        r"aggiungi al carrello|ajouter au panier|in (?:de )?winkel(?:wagen|mand)|adicionar ao carrinho|",
        r"versandkosten|gastos de env[ií]o|artikelnummer|\bsku\b|\bshipping\b"
    )
    .is_match(text)
}

/// A menu names food, or calls itself a menu and has some. A shop must show much more.
pub(super) fn is_menu(dishes: &[Dish], text: &str) -> bool {
    let food = pattern!(
        r"(?i)schnitzel|suppe|salat|braten|wurst|kartoffel|pommes|nudel|spätzle|knödel|gulasch|käse|kuchen|gemüse|",
        r"hähnchen|schwein|filet|steak|strudel|eintopf|schorle|kaffee|bier\b|wein\b|so(?:ß|ss)e|sauce|frühstück|roulade|",
        r"\b(?:pizza|pasta|spaghetti|lasa(?:gne|ña)|risotto|burger|hamburguesa|sushi|curry|döner|gyros|taco|tiramis[uú]|",
        r"ensalad(?:a|illa)|croqueta|tortilla|jam[oó]n|queso|patata|brava|pollo|ternera|cerdo|solomillo|pulpo|calamar|",
        r"gamba|merluza|bacalao|at[uú]n|paella|arroz|sopa|gazpacho|salmorejo|tarta|flan|helado|tostada|bocadillo|",
        r"ostra|zander|fondue|chulet[oó]n|entrecot|lubina|caf[eé]|cerveza|caña|vino|agua|espresso|cappuccino|cola|pils|riesling|rioja|",
        r"reis|lachs|ente|rind|eis|tee|soup|salad|chicken|men[uú] del d[ií]a|",
        COURSE,
        r")(?:e?s)?\b"
    );
    let mut kinds = HashSet::new();
    let mut edible = 0;
    for dish in dishes {
        let words = format!("{} {}", dish.name, dish.section.as_deref().unwrap_or_default());
        let found: Vec<String> = food.find_iter(&words).map(|word| word.as_str().to_lowercase()).collect();
        edible += usize::from(!found.is_empty() || is_set_meal(&dish.name));
        kinds.extend(found);
    }
    if is_shop(text) {
        return kinds.len() >= 3 && edible * 2 >= dishes.len();
    }
    let has_title = has_title(text, dishes.len());
    // Where the names are foreign, the descriptions still name food.
    let is_described = || {
        let ingredients: HashSet<String> =
            food.find_iter(text).map(|word| word.as_str().to_lowercase()).collect();
        dishes.len() >= 8 && ingredients.len() >= 8
    };
    let is_food = if kinds.len() >= 2 { edible * 8 >= dishes.len() } else { edible == dishes.len() };
    let versions =
        dishes.iter().filter(|dish| dish.prices.iter().all(|price| price.could_be_version)).count();
    let is_titled_list = has_title && dishes.len() >= 3 && 2 * versions < dishes.len();
    !dishes.is_empty() && (is_titled_list || has_title && edible > 0 || is_food || is_described())
}

/// Whether the text around this many dishes calls itself a menu.
pub(super) fn has_title(text: &str, dishes: usize) -> bool {
    let titled = pattern!(
        r"(?i)(?:speise|getränke|wein|tages|wochen|mittags|abend|menü)n?karte|speiseplan|mittagstisch|\bcarta\b|men[uú] del d[ií]a|\b(?:",
        COURSE,
        r")\b"
    );
    let payment = pattern!(r"(?i)\bcarta (?:di |de cr[eé]dito|regalo)");
    // Such a word may be chance, in a footer or another language, so it is never enough for a price or two.
    text.lines()
        .any(|line| (dishes >= 5 || line.len() < 40) && titled.is_match(line) && !payment.is_match(line))
}

/// The legend that explains `2,25 € / 3,45 €`, such as "Studierende / Gäste".
pub(super) fn customer_groups(text: &str) -> Vec<String> {
    let legend = pattern!(r"(?i)\b(?:", GROUP, r")(?: ?[/|] ?(?:", GROUP, r"))+\b").find(text);
    legend
        .iter()
        .flat_map(|legend| legend.as_str().split(['/', '|']))
        .map(|name| name.trim().to_owned())
        .collect()
}

pub(super) fn vat_included(text: &str) -> Option<bool> {
    let without = pattern!(
        r"(?i)\bi\.?v\.?a\.? no incluido|no incluyen? (?:el )?iva\b|(?:\bsin|\bm[aá]s|\+) ?iva\b|(?:zzgl|zuzüglich|exkl).{0,25}(?:mwst|mehrwertsteuer)"
    );
    let with = pattern!(
        r"(?i)\bi\.?v\.?a\.? incl|incluyen? (?:el )?iva\b|(?:inkl|enthalten).{0,35}(?:mwst|mehrwertsteuer)"
    );
    if without.is_match(text) { Some(false) } else { with.is_match(text).then_some(true) }
}
