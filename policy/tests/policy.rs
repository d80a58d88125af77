//! Policy files and presets.

use std::time::Duration;

use mannerly_core::policy::{Export, Reaction};
use mannerly_policy::PolicyFile;
use mannerly_policy::{Keep, url_matches};

const BOT: &str = r#"bot = { name = "TestBot", url = "https://example.org/bot", email = "b@example.org" }"#;
/// 2026-12-25 12:00 UTC, in ISO week 52.
const CHRISTMAS: u64 = 1_798_200_000_000;
const HOUR: u64 = 3_600_000;

/// `rest` begins on line 3.
fn text(preset: &str, rest: &str) -> String {
    format!("preset = {preset:?}\n{BOT}\n{rest}")
}

fn policy(preset: &str, rest: &str) -> PolicyFile {
    PolicyFile::parse(&text(preset, rest)).unwrap()
}

fn error(preset: &str, rest: &str) -> String {
    PolicyFile::parse(&text(preset, rest)).unwrap_err().to_string()
}

fn shown(file: &PolicyFile, key: &str) -> String {
    file.settings().into_iter().find(|(known, _)| *known == key).unwrap().1.replace('"', "")
}

fn listed(file: &PolicyFile, site: &str) -> Vec<String> {
    file.terms(site, CHRISTMAS).listed.lines().map(str::to_owned).collect()
}

#[test]
fn the_manual_gives_every_setting_of_every_preset() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/policy.md")).unwrap();
    let files: Vec<_> = PolicyFile::PRESETS.iter().map(|preset| policy(preset, "")).collect();
    for (key, _) in files[0].settings() {
        assert!(manual.contains(&format!("| `{key}` |")), "{key} is not in the manual");
        let values: Vec<_> = files.iter().map(|file| shown(file, key)).collect();
        let row = match values.iter().all(|value| *value == values[0]) {
            true => format!("| `{key}` | {} |", values[0]),
            false => format!("| `{key}` | {} |", values.join(" | ")),
        };
        let is_prose = key.starts_with("bot.") || key == "scope.never_hosts";
        assert!(is_prose || manual.contains(&row), "the manual lacks {row}");
    }
}

#[test]
fn presets_reach_the_gate() {
    let [feeds, nightly, rotation, menus, weekly] =
        ["feeds", "nightly", "rotation", "menus", "weekly"].map(|preset| policy(preset, ""));
    assert_eq!(feeds.policy().user_agent(), "TestBot/1.0 (+https://example.org/bot)");
    assert_eq!(nightly.policy().user_agent(), "TestBot/1.0 (+https://example.org/bot; b@example.org)");
    assert_eq!(
        rotation.policy().user_agent(),
        "Mozilla/5.0 (compatible; TestBot/1.0; +https://example.org/bot)"
    );
    assert_eq!(feeds.policy().block_interval_ms, 1000);
    assert!(nightly.policy().both_groups && weekly.policy().one_at_a_time);
    assert_eq!(nightly.job().responses, Keep::For(Duration::from_hours(30 * 24)));
    assert_eq!(rotation.policy().limits.on_challenge, Reaction::Away(30 * 24 * HOUR));
    assert!(menus.policy().never_hosts().any(|host| host == "tripadvisor.*"));
    let mut oslo = weekly.policy().clone();
    oslo.set_zone("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    assert_eq!(&oslo, weekly.policy());
}

#[test]
fn shown_settings_read_back_the_same_over_any_preset() {
    for preset in PolicyFile::PRESETS {
        let file = policy(preset, "");
        let lines: String = file.settings().iter().map(|(key, value)| format!("{key} = {value}\n")).collect();
        let again = PolicyFile::parse(&format!("preset = \"menus\"\n{lines}")).unwrap();
        assert_eq!((again.policy(), again.job()), (file.policy(), file.job()), "{preset}");
    }
}

#[test]
fn a_template_means_its_preset_with_or_without_its_comments() {
    for preset in PolicyFile::PRESETS {
        let template =
            PolicyFile::template(preset, "TestBot", "https://example.org/bot", Some("b@example.org"));
        let template = template.unwrap();
        let (head, settings) = template.split_at(template.find("[bot]").unwrap());
        for text in [template.clone(), format!("{head}{}", settings.replace("\n# ", "\n"))] {
            assert_eq!(PolicyFile::parse(&text).unwrap().settings(), policy(preset, "").settings());
        }
    }
    let fault =
        |preset, name| PolicyFile::template(preset, name, "https://example.org/bot", None).unwrap_err();
    assert_eq!(fault("nightly", "TestBot").key(), Some("bot.email"));
    assert_eq!(fault("feeds", "Test\"\nBot").key(), Some("bot.name"));
    assert_eq!(fault("hourly", "TestBot").key(), Some("preset"));
}

#[test]
fn values_are_read_as_people_type_them() {
    let cases = [
        ("pace.interval", r#""1,5 s"|"1.5s"|"1500 ms"|" 1.5 Seconds ""#, "1500ms"),
        ("schedule.every", r#""1h30m"|"90 min"|"1 hour, 30 minutes"|"1.5H"|"PT1H30M""#, "90min"),
        ("schedule.every", r#""2 weeks"|"14 days"|"336h""#, "14d"),
        ("budget.bytes", r#""1.5GB"|"1,5 gb"|"1500 MB"|"1500M"|1_500_000_000"#, "1500MB"),
        ("budget.bytes", r#""2 MiB"|2097152"#, "2MiB"),
        ("budget.requests", r#"20_000|"20,000"|"20 000"|"20000""#, "20000"),
        ("budget.pages", r#""None""#, "none"),
        ("refusals.throttle", r#""Away 30 days""#, "away 30d"),
        ("schedule.zone", r#""america/new york""#, "America/New_York"),
        (
            "schedule.windows",
            r#""Sat-Mon 6-12"|["monday, sat,SUN 06.00 – 12.00"]"#,
            "[Mon,Sat,Sun 06:00-12:00]",
        ),
        ("schedule.windows", r#""0:00-24:00 Catch up""#, "[daily 00:00-24:00 catch-up]"),
    ];
    for (key, spellings, expected) in cases {
        for value in spellings.split('|') {
            assert_eq!(shown(&policy("rotation", &format!("{key} = {value}")), key), expected, "{value}");
        }
    }
    let windows =
        format!("\u{feff}{}", text("Rotation", "[pace]\ninterval = \"3s\"\n").replace('\n', "\r\n"));
    assert_eq!(PolicyFile::parse(&windows).unwrap().policy().limits.interval_ms, 3000);
}

#[test]
fn a_value_that_is_wrong_or_ambiguous_names_its_line_and_key() {
    let cases = [
        ("pace.interval", r#"2|"-1s"|"1,500ms"|"1.5ms"|"none"|"99999999999999999999d"|[]|inf"#),
        ("schedule.every", r#""1M"|"1 month""#),
        ("budget.bytes", r#""1,500 MB"|"-5MB"|"5 parsecs"|nan|"1e400""#),
        ("budget.requests", r#"-1|1.500|"1.5"|5_000_000_000|true"#),
        ("response.page_bytes", r#""none""#),
        ("revisit.per_day", "5"),
        ("refusals.errors", r#""away"|"retry""#),
        ("scope.kinds", r#"["video"]"#),
        ("scope.exclude", r#"["outlet"]"#),
        ("scope.never_hosts", r#"["https://example.com/"]"#),
        ("schedule.zone", r#""Europe/Olso""#),
        ("schedule.windows", r#""Mon 25:00-26:00"|"Mon 06:00"|"Mø 6-7"|["daily 6-12", "Mon 11-13"]"#),
    ];
    for (key, spellings) in cases {
        for value in spellings.split('|') {
            let message = error("rotation", &format!("{key} = {value}"));
            assert!(message.starts_with(&format!("line 3: {key} ")), "{value}: {message}");
        }
    }
    assert!(error("feeds", "schedule.zone = \"Europe/Olso\"").contains("Europe/Oslo"));
    assert!(
        error("feeds", "\n[pace]\ninterval = 2s").starts_with("line 5: `interval = 2s` is not valid TOML")
    );
    assert!(error("feeds", &format!("a = {}", "[".repeat(100_000))).starts_with("line 3: "));
}

#[test]
fn an_unknown_key_gives_its_line_and_the_nearest_one() {
    let site = "[[site]]\nurl = \"https://shop.example\"\n";
    let cases = [
        ("[pace]\nintervall = \"2s\"".to_owned(), "line 4: pace.intervall", "pace.interval"),
        (
            "[pace]\nrequests = 4".to_owned(),
            "line 4: pace.requests",
            "budget.requests, which goes under [budget]",
        ),
        ("[Budget]\nBytes = 4".to_owned(), "line 4: Budget.Bytes", "budget.bytes"),
        ("[[sites]]\nurl = \"a.example\"".to_owned(), "line 3: sites", "site, written [[site]]"),
        (format!("{site}curency = \"EUR\""), "line 5: curency", "currency"),
        (format!("{site}lookup.store = \"/\""), "line 5: lookup.store", "lookup.stores"),
    ];
    for (rest, place, nearest) in cases {
        assert_eq!(
            error("feeds", &rest),
            format!("{place} is an unknown key; the nearest known key is {nearest}")
        );
    }
}

#[test]
fn the_user_agent_must_carry_the_name_and_the_page() {
    let with = |template: &str| {
        let bot = "[bot]\nname = \"TestBot\"\nurl = \"https://example.org/TestBot\"";
        PolicyFile::parse(&format!("preset = \"feeds\"\n{bot}\nuser_agent = {template:?}"))
    };
    assert_eq!(with("{name} {url}").unwrap().policy().user_agent(), "TestBot https://example.org/TestBot");
    for template in ["{name}/{version}", "Mozilla/5.0 {url}", "{name} {url} {phone}", "{name}\r\n{url}"] {
        assert_eq!(with(template).unwrap_err().key(), Some("bot.user_agent"), "{template}");
    }
}

#[test]
fn the_block_gap_of_feeds_follows_the_interval_unless_it_is_given() {
    let gap = |preset, rest| policy(preset, rest).policy().block_interval_ms;
    assert_eq!(gap("feeds", "pace.interval = \"20ms\""), 20);
    assert_eq!(gap("feeds", "pace = { interval = \"20ms\", block_interval = \"3s\" }"), 3000);
    assert_eq!(gap("rotation", "pace.interval = \"20ms\""), 0);
}

#[test]
fn a_site_can_only_tighten() {
    let site = |rest: &str| format!("[[site]]\nurl = \"https://www.shop.example\"\n{rest}");
    let file = policy("nightly", &site("interval = \"5s\"\nbytes = \"1MB\"\n[site.budget]\nrequests = 9"));
    let limits = file.terms("shop.example", 0).limits.unwrap();
    assert_eq!((limits.interval_ms, limits.bytes, limits.requests), (5000, 1_000_000, 9));
    assert_eq!(file.terms("other.example", 0).limits, None);
    for (rest, key) in [
        ("interval = \"999ms\"", "pace.interval is looser"),
        ("budget.requests = \"none\"", "budget.requests is looser"),
        ("schedule.windows = []", "schedule.windows is looser"),
        ("refusals.throttle = \"pause\"", "refusals.throttle is looser"),
        ("scope.kinds = [\"image\"]", "scope.kinds is looser"),
        ("robots.both_groups = false", "robots.both_groups holds for the whole policy"),
    ] {
        let message = error("nightly", &site(rest));
        assert!(message.starts_with(&format!("line 5: {key}")), "{message}");
    }
}

#[test]
fn tables_of_one_site_merge_unless_they_disagree() {
    let tables = |second: &str| {
        format!(
            "[[site]]\nurl = \"a.shop.example\"\ncurrency = \"czk\"\nrequests = 5\n[[site]]\nurl = \"http://shop.example/b\"\n{second}"
        )
    };
    let file = policy("rotation", &tables("chain = \"Coop\"\nexclude = \"/outlet\""));
    let [site] = file.sites().collect::<Vec<_>>()[..] else { panic!("one site") };
    assert_eq!(site.urls, ["https://a.shop.example/", "http://shop.example/b"]);
    assert_eq!(site.currency.as_deref(), Some("CZK"));
    let terms = file.terms("shop.example", 0);
    assert_eq!(
        (&*terms.chain, &*terms.excluded, terms.limits.unwrap().requests),
        ("chain:coop", "/outlet", 5)
    );
    assert!(error("rotation", &tables("currency = \"EUR\"")).starts_with("line 9: currency is already"));
    assert!(error("rotation", &tables("requests = 6")).starts_with("line 9: budget.requests is looser"));
    assert!(error("rotation", "[[site]]\ncurrency = \"EUR\"").starts_with("line 3: url is missing"));
}

#[test]
fn a_start_url_registers_what_lies_under_it_or_lists_only_itself() {
    let [mut nightly, mut weekly] = ["nightly", "weekly"].map(|preset| policy(preset, ""));
    for file in [&mut nightly, &mut weekly] {
        file.add_url("https://www.shop.example/tea").unwrap();
        file.add_url("https://www.shop.example/a*b/").unwrap();
        for bad in
            ["ftp://shop.example", "https://me:secret@shop.example", "", "/tea", "mailto:a@shop.example"]
        {
            assert!(file.add_url(bad).is_err(), "{bad}");
        }
    }
    assert_eq!(listed(&nightly, "shop.example"), ["/a%2Ab/", "/tea$", "/tea/", "/tea?"]);
    assert_eq!(listed(&weekly, "shop.example"), ["www.shop.example/a%2Ab/$", "www.shop.example/tea$"]);
    assert!(
        url_matches("/a%2Ab/", "https://shop.example/a*b/")
            && !url_matches("/a%2Ab/", "https://shop.example/axb/")
    );
}

#[test]
fn a_register_holds_under_any_preset_and_a_home_page_does_not_widen_it() {
    let site =
        "[[site]]\nurl = \"https://shop.example\"\npaths = [\"/p/\"]\ndata = \"https://api.example/v1/*\"";
    let mut file = policy("nightly", site);
    file.add_url("www.shop.example").unwrap();
    file.add_url("https://shop.example/sale/").unwrap();
    assert_eq!(listed(&file, "shop.example"), ["/$", "/p/", "/sale/", "api.example/v1/*"]);
    assert!(policy("rotation", site).terms("shop.example", 0).limits.unwrap().listed_only);
}

const CHAIN: &str = r#"[[site]]
url = "https://chain.example/uke-{week}/{year}?w={week:02}"
[site.lookup]
sitemap = "https://chain.example/stores.xml"
stores = "/stores/*"
leaflets = "https://cdn.example/{week}/*.pdf"
"#;

#[test]
fn listed_urls_hold_the_iso_week_of_the_policys_zone() {
    let file = policy("weekly", CHAIN);
    let start = |unix_ms| file.start_urls(file.site("chain.example").unwrap(), unix_ms);
    // Monday 2027-01-04 begins in Oslo at 23:00 UTC.
    let midnight = CHRISTMAS + (9 * 24 + 11) * HOUR;
    assert_eq!(start(midnight - 1), ["https://chain.example/uke-53/2026?w=53"]);
    assert_eq!(start(midnight), ["https://chain.example/uke-1/2027?w=01"]);
    let expected =
        ["/stores/*", "cdn.example/52/*.pdf", "chain.example/stores.xml", "chain.example/uke-52/2026?w=52$"];
    assert_eq!(listed(&file, "chain.example"), expected);
    assert!(error("weekly", &CHAIN.replace("stores =", "#")).contains("lookup needs all"));
    assert!(error("weekly", &CHAIN.replace("{year}", "{month}")).starts_with("line 4: url"));
}

#[test]
fn an_export_holds_the_policy_the_sites_and_the_hosts_that_they_use() {
    let mut file = policy("weekly", CHAIN);
    (0..500).for_each(|number| _ = file.add_url(&format!("https://shop{number}.example")).unwrap());
    let bytes = file.export(CHRISTMAS);
    let export = Export::parse(&bytes).unwrap();
    assert_eq!(&export.policy().unwrap(), file.policy());
    assert_eq!(export.sites().next().unwrap().terms, file.terms("chain.example", CHRISTMAS).as_terms());
    assert_eq!((export.sites().count(), export.sites().last().unwrap().name), (502, "cdn.example"));
}

#[test]
fn a_file_names_itself_in_errors_and_anchors_its_site_lists() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bot.toml");
    std::fs::write(&path, text("menus", "site_lists = [\"madrid.osm\"]")).unwrap();
    assert_eq!(PolicyFile::load(&path).unwrap().job().site_lists, [folder.path().join("madrid.osm")]);
    std::fs::write(&path, text("menus", "pase = 1")).unwrap();
    assert!(PolicyFile::load(&path).unwrap_err().to_string().contains("bot.toml, line 3: pase"));
    std::fs::write(&path, b"\xff\xfep\0").unwrap();
    assert!(PolicyFile::load(&path).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn a_slip_of_the_keyboard_is_told_with_its_fix() {
    let cases = [
        ("pace.interval = “2s”", "retype its quotes"),
        (r#"site_lists = ["C:\Users\shops.csv"]"#, "single quotes"),
        ("[pace]\n[pace]", "stands twice"),
        ("[budget]\ninterval = '2s'", "pace.interval, which goes under [pace]"),
        ("[[site]]\nurl = 'ftp://shop.example'", r#"not "ftp://shop.example""#),
    ];
    for (rest, advice) in cases {
        assert!(error("feeds", rest).contains(advice), "{}", error("feeds", rest));
    }
    assert!(PolicyFile::parse(BOT).unwrap_err().to_string().starts_with("preset is missing"));
}
