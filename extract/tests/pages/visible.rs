use mannerly_extract::product::{self, Options};
use mannerly_extract::{Context, Source};

use crate::{decimal, offers, prices};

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
    assert_eq!(
        product::extract(text.as_bytes(), &Context::default(), &Options { visible_price: false }).unwrap(),
        []
    );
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
