//! What the words beside an amount say about it.

use crate::words::{find_phrase, mentions};
use crate::{gtin, terms};

const PRICE: &str = "price|preis|prix|precio|prezzo|preço|prijs|pris|cena|hinta|hind|kaina|ár|preț|pret|fiyat*|цена|ціна|τιμή|now|jetzt|nur|nu|nå|only|ahora|価格|售價|特價|价格|판매가|السعر";
const FORMER: &str = "was|rrp|msrp|uvp|statt|list price|regular price|retail price|original*|old price|compare at|før*|förr|tidigare|ord|ord.pris|vejl*|veil*|rek|původn*|běžná|bežná|antes|pvp|avant|prix conseillé|listino|adviesprijs|старая|lowest|najniższa|原價|原价|定価|정가";
const OTHER_BEFORE: &str = "shipping|delivery|postage|versand*|lieferung|livraison|envío|spedizione|verzend*|frakt*|fragt*|levering|leverans|doprav*|poštovné|dostaw*|wysyłka|toimitus*|доставк*|배송*|運費|送料|sav*|spar|spara|sparen|ersparnis|économi*|ahorr*|risparmi*|ušetří*|sleva|zľava|oszczędz*|экономия|скидка|discount|rabatt|over|above|under|über|dès|nad|orders|spend|deposit|pfand|pant|cuotas|instal*|payments|raten|total|subtotal|coupon|voucher|gutschein|approx*|eco*|éco*|dont";
const OTHER_AFTER: &str = "off|shipping|delivery|postage|versand|livraison|de réduction|rabatt|gespart|gutschein|voucher|coupon|cashback|a month|monthly|mtl|im monat|par mois|al mes|per|pro|pr|할인|적립*";
/// The EU makes a sale state the lowest price of the past 30 days.
const LOWEST: &str = "lowest|niedrigste*|bestpreis|günstigste*|najniższ*|lägsta|laveste|nejnižší|najnižši*|plus bas|más bajo|più basso|mais baixo|laagste|alin";
const MEMBERS: &str = "member*|medlem*|mitglied*|klubb*|club price|socios|leden*";
const FROM: &str = "from|ab|fra|från|od|desde|vanaf|à partir de|a partire da|alkaen|от|starting at";
const BUY: &str = "add to cart|add to basket|add to bag|add to trolley|buy|warenkorb|kaufen|panier|acheter|carrito|cesta|comprar|carrello|acquista|carrinho|winkelwagen|bestel*|kurv*|handlekurv*|varukorg*|kundvagn*|köp|køb|kjøp|košík*|koupit|kúpiť|koszyk*|košaric*|kosárba|ostoskori*|korvi|grozam|krepšel*|sepete|coș|корзин*|купить|купити|καλάθι|カート|購物車|购物车|장바구니|구매하기|السلة";
const SKU: &str = "sku|art.-nr|art.nr|art. nr|artnr|artikelnummer|artikelnr|artikel-nr|varenummer|varenr|item no|item number|item code|product code|article number|référence|réf|ref|referencia|codice|código|kód|kod produktu|šifra|tuotenumero|артикул|код товара|商品編號|商品番号";
const GTIN: &str = "ean|gtin|upc|isbn|barcode";
/// How much of the text on either side is an amount's label, in bytes.
const LABEL_BYTES: usize = 32;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Wording {
    pub price: bool,
    pub former: bool,
    /// Delivery, a saving, an instalment, a price per kilogram or the like.
    pub other_amount: bool,
    pub from: bool,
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
            other_amount: is_rate
                || is_added
                || is_past_low
                || is_bulk
                || mentions(&before, MEMBERS)
                || mentions(&before, OTHER_BEFORE),
            from: from || said.starts_with('~') || (!ends_line && said.starts_with(['-', '–'])),
            vat_included: if ends_line {
                terms::vat_label(said).or(terms::vat_label(&before))
            } else {
                terms::vat_label(&before).or(terms::vat_label(said))
            },
        }
    }
}

pub(super) fn is_buy_button(line: &str) -> bool {
    line.len() < 60 && mentions(&line.to_lowercase(), BUY)
}

/// The code that follows a label such as `SKU:`, on its line or the next.
pub(super) fn labelled_sku(line: &str, next: &str) -> Option<String> {
    let code = labelled(line, next, SKU)?.split_whitespace().next()?.trim_end_matches([',', '.', '|']);
    (code.chars().filter(|c| c.is_alphanumeric()).count() >= 3 && code.contains(|c: char| c.is_ascii_digit()))
        .then(|| code.into())
}

pub(super) fn labelled_gtin(line: &str, next: &str) -> Option<String> {
    gtin::parse(labelled(line, next, GTIN)?.split_whitespace().next()?)
}

fn labelled<'a>(line: &'a str, next: &'a str, labels: &str) -> Option<&'a str> {
    let (label, value) = line.split_once([':', '：', '#']).unwrap_or((line, ""));
    let is_label = label.len() < 30 && find_phrase(&label.trim().to_lowercase(), labels) == Some(0);
    is_label.then_some(if value.trim().is_empty() { next } else { value })
}
