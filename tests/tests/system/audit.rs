//! `mannerly audit` on the receipts of a real crawl.

use std::fs;

use mannerly_tests::{Reply, Shop, Workdir};

#[test]
fn our_receipts_pass_their_own_policy_and_fail_a_stricter_one() {
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /private\n"),
        "/" => {
            Reply::html((1..6).map(|page| format!("<a href='/product/{page}'>Tea</a>")).collect::<String>())
        }
        path if path.starts_with("/product/") => Reply::product("Tea", "4.50"),
        _ => Reply::status(404),
    });
    let workdir = Workdir::new("nightly", "");
    workdir.crawl(&[&shop.url("/")]);
    let requests = shop.hits().len();
    assert!(requests > 5, "{:?}", shop.paths());
    for format in ["jsonl", "csv"] {
        fs::write(workdir.path().join(format), workdir.run(&["receipts", "--format", format]).stdout)
            .unwrap();
    }

    for source in ["--receipts", "jsonl", "csv"] {
        workdir.set_policy("nightly", "");
        let passed = workdir.run(&["audit", source]);
        assert_eq!(passed.code, 0, "{passed:#?}");
        assert!(
            passed.stdout.starts_with(&format!("{requests} requests by TestBot: no breach")),
            "{passed:#?}"
        );

        workdir.set_policy("nightly", "pace.interval = \"1h\"\nbudget.requests = 4");
        let failed = workdir.run(&["audit", source]);
        assert_eq!(failed.code, 1, "{failed:#?}");
        let expected = format!("(gap {}, budget {})", requests - 1, requests - 4);
        assert!(failed.stdout.contains(&expected), "{failed:#?}");
    }
}
