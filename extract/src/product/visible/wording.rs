//! What the words beside an amount say about it.

use crate::words::{find_phrase, mentions};
use crate::{pattern, terms};

const PRICE: &str = "price|preis|prix|precio|prezzo|preço|prijs|pris|cena|hinta|hind|kaina|ár|preț|pret|fiyat*|цена|ціна|τιμή|now|jetzt|nur|nu|nå|only|ahora|価格|售價|特價|价格|판매가|السعر";
const FORMER: &str = "was|rrp|msrp|uvp|statt|list price|regular price|retail price|original*|old price|compare at|før*|förr|tidigare|ord|ord.pris|vejl*|veil*|rek|původn*|běžná|bežná|antes|pvp|avant|prix conseillé|listino|adviesprijs|старая|lowest|najniższa|原價|原价|定価|정가";
const OTHER_BEFORE: &str = "shipping|delivery|postage|versand*|lieferung|livraison|envío|spedizione|verzend*|frakt*|fragt*|levering|leverans|doprav*|poštovné|dostaw*|wysyłka|toimitus*|доставк*|배송*|運費|送料|sav*|spar|spara|sparen|ersparnis|économi*|ahorr*|risparmi*|ušetří*|sleva|zľava|oszczędz*|экономия|скидка|discount|rabatt|over|above|under|über|dès|nad|orders|spend|deposit|pfand|pant|cuotas|instal*|payments|raten|total|subtotal|coupon|voucher|gutschein|approx*|eco*|éco*|dont";
const OTHER_AFTER: &str = "off|shipping|delivery|postage|versand|livraison|de réduction|rabatt|gespart|gutschein|voucher|coupon|cashback|a month|monthly|mtl|im monat|par mois|al mes|per|pro|pr|할인|적립*";
/// The EU makes a sale state the lowest price of the past 30 days.
const LOWEST: &str = "lowest|niedrigste*|bestpreis|günstigste*|najniższ*|lägsta|laveste|nejnižší|najnižši*|plus bas|más bajo|più basso|mais baixo|laagste|alin";
const MEMBERS: &str = "member*|medlem*|mitglied*|klub*|club*|loyalty|socios|leden*|adhérent*|fidélité|kundenkarte|kanta-asiakas*|věrnostní*|s kartou|z kartą";
const OTHERS: &str =
    "non-member*|non member*|nonmember*|ikke medlem*|ikke-medlem*|icke-medlem*|nichtmitglied*|no socios|bez";
const FROM: &str = "from|ab|fra|från|od|desde|vanaf|à partir de|a partire da|alkaen|от|starting at";
const BUY: &str = "add to*|buy|order now|jetzt bestellen|commander|objednat|заказать|カートに|加入|立即購買|立即购买|구매|mua|beli|sepete|خرید|warenkorb|kaufen|panier|acheter|carrito|cesta|comprar|carrello|acquista|carrinho|winkelwagen|bestel*|kurv*|handlekurv*|varukorg*|kundvagn*|köp|køb|kjøp|košík*|koupit|kúpiť|koszyk*|košaric*|kosárba|ostoskori*|korvi|grozam|krepšel*|sepete|coș|корзин*|купить|купити|καλάθι|カート|購物車|购物车|장바구니|구매하기|السلة";
const NOT_BUYING: &str = "wish*|list|favo*|compar*|registry|merk*|view|go to|zum|voir|ver|my|mein*|mon|how|where|guide|empty|leer|vide|0";
const CONTACT_SELLER: &str = "contact seller|contact the seller|email seller|message seller|make offer|make an offer|place bid|anbieter kontaktieren|verkäufer kontaktieren|nachricht an|nachricht schreiben|contacter le vendeur|contactar con el vendedor|contatta il venditore|kontakt sælger|kontakta säljaren|написать продавцу|показать телефон*";
const OTHER_PRODUCTS: &str = "related|similar|recommended|recommendations|also like|also bought|also viewed|might like|recently viewed|bought together|more from|other products|ähnliche|empfehl*|kauften auch|zuletzt angesehen|zubehör|similaires|aimerez|associés|relacionados|similares|correlati|simili|gerelateerde|relaterede|relaterade|relaterte|lignende|liknande|související|podobné|podobne|polecane|похожие|рекомендуем*";
const NO_PRICE: &str = "free|free to play|gratis|gratuit|kostenlos|zdarma|on request|upon request|call for price|auf anfrage|sur demande|sur devis|consultar|su richiesta|op aanvraag|na dotaz|по запросу";
const SERVICE_PAGES: &str = "delivery|shipping|returns|payment|terms|about|contact|faq|help|privacy|versand*|lieferung|zahlung*|agb|über uns|kontakt*|livraison|paiement|conditions|envío*|spedizion*|verzend*|levering|leverans|frakt|fragt|doprava|dostawa|доставка";
const REVIEW_FORM: &str = "write a review|leave a review|add a review|write your review|reviews for|reviews of|bewertung schreiben|écrire un avis|email a friend|ask a question";
const LIST_CONTROLS: &str = "sort by|sorted by|sortieren*|sortierung|trier par|ordenar por|ordina per|sorteer op|sorter efter|sorter etter|sortera*|řadit*|seřadit*|sortuj*|сортиров*|per page|pro seite|par page|showing all|showing 1";
/// How much of the text on either side is an amount's label, in bytes.
const LABEL_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wording {
    pub price: bool,
    pub former: bool,
    /// Delivery, a saving, an instalment, a price per kilogram or the like.
    pub other_amount: bool,
    pub from: bool,
    /// It is for members only, or expressly for everyone else.
    pub members: Option<bool>,
    /// Words stand before it that none of these explain.
    pub unexplained: bool,
    pub vat_included: Option<bool>,
}

impl Wording {
    /// `before` and `after` reach to the neighbouring amounts or the ends of the line.
    pub fn read(before: &str, after: &str, ends_line: bool) -> Self {
        let last = |bytes: usize| {
            before[before.ceil_char_boundary(before.len().saturating_sub(bytes))..].to_lowercase()
        };
        let (sentence, before) = (last(3 * LABEL_BYTES), last(LABEL_BYTES));
        let is_past_low = sentence.contains("30") && mentions(&sentence, LOWEST);
        let is_bulk =
            find_phrase(&before, FROM).is_some_and(|at| before[at..].contains(|c: char| c.is_ascii_digit()));
        let after = after[..after.floor_char_boundary(LABEL_BYTES)].to_lowercase();
        // The currency may stand between the number and what is said of it.
        let sign = after.trim_start().split([' ', '/']).next().unwrap_or_default();
        let is_sign =
            crate::price::scan(&format!("1 {sign}")).any(|found| found.marked) || sign.ends_with('-');
        let said = after.trim_start().strip_prefix(sign).filter(|_| is_sign).unwrap_or(&after).trim_start();
        let is_each = mentions(said, "each|ea|item|piece|unit|pc|pcs|st|stk|stück|ks|szt|шт|pair|pack");
        let is_rate = !is_each
            && (said
                .strip_prefix('/')
                .is_some_and(|unit| ends_line || unit.trim_start().starts_with(char::is_alphabetic))
                || find_phrase(said, OTHER_AFTER) == Some(0));
        let operator = before.trim_end_matches(|c: char| c.is_whitespace() || "$£€".contains(c));
        let is_added = operator.ends_with(['+', '='])
            || operator.ends_with(" x")
            || operator == "x"
            || (operator.ends_with('-')
                && !before.ends_with("- ")
                && operator.trim().len() == 1
                && before.starts_with('-'));
        let (price, from) = (mentions(&before, PRICE), mentions(&before, FROM));
        // No currency's sign or code has four letters.
        let has_words = before.split(|c: char| !c.is_alphabetic()).any(|word| word.chars().count() > 3);
        Wording {
            price,
            unexplained: has_words && !price && !from,
            former: mentions(&before, FORMER),
            other_amount: is_rate || is_added || is_past_low || is_bulk || mentions(&before, OTHER_BEFORE),
            members: [before.as_str(), if ends_line { said } else { "" }]
                .into_iter()
                .find(|label| mentions(label, MEMBERS))
                .map(|label| !mentions(label, OTHERS)),
            from: from || said.starts_with('~') || (!ends_line && said.starts_with(['-', '–'])),
            vat_included: if ends_line {
                terms::vat_label(said).or(terms::vat_label(&before))
            } else {
                terms::vat_label(&before).or(terms::vat_label(said))
            },
        }
    }
}

pub(super) fn invites_to_buy(label: &str) -> bool {
    short(label, 60).is_some_and(|label| mentions(&label, BUY) && !mentions(&label, NOT_BUYING))
}

pub(super) fn invites_to_contact_seller(label: &str) -> bool {
    short(label, 60).is_some_and(|label| label == "reply" || mentions(&label, CONTACT_SELLER))
}

pub(super) fn announces_other_products(heading: &str) -> bool {
    short(heading, 80).is_some_and(|heading| mentions(&heading, OTHER_PRODUCTS))
}

pub(super) fn announces_variants(line: &str) -> bool {
    pattern!(r"(?i)^ ?varia(nt|tion)(s|en|es|er|i|y)?:? ?$").is_match(line)
}

/// `Free shipping` is not about the price.
pub(super) fn says_no_price(line: &str) -> bool {
    short(line, 30).is_some_and(|line| mentions(&line, NO_PRICE) && !mentions(&line, OTHER_BEFORE))
}

pub(super) fn names_a_service_page(heading: &str) -> bool {
    let heading = heading.to_lowercase();
    mentions(&heading, REVIEW_FORM)
        || (heading.split(' ').count() <= 4 && find_phrase(&heading, SERVICE_PAGES) == Some(0))
}

pub(super) fn arranges_a_list(line: &str) -> bool {
    short(line, 80).is_some_and(|line| mentions(&line, LIST_CONTROLS))
}

pub(super) fn names_a_period(text: &str) -> bool {
    mentions(&text.to_lowercase(), "day*|week*|hour*|tag*|woche*|jour*|día*|dag*|dn*|h")
}

/// What follows a label such as `Availability:`. It is empty if the label has a line of its own.
pub(super) fn after_stock_label(line: &str) -> Option<&str> {
    let label = pattern!(
        r"(?i)^ ?(?:availability|stock(?: status| level)?|verfügbarkeit|lager(?:status|bestand)|disponibilit[éà]|disponibilidade?|beschikbaarheid|voorraad|saatavuus|dostupnos[tť]|dostępność|elérhetőség|наличие|наявність|наличност) ?(?:[:：]|$)|^ ?in stock:"
    );
    label.find(line).map(|label| line[label.end()..].trim())
}

fn short(text: &str, most_bytes: usize) -> Option<String> {
    (!text.is_empty() && text.len() < most_bytes).then(|| text.to_lowercase())
}
