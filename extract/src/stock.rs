//! What shops' words say about stock, in the languages of Europe and a few more.

use crate::Availability;
use crate::words::mentions;

const PREORDER: &str = "pre-order*|preorder*|pre order|vorbestell*|précommande*|preventa|preordin*|forudbestil*|förbeställ*|förhandsbok*|forhåndsbestil*|ennakkotila*|předobjedn*|predobjedn*|przedsprzeda*|предзаказ*|予約受付|預購";
const BACKORDER: &str = "backorder*|back-order*|back order*|made to order|nachbestell*|lieferrückstand|sur commande|bajo pedido|su ordinazione|restordre|restnoter*|beställningsvara|bestillingsvare|na objednávku|na zamówienie|под заказ|під замовлення";
const OUT_OF_STOCK: &str = "out of stock|out-of-stock|sold out|sold-out|soldout|unavailable|discontinued|has been sold|has ended|has expired|ausverkauft|vergriffen|épuisé*|rupture|indisponib*|agotad*|esaurit*|esgotad*|indisponível|uitverkocht|udsolgt|utsolgt|tomt på lager|slut i lager|slut på lager|slutsåld*|tillfälligt slut|loppuunmyyty|loppu|vyprodán*|vypredan*|nedostupn*|niedostępn*|wyprzedan*|elfogyott|epuizat|rasprodan*|razprodan*|läbi müüdud|otsas|išparduota|tükendi|распродан*|закончил*|недоступ*|изчерпан*|εξαντλ*|在庫切れ|在庫なし|売り切れ|品切れ|缺貨|缺货|售完|售罄|无货|품절|hết hàng|ناموجود|غير متوفر";
const IN_STOCK: &str = "in stock|in-stock|instock|on stock|low stock|limited stock|ready to ship|auf lager|lagernd|vorrätig|lieferbar|sofort verfügbar|versandfertig|en stock|en existencia*|hay existencias|em stock|em estoque|in magazzino|disponibilità immediata|op voorraad|leverbaar|på lager|i lager|lagervara|varastossa|skladem|skladom|na sklade|na skladě|w magazynie|na stanie|raktáron|készleten|în stoc|in stoc|na zalogi|na zalihi|na stanju|laos|noliktavā|sandėlyje|stokta|в наличии|в наявності|в наличност|на складе|σε απόθεμα|在庫あり|現貨|现货|有货|有貨|còn hàng";
/// These speak of stock only when little else is said: `Available in five colours` does not.
const AVAILABLE: &str = "available|verfügbar|disponible|disponibles|disponibile|disponível|disponibil|beschikbaar|tilgængelig|tillgänglig|tilgjengelig|saatavilla|dostupné|dostupný|dostupno|dostępny|dostępne|elérhető|доступно|наличен|διαθέσιμο|متوفر|موجود";
const NEGATIONS: &str = "not|no|nicht|kein*|non|pas|plus|sin|sem|não|niet|ikke|ej|inte|ei|není|nie|nincs|nu|ni|nėra|nav|yok|нет|не|немає|няма|μη";
const NONE_LEFT: &str = "no stock|sin stock|sin existencias|sem stock|sem estoque|brak w magazynie|brak na stanie|brak towaru|hors stock";
/// Sentences about a time to come, a branch or a delivery say nothing of the stock now.
const OTHER_MATTERS: &str = "when|if|once|back in|again|notify|wenn|sobald|wieder|lorsque|quand|cuando|quando|zodra|når|när|kun|až|store|stores|filiale*|markt|magasin*|tienda*|negozi*|butik*|myymäl*|prodejn*|collect*|pickup|abholung";

/// The availability that a short text states: a term of schema.org, or words such as `Nicht auf Lager`.
pub(crate) fn read(text: &str) -> Option<Availability> {
    if let Some(term) = Availability::named(text) {
        return Some(term);
    }
    let text = text.to_lowercase();
    if matches!(
        text.trim_matches(|c: char| !c.is_alphabetic()),
        "sold" | "verkauft" | "vendu" | "vendido" | "solgt" | "såld"
    ) && !text.contains(|c: char| c.is_ascii_digit())
    {
        return Some(Availability::OutOfStock);
    }
    let has = |phrases| mentions(&text, phrases);
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).count();
    let is_negated = words <= 6 && has(NEGATIONS);
    let is_available = has(AVAILABLE) && (words <= 2 || is_negated);
    if has(PREORDER) {
        Some(Availability::Preorder)
    } else if has(BACKORDER) && !has(IN_STOCK) {
        Some(Availability::Backorder)
    } else if has(OUT_OF_STOCK) || has(NONE_LEFT) {
        // `Sold out, notify me` is about now, and `Sold out in your store` is not.
        (words <= 2
            || !has("store|stores|filiale*|magasin*|butik*|if|almost|nearly|fast|bientôt|casi|quasi|bijna"))
        .then_some(Availability::OutOfStock)
    } else if has(OTHER_MATTERS) || !(has(IN_STOCK) || is_available) {
        None
    } else if is_negated || text.starts_with("0 ") {
        Some(Availability::OutOfStock)
    } else {
        Some(Availability::InStock)
    }
}

/// The same for a field that is known to be about stock, so that a flag or a count says it too.
pub(crate) fn read_value(text: &str) -> Option<Availability> {
    let in_stock = match text.trim().to_lowercase().as_str() {
        "true" | "yes" => true,
        "false" | "no" => false,
        other if let Ok(count) = other.parse::<i64>() => count > 0,
        other => return read(other.split_once(": ").map_or(other, |(_label, words)| words)),
    };
    Some(if in_stock { Availability::InStock } else { Availability::OutOfStock })
}
