//! What happens when the rules do not fit.

use std::time::Duration;

use mannerly_core::robots::{Compiler, Rules};

use crate::{BOT, Compiled};

fn numbered(count: usize, rule: impl Fn(usize) -> String) -> String {
    (0..count).fold("User-agent: *\n".to_owned(), |file, n| file + &rule(n) + "\n")
}

#[test]
fn the_index_goes_before_any_rule() {
    // 100 patterns of 18 bytes, at two bytes of overhead each.
    let file = numbered(100, |n| format!("Disallow: /category/{n:03}/page"));
    let compiled = Compiled::within(2048, BOT, [file.as_bytes()]);
    assert!(!compiled.rules().overflowed());
    compiled.expect(&["/category/099/"], &["/category/099/page"]);
}

#[test]
fn shortened_rules_keep_their_priority_and_say_so() {
    let file = numbered(300, |n| format!("Disallow: /catalogue/archive/spring/{n}/print"))
        + "Allow: /catalogue/archive/spring/7\nDisallow: /cart\n";
    let compiled = Compiled::within(256, BOT, [file.as_bytes()]);
    assert!(compiled.rules().overflowed());
    compiled.expect(&["/products/1"], &["/cart", "/catalogue/archive/spring/7/print"]);
    assert!(compiled.cites("/catalogue/archive/spring/7/print").ends_with(" (shortened to fit)"));
}

#[test]
fn a_superseded_group_costs_no_room() {
    let file = numbered(300, |n| format!("Disallow: /{n}")) + "User-agent: ShopBot\nDisallow: /a";
    let compiled = Compiled::within(32, BOT, [file.as_bytes()]);
    assert!(!compiled.rules().overflowed());
    compiled.expect(&["/1"], &["/a"]);
}

#[test]
fn no_buffer_at_all_denies_and_keeps_the_delay() {
    let mut compiler = Compiler::new(BOT, &mut []);
    b"User-agent: *\nDisallow: /a\nCrawl-delay: 2.5".chunks(1).for_each(|byte| compiler.push(byte));
    let rules = compiler.finish();
    assert!(rules.overflowed() && rules.denies_everything() && rules.check("/robots.txt").allowed());
    assert_eq!(rules.crawl_delay(), Some(Duration::from_millis(2500)));
    assert!(Rules::from_bytes(rules.as_bytes()).crawl_delay() >= rules.crawl_delay());
    let cited = rules.check("/b").rule().unwrap().to_string();
    assert_eq!(cited, "Disallow: / (stands in for rules that did not fit)");
}
