//! Calls, formats and exit statuses.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use mannerly_tests::{Output, Reply, Shop, Workdir};

use super::{GTIN, column, ok, shop_selling};

#[test]
fn init_writes_a_policy_that_loads_and_never_overwrites_one() {
    let dir = Workdir::new("rotation", "");
    let init = ["init", "--name", "NewBot", "--url", "https://example.org/bot"];
    let before = std::fs::read(dir.path().join("mannerly.toml")).unwrap();
    assert_eq!(dir.run(&init).code, 1);
    assert_eq!(std::fs::read(dir.path().join("mannerly.toml")).unwrap(), before);

    assert_eq!(dir.run(&[&init[..], &["--policy", "new.toml", "--preset", "nightly"]].concat()).code, 2);
    ok(&dir, &[&init[..], &["--policy", "new.toml", "--preset", "menus"]].concat());
    assert!(ok(&dir, &["policy", "show", "--policy", "new.toml"]).stdout.contains("pace.interval = \"4s\""));
}

#[test]
fn a_wrong_call_or_a_failure_gets_one_line_and_its_status() {
    let dir = Workdir::new("rotation", "");
    std::fs::write(dir.path().join("bad.toml"), "preset = 'rotatoin'").unwrap();
    let selectors = Workdir::policy("weekly", "[[site]]\nurl = 'shop.example'\nselectors.nmae = 'h2'");
    std::fs::write(dir.path().join("selectors.toml"), selectors).unwrap();
    let cases: [(&[&str], i32, &str); 14] = [
        (&["offers"], 1, "crawl first"),
        (&["robots", "missing.txt", "--agent", "Bot", "/"], 2, "missing.txt"),
        (&["audit", "."], 2, "name a file in it"),
        (&["extract", "http://127.0.0.1/tea"], 2, "save it and give the file"),
        (&["crawl", "--sites", "missing.csv"], 2, "check the path"),
        (&["crawl", "/tea"], 2, r#"such as "https://shop.example", not "/tea""#),
        (&["init", "--name", "New Bot", "--url", "https://example.org"], 2, "--name may hold only"),
        (&["policy", "show", "--policy", "selectors.toml"], 2, "the selectors of shop.example"),
        (&["offers", "--database", ""], 1, "crawl first"),
        (&["status", "--policy", "missing.toml"], 2, "mannerly init"),
        (&["policy", "show", "--policy", "bad.toml"], 2, "rotation"),
        (&["opt-out", "not a site"], 2, "give a domain"),
        (&["compare", "4006381333932"], 2, "not a GTIN"),
        (&["exclude", "shop.example", "--path", "outlet"], 2, "slash"),
    ];
    for (args, code, advice) in cases {
        let output = dir.run(args);
        assert_eq!(
            (output.code, output.stderr.lines().count(), &*output.stdout),
            (code, 1, ""),
            "{output:#?}"
        );
        assert!(output.stderr.contains(advice), "{output:#?}");
    }
    assert!(!dir.path().join("mannerly-data").exists());
}

#[test]
fn robots_judges_arguments_and_standard_input_alike() {
    let dir = Workdir::new("rotation", "");
    std::fs::write(dir.path().join("robots.txt"), "User-agent: *\nDisallow: /a\nAllow: /a/b\n").unwrap();
    let call = ["robots", "robots.txt", "--agent", "Bot"];
    let expected = "deny\t/a\tDisallow: /a\nallow\thttps://shop.example/a/b?c\tAllow: /a/b\nallow\t/z\tno rule applies\n";
    assert_eq!(ok(&dir, &[&call[..], &["/a", "https://shop.example/a/b?c", "/z"]].concat()).stdout, expected);

    let mut child = dir.command(&call).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"\xef\xbb\xbf/a\r\n\r\nhttps://shop.example/a/b?c\r/z").unwrap();
    assert_eq!(Output::from(child.wait_with_output().unwrap()).stdout, expected);
    assert!(ok(&dir, &[&call[..], &["shop.example/a"]].concat()).stderr.contains("begin a URL with"));

    let wide = "\u{feff}User-agent: *\r\nDisallow: /a".encode_utf16().flat_map(u16::to_le_bytes);
    std::fs::write(dir.path().join("robots.txt"), Vec::from_iter(wide)).unwrap();
    assert!(ok(&dir, &[&call[..], &["/a"]].concat()).stdout.starts_with("deny"));
}

#[test]
fn a_misspelt_site_is_pointed_out() {
    let (dir, shop) = (Workdir::new("rotation", ""), Shop::with_products(1, |_| None));
    dir.crawl(&[&shop.url("/")]);
    for args in [&["status", "shpo.example"][..], &["review", "shpo.example", "--release"]] {
        let output = dir.run(args);
        assert_eq!((output.code, &*output.stdout), (2, ""), "{output:#?}");
    }
    for command in ["offers", "receipts", "reextract", "opt-out"] {
        assert!(ok(&dir, &[command, "shpo.example"]).stderr.contains("check its spelling"), "{command}");
        assert!(!ok(&dir, &[command, &shop.site()]).stderr.contains("spelling"), "{command}");
    }
}

#[test]
fn the_sites_of_a_list_are_the_policys_own_before_any_crawl() {
    let dir = Workdir::new("rotation", "site_lists = ['shops.txt']");
    assert_eq!(dir.run(&["policy", "show"]).code, 2);
    std::fs::write(dir.path().join("shops.txt"), "https://shop.example\n").unwrap();
    assert_eq!(column(&dir, &["status"], "site"), ["shop.example"]);
    assert_eq!(column(&dir, &["policy", "register"], "site"), ["shop.example"]);
}

#[test]
fn the_manual_lists_every_command() {
    let manual = include_str!("../../../../docs/commands.md");
    let help = ok(&Workdir::new("rotation", ""), &["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> = listed.map_while(|line| line.split_whitespace().next()).collect();
    assert!(names.contains(&"crawl"), "{help}");
    for name in names.into_iter().filter(|name| *name != "help") {
        assert!([' ', '`'].iter().any(|end| manual.contains(&format!("`{name}{end}"))), "{name}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let dir = Workdir::new("rotation", "[[site]]\nurl = 'https://shop.example'");
    let script = ok(&dir, &["completions", "bash"]).stdout;
    assert!(script.contains("opt-out") && !script.contains("read-pdf"));
    for args in [&["completions", "bash"][..], &["policy", "show"], &["status", "--format", "csv"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Output::from(dir.command(args).stdout(writer).output().unwrap());
        assert!(output.code == 0 && !output.stderr.contains("error"), "{output:#?}");
    }
}

#[test]
fn a_shops_text_stays_text_and_reading_needs_no_policy() {
    let (dir, shop) =
        (Workdir::new("rotation", ""), shop_selling("=GRØN(1) \u{202e}te", GTIN, "9.90", "EUR"));
    dir.crawl(&[&shop.url("/")]);
    std::fs::remove_file(dir.path().join("mannerly.toml")).unwrap();

    assert!(!ok(&dir, &["offers"]).stdout.contains('\u{202e}'));
    assert!(ok(&dir, &["offers", "--format", "csv"]).stdout.lines().nth(1).unwrap().starts_with("'=GRØN(1)"));
    assert_eq!(column(&dir, &["offers", "--search", "grøn TE"], "price"), ["9.90"]);
    assert!(dir.json(&["offers", "--search", "coffee"]).is_empty());
    assert_eq!(column(&dir, &["status"], "site"), [shop.site()]);

    let receipts = dir.json(&["receipts", &shop.url("/any/page")]);
    let urls: Vec<_> = shop.paths().iter().map(|path| shop.url(path)).collect();
    assert_eq!(receipts.iter().map(|receipt| receipt["url"].as_str().unwrap()).collect::<Vec<_>>(), urls);
    for pair in receipts.windows(2) {
        let time = |time: &serde_json::Value| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
        assert!(time(&pair[1]["time"]).duration_since(time(&pair[0]["ended"])).as_millis() >= 20, "{pair:?}");
    }
    let offer = dir.json(&["offers"]).remove(0);
    assert_eq!(
        receipts.iter().find(|receipt| receipt["id"] == offer["receipt"]).unwrap()["url"],
        shop.url("/p/0")
    );
}

#[test]
fn history_has_the_first_price_and_each_change() {
    let visits = AtomicUsize::new(0);
    let shop = Shop::with_products(1, move |hit| {
        let price = || ["10.00", "10.00", "8.50"][visits.fetch_add(1, Ordering::Relaxed)];
        (hit.path == "/p/0").then(|| Reply::product("Tea", price()))
    });
    let dir = Workdir::new("nightly", "");
    (0..3).for_each(|_| drop(dir.crawl(&[&shop.url("/")])));
    assert_eq!(column(&dir, &["offers", "--history"], "price"), ["10.00", "8.50"]);
    assert_eq!(column(&dir, &["offers", "--history"], "previous_price"), ["null", "10.00"]);
}

#[test]
fn compare_ranks_within_each_currency() {
    let prices = [
        (GTIN, "100.00", "EUR"),
        (GTIN, "50", "SEK"),
        ("04006381333931", "99.50", "EUR"),
        ("96385074", "1", "EUR"),
    ];
    let shops = prices.map(|(gtin, price, currency)| shop_selling("Pen", gtin, price, currency));
    let dir = Workdir::new("rotation", "");
    dir.crawl(&shops.each_ref().map(|shop| shop.url("/")).each_ref().map(String::as_str));

    assert_eq!(column(&dir, &["compare"], "price"), ["99.50", "100.00", "50"]);
    assert_eq!(column(&dir, &["compare", GTIN], "rank"), ["1", "2", "1"]);
    ok(&dir, &["opt-out", &shops[2].site()]);
    let mislabelled = column(&dir, &["offers", &shops[3].site()], "id").remove(0);
    ok(&dir, &["correct", &mislabelled, &format!("gtin={GTIN}")]);
    assert_eq!(column(&dir, &["compare"], "price"), ["1", "100.00", "50"]);
}

#[test]
fn the_register_and_the_export_hold_the_policys_sites() {
    let dir = Workdir::new("nightly", "[[site]]\nurl = 'https://shop.example'\npaths = ['/p/*']");
    let patterns = column(&dir, &["policy", "register", "www.shop.example"], "pattern");
    assert!(patterns.iter().any(|pattern| pattern.ends_with("/p/*")), "{patterns:?}");

    ok(&dir, &["policy", "export", "-o", "policy.bin"]);
    let file = mannerly_std::PolicyFile::load(dir.path().join("mannerly.toml")).unwrap();
    assert_eq!(std::fs::read(dir.path().join("policy.bin")).unwrap(), file.export(0));
}

#[test]
fn status_says_when_the_clock_is_not_trusted_until_it_is_reset() {
    let dir =
        Workdir::new("nightly", "schedule.windows = ['22:00-06:00']\n[[site]]\nurl = 'https://shop.example'");
    let file = mannerly_std::PolicyFile::load(dir.path().join("mannerly.toml")).unwrap();
    let database = mannerly_store::Database::open_folder(&dir.path().join("mannerly-data")).unwrap();
    let tomorrow = jiff::Timestamp::now().as_millisecond() as u64 + 86_400_000;
    database.journal(&file).unwrap().save("damaged.example", b"not a record", Some(tomorrow)).unwrap();

    assert!(ok(&dir, &["status"]).stderr.contains("clock --reset"));
    assert_eq!(column(&dir, &["status"], "standing"), ["held", "blocked"]);
    ok(&dir, &["clock", "--reset"]);
    assert!(!ok(&dir, &["status"]).stderr.contains("clock"));
    assert_ne!(column(&dir, &["status", "shop.example"], "next_visit"), ["null"]);
}
