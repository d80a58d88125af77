//! The reader beside `mannerly extract`, on the same feeds.

use mannerly_extract::{Context, Offer, feed};
use mannerly_prices::{Error, Found, Reader};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

const URL: &str = "https://shop.example.cz/feed.xml";
/// 2026-06-15T12:00:00Z.
const NOW: i64 = 1_781_524_800;
const NO_PRICE: &str = "no price";
const NOT_LISTED: &str = "not listed";

fn read<'a>(pieces: impl IntoIterator<Item = &'a [u8]>, watched: &[&str]) -> Result<Vec<String>, Error> {
    let mut reader = Reader::new(watched, URL, Some(NOW))?;
    pieces.into_iter().for_each(|piece| reader.push(piece));
    let words = |found: &Found| match found {
        Found::Price(price) => price.to_string(),
        Found::NoPrice => NO_PRICE.into(),
        Found::NotListed => NOT_LISTED.into(),
    };
    Ok(reader.finish()?.iter().map(words).collect())
}

/// The price that `extract` gives each product, if all of its offers agree. `None` if it refuses the feed.
fn extracted(body: &[u8], watched: &[&str]) -> Option<Vec<Option<String>>> {
    let context = Context { url: URL.parse().ok(), fetched_at: Some(NOW), ..Context::default() };
    let mut offers = Vec::new();
    feed::read(body, &context, |offer| offers.extend(offer)).ok()?;
    let words = |offer: &Offer| {
        let amount = offer.price?.normalize();
        let decimals = amount.scale().max(2) as usize;
        Some(format!("{amount:.decimals$} {}", offer.currency.as_deref().unwrap_or("")).trim().to_owned())
    };
    let price = |id: &&str| {
        let has_gtin = |gtin: &String| format!("{gtin:0>14}") == format!("{id:0>14}");
        let is_it = |offer: &&Offer| {
            offer.item_id.as_deref() == Some(id) || offer.gtin.as_ref().is_some_and(has_gtin)
        };
        let mut prices = offers.iter().filter(is_it).map(words);
        let first = prices.next()?;
        prices.all(|other| other == first).then_some(first)?
    };
    Some(watched.iter().map(price).collect())
}

fn prices_only(found: Vec<String>) -> Vec<Option<String>> {
    found.into_iter().map(|words| (words != NO_PRICE && words != NOT_LISTED).then_some(words)).collect()
}

/// Both readers give these answers, however the body is cut.
#[track_caller]
fn both_read(body: impl AsRef<[u8]>, expected: &[(&str, &str)]) {
    let body = body.as_ref();
    let (watched, expected): (Vec<&str>, Vec<&str>) = expected.iter().copied().unzip();
    let found = read([body], &watched).unwrap();
    assert_eq!(found, expected, "{}", String::from_utf8_lossy(body));
    assert_eq!(read(body.chunks(1), &watched).unwrap(), expected);
    assert_eq!(extracted(body, &watched), Some(prices_only(found)));
}

fn rss(items: &str) -> String {
    format!(
        r#"<rss xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>{items}</channel></rss>"#
    )
}

/// The item `a` with these fields, after an ordinary one.
fn merchant(fields: &str) -> String {
    rss(&format!("<item><g:id>z</g:id><g:price>1 EUR</g:price></item><item><g:id>a</g:id>{fields}</item>"))
}

fn heureka(fields: &str) -> String {
    let first = "<SHOPITEM><ITEM_ID>z</ITEM_ID><PRICE_VAT>1</PRICE_VAT></SHOPITEM>";
    format!("<SHOP>{first}<SHOPITEM><ITEM_ID>a</ITEM_ID>{fields}</SHOPITEM></SHOP>")
}

#[test]
fn atom_with_a_byte_order_mark_and_its_own_prefix() {
    let body = "\u{feff}<?xml version='1.0'?>\n<!-- <item> --><!DOCTYPE feed>
        <feed xmlns='http://www.w3.org/2005/Atom' xmlns:m='http://base.google.com/ns/1.0'><id>feed</id>
        <entry><id>tag:1</id><link rel='alternate' href='/p?a=1&amp;b=>'/><m:id>R&amp;D&#x2d;1</m:id>
          <m:shipping><m:country>DE</m:country><m:price>4.90 EUR</m:price></m:shipping>
          <summary>Salt & pepper<br>ground <![CDATA[</entry><m:price>1]]]></summary>
          <m:price>\n<![CDATA[ 1.299,50 ]]>&euro;</m:price><m:gtin>036000291452</m:gtin>
        </entry></feed><!-- cached --> <!served in 2 ms>";
    let price = "1299.50 EUR";
    both_read(
        body,
        &[("R&D-1", price), ("0036000291452", price), ("tag:1", NOT_LISTED), ("feed", NOT_LISTED)],
    );
}

#[test]
fn amounts() {
    for (written, price) in [
        ("15,00 EUR", "15.00 EUR"),
        ("EUR 15", "15.00 EUR"),
        ("15.5eur", "15.50 EUR"),
        ("1&#160;299,- Kč", "1299.00 CZK"),
        ("1,299 USD", "1299.00 USD"),
        ("1.299 KWD", "1.299 KWD"),
        ("12.990 CLP", "12990.00 CLP"),
        ("CHF 1'049.95", "1049.95 CHF"),
        ("19.990000 PLN", "19.99 PLN"),
        ("34.989999999999995 EUR", "34.99 EUR"),
        ("$5", "5.00"),
        ("1.299 EUR", NO_PRICE),
        ("0.00 EUR", NO_PRICE),
        ("-5.00 EUR", NO_PRICE),
        ("from 5 EUR", NO_PRICE),
        ("5 - 9 EUR", NO_PRICE),
        ("", NO_PRICE),
    ] {
        both_read(merchant(&format!("<g:price>{written}</g:price>")), &[("a", price)]);
    }
}

fn on_sale(period: &str) -> String {
    merchant(&format!(
        "<g:sale_price>8 EUR</g:sale_price><g:price>10 EUR</g:price>
         <g:sale_price_effective_date>{period}</g:sale_price_effective_date>"
    ))
}

#[test]
fn a_sale_holds_within_its_dates() {
    for period in
        ["", "2026-06-15/2026-06-15", "2026-06-15T14:00+0200/2026-06-15T07:00:00-05:00", "1.6.2026/"]
    {
        both_read(on_sale(period), &[("a", "8.00 EUR")]);
    }
    for period in ["2026-06-16/2026-07-01", "2024-02-29/2026-06-15T11:59:59Z", "2026-06-15T12:00:01/"] {
        both_read(on_sale(period), &[("a", "10.00 EUR")]);
    }
}

#[test]
fn a_sale_whose_dates_cannot_be_judged_gives_no_price() {
    assert_eq!(read([on_sale("June/July").as_bytes()], &["a"]).unwrap(), [NO_PRICE]);
    let mut without_clock = Reader::new(&["a"], URL, None).unwrap();
    without_clock.push(on_sale("2026-06-01/2026-06-30").as_bytes());
    assert_eq!(without_clock.finish(), Ok(&[Found::NoPrice][..]));
}

#[test]
fn it_tells_when_a_watched_sale_begins_or_ends() {
    for (watched, period, after) in [
        ("a", "2026-06-16/2026-06-30", Some(43_200)),
        ("a", "2026-06-01/2026-06-16", Some(43_200 + 86_400)),
        ("a", "2026-06-01/2026-06-02", None),
        ("z", "2026-06-16/2026-06-30", None),
    ] {
        let watched = [watched];
        let mut reader = Reader::new(&watched, URL, Some(NOW)).unwrap();
        reader.push(on_sale(period).as_bytes());
        assert_eq!(reader.outdated_at(), after.map(|seconds| NOW + seconds));
    }
}

#[test]
fn heureka_items() {
    for (fields, price) in [
        (
            "<PRICE>100</PRICE><PRICE_VAT>121</PRICE_VAT><DELIVERY><DELIVERY_PRICE>9</DELIVERY_PRICE></DELIVERY>",
            "121.00 CZK",
        ),
        ("<URL>https://shop.example.sk/a</URL><PRICE_VAT>9,90</PRICE_VAT>", "9.90 EUR"),
        ("<URL>https://shop.example.cz/a.sk</URL><PRICE_VAT>9,90</PRICE_VAT>", "9.90 CZK"),
        ("<PRICE>82.645</PRICE><VAT>21%</VAT>", "100.00 CZK"),
        ("<PRICE>100</PRICE><VAT>0,21</VAT>", "121.00 CZK"),
        ("<PRICE_VAT>5</PRICE_VAT><VARIANT><PRICE_VAT>6</PRICE_VAT></VARIANT>", "5.00 CZK"),
        ("<PRICE_VAT>5</PRICE_VAT><VISIBILITY>0</VISIBILITY>", NOT_LISTED),
        ("<PRICE_VAT>5</PRICE_VAT><PRICE_VAT>6</PRICE_VAT>", NO_PRICE),
        ("<PRICE_VAT>5</PRICE_VAT><DESCRIPTION>a <b</DESCRIPTION>", NO_PRICE),
    ] {
        both_read(heureka(fields), &[("a", price)]);
    }
    let property = "<PRICE_VAT>5</PRICE_VAT><PARAM><PARAM_NAME>EAN</PARAM_NAME><VAL>96385074</VAL></PARAM>";
    both_read(heureka(property), &[("00000096385074", "5.00 CZK")]);
    let windows_1250 =
        b"<?xml version='1.0' encoding='windows-1250'?><SHOP><SHOPITEM><PRODUCT>\xe8aj</PRODUCT>
        <ITEM_ID>a</ITEM_ID><PRICE_VAT>5</PRICE_VAT></SHOPITEM></SHOP>";
    both_read(windows_1250, &[("a", "5.00 CZK")]);
}

#[test]
fn items_that_share_a_gtin_must_share_their_price() {
    let item = |gtin, price| format!("<item><g:gtin>{gtin}</g:gtin><g:price>{price} EUR</g:price></item>");
    let items = [
        item("96385074", "5"),
        item("96385074", "5.00"),
        item("4006381333931", "5"),
        item("04006381333931", "6"),
    ];
    both_read(rss(&items.concat()), &[("96385074", "5.00 EUR"), ("4006381333931", NO_PRICE)]);
}

#[test]
fn a_body_that_is_cut_anywhere_gives_no_answer() {
    let body = merchant("<g:price><![CDATA[125.00 EUR]]></g:price>");
    for end in 5..body.len() {
        assert_eq!(read([&body.as_bytes()[..end]], &["a"]), Err(Error::CutShort), "{end}");
        assert_eq!(extracted(&body.as_bytes()[..end], &["a"]), None);
    }
}

#[test]
fn what_is_no_feed_is_refused() {
    for body in
        ["", "id,price\na,5", "<html><p>5 EUR</p></html>", "<rss><item><title>News</title></item></rss>"]
    {
        assert_eq!(read([body.as_bytes()], &["a"]), Err(Error::NotAFeed), "{body}");
    }
    for body in [format!("<!DOCTYPE rss [<!ENTITY p '5'>]>{}", merchant("")), merchant(&"<b>".repeat(257))] {
        assert_eq!(read([body.as_bytes()], &["a"]), Err(Error::Malformed));
    }
}

#[test]
fn its_limits() {
    assert!(size_of::<Reader>() < 5 << 10);
    let ids: Vec<String> = (1..=65).map(|number| format!("{number:x>100}")).collect();
    let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
    let item = |(id, price)| format!("<item><g:id> {id} </g:id><g:price>{price}</g:price></item>");
    let body = rss(&ids.iter().zip(1..).map(item).collect::<String>());
    let prices: Vec<String> = (1..=64).map(|price| format!("{price}.00")).collect();
    assert_eq!(read([body.as_bytes()], &ids[..64]), Ok(prices));
    let longer = body.replace(ids[0], &format!("{}0", ids[0]));
    assert_eq!(read([longer.as_bytes()], &ids[..1]).unwrap(), [NOT_LISTED]);
    for watched in [&ids[..], &[""], &[&"x".repeat(101)]] {
        assert_eq!(read([], watched), Err(Error::BadWatchList));
    }
}

#[track_caller]
fn is_never_another_price(body: &[u8], watched: &[&str]) {
    let Ok(found) = read([body], watched) else { return };
    let theirs = extracted(body, watched).unwrap_or(vec![None; watched.len()]);
    for (ours, theirs) in prices_only(found).into_iter().zip(theirs) {
        assert!(
            ours.is_none() || ours == theirs,
            "{ours:?}, not {theirs:?}, in {}",
            String::from_utf8_lossy(body)
        );
    }
}

/// Fails when `extract` learns a name that changes a price, and this reader does not.
#[test]
fn no_name_that_extract_knows_leads_to_another_price() {
    let source = include_str!("../../../extract/src/feed/dialect.rs");
    let quoted = source.split('"').skip(1).step_by(2);
    let names: Vec<&str> =
        quoted.flat_map(|names| names.split(|letter: char| !letter.is_alphanumeric())).collect();
    assert!(names.contains(&"sonderpreis"));
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        for value in ["0", "7", "SEK"] {
            let field = format!("<{name}>{value}</{name}>");
            let body = merchant(&format!("<g:price>10</g:price><g:sale_price>8</g:sale_price>{field}"));
            is_never_another_price(body.as_bytes(), &["a", "7"]);
            is_never_another_price(
                heureka(&format!("<PRICE>10</PRICE><VAT>21</VAT>{field}")).as_bytes(),
                &["a", "7"],
            );
        }
    }
}

const WATCHED: [&str; 8] =
    ["a", "b&c", "č-3", "4", "96385074", "036000291452", "4006381333931", "10614141000415"];

fn amount() -> impl Strategy<Value = String> {
    let thousands = select(&["", "", " ", "\u{a0}", ".", ","][..]);
    let signs = select(&["", " EUR", " EUR", " CZK", " USD", "GBP", " Kč", " €", " kr", " ISK"][..]);
    (0..3_u32, 0..1000_u32, thousands, "([0-9]{1,2}|[0-9]{2}0{1,4}|[1-9]{6})?", any::<bool>(), signs)
        .prop_map(|(high, low, thousands, decimals, is_comma, sign)| {
            let whole = if high == 0 { (low + 1).to_string() } else { format!("{high}{thousands}{low:03}") };
            let mark = if thousands == "." || is_comma && thousands != "," { "," } else { "." };
            format!("{whole}{}{decimals}{sign}", if decimals.is_empty() { "" } else { mark })
        })
}

fn date() -> impl Strategy<Value = String> {
    let time = "(T(0[0-9]|1[0-9]):[0-5][0-9](:[0-5][0-9](\\.000)?)?(Z|[+-]0[0-9]:?[03]0)?)?";
    (14..17, time).prop_map(|(day, time)| format!("2026-06-{day}{time}"))
}

/// An element that may be missing, with its text in one of the ways to write it.
fn element(
    name: &'static str,
    chance: f64,
    text: impl Strategy<Value: ToString> + 'static,
) -> BoxedStrategy<String> {
    let written = (text, 0..5).prop_map(move |(text, style)| {
        let text = text.to_string();
        let text = match style {
            0 => format!("<![CDATA[{text}]]>"),
            1 => format!("\r\n  <![CDATA[ {text} ]]><!-- 1 -->\n"),
            2 => text.chars().map(|letter| format!("&#{};", u32::from(letter))).collect(),
            _ => text.replace('&', "&amp;"),
        };
        format!("<{name}>{text}</{name}>\n")
    });
    prop::option::weighted(chance, written).prop_map(Option::unwrap_or_default).boxed()
}

fn inside(name: &'static str, fields: Vec<BoxedStrategy<String>>) -> BoxedStrategy<String> {
    fields.prop_shuffle().prop_map(move |fields| format!("<{name}>{}</{name}>", fields.concat())).boxed()
}

/// Up to four items, each with an id and a GTIN of its own. `price` writes the regular price.
fn feeds(price: fn() -> BoxedStrategy<String>) -> impl Strategy<Value = String> {
    let gtin = |at: usize| (0..=14_usize).prop_map(move |width| format!("{:0>width$}", WATCHED[4 + at]));
    let prose = || select(&["<p>Only <b>5 EUR</b><br></p>", "R & D ]] >", "<price>3</price>", "&bogus;"][..]);
    let prose = move |name| prose().prop_map(move |text| format!("<{name}>{text}</{name}>")).boxed();
    let merchant_item = move |name, at: usize| {
        let sale = prop_oneof!["[1-9][0-9]{0,2}[.,][0-9]{2}( EUR)?", "0|0.00 EUR| EUR|"];
        let fields = vec![
            element("g:id", 0.9, Just(WATCHED[at])),
            element("g:gtin", 0.8, gtin(at)),
            element("g:price", 0.95, price()),
            element("g:sale_price", 0.5, sale),
            element(
                "g:sale_price_effective_date",
                0.5,
                (date(), date()).prop_map(|(start, end)| format!("{start}/{end}")),
            ),
            element("title", 0.9, Just("Čaj <1 kg>")),
            prose("description"),
            inside(
                "g:shipping",
                vec![element("g:country", 0.5, Just("DE")), element("g:price", 0.9, amount())],
            ),
            inside("g:loyalty_program", vec![element("g:price", 0.5, amount())]),
        ];
        inside(name, fields)
    };
    let heureka_item = move |at: usize| {
        let fields = vec![
            element("ITEM_ID", 0.9, Just(WATCHED[at])),
            element("EAN", 0.8, gtin(at)),
            element("PRICE_VAT", 0.8, price()),
            element("PRICE", 0.5, "[1-9][0-9]{0,3}(\\.[0-9]{1,4})?"),
            "<VAT>(21|21%|0\\.12|10,5)</VAT>".boxed(),
            element("URL", 0.8, select(&["https://a.example.sk/1", "http://a.example.cz/1?a&b", "/1"][..])),
            element("PRICE_BEFORE_DISCOUNT", 0.2, amount()),
            prose("DESCRIPTION"),
            inside(
                "DELIVERY",
                vec![element("DELIVERY_ID", 0.9, Just("4")), element("DELIVERY_PRICE", 0.9, amount())],
            ),
        ];
        inside("SHOPITEM", fields)
    };
    let four = |item: &dyn Fn(usize) -> BoxedStrategy<String>| {
        (0..4).map(item).collect::<Vec<_>>().prop_map(|items| items.concat())
    };
    let body = prop_oneof![
        four(&|at| merchant_item("item", at)).prop_map(|items| rss(&items)),
        four(&|at| merchant_item("entry", at)).prop_map(|items| {
            format!("<feed xmlns:ns1='http://base.google.com/ns/1.0'>{}</feed>", items.replace("g:", "ns1:"))
        }),
        (four(&heureka_item), select(&["", " xmlns='http://www.zbozi.cz/ns/offer/1.0'"][..]))
            .prop_map(|(items, namespace)| format!("<SHOP{namespace}>{items}</SHOP>")),
    ];
    ("\u{feff}?(<\\?xml version=\"1.0\" encoding=\"utf-8\"\\?>\n)?", body)
        .prop_map(|(start, body)| start + &body)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(21), failure_persistence: None, ..Default::default() })]

    #[test]
    fn generated_feeds_give_the_same_prices_in_any_pieces(body in feeds(|| amount().boxed()), cuts: Vec<Index>) {
        let body = body.as_bytes();
        let mut cuts: Vec<usize> = cuts.iter().map(|cut| cut.index(body.len())).chain([0, body.len()]).collect();
        cuts.sort();
        let found = read(cuts.windows(2).map(|ends| &body[ends[0]..ends[1]]), &WATCHED);
        let none = || vec![None; WATCHED.len()];
        prop_assert_eq!(found.map_or(none(), prices_only), extracted(body, &WATCHED).unwrap_or(none()));
    }

    #[test]
    fn odd_amounts_give_no_other_price(body in feeds(|| "(€|-|kr )?[0-9]{1,4}([., '][0-9]{1,4}){0,3}(,-)?( USD| ISK| Kč|%)?".boxed())) {
        is_never_another_price(body.as_bytes(), &WATCHED);
    }

    #[test]
    fn damaged_feeds_give_no_other_price(
        mut body in feeds(|| amount().boxed()),
        place: Index,
        lost in 0..40_usize,
        added in select(&["", "<", ">", "&", "\"", "<br>", "</p>", "<item>", "</item>", "<!--", "<![CDATA[", "<x/>"][..]),
    ) {
        let start = body.floor_char_boundary(place.index(body.len()));
        body.replace_range(start..body.floor_char_boundary(start + lost), added);
        is_never_another_price(body.as_bytes(), &WATCHED);
    }
}
