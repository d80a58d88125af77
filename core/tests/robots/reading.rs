//! Each statement of docs/robots.md about how a file is read.

use std::time::Duration;

use mannerly_core::robots::{Agent, Compiler, MAX_BYTES, Rules, sitemaps};

use crate::{BOT, Compiled};

#[test]
fn a_group_is_chosen_by_the_whole_token() {
    for (ours, theirs, applies) in [
        ("ShopBot", "sHOPbOT", true),
        ("ShopBot/2.1", "ShopBot", true),
        ("ShopBot", "ShopBot/1", true),
        ("MJ12bot", "mj12bot", true),
        ("MJ12bot", "MJ", false),
        ("MJ", "MJ12bot", false),
        ("ShopBot", "Shop", false),
        ("ShopBot", "ShopBot-Images", false),
        ("ShopBot", "*other*", false),
        ("", "", false),
    ] {
        let rules = Compiled::new(Agent::new(ours), format!("User-agent: {theirs}\nDisallow: /"));
        assert_eq!(!rules.allows("/a"), applies, "{ours} in {theirs}");
    }
}

#[test]
fn own_groups_merge_and_replace_the_star() {
    let file = "User-agent: *\nDisallow: /s\nUser-agent: ShopBot\nDisallow: /a\n\
                User-agent: Other\nDisallow: /o\nUser-agent: shopbot\nDisallow: /b\nUser-agent: *\nDisallow: /t";
    Compiled::new(BOT, file).expect(&["/s", "/o", "/t"], &["/a", "/b"]);
    Compiled::new(BOT, "User-agent: *\nDisallow: /\nUser-agent: ShopBot").expect(&["/a"], &[]);
    Compiled::new(BOT, "Disallow: /\nUser-agent: *\nDisallow: /a").expect(&["/b"], &["/a"]);
}

#[test]
fn former_names_rank_between_the_name_and_the_star() {
    let agent = BOT.former_names("OldBot OlderBot/1");
    let former = "User-agent: *\nDisallow: /s\nUser-agent: OlderBot\nDisallow: /f\n";
    Compiled::new(agent, former).expect(&["/s"], &["/f"]);
    let own = format!("{former}User-agent: ShopBot\nDisallow: /o");
    Compiled::new(agent, &own).expect(&["/s", "/f"], &["/o"]);
    Compiled::new(agent.both_groups(true), &own).expect(&["/f"], &["/s", "/o"]);
}

#[test]
fn both_groups_must_each_allow() {
    let file = "User-agent: ShopBot\nCrawl-delay: 2\nAllow: /s/long\nDisallow: /o\n\
                User-agent: *\nCrawl-delay: 7\nDisallow: /s\nAllow: /o/long";
    let both = Compiled::new(BOT.both_groups(true), file);
    both.expect(&["/x"], &["/s/long", "/o/long"]);
    assert_eq!(both.cites("/s/long"), "Disallow: /s");
    assert_eq!(both.rules().crawl_delay(), Some(Duration::from_secs(7)));
    assert_eq!(Compiled::new(BOT, file).rules().crawl_delay(), Some(Duration::from_secs(2)));
}

#[test]
fn other_lines_do_not_end_a_group() {
    let file = "User-agent: ShopBot\nCrawl-delay: 3\n\nSitemap: /s.xml\nUser-agent: Late\nDisallow: /a";
    let (early, late) = (Compiled::new(BOT, file), Compiled::new(Agent::new("Late"), file));
    assert!(!early.allows("/a") && !late.allows("/a"));
    assert_eq!(early.rules().crawl_delay(), Some(Duration::from_secs(3)));
    assert_eq!(late.rules().crawl_delay(), None);
}

#[test]
fn the_rule_with_most_octets_decides() {
    Compiled::for_all("Allow: /page\nDisallow: /*.htm").expect(&["/page"], &["/page.htm"]);
    Compiled::for_all("Disallow: /a\nAllow: /a").expect(&["/a"], &[]);
    Compiled::for_all("Disallow: /a*\nAllow: /a").expect(&[], &["/a"]);
    Compiled::for_all("Disallow: /a$\nAllow: /a").expect(&["/ab"], &["/a"]);
    Compiled::for_all("Disallow: /a$b").expect(&["/a"], &["/a$bc"]);
    Compiled::for_all("Disallow: /*.php$").expect(&["/a.php?b"], &["/a.php/b.php"]);
    Compiled::for_all("Disallow:").expect(&["/"], &[]);
    Compiled::for_all("Disallow: /").expect(&["/robots.txt", "/robots%2Etxt"], &["/robots.txt2", "", "?q"]);
}

#[test]
fn spellings_of_one_path_are_equal() {
    for pattern in ["/r%C3%B8d sko", "/rød%20sko", "/%72%c3%b8d sko"] {
        let rules = Compiled::for_all(&format!("Disallow: {pattern}  # no"));
        rules.expect(&["/rod"], &["/rød sko", "/r%c3%b8d%20sko", "/r%C3%B8%64%20sko"]);
        assert_eq!(rules.cites("/rød sko"), "Disallow: /r%C3%B8d%20sko");
    }
    Compiled::for_all("Disallow: /a%2fb\nDisallow: /c/d").expect(&["/a/b", "/c%2Fd"], &["/a%2Fb"]);
    Compiled::for_all("Disallow: /a%2Ab\nDisallow: /c%24").expect(&["/axb", "/c"], &["/a*b", "/c$d"]);
    Compiled::for_all("Disallow: /*{id}").expect(&["/id"], &["/p/%7Bid%7D"]);
}

#[test]
fn paths_and_patterns_may_be_any_length() {
    for repeats in [10, 100, 40_000] {
        let long = "ø".repeat(repeats);
        let rules = Compiled::for_all(&format!("Disallow: /*{long}x$\nDisallow: /b{long}"));
        rules.expect(&[&format!("/a{long}"), "/b"], &[&format!("/aø{long}x"), &format!("/b{long}/")]);
    }
}

#[test]
fn untidy_files_read_like_clean_ones() {
    let clean = Compiled::for_all("Disallow: /a\n");
    for file in [
        &b"\xEF\xBB\xBFUser-agent: *\r\nDisallow: /a\r\n"[..],
        b"User-agent: *\rDisallow: /a\r",
        b"# caf\xE9\n\xFF\xFE\nUSER-AGENT\t:*#all\n  disallow :\t/a \t",
        b"User-agent *\nDisallow /a\nDisallow /b is private\nDisallow\n",
        b"useragent: *\ndissallow: /a",
        b"user agent: *\ndisalow: /a",
        b"<html><pre>\nUser-agent: *\n<br>\nDisallow: /a\n</pre></html>",
    ] {
        assert_eq!(Compiled::new(BOT, file), clean, "{}", file.escape_ascii());
    }
    Compiled::new(BOT, b"User-agent: *\nDisallow: /caf\xE9").expect(&["/caf"], &["/caf%e9"]);
}

#[test]
fn a_line_cut_by_the_size_limit_is_not_used() {
    const { assert!(MAX_BYTES >= 500 * 1024) };
    let (head, tail) = ("User-agent: *\nDisallow: /\n#", "\nAllow: /last\nSitemap: /a\nAllow: /p");
    let padding = "x".repeat(MAX_BYTES - head.len() - tail.len());
    let file = format!("{head}{padding}{tail}ublic\nAllow: /late\nSitemap: /b\n");
    Compiled::new(BOT, &file).expect(&["/last"], &["/private", "/public", "/late"]);
    Compiled::new(BOT, &file[..MAX_BYTES]).expect(&["/last"], &["/private"]);
    assert!(sitemaps(file.as_bytes()).eq(["/a"]));
}

#[test]
fn more_rules_than_the_index_holds_still_apply() {
    let lines: String = (0..66_000).map(|n| format!("Allow:/{n}$\n")).collect();
    Compiled::for_all(&format!("Disallow: /\n{lines}")).expect(&["/0", "/65999"], &["/66000"]);
}

#[test]
fn crawl_delays() {
    let huge = "9".repeat(100);
    for (value, millis) in [
        ("10", Some(10_000)),
        ("2.5", Some(2500)),
        (".5", Some(500)),
        ("0", Some(0)),
        ("0.0001", Some(1)),
        ("10 seconds", Some(10_000)),
        ("1\nCrawl-delay: 9\nCrawl-delay: 4\nCrawl-delay: x", Some(9000)),
        (&huge, Some(u64::MAX)),
    ]
    .into_iter()
    .chain(["", ".", "soon", "inf", "nan", "-1", "1.2.3"].map(|junk| (junk, None)))
    {
        let compiled = Compiled::for_all(&format!("Crawl-delay: {value}"));
        assert_eq!(compiled.rules().crawl_delay(), millis.map(Duration::from_millis), "{value}");
    }
}

#[test]
fn a_closed_site_and_its_open_paths() {
    for (lines, closed) in [
        ("Disallow: /", true),
        ("Disallow: *", true),
        ("Disallow: /*$\nAllow: /a", true),
        ("Disallow: /\nAllow: /robots.txt$", true),
        ("Disallow: /$", false),
        ("Disallow: /*/", false),
        ("Disallow: /\nAllow: /", false),
        ("Allow: /a", false),
    ] {
        assert_eq!(Compiled::for_all(lines).rules().denies_everything(), closed, "{lines}");
    }
    let menu = Compiled::for_all("Crawl-delay: 1\nDisallow: /\nAllow: /carta\nAllow: /*.pdf$");
    assert!(!menu.rules().denies_everything());
    assert!(menu.rules().allowed_paths().eq(["/carta", "/*.pdf$"]));
    assert_eq!(menu.cites("/carta/vinos"), "Allow: /carta");
}

#[test]
fn the_constant_rules() {
    assert!(Rules::ALLOW_ALL.as_bytes().is_empty() && Rules::ALLOW_ALL.check("/a").rule().is_none());
    assert!(Rules::DENY_ALL.denies_everything() && !Rules::DENY_ALL.overflowed());
    assert!(!Rules::DENY_ALL.check("/a").allowed() && Rules::DENY_ALL.check("/robots.txt").allowed());
}

#[test]
fn sitemap_lines() {
    let file = b"\xEF\xBB\xBFSitemap: https://a.example/1.xml # main\r\nUser-agent: x\n sitemap :/2.xml\r\
                 SITEMAP https://a.example/3.xml\nSitemap:\nSitemap is below\nSitemap: /\xFF\n#Sitemap: /no";
    assert_eq!(
        sitemaps(file).collect::<Vec<_>>(),
        ["https://a.example/1.xml", "/2.xml", "https://a.example/3.xml"]
    );
}

#[test]
fn the_compiler_fits_a_small_stack() {
    assert!(size_of::<Compiler>() <= 320);
}
