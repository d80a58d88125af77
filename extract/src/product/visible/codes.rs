//! The codes that a page prints for its product.

use regex::Regex;

use super::scene::Scene;
use crate::words::tidy;
use crate::{gtin, pattern};

/// A label starts its text, or follows a separator or one short word, as in `Our ref`.
const START: &str = r"(?i)(?:^(?:\p{L}{2,4} )?|[|(\[•·,;/–] ?)(?:";
const END: &str = r")(?:[\s.:：#№°º]+|$)";
const SKU: &str = r"sku(?: ?(?:code|number|id))?|asin|(?:item|product|prod\.?|article|art\.?|artikel|catalog(?:ue)?|cat\.|stock|style|order|bestell|vare|varu|produkt|ad|post|listing|lot|web|best\.)[ -]?(?:code|number|nummer|no|nr|n|id|ref(?:erence)?|kode?|#)|r[ée]f[ée]rence(?: produit| article)?|referencia|referência|riferimento|code (?:article|produit)|c[oó]d(?:igo|ice|\.)?(?: d[eio]l?)? (?:art(?:[ií]colo|[ií]culo|igo)?|prod(?:otto|ucto|uto|us)?)|n[úu]mero de art[ií]culo|n[°º] d.article|k[óo]d (?:produktu|zboží|tovaru|towaru|výrobku)|(?:katalogové|objednací|objednávacie) číslo|n(?:ume)?r (?:katalogowy|artykułu|produktu)|indeks|cikkszám|termékkód|šifra(?: artikla| proizvoda| izdelka)?|tuote(?:numero|koodi|nro)|tootekood|prekės kodas|preces kods|(?:ürün|stok) kodu|κωδικός(?: προϊόντος)?|артикул|код (?:товара|товару|продукта)|(?:商品|產品|产品)(?:編號|编号|番号|コード|貨號|货号)|品番|貨號|货号|상품 ?(?:번호|코드)|mã (?:sản phẩm|sp)|รหัสสินค้า|كود المنتج|کد (?:محصول|کالا)|מק.ט";
const LESSER: &str = r"r[ée]f|art|арт|code|c[oó]d(?:igo|ice)?|k[óo]d|kood|код|id|item|nr|symbol|anzeige|model+[eo]?(?: (?:number|no))?|модель|(?:part|mfr) ?(?:number|no|#)|mpn|upc|\p{Hangul}{1,3}번호";
const GTIN: &str = r"(?:ean|gtin|isbn)(?:[ -]?(?:13|code|nr|nummer))?|upc|barcode";
const LONGEST_CODE: usize = 40;

/// The code under a label such as `Item no.`, else in an element whose class names it.
pub(super) fn sku(scene: &Scene) -> Option<String> {
    let classed = || {
        let boxes = scene.layout.boxes.iter().filter(|inner| (3..=LONGEST_CODE).contains(&inner.range.len()));
        let named = boxes.filter(|inner| inner.traits().sku && !scene.is_box_apart(inner));
        named.filter_map(|inner| code(scene.layout.text_of(&inner.range))).next()
    };
    labelled(scene, pattern!(START, SKU, END), code).or_else(classed)
}

pub(super) fn gtin(scene: &Scene) -> Option<String> {
    labelled(scene, pattern!(START, GTIN, END), |text| gtin::parse(text.split_whitespace().next()?))
}

pub(super) fn lesser_code(scene: &Scene) -> Option<String> {
    let in_form = || {
        let mut own = scene.layout.boxes.iter().filter(|inner| scene.distance(inner.range.start) < 2000);
        own.find_map(|inner| {
            let element = inner.element;
            let named = element.attr("name").filter(|name| name.to_ascii_lowercase().ends_with("sku"));
            let value = named
                .and(element.attr("value"))
                .or(element.attr("data-sku"))
                .or(element.attr("data-product-sku"));
            value.filter(|_| !scene.is_box_apart(inner)).and_then(code)
        })
    };
    scene.heading.as_ref()?;
    labelled(scene, pattern!(START, LESSER, END), |text| {
        code(text).filter(|code| gtin::parse(code).is_none())
    })
    .or_else(in_form)
}

/// The value nearest to the heading that follows one of these labels, in the same element or a later one.
fn labelled(scene: &Scene, label: &Regex, read: fn(&str) -> Option<String>) -> Option<String> {
    let layout = &scene.layout;
    let is_filler = |c: char| c.is_whitespace() || ".:：#№|".contains(c);
    let found = layout.pieces().filter(|(_, piece)| piece.len() < 200).filter_map(|(at, piece)| {
        label.find_iter(piece).find_map(|label| {
            let after = &layout.text[at + label.end()..];
            let start = layout.text.len() - after.trim_start_matches(is_filler).len();
            let end = layout.boxes_at(start).next()?.range.end;
            let value = read(layout.text_of(&(start..end.min(start + 3 * LONGEST_CODE))).lines().next()?)?;
            (!scene.is_apart(at)).then_some((scene.distance(at), value))
        })
    });
    found.min().map(|(_, value)| value)
}

/// The code at the start of a text: one word with a digit, or a few that belong together (`AB 1234`).
fn code(text: &str) -> Option<String> {
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    let is_code_like = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_./+".contains(c));
    let text = text.split(['|', ')', ']', ';', '•', '·']).next()?.trim().trim_end_matches([',', '.']);
    let words: Vec<&str> = text.split_whitespace().collect();
    let first = words.first()?.trim_end_matches([',', '.']);
    let is_capitals = |word: &str| !word.contains(char::is_lowercase) && word.contains(char::is_alphabetic);
    let code = match words[..] {
        [_, last] if !has_digit(first) && has_digit(last) && first.len() <= 8 => text,
        [_, _, ..]
            if words.len() <= 4
                && words.iter().all(|word| word.bytes().all(|byte| byte.is_ascii_digit())) =>
        {
            text
        }
        [_] if is_capitals(first) || first.contains(['-', '_']) => first,
        _ if has_digit(first) => first,
        _ => return None,
    };
    let is_sound =
        code.split(' ').all(is_code_like) && code.chars().filter(|c| c.is_alphanumeric()).count() >= 3;
    tidy(code).filter(|_| is_sound && code.len() <= LONGEST_CODE)
}
