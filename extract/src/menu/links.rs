//! Ranks a restaurant's links.

use url::Url;

use crate::pattern;

/// How likely a link is to lead to the menu: above zero promising, below zero not worth a request.
pub fn link_promise(url: &Url, text: &str) -> i32 {
    let path = url.path().to_lowercase();
    if pattern!(r"\.(?:jpe?g|png|gif|webp|avif|svg|mp[34]|mov|webm|zip|docx?|css|js|ics)$").is_match(&path) {
        return -100;
    }
    // The query decoder also undoes a path's percent-encoding.
    let address = format!("{path} {}", url.query().unwrap_or_default());
    let address: Vec<String> = url::form_urlencoded::parse(address.as_bytes())
        .map(|(key, value)| format!("{key} {value}"))
        .collect();
    let address = address.join(" ").replace('_', " ");
    let (in_address, in_text) = (promise(&address), promise(text));
    let score = in_address.max(in_text) + in_address.min(in_text) / 4;
    let unwanted = pattern!(
        r"(?i)impressum|datenschutz|\bagb\b|legal|privac|cookie|galer[ií]|gallery|\bfotos?\b|\bbilder|reserv|booking|",
        r"\bblog|noticias|\bnews|[ck]onta[ck]t|anfahrt|\bjobs?\b|empleo|karriere|gutschein|regalo|al[eé]rgen|allergen|login"
    );
    let penalty = if unwanted.is_match(&address) || unwanted.is_match(text) { 90 } else { 0 };
    score + if path.ends_with(".pdf") { 20 } else { 0 } - penalty
}

fn promise(words: &str) -> i32 {
    let tiers = [
        (100, pattern!(r"(?i)speise-?n?karte|\b(?:la|nuestra)?cartas?(?:\b|\d)")),
        (
            80,
            pattern!(
                r"(?i)\bmen(?:[uúü]|ue)s?(?:\b|\d)|speise|mittags?(?:tisch|karte|men)|(?:tages|wochen|abend|men(?:ü|ue?))karte"
            ),
        ),
        (
            50,
            pattern!(
                r"(?i)getr(?:ä|ae|a)nke|weinkarte|\b(?:karte|essen|gerichte|platos|tapas|raciones|postres|vinos|bebidas|comida|food|drinks)\b"
            ),
        ),
        (20, pattern!(r"(?i)restaurant|k(?:ü|ue)che|cocina|gastronom|preise|precios|fr(?:ü|ue)hst|desayuno")),
    ];
    tiers.iter().find(|(_, tier)| tier.is_match(words)).map_or(0, |(score, _)| *score)
}
