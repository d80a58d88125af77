use mannerly_extract::product::Options;
use mannerly_extract::{Availability, Context, Source};

use crate::{decimal, json_ld, offers, prices};

fn page(body: &str) -> String {
    format!(
        "<title>Steel kettle | Shop</title><div>Free shipping over 50 €</div><main><h1>Steel kettle</h1>{body}</main>"
    )
}

fn tiles() -> String {
    (1..4).map(|n| format!("<li class=tile><a href=/p{n}><img src=a.jpg>Mug</a><span class=price>{n},50 €</span><button>Add to cart</button>")).collect()
}

#[test]
fn the_current_price_in_common_layouts() {
    for (body, price) in [
        ("<p class=price>1.249 €", "1249"),
        ("<p class=price><del>99,00 €</del> <ins>89,95 €</ins>", "89.95"),
        ("<span class=old-price>$30.00</span> <span class=price>$25.00</span>", "25"),
        ("<div class=price><span>30,00 €</span> <span>25,00 €</span></div>", "25"),
        ("<div class=price>$<span>19</span><sup>99</sup></div>", "19.99"),
        ("<div class=price><div>1 299</div><div>90</div><div>kr</div></div>", "1299.90"),
        ("<p class=price>You save £5.00<p class=price>£20.00", "20"),
        ("<p class=price>12,00 €/kg<p class=price>3,00 €<p class=price>+ 4,90 € Versand", "3"),
        ("<p class=price>£10.00 - £14.00", "10"),
        ("<p class=text-2xl>€49.00<p>Sold out", "49"),
        ("<div class=product-info><h3><a href=/acme>Acme</a></h3><p class=price>€49.00</div>", "49"),
        ("<div class=product><a href=/large.jpg><img src=small.jpg></a><p class=price>€49.00</div>", "49"),
        ("<table><tr><td>Price:<td>£7.50</table><input type=submit value='Add to basket'>", "7.5"),
        (&format!("<ul>{}</ul><p class=price>20,00 €<button>Buy</button>", tiles()), "20"),
    ] {
        assert_eq!(prices(&page(body)), [decimal(price)], "{body}");
    }
}

#[test]
fn no_price_where_the_page_has_none_of_its_own() {
    for body in [
        &format!("<ul>{}</ul>", tiles()),
        "<p>Sold out<div class=related-products><span class=price>9,00 €</span></div>",
        "<p>We paid 35 € for ours and like it.",
        "<p class=price>0,00 €",
        "<table><tr><td><a href=/k1>Red kettle</a><td class=price>€49.00<td><button>Add to cart</button></table>",
        "<div><a href=/k1>Red</a><p class=price>€49.00</div><div><a href=/k2>Blue</a><p class=price>€49.00</div>",
        "<p>It costs <b>€49.00</b> and we love it.<p><a class=btn href=/k1>Buy now</a>",
        "<p class=price>Soup 5,00 €<p class=price>Fish 9,00 €<p class=price>Cake 4,00 €",
    ] {
        assert_eq!(offers(&page(body)), [], "{body}");
    }
}

#[test]
fn what_stands_beside_the_price_is_kept() {
    let text = page(
        "<p class=price><s>249 kr</s> 199 kr inkl. moms<p>Artikelnummer: K-100<dl><dt>EAN<dd>4006381333931</dl>",
    );
    let offer = &offers(&text)[0];
    assert_eq!(
        (offer.was_price, offer.vat_included, offer.source),
        (Some(decimal("249")), Some(true), Some(Source::Visible))
    );
    assert_eq!((offer.sku.as_deref(), offer.gtin.as_deref()), (Some("K-100"), Some("4006381333931")));
    assert_eq!(crate::extract(text.as_bytes(), &Context::default(), Options::default()).unwrap(), []);
}

#[test]
fn the_shown_price_corrects_a_forgotten_sale_or_a_net_price() {
    let tag = |price: &str| format!("<meta property=product:price:amount content={price}>");
    assert_eq!(prices(&(tag("50") + &page("<p class=price><del>50 €</del> 25 €"))), [decimal("25")]);
    assert_eq!(prices(&(tag("80") + &page("<p class=price>100 €"))), [decimal("100")]);
    assert_eq!(prices(&(tag("80") + &page("<p class=price>8 €"))), [decimal("80")]);
    let net_first = &offers(&page("<p class=price>£10.00 ex VAT<p class=price>£12.00 inc VAT"))[0];
    assert_eq!((net_first.price, net_first.vat_included), (Some(decimal("10")), Some(false)));
}

#[test]
fn stock_comes_from_words_and_buttons_or_stays_unknown() {
    use Availability::*;
    let buy = "<button>Add to cart</button>";
    for (body, expected) in [
        ("<p>Available in five colours".to_owned(), None),
        (format!("<ul>{}</ul>", tiles()), None),
        ("<button disabled>Add to cart</button>".into(), None),
        (buy.into(), Some(InStock)),
        ("<p>Skladem 3 ks".into(), Some(InStock)),
        (
            format!("<ul><li class=size-option>XL sold out</ul>{buy}<p>Notify me when back in stock"),
            Some(InStock),
        ),
        (format!("<p>Availability: Out Of Stock</p>{buy}"), Some(OutOfStock)),
        ("<table><tr><th>Stock<td>0</table>".into(), Some(OutOfStock)),
        ("<p>Derzeit nicht auf Lager".into(), Some(OutOfStock)),
        ("<button disabled>Sold out</button>".into(), Some(OutOfStock)),
        (format!("<p class=stock>Available on backorder</p>{buy}"), Some(Backorder)),
        ("<button>Pre-order now</button>".into(), Some(Preorder)),
    ] {
        assert_eq!(
            offers(&page(&format!("<p class=price>20,00 €</p>{body}")))[0].availability,
            expected,
            "{body}"
        );
    }
}

#[test]
fn the_code_under_a_label_is_the_sku() {
    for (body, expected) in [
        ("<p>Art.-Nr. 100.23-B | Brand: Acme", Some("100.23-B")),
        ("<div>Article number</div><div>:</div><div>K100</div>", Some("K100")),
        ("<span>SKU</span><span>AB12</span><span>Steel</span>", Some("AB12")),
        ("<li>Product Code: Product 16", Some("Product 16")),
        ("<p>Model: X-200<p>Varenummer: 4711", Some("4711")),
        ("<span class=product-sku>ST-9</span>", Some("ST-9")),
        ("<p>Use discount code: TEA20<p>Reference library", None),
    ] {
        assert_eq!(
            offers(&page(&format!("<p class=price>20,00 €</p>{body}")))[0].sku.as_deref(),
            expected,
            "{body}"
        );
    }
}

#[test]
fn the_shown_price_corrects_stale_json_ld_and_a_members_price() {
    let markup = json_ld(r#"{"@type":"Product","name":"Steel kettle","sku":"K1","offers":{"price":80}}"#);
    let read = |body: &str| {
        let offer = offers(&(page(&format!("{body}<p><button>Add to cart</button>")) + &markup)).remove(0);
        assert_eq!(offer.sku.as_deref(), Some("K1"));
        [offer.price, offer.member_price].map(|amount| amount.map_or(0, |amount| amount.try_into().unwrap()))
    };
    assert_eq!(read("<p class=price>70,00 €"), [70, 0]);
    assert_eq!(read("<p class=price>Members 80,00 €<p class=price>Non-members 95,00 €"), [95, 80]);
    assert_eq!(read("<p class=price>80,00 €<p class=member-price>60,00 €"), [80, 60]);
    assert_eq!(read("<p class=price>7,00 € a month"), [80, 0]);
}

#[test]
fn a_form_or_a_page_about_delivery_is_no_product() {
    for heading in ["Shipping and returns", "Write a review for Steel kettle"] {
        assert_eq!(offers(&format!("<title>{heading}</title><h1>{heading}</h1><p class=price>4,95 €")), []);
    }
}
