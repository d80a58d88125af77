//! The aarch64 command, which MANNERLY_AARCH64_BIN names, under qemu-user.

use std::process::Command;
use std::time::Duration;

use mannerly_tests::{Output, Reply, Shop, Workdir};

#[test]
fn the_aarch64_command_crawls_a_shop() {
    let binary = std::env::var("MANNERLY_AARCH64_BIN").expect("MANNERLY_AARCH64_BIN names the command");
    let shop = Shop::with_products(3, |hit| {
        (hit.path == "/robots.txt").then(|| Reply::text("User-agent: *\nDisallow: /p/1\n"))
    });
    let workdir = Workdir::new("rotation", "pace.interval = '200ms'");
    let run = |arguments: &[&str]| {
        let mut qemu = Command::new("qemu-aarch64");
        qemu.args(["-L", "/usr/aarch64-linux-gnu", &binary]).args(arguments).current_dir(workdir.path());
        let output = Output::from(qemu.output().unwrap());
        assert_eq!(output.code, 0, "{output:#?}");
        output.stdout
    };
    run(&["crawl", "--allow-private", &shop.url("/")]);

    assert_eq!(shop.paths(), ["/robots.txt", "/sitemap.xml", "/p/0", "/p/2"]);
    assert!(shop.shortest_gap() >= Duration::from_millis(200));
    let offers = run(&["offers", "--format", "jsonl"]);
    assert!(offers.lines().count() == 2 && offers.contains("Product 0") && offers.contains("Product 2"));
}
