//! Every healthy shop is served on time, whatever happens to the other shops and to the lists.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::Duration;

use mannerly_tests::{Reply, Shop, Workdir, wait_until};

use crate::discovering::changing;

/// Longer than any of these tests waits.
const FOR_EVER: Duration = Duration::from_mins(10);
const REPEATING: &str = "schedule.every = '1s'\nrevisit = { after = '0s', per_day = 'none' }\n";

/// The command at work on the shops of `shops.txt`.
struct Service<'a> {
    workdir: &'a Workdir,
    process: Child,
}

impl<'a> Service<'a> {
    fn start<'s>(workdir: &'a Workdir, command: &str, shops: impl IntoIterator<Item = &'s Shop>) -> Self {
        write_list(workdir, shops);
        let mut command = workdir.command(&[command, "--allow-private", "--sites", "shops.txt"]);
        command.stderr(File::create(workdir.path().join("log")).unwrap());
        Self { workdir, process: command.spawn().unwrap() }
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("kill").args([name, &self.process.id().to_string()]).status().unwrap().success()
        );
    }

    fn wait_for_log(&self, text: &str) {
        let log = self.workdir.path().join("log");
        wait_until(&format!("the log says {text:?}"), || fs::read_to_string(&log).unwrap().contains(text));
    }

    fn stop(mut self) {
        self.signal("-TERM");
        assert!(self.process.wait().unwrap().success());
    }
}

impl Drop for Service<'_> {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

fn write_list<'s>(workdir: &Workdir, shops: impl IntoIterator<Item = &'s Shop>) {
    let list: String = shops.into_iter().map(|shop| shop.url("/\n")).collect();
    fs::write(workdir.path().join("shops.txt"), list).unwrap();
}

fn count(shop: &Shop, start: &str) -> usize {
    shop.paths().iter().filter(|path| path.starts_with(start)).count()
}

fn healthy(products: usize) -> Shop {
    Shop::with_products(products, |_| None)
}

#[test]
fn a_long_crawl_delay_holds_up_no_other_shops_runs() {
    let slow = Shop::with_products(9, |hit| {
        (hit.path == "/robots.txt").then(|| Reply::text("User-agent: *\nCrawl-delay: 200"))
    });
    let fast = [(); 3].map(|()| healthy(2));
    let workdir = Workdir::new("rotation", REPEATING);
    let service = Service::start(&workdir, "run", fast.iter().chain([&slow]));
    wait_until("each fast shop has had seven runs", || fast.iter().all(|shop| count(shop, "/p/1") >= 7));
    service.stop();
    assert_eq!(slow.paths(), ["/robots.txt"]);
    for shop in fast {
        let starts: Vec<_> = shop.hits().into_iter().filter(|hit| hit.path == "/robots.txt").collect();
        assert!(mannerly_tests::shortest_gap(starts) >= Duration::from_millis(999));
    }
}

#[test]
fn a_hundred_shops_that_never_answer_hold_up_no_other() {
    let hanging = [(); 100].map(|()| Shop::start(|_| Reply::status(404).delay(FOR_EVER)));
    let shops = [(); 5].map(|()| healthy(38));
    let workdir = Workdir::new("rotation", "response.page_deadline = '5m'");
    let _service = Service::start(&workdir, "crawl", hanging.iter().chain(&shops));
    wait_until("each healthy shop has had 40 requests", || shops.iter().all(|shop| shop.hits().len() == 40));
    assert!(hanging.iter().all(|shop| shop.paths() == ["/robots.txt"]));
    assert!(shops.iter().all(|shop| shop.shortest_gap() >= Duration::from_millis(20)));
}

#[test]
fn a_shop_that_is_added_to_the_list_is_crawled_and_one_that_is_removed_is_not() {
    let [removed, added, later] = [(); 3].map(|()| healthy(1));
    let workdir = Workdir::new("rotation", REPEATING);
    let service = Service::start(&workdir, "run", [&removed]);
    wait_until("the first shop is crawled", || count(&removed, "/p/") > 0);
    write_list(&workdir, [&added]);
    wait_until("the list's change is noticed", || count(&added, "/p/") > 0);
    let at_removal = removed.hits().len();
    write_list(&workdir, [&added, &later]);
    service.signal("-HUP");
    wait_until("the last shop has had two runs", || count(&later, "/p/") >= 2);
    service.stop();
    assert_eq!(removed.hits().len(), at_removal);
}

#[test]
fn a_reload_resumes_the_run_under_the_new_policy_and_a_broken_file_changes_nothing() {
    let shop = healthy(5000);
    let policy = |name| format!("schedule.every = '12h'\nbot.name = '{name}'\npace.interval = '100ms'");
    let workdir = Workdir::new("rotation", &policy("OldBot"));
    let service = Service::start(&workdir, "run", [&shop]);
    let pages_by = |name| {
        shop.hits()
            .iter()
            .filter(|hit| hit.path.starts_with("/p/") && hit.headers["user-agent"].contains(name))
            .count()
    };
    wait_until("it is under way", || pages_by("OldBot") > 0);

    fs::write(workdir.path().join("mannerly.toml"), "preset = 'rotation'\npace.intervall = '1s'").unwrap();
    service.signal("-HUP");
    service.wait_for_log("not reloaded");
    service.wait_for_log("pace.intervall");
    let before = pages_by("OldBot");
    wait_until("the old policy goes on", || pages_by("OldBot") >= before + 2);
    assert_eq!(count(&shop, "/robots.txt"), 1);

    workdir.set_policy("rotation", &policy("NewBot"));
    service.signal("-HUP");
    wait_until("the new policy is in force", || pages_by("NewBot") >= 2);
    service.stop();
    assert_eq!((count(&shop, "/sitemap.xml"), count(&shop, "/p/0")), (1, 1), "the run began again");
    assert!(shop.shortest_gap() >= Duration::from_millis(100));
}

#[test]
fn a_run_goes_on_when_its_shop_is_up_again() {
    let mut shop = healthy(12);
    let workdir = Workdir::new("rotation", "schedule.every = '12h'\npace.interval = '200ms'");
    let service = Service::start(&workdir, "run", [&shop]);
    wait_until("it is under way", || count(&shop, "/p/") >= 2);
    shop.close();
    service.wait_for_log("next due");
    assert!(count(&shop, "/p/") < 12);
    shop.open();
    // One connection may have been accepted as the shop went down.
    wait_until("the rest is read", || count(&shop, "/p/") >= 11);
    service.stop();
    assert_eq!(count(&shop, "/sitemap.xml"), 1, "the run began again");
}

fn maintenance_page() -> Reply {
    Reply::html("<html><title>Back soon</title><h1>We are tidying the shelves</h1></html>")
}

#[test]
fn a_maintenance_page_costs_only_the_runs_that_meet_it() {
    let (shop, set_open) = changing(|is_open, hit| match hit.path.as_str() {
        _ if is_open == 0 => maintenance_page(),
        "/feed.xml" => {
            Reply::ok("text/csv", format!("id,title,link,price\n1,Tea,{},{is_open}.00 EUR", hit.url("/tea")))
        }
        _ => Reply::status(404),
    });
    let workdir = Workdir::new("feeds", "pace.interval = '1ms'");
    // First it is met by a new shop's probes, and then by a known feed and the probes that follow.
    for price in [0, 0, 1, 0, 0, 0, 0, 2] {
        set_open(price);
        workdir.crawl(&[&shop.url("/")]);
        if price > 0 {
            assert_eq!(workdir.json(&["offers"])[0]["price"], format!("{price}.00"));
        }
    }
}

#[test]
fn a_shop_that_always_answers_with_a_page_is_left_alone_after_five_runs() {
    let shop = Shop::start(|_| maintenance_page());
    let workdir = Workdir::new("feeds", "pace.interval = '1ms'");
    (0..7).for_each(|_| drop(workdir.crawl(&[&shop.url("/")])));
    assert_eq!(count(&shop, "/feed.xml"), 5);
}

#[test]
fn sigterm_interrupts_the_storing_of_a_large_feed_and_the_next_start_resumes() {
    const ITEMS: usize = 20_000;
    let shop = Shop::start(|hit| match hit.path.as_str() {
        "/feed.csv" => {
            let row =
                |n| format!("{n},Tea of the finest kind {n},{},9.90 EUR\n", hit.url(&format!("/p/{n}")));
            Reply::ok("text/csv", format!("id,title,link,price\n{}", String::from_iter((0..ITEMS).map(row))))
        }
        _ => Reply::status(404),
    });
    let workdir = Workdir::new(
        "feeds",
        &format!(
            "schedule.every = '12h'\n[[site]]\nurl = '{}'\nfeed = '{}'",
            shop.url("/"),
            shop.url("/feed.csv")
        ),
    );
    let service = Service::start(&workdir, "run", [&shop]);
    wait_until("the feed is sent", || shop.hits().iter().any(|hit| hit.status == 200));
    std::thread::sleep(Duration::from_millis(100));
    let signalled = std::time::Instant::now();
    service.stop();
    println!("it took {:?} to exit", signalled.elapsed());
    let log = fs::read_to_string(workdir.path().join("log")).unwrap();
    assert!(log.contains("interrupted"), "{log}");
    workdir.crawl(&[]);
    assert_eq!((workdir.json(&["offers"]).len(), count(&shop, "/feed.csv")), (ITEMS, 2));
}
