//! Standings, holds and opt-outs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mannerly_tests::{Reply, Shop, Workdir, wait_until};

use super::{GTIN, Running, column, ok, shop_selling, standing};

#[test]
fn status_shows_the_budget_left_and_a_pause_with_its_end() {
    let refusing = Shop::with_products(1, |hit| (hit.path == "/p/0").then(|| Reply::status(429)));
    let healthy = Shop::with_products(3, |_| None);
    let dir = Workdir::new("rotation", "budget.requests = 50\nschedule.every = '12h'");
    dir.crawl(&[&refusing.url("/"), &healthy.url("/")]);
    let hours_ahead = |time: &serde_json::Value| {
        let time: jiff::Timestamp = time.as_str().unwrap().parse().unwrap();
        (time.duration_since(jiff::Timestamp::now()).as_secs_f64() / 3600.0).round()
    };

    let status = dir.json(&["status", &healthy.site()]).remove(0);
    assert_eq!((&status["standing"], hours_ahead(&status["next_visit"])), (&"waiting".into(), 12.0));
    assert_eq!(status["requests_left"], 50 - healthy.hits().len());
    let status = dir.json(&["status", &refusing.site()]).remove(0);
    assert_eq!((&status["standing"], &status["cause"]), (&"paused".into(), &"throttled".into()));
    assert_eq!((hours_ahead(&status["since"]), hours_ahead(&status["next_visit"])), (0.0, 720.0));
}

#[test]
fn a_release_lifts_the_reviewed_hold_and_not_the_next() {
    let refusal = Reply::status(403).body("No bots\u{1b}[2J here");
    let shop = Shop::with_products(1, move |hit| (hit.path == "/p/0").then(|| refusal.clone()));
    let dir = Workdir::new("nightly", "");
    dir.crawl(&[&shop.url("/")]);
    let case = ok(&dir, &["review", &shop.site()]).stdout;
    assert!(case.contains("403") && case.contains(&shop.url("/p/0")) && !case.contains('\u{1b}'), "{case}");
    assert_eq!(column(&dir, &["review"], "site"), [shop.site()]);

    let before = shop.hits().len();
    dir.crawl(&[&shop.url("/")]);
    assert_eq!(shop.hits().len(), before);
    ok(&dir, &["review", &shop.site(), "--release"]);
    assert_eq!(standing(&dir, &shop.site()), "due");
    assert_eq!(column(&dir, &["status"], "why"), ["null"]);
    dir.crawl(&[&shop.url("/")]);
    assert!(shop.hits().len() > before);
    assert_eq!(standing(&dir, &shop.site()), "held");
}

#[test]
fn review_shows_how_robots_txt_changed() {
    let changed = AtomicBool::new(false);
    let shop = Shop::start(move |hit| match &*hit.path {
        "/robots.txt" if changed.swap(true, Ordering::Relaxed) => {
            Reply::text("User-agent: *\nDisallow: /new\n")
        }
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /old\n"),
        _ => Reply::product("Tea", "20.00"),
    });
    let dir = Workdir::new("weekly", "");
    (0..2).for_each(|_| drop(dir.crawl(&[&shop.url("/tilbud")])));
    let case = ok(&dir, &["review", &shop.site()]).stdout;
    assert!(case.contains(" User-agent: *\n-Disallow: /old\n+Disallow: /new"), "{case}");
}

#[test]
fn releasing_a_site_releases_its_chain() {
    let (broken, sibling) =
        (Shop::serving(&[]), Shop::serving(&[("/tilbud", Reply::product("Tea", "20.00"))]));
    let entry = |shop: &Shop| format!("[[site]]\nurl = '{}'\nchain = 'coop'\n", shop.url("/tilbud"));
    let dir = Workdir::new("weekly", &(entry(&broken) + &entry(&sibling)));
    dir.crawl(&[]);
    assert_eq!(standing(&dir, &sibling.site()), "held");
    assert_eq!(column(&dir, &["review"], "site"), [broken.site()]);

    ok(&dir, &["review", &broken.site(), "--release"]);
    assert!(!column(&dir, &["status"], "standing").contains(&"held".into()));
}

#[test]
fn a_site_can_opt_out_before_its_first_crawl() {
    let (dir, shop) = (Workdir::new("rotation", ""), Shop::with_products(1, |_| None));
    ok(&dir, &["opt-out", &shop.url("/p/0")]);
    dir.crawl(&[&shop.url("/")]);
    assert_eq!((shop.hits().len(), &*standing(&dir, &shop.site())), (0, "opted_out"));
    ok(&dir, &["opt-in", &shop.site()]);
    dir.crawl(&[&shop.url("/")]);
    assert_eq!(dir.json(&["offers"]).len(), 1);
}

#[test]
fn an_opt_out_stops_a_running_crawl() {
    let opted_out = Arc::new(AtomicBool::new(false));
    let (reached, seen) = (Arc::new(AtomicBool::new(false)), opted_out.clone());
    let arrival = reached.clone();
    let shop = Shop::with_products(20, move |hit| {
        if hit.path.starts_with("/p/") {
            arrival.store(true, Ordering::Relaxed);
            wait_until("the site has opted out", || seen.load(Ordering::Relaxed));
        }
        None
    });
    let dir = Workdir::new("rotation", "");
    let mut crawl = dir.command(&["crawl", "--allow-private", &shop.url("/")]);
    let mut crawl = Running(
        crawl.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap(),
    );
    wait_until("a product is requested", || reached.load(Ordering::Relaxed));
    assert_eq!(standing(&dir, &shop.site()), "in_run");
    ok(&dir, &["opt-out", &shop.site()]);
    opted_out.store(true, Ordering::Relaxed);

    assert!(crawl.0.wait().unwrap().success());
    assert_eq!(shop.paths().iter().filter(|path| path.starts_with("/p/")).count(), 1);
    assert!(dir.json(&["offers"]).is_empty());
}

/// `place` holds the flags that name the database.
fn withdraw_and_erase(dir: &Workdir, place: &[&str]) {
    let at =
        |args: &[&str]| -> Vec<String> { args.iter().chain(place).map(|arg| (*arg).to_owned()).collect() };
    let run = |args: &[&str]| ok(dir, &Vec::from_iter(at(args).iter().map(String::as_str))).stdout;
    let field = |args: &[&str], name| column(dir, &Vec::from_iter(at(args).iter().map(String::as_str)), name);
    // The two shops serve the same bytes, which are stored once.
    let [leaving, staying] = [(); 2].map(|()| shop_selling("Pen", GTIN, "2.00", "EUR"));
    run(&["crawl", "--allow-private", &leaving.url("/"), &staying.url("/")]);
    assert_eq!(field(&["compare"], "rank"), ["1", "1"]);
    let id = field(&["offers", &staying.site()], "id").remove(0);
    run(&["correct", &id, "brand=Acme"]);
    run(&["exclude", &staying.site(), "--path", "/outlet"]);

    run(&["opt-out", &leaving.site()]);
    for args in [&["offers"][..], &["offers", "--history"], &["compare", GTIN]] {
        assert_eq!(field(args, "site"), [staying.site()]);
    }
    assert!(!run(&["export", "warc"]).contains(&leaving.url("/")));
    assert_eq!(field(&["status", &leaving.site()], "standing"), ["opted_out"]);
    run(&["opt-in", &leaving.site()]);
    assert_eq!(field(&["offers"], "site").len(), 2);

    run(&["opt-out", &leaving.site(), "--erase"]);
    run(&["opt-in", &leaving.site()]);
    assert_eq!(field(&["offers", "--history"], "site"), [staying.site()]);
    assert!(!run(&["export", "warc"]).contains(&leaving.url("/")));
    assert!(run(&["evidence", &id]).contains("2.00"));
    assert_eq!(field(&["receipts", &leaving.site()], "url").len(), leaving.hits().len());
    assert_eq!(field(&["status"], "standing"), ["due", "due"]);
}

#[test]
fn an_opt_out_withdraws_offers_and_erasing_spares_other_sites() {
    withdraw_and_erase(&Workdir::new("nightly", ""), &[]);
}

#[test]
#[ignore = "needs PostgreSQL; run .ci/postgres"]
fn the_commands_and_the_console_work_on_postgres() {
    let server = std::env::var("MANNERLY_TEST_POSTGRES").expect("MANNERLY_TEST_POSTGRES names a server");
    let mut admin = postgres::Client::connect(&format!("{server}/postgres"), postgres::NoTls).unwrap();
    let name = format!("operator_{}", std::process::id());
    for stage in ["commands", "console"] {
        admin.batch_execute(&format!("CREATE DATABASE {name}_{stage}")).unwrap();
    }
    withdraw_and_erase(&Workdir::new("nightly", ""), &["--database", &format!("{server}/{name}_commands")]);
    super::console::tour(&Workdir::new("nightly", ""), &["--database", &format!("{server}/{name}_console")]);
}
