use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use mannerly_std::PolicyFile;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::access_log::{names, parse};
use super::auditor::{Auditor, Tally};
use super::judge::{Judge, RobotsFile};
use super::lines::{Subject, read_file};
use super::request::{Breach, Place, Request};
use crate::robots::Compiled;

/// Monday 2026-01-05 00:00 UTC, which is 01:00 in Stockholm and Oslo.
const MONDAY: i64 = 1_767_571_200;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn line(second: i64, request: &str, status: u16) -> String {
    let time = Timestamp::from_second(MONDAY + second).unwrap().strftime("%d/%b/%Y:%H:%M:%S %z");
    let request = if request.starts_with('/') { format!("GET {request}") } else { request.into() };
    format!(
        "192.0.2.7 - - [{time}] \"{request} HTTP/1.1\" {status} 1000 \"-\" \"TestBot/1.0 (+https://example.org)\"\n"
    )
}

/// robots.txt and then `pages` pages, `step` seconds apart.
fn visit(start: i64, pages: i64, step: i64) -> String {
    let pages = (1..=pages).map(|page| line(start + page * step, &format!("/p/{page}"), 200));
    line(start, "/robots.txt", 200) + &pages.collect::<String>()
}

type Found = Vec<(u64, &'static str)>;

fn audit_fully(
    preset: &str,
    extra: &str,
    robots: Option<&str>,
    log: &[u8],
) -> anyhow::Result<(Found, Tally)> {
    let bot = r#"bot = { name = "TestBot", url = "https://example.org", email = "b@example.org" }"#;
    let file = PolicyFile::parse(&format!("preset = {preset:?}\n{bot}\n{extra}"))?;
    let compiled = robots.map(|text| Compiled::new(file.policy().agent(), text.as_bytes()));
    let robots =
        compiled.as_ref().map(|compiled| RobotsFile { rules: compiled.rules(), host: None, is_named: false });
    let mut found = Vec::new();
    let mut report = |request: &Request, breach: Breach| {
        let (Place::Line(number) | Place::Receipt(number)) = request.place;
        found.push((number, breach.promise.name()));
        Ok(())
    };
    let mut auditor = Auditor::new(Judge::new(&file, robots)?, None, &mut report);
    read_file(log, &Subject { bot_name: "TestBot", host: "" }, &mut auditor)?;
    let tally = auditor.finish()?;
    Ok((found, tally))
}

fn audit(preset: &str, extra: &str, log: &str) -> Found {
    audit_fully(preset, extra, None, log.as_bytes()).unwrap().0
}

#[test]
fn lines_of_nginx_and_apache_are_read() {
    let apache = r#"www.shop.example:443 2001:db8::1 - - [05/Jan/2026:01:00:00 +0100] "GET /a\"b\xc3\xb8 HTTP/2.0" 304 - "http://a/\"x\\" "A \"B\"" 17"#;
    let read = parse(apache).unwrap();
    assert_eq!(
        (read.host, read.client, read.unix_seconds),
        (Some("www.shop.example:443"), "2001:db8::1", MONDAY)
    );
    assert_eq!((&*read.target, read.status, read.bytes, read.agent), ("/a%22b%c3%b8", 304, 0, r#"A \"B\""#));
    let nginx = r#"192.0.2.7 - Ann Lee [2026-01-05T00:00:00+00:00] "HEAD / HTTP/1.1" 200 5 "-" "A""#;
    assert_eq!(
        parse(nginx).map(|read| (read.host, read.unix_seconds, read.method)),
        Some((None, MONDAY, "HEAD"))
    );
    assert!((0..nginx.len()).all(|end| parse(&nginx[..end]).is_none()));
}

#[test]
fn only_the_bots_own_lines_count() {
    assert!(names("Mozilla/5.0 (compatible; testbot/2; +https://example.org)", "TestBot"));
    for agent in ["NotTestBot/1", "TestBot-Image/1", "Other/1 (+https://example.org/TestBot)"] {
        assert!(!names(agent, "TestBot"), "{agent}");
    }
    let visitor = line(0, "POST /TestBot", 200).replace("TestBot/1.0", "Firefox/140");
    assert_eq!(audit("rotation", "", &(visitor.repeat(3) + &visit(0, 2, 2))), []);
}

#[test]
fn a_gap_is_a_breach_only_when_whole_seconds_prove_it() {
    assert_eq!(audit("rotation", "", &visit(0, 50, 2)), []);
    assert_eq!(audit("rotation", "", &(visit(0, 1, 2) + &line(3, "/q", 200))), [(3, "gap")]);
    assert_eq!(audit("feeds", "", &(visit(0, 1, 1) + &line(1, "/q", 200))), [(3, "gap")]);
    // 0.0, 1.5 and 3.0 would do, but the third stamp says under 3.
    assert_eq!(audit("rotation", "pace.interval = \"1.5s\"", &visit(0, 2, 1)), [(3, "gap")]);
    assert_eq!(audit("rotation", "pace.interval = \"200ms\"", &visit(0, 5, 0)), [(6, "gap")]);
}

#[test]
fn sites_in_one_log_have_their_own_gaps_unless_the_policy_shares_one() {
    let on = |host: &str, second| format!("{host} {}", line(6 * HOUR + second, "/robots.txt", 200));
    let log = on("a.example:443", 0) + &on("b.example", 0) + &on("www.a.example:80", 5);
    assert_eq!(audit("rotation", "", &log), []);
    assert_eq!(audit("weekly", "", &log), [(2, "gap")]);
    assert_eq!(audit("rotation", "[[site]]\nurl = \"a.example\"\ninterval = \"9s\"", &log), [(3, "gap")]);
    let fault = audit_fully("rotation", "", Some(""), log.as_bytes()).err().unwrap();
    assert!(fault.to_string().contains("--site"));
}

#[test]
fn hours_are_local_and_allow_for_a_response_that_ends_late() {
    let at = |second, path| audit("weekly", "", &line(second, path, 200));
    assert_eq!(at(5 * HOUR, "/p"), []);
    assert_eq!(at(5 * HOUR - 1, "/p"), [(1, "hours")]);
    assert_eq!(at(11 * HOUR + 20, "/p"), []);
    assert_eq!(at(11 * HOUR + 60, "/p"), [(1, "hours")]);
    assert_eq!(at(11 * HOUR + 300, "/leaflet.pdf"), []);
    let summer = 26 * 7 * DAY;
    assert_eq!(at(summer + 4 * HOUR, "/p"), []);
    assert_eq!(at(summer + 10 * HOUR + 60, "/p"), [(1, "hours")]);
    // Only one request can be under way as the window closes.
    assert_eq!(audit("weekly", "", &visit(11 * HOUR + 5, 1, 2)), [(2, "hours")]);
}

#[test]
fn a_catch_up_is_a_breach_after_a_round_in_the_same_week() {
    let (monday, tuesday) = (visit(6 * HOUR, 1, 3), visit(DAY + 6 * HOUR, 0, 3));
    assert_eq!(audit("weekly", "", &tuesday), []);
    assert_eq!(audit("weekly", "", &(monday + &tuesday)), [(3, "hours")]);
}

#[test]
fn budgets_hold_per_run() {
    let requests = "budget.requests = 10";
    assert_eq!(audit("rotation", requests, &(visit(0, 9, 3) + &visit(12 * HOUR, 9, 3))), []);
    assert_eq!(audit("rotation", requests, &visit(0, 10, 3)), [(11, "budget")]);
    assert_eq!(audit("menus", "", &visit(0, 26, 5)), [(27, "budget")]);
    assert_eq!(audit("nightly", "", &visit(12 * HOUR, 20, 2)), [(21, "budget")]);
    assert_eq!(audit("nightly", "", &visit(0, 500, 2)), []);
    assert_eq!(audit("rotation", "budget.bytes = \"2500B\"", &visit(0, 4, 3)), [(5, "budget")]);
    let images: String = (0..5).map(|image| line(100 + 3 * image, &format!("/media/{image}"), 200)).collect();
    assert_eq!(audit("rotation", "budget.pages = 3", &(visit(0, 3, 3) + &images)), []);
}

#[test]
fn a_second_run_may_follow_a_resumed_one_but_a_third_may_not() {
    let (requests, twice) = ("budget.requests = 3", visit(0, 2, 3) + &visit(60, 2, 3));
    assert_eq!(audit("rotation", requests, &twice), []);
    assert_eq!(audit("rotation", requests, &(twice.clone() + &visit(120, 0, 3))), [(7, "budget")]);
    // A log that began a day earlier shows that the first was no resumed run.
    let visitor = line(-DAY, "/", 200).replace("TestBot", "Firefox");
    assert_eq!(audit("rotation", requests, &(visitor + &twice))[0], (5, "budget"));
}

#[test]
fn requests_after_a_refusal_are_judged_by_the_policys_reaction() {
    let after = |preset, statuses: &[u16], next: String| {
        let answers = (1..).zip(statuses).map(|(nth, status)| line(6 * HOUR + 5 * nth, "/p", *status));
        audit(preset, "", &(visit(6 * HOUR, 0, 5) + &answers.collect::<String>() + &next))
    };
    let soon = || line(6 * HOUR + 60, "/q", 200);
    assert_eq!(after("rotation", &[429], visit(30 * DAY, 0, 5)), [(3, "refusal")]);
    assert_eq!(after("rotation", &[403], visit(30 * DAY + 7 * HOUR, 1, 5)), []);
    assert_eq!(after("menus", &[403], soon()), [(3, "refusal")]);
    assert_eq!(after("nightly", &[429], soon()), [(3, "refusal")]);
    assert_eq!(after("nightly", &[429], visit(22 * HOUR, 1, 5)), []);
    assert_eq!(after("feeds", &[429, 503, 503, 503], soon()), []);
    assert_eq!(after("rotation", &[500, 502, 500], soon()), [(5, "refusal")]);
    assert_eq!(after("rotation", &[500, 500, 404, 500], soon()), []);
    assert_eq!(after("weekly", &[404], soon()), [(3, "refusal")]);
}

#[test]
fn a_failed_robots_txt_closes_the_site_and_a_missing_one_does_not() {
    let log = |status| line(6 * HOUR, "/robots.txt", status) + &line(6 * HOUR + 9, "/p", 200);
    assert_eq!(audit("menus", "", &log(500)), [(2, "refusal")]);
    assert_eq!(audit("weekly", "", &log(404)), []);
    let retry = line(0, "/robots.txt", 500) + &visit(12 * HOUR, 0, 2);
    assert_eq!(audit("rotation", "", &retry), [(2, "refusal")]);
}

#[test]
fn methods_paths_and_crawl_delay_are_checked() {
    let paths = ["POST /a", "/private/b", "/kurv", "/cartridges", "/logo.png", "/outlet/c"];
    let log =
        visit(0, 0, 9) + &(1..).zip(paths).map(|(nth, path)| line(9 * nth, path, 200)).collect::<String>();
    let found =
        |robots| audit_fully("menus", "scope.exclude = \"/outlet\"", Some(robots), log.as_bytes()).unwrap().0;
    let expected = [(2, "method"), (3, "robots"), (4, "scope"), (6, "scope"), (7, "scope")];
    assert_eq!(found("User-agent: *\nDisallow: /private\nDisallow: /robots"), expected);
    assert_eq!(found("User-agent: testbot\nCrawl-delay: 10")[0], (2, "gap"));
}

#[test]
fn disorder_gzip_and_damage_are_no_breach() {
    let log = line(4, "/b", 200)
        + "\u{0}garbage\r\n\n"
        + &"x".repeat(100_000)
        + "\n"
        + &visit(0, 1, 2)
        + &visit(-DAY, 1, 2);
    let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
    zipped.write_all(log.as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    let (found, tally) = audit_fully("rotation", "", None, &zipped).unwrap();
    assert_eq!((found, tally.requests), (vec![], 5));
    assert_eq!(tally.gaps_in_proof[0], "2 lines that could not be read, from line 2 on");
    assert_eq!(tally.gaps_in_proof[1], "anything across 1 jump back in time, from line 7 on");
    assert!(audit_fully("rotation", "", None, &zipped[..zipped.len() - 9]).is_err());
}

#[test]
fn a_log_from_powershell_or_behind_a_proxy_gives_the_same_breaches() {
    let log = visit(0, 1, 1);
    let wide: Vec<_> = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(audit_fully("rotation", "", None, &wide).unwrap().0, [(2, "gap")]);
    let forwarded = log.replacen("192.0.2.7", "192.0.2.7, 10.0.0.1", 1);
    assert_eq!(audit("rotation", "", &forwarded), [(2, "gap")]);
}

/// robots.txt, a POST three seconds later and a page in the same second, each written by `format`.
fn breaches_in(format: impl Fn(i64, &str, &str) -> String) -> (Found, Vec<String>) {
    let requests = [(0, "GET", "/robots.txt"), (3, "POST", "/a"), (3, "GET", "/b")];
    let log =
        requests.map(|(second, method, path)| format(second, method, path).trim_end().to_owned()).join("\n");
    let (found, tally) = audit_fully("rotation", "", None, log.as_bytes()).unwrap();
    (found, tally.gaps_in_proof)
}

fn the_post_and_the_gap() -> (Found, Vec<String>) {
    (vec![(2, "method"), (3, "gap")], vec!["who used the bot's name, which anyone can: 192.0.2.7".into()])
}

#[test]
fn a_prefix_of_syslog_or_a_container_changes_nothing() {
    for prefix in [
        "Jan  5 00:00:00 web nginx: ",
        "2026-01-05T00:00:00.123456+00:00 10.0.0.1 nginx[812]: ",
        "<190>1 2026-01-05T00:00:00Z web.example nginx - - [meta id=\"1\"] ",
        "<190>1 2026-01-05T00:00:00Z web.example nginx 812 - - ",
        "shop-nginx-1  | ",
        "2026-01-05T00:00:00.123456789Z ",
        "2026-01-05T00:00:00.123456789Z stdout F ",
        "[pod/web-5d9/nginx] ",
    ] {
        let plain = |second, method: &str, path: &str| line(second, &format!("{method} {path}"), 200);
        let found = breaches_in(|second, method, path| format!("{prefix}{}", plain(second, method, path)));
        assert_eq!(found, the_post_and_the_gap(), "{prefix}");
        for host in [None, Some("shop.example:443")] {
            let text = format!("{prefix}{} {}", host.unwrap_or_default(), plain(0, "GET", "/"));
            assert_eq!(parse(&text).unwrap().host, host, "{prefix}");
        }
    }
}

#[test]
fn json_logs_give_the_same_breaches() {
    let caddy = r#""request":{"remote_ip":"192.0.2.7","method":"METHOD","host":"shop.example","uri":"PATH","headers":{"User-Agent":["TestBot/1"]}},"size":9,"status":200}"#;
    let cloudflare = r#""ClientIP":"192.0.2.7","ClientRequestHost":"shop.example","ClientRequestMethod":"METHOD","ClientRequestURI":"PATH","ClientRequestUserAgent":"TestBot/1","EdgeResponseStatus":200}"#;
    for template in [
        &format!(r#"{{"level":"info","ts":UNIX.75,"logger":"http.log.access.log0",{caddy}"#),
        &format!(r#"Jan  5 00:00:00 web caddy[7]: {{"ts":"ISO",{caddy}"#),
        &format!("2026/01/05 00:00:0SECOND.750\tINFO\thttp.log.access\thandled request\t{{{caddy}"),
        &format!(r#"{{"EdgeStartTimestamp":UNIX999999999,{cloudflare}"#),
        &format!(r#"{{"EdgeStartTimestamp":"ISO","ClientRequestSource":"eyeball",{cloudflare}"#),
        r#"{"time_local":"05/Jan/2026:00:00:0SECOND +0000","remote_addr":"192.0.2.7","request":"METHOD PATH HTTP/1.1","uri":"/index.php","status":"200","http_user_agent":"TestBot/1"}"#,
        r#"{"msec":"UNIX.120","remote_addr":"192.0.2.7","method":"METHOD","uri":"PATH","status":200,"ua":"TestBot/1"}"#,
        r#"{"log":"192.0.2.7 - - [ISO] \"METHOD PATH HTTP/1.1\" 200 9 \"-\" \"TestBot/1\"\n","stream":"stdout"}"#,
    ] {
        let found = breaches_in(|second, method, path| {
            let timed = template
                .replace("UNIX", &(MONDAY + second).to_string())
                .replace("ISO", "2026-01-05T00:00:0SECONDZ");
            timed.replace("SECOND", &second.to_string()).replace("METHOD", method).replace("PATH", path)
        });
        assert_eq!(found, the_post_and_the_gap(), "{template}");
    }
    let twice =
        ["access", "error"].map(|log| format!(r#"{{"ts":{MONDAY},"logger":"http.log.{log}",{caddy}"#));
    assert_eq!(audit("rotation", "", &twice.join("\n").replace("METHOD", "GET").replace("PATH", "/")), []);
}

#[test]
fn a_file_with_no_readable_line_is_refused_with_the_cause() {
    let receipts = |time, status| {
        format!(
            "time,url,address,status,site,owner,run,kind\n{time},http://a.example/,192.0.2.1,{status},a,a,1,page\n"
        )
    };
    let cases = [
        ("this is no log".to_owned(), "line 1: it is not in the combined format"),
        (r#"{"ClientRequestURI":"/","EdgeResponseStatus":200}"#.to_owned(), "ClientRequestUserAgent"),
        (visit(0, 2, 0).replace('\n', "\r"), "CR alone"),
        (receipts("2026-01-05T00:00:00Z", "200").replace('\n', "\r"), "CR alone"),
        (receipts("2026-01-05T00:00:00Z", "200.0"), "line 2: status"),
        (receipts("05/01/2026 00:00", "200"), "line 2: its time"),
    ];
    for (file, cause) in cases {
        let error = audit_fully("rotation", "", None, file.as_bytes()).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn receipts_are_judged_to_the_millisecond() {
    let receipt = |sent: &str, ended: &str, site: &str, run: u32, outcome: &str| {
        let time = |clock| format!("2026-01-05T{clock}Z");
        format!(
            "{};{};https://{site}/robots.txt;192.0.2.{run};200;9;{outcome};{site};{site};{run};robots\n",
            time(sent),
            time(ended)
        )
    };
    let found = |second: String| {
        let header = "\u{feff}time;ended;url;address;status;bytes;outcome;site;owner;run;kind\r\n";
        let first = receipt("00:00:00.000", "00:00:00.500", "a.example", 1, "ok");
        audit("feeds", "", &format!("{header}{first}{second}"))
    };
    assert_eq!(found(receipt("00:00:01.500", "00:00:02", "a.example", 1, "ok")), []);
    assert_eq!(found(receipt("00:00:01.499", "00:00:02", "a.example", 1, "ok")), [(3, "gap")]);
    assert_eq!(found(receipt("00:00:00.900", "00:00:02", "b.example", 7, "ok")), [(3, "gap")]);
    assert_eq!(found(receipt("23:00:00", "23:00:01", "a.example", 2, "ok")), [(3, "hours")]);
    let challenged = receipt("00:00:02", "00:00:03", "a.example", 1, "challenge");
    assert_eq!(found(challenged + &receipt("00:00:09", "00:00:10", "a.example", 1, "ok")), [(4, "refusal")]);
}

/// How long a response takes, the idle time after its gap, and its status.
fn answers() -> impl Strategy<Value = Vec<(i64, i64, u16)>> {
    let idle = prop_oneof![20 => Just(0), 4 => 0..3000i64, 1 => 0..20_000_000i64];
    let status = prop_oneof![20 => Just(200u16), 2 => Just(404), 2 => Just(500), 1 => Just(403)];
    prop::collection::vec((prop_oneof![0..20i64, 0..29_000i64], idle, status), 300)
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    /// A bot at the very edge of its promises, which is restarted now and then, in any server's log.
    #[test]
    fn a_polite_bot_is_never_accused(
        answers in answers(),
        gap in 1..3000i64,
        (stamps_end, logs_robots, cut) in (any::<bool>(), any::<bool>(), 0..40usize),
    ) {
        let every = 12 * HOUR * 1000;
        let (mut now, mut began, mut spent, mut errors, mut lines) = (0, 0, 0, 0, Vec::new());
        let mut needs_robots = true;
        for (takes, idle, status) in answers {
            if spent == 12 || now >= began + every {
                now = now.max(began + every);
                (began, spent, needs_robots) = (now, 0, true);
            }
            let (path, status) = if needs_robots { ("/robots.txt", 200) } else { ("/p", status) };
            if logs_robots || !needs_robots {
                lines.push(line((now + if stamps_end { takes } else { 0 }) / 1000, path, status));
            }
            errors = if status == 500 { errors + 1 } else { 0 };
            spent = if status == 403 || errors == 3 { 12 } else { spent + 1 };
            now += takes + gap + idle;
            needs_robots = idle > 600_000;
        }
        (0..lines.len() - 1).step_by(7).for_each(|at| {
            let stamp = |line: &String| parse(line).unwrap().unix_seconds;
            if (1..60).contains(&(stamp(&lines[at + 1]) - stamp(&lines[at]))) {
                lines.swap(at, at + 1);
            }
        });
        let extra = format!("pace.interval = \"{gap}ms\"\nbudget.requests = 12\nschedule.every = \"12h\"");
        prop_assert_eq!(audit("menus", &extra, &lines[cut / 7 * 7..].concat()), []);
    }
}
