//! Finding out what a shop needs, and telling the crawler.

use mannerly_tests::{Reply, Shop, Workdir};

use super::*;
use crate::discovering::shelf;

fn inspect(work: &Workdir, url: &str) -> String {
    let output = work.run(&["inspect", "--allow-private", url]);
    assert_eq!(output.code, 0, "{output:#?}");
    output.stdout
}

#[test]
fn an_inspection_is_the_start_of_the_days_run() {
    let shop = Shop::start(|hit| linked_shop(&hit.path));
    let work = Workdir::new("shops", "schedule.every = \"24h\"");
    let report = inspect(&work, &shop.url("/"));
    for text in [
        "robots.txt",
        "none at the 15 usual",
        "Steel kettle, 61.50 EUR, in_stock",
        "from visible",
        "[[site]]",
    ] {
        assert!(report.contains(text), "{text} in {report}");
    }
    let requests = shop.hits().len();
    assert!(inspect(&work, &shop.url("/")).contains("Steel kettle") && shop.hits().len() == requests);

    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work), every_product());
    let mut paths = shop.paths();
    paths.retain(|path| path != "/robots.txt");
    assert_eq!(paths.iter().collect::<std::collections::HashSet<_>>().len(), paths.len(), "{paths:?}");
    assert!(work.json(&["receipts"]).iter().all(|receipt| receipt["run"] == 1));
}

#[test]
fn an_inspection_makes_at_most_25_requests_and_leaves_the_run_open() {
    let shop = Shop::start(|hit| match hit.path.trim_start_matches('/').parse::<u32>() {
        Ok(40) => product(0, "", ""),
        Ok(number) => page("News", "", &format!("<a href=/{}>Older</a>", number + 1)),
        _ if hit.path == "/" => Reply::redirect("/1"),
        _ => Reply::status(404),
    });
    let work = Workdir::new("shops", "schedule.every = \"24h\"");
    assert!(inspect(&work, &shop.url("/")).contains("No offer was found"));
    assert_eq!(shop.hits().len(), 25);
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shelf(&work).len(), 1);
}

#[test]
fn a_field_rule_keeps_the_offers_id_history_and_other_fields() {
    let markup = r#"{"@type":"Product","name":"Mug","gtin":"4006381333931","offers":{"price":"9.00"}}"#;
    let body =
        format!("<script type=application/ld+json>{markup}</script><i data-amount=7.50 data-code=M-1></i>");
    let shop = Shop::serving(&[("/mug", page("Mug", "", &body))]);
    let site = format!("[[site]]\nurl = {:?}\n", shop.url("/mug"));
    let work = Workdir::new("shops", &site);
    work.crawl(&[]);
    let before = work.json(&["offers"]).remove(0);
    let rules =
        "price = { css = 'i', attribute = 'data-amount' }\nsku = { css = 'i', attribute = 'data-code' }";
    work.set_policy("shops", &format!("{site}[site.fields]\n{rules}"));

    let requests = shop.hits().len();
    assert!(inspect(&work, &shop.url("/mug")).contains("Mug, 7.50") && shop.hits().len() == requests);
    std::fs::write(work.path().join("mug.html"), &body).unwrap();
    let tried = work.json(&["extract", "mug.html", "--url", &shop.url("/mug"), "--policy", "mannerly.toml"]);
    assert_eq!(tried[0]["price"], "7.50");

    work.crawl(&[]);
    let [after] = &work.json(&["offers"])[..] else { panic!("not one offer") };
    assert_eq!([&after["id"], &after["gtin"]], [&before["id"], &before["gtin"]]);
    assert_eq!([&after["price"], &after["sku"]], ["7.50", "M-1"]);
    assert_eq!(work.json(&["offers", "--history"]).len(), 2);
}

#[test]
fn a_wrong_rule_is_named_before_anything_is_fetched() {
    for (rule, cause) in [
        ("prize = { css = 'p' }", "prize is no field"),
        ("price = { css = 'p[' }", "not a valid CSS selector"),
        ("price = { json = 'props' }", "not a valid JSON path"),
        ("price = '.now'", "must be one rule"),
    ] {
        let work =
            Workdir::new("shops", &format!("[[site]]\nurl = 'http://127.0.0.1:9/'\n[site.fields]\n{rule}"));
        let output = work.run(&["crawl"]);
        assert!(output.code == 2 && output.stderr.contains(cause), "{output:?}");
    }
}

#[test]
fn an_exclusion_in_the_policy_hides_stored_offers() {
    let shop = Shop::start(|hit| linked_shop(&hit.path));
    let site = format!("[[site]]\nurl = {:?}\n", shop.url("/"));
    let work = Workdir::new("shops", &site);
    work.crawl(&[]);
    work.set_policy("shops", &format!("scope.exclude = ['/mug']\n{site}exclude = ['/kettle']"));
    assert_eq!(shelf(&work), ["Steel caddy 12.25", "Steel strainer 4.75", "Steel teapot 24.00"]);
    let logged = |kind: &str| work.json(&["changes"]).iter().filter(|change| change["kind"] == kind).count();
    assert_eq!((logged("gone"), logged("back")), (2, 0));
    work.set_policy("shops", &format!("{site}exclude = ['/kettle']"));
    assert_eq!((logged("gone"), logged("back")), (2, 1));
}

#[test]
fn an_inspection_reaches_a_product_though_every_probe_is_redirected() {
    for ending in ["/", "/index.xml"] {
        let shop = Shop::start(move |hit| match hit.path.split('?').next().unwrap() {
            path if path.contains('.') && path != "/robots.txt" && !path.ends_with(ending) => {
                Reply::redirect(&format!("{path}{ending}"))
            }
            _ => linked_shop(&hit.path),
        });
        let report = inspect(&Workdir::new("shops", ""), &shop.url("/"));
        assert!(report.contains("Steel kettle") && shop.hits().len() <= 25, "{report}");
    }
}
