use mannerly_extract::links;

use crate::at;

#[test]
fn links_resolve_against_the_base_and_keep_their_text() {
    let page = br#"<a href="a?x=1&amp;copy=2#top" title="a > b">Tea &amp; <b>cake</b></a><BASE href="/shop/">
        <link rel=canonical href=/c><link rel=alternate type=application/rss+xml href=feed><link rel=alternate hreflang=de href=/de>
        <a href=mailto:a@shop.example>Mail</a><!-- <a href=old> --><script>"<a href=code>"</script>
        <A HREF=b rel="ugc NoFollow"><img alt=Menu><a href='c' aria-label=Close></a>after"#;
    let found = links::scan(page, &at("https://shop.example/x/y"));
    let anchors: Vec<_> = found
        .iter()
        .map(|link| (&link.url[url::Position::BeforePath..], link.text.as_str(), link.nofollow))
        .collect();
    assert_eq!(
        anchors,
        [("/shop/a?x=1&copy=2", "Tea & cake", false), ("/shop/b", "Menu", true), ("/shop/c", "Close", false)]
    );
}

#[test]
fn addresses_in_attributes_and_scripts_are_found_once() {
    let page = br#"<div data-url="/api/1" data-props="{&quot;a&quot;:&quot;\/api\/2&quot;}" class="w-1/2">
        <script>// it's here
        fetch('/api/1'); x = {"pdf":"https:\/\/cdn.example\/42.pdf?a=1\u0026b=2"}; y = `/api/${id}`</script>"#;
    let found: Vec<String> =
        links::mentioned(page, &at("https://shop.example/")).into_iter().map(String::from).collect();
    assert_eq!(
        found,
        ["https://shop.example/api/1", "https://shop.example/api/2", "https://cdn.example/42.pdf?a=1&b=2"]
    );
}

#[test]
fn tracking_parameters_go_and_the_rest_keeps_its_bytes() {
    for (query, kept) in [("?utm_source=a&gclid=b#c", ""), ("?b=%7e+x&fbclid=1&a", "?b=%7e+x&a")] {
        let url = format!("https://shop.example/p{query}").parse().unwrap();
        assert_eq!(links::canonical(&url).as_str(), format!("https://shop.example/p{kept}"));
    }
}

#[test]
fn filters_differ_from_paging_and_product_ids() {
    let is_filter =
        |query: &str| links::is_filter_variant(&format!("https://shop.example/c?{query}").parse().unwrap());
    assert!(
        ["color=red", "page=2&sort=price", "filter.v.price.gte=5", "brand%5B%5D=acme"]
            .into_iter()
            .all(is_filter)
    );
    assert!(!["", "page=2", "id=7", "product_id=7&color=red"].into_iter().any(is_filter));
}

#[test]
fn the_strictest_directive_for_this_bot_wins() {
    for (body, headers, expected) in [
        (
            "<meta name=ROBOTS content='index, NoFollow'><meta name=shopbot content=noindex>",
            &[][..],
            (true, true),
        ),
        ("<meta name=otherbot content=none>", &["otherbot: noindex, nofollow"], (false, false)),
        ("<meta name=robots content='max-image-preview:none'>", &["max-image-preview: none"], (false, false)),
        ("%PDF-1.7", &["otherbot: nofollow", "max-snippet: 5, noindex"], (true, false)),
        ("%PDF-1.7", &["otherbot: nofollow, ShopBot: none"], (true, true)),
        ("", &["unavailable_after: Friday, 25 Jun 2027 15:00:00 GMT, noindex"], (true, false)),
    ] {
        let found = links::robots_directives(body.as_bytes(), headers, "ShopBot");
        assert_eq!((found.noindex, found.nofollow), expected, "{body} {headers:?}");
    }
}
