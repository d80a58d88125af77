//! Several workers on one PostgreSQL database, which `.ci/postgres` starts.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mannerly_tests::{Hit, Output, Reply, Shop, Workdir, shortest_gap, wait_until};
use serde_json::Value;

const GAP: Duration = Duration::from_millis(150);
const PRODUCTS: usize = 20;
const SMALL_BUDGET: usize = 18;

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; .ci/postgres sets it"))
}

fn succeed(command: &mut Command) -> String {
    let output = Output::from(command.output().unwrap());
    assert_eq!(output.code, 0, "{command:?}: {output:#?}");
    output.stdout
}

/// A folder with a policy, whose commands use a new database with a lease of two seconds.
struct Fleet {
    workdir: Workdir,
    url: String,
}

impl Fleet {
    fn new(name: &str, preset: &str, policy: &str) -> Self {
        let (server, name) = (variable("MANNERLY_TEST_POSTGRES"), format!("{name}_{}", std::process::id()));
        succeed(
            Command::new("psql").arg(format!("{server}/postgres")).arg(format!("-cCREATE DATABASE {name}")),
        );
        Self { workdir: Workdir::new(preset, policy), url: format!("{server}/{name}?lease=2") }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.workdir.command(args);
        command.env("MANNERLY_DATABASE", &self.url);
        command
    }

    fn run(&self, args: &[&str]) -> String {
        succeed(&mut self.command(args))
    }

    fn json(&self, args: &[&str]) -> Vec<Value> {
        let lines = self.run(&[args, &["--format", "jsonl"]].concat());
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn console_pages(&self, paths: &[&str]) -> Vec<String> {
        let mut serve = self.command(&["serve", "--listen", "127.0.0.1:0"]);
        let mut console = Worker(serve.stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(console.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let announcement = lines.find(|line| line.contains("http://")).unwrap();
        let address = announcement.split('/').nth(2).unwrap();
        let get = |path: &&str| {
            let mut stream = TcpStream::connect(address).unwrap();
            write!(stream, "GET {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n\r\n").unwrap();
            std::io::read_to_string(stream).unwrap()
        };
        paths.iter().map(get).collect()
    }

    fn worker(&self, command: &str, shops: &[Shop]) -> Worker {
        let mut command = self.command(&[command, "--allow-private"]);
        Worker(command.args(shops.iter().map(|shop| shop.url("/"))).spawn().unwrap())
    }
}

struct Worker(Child);

impl Worker {
    fn signal(&self, name: &str) {
        succeed(Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.0.id())));
    }

    fn ends_well(&mut self) {
        wait_until("a worker ends", || self.0.try_wait().unwrap().is_some());
        assert!(self.0.wait().unwrap().success());
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn pages(shop: &Shop) -> usize {
    shop.paths().iter().filter(|path| path.starts_with("/p/")).count()
}

fn all_hits(shops: &[Shop]) -> Vec<Hit> {
    shops.iter().flat_map(Shop::hits).collect()
}

/// Waits until each of these shops has served this many more pages.
fn wait_for_pages(what: &str, shops: &[Shop], more: usize) {
    let before: Vec<_> = shops.iter().map(pages).collect();
    wait_until(what, || shops.iter().zip(&before).all(|(shop, before)| pages(shop) >= before + more));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_four_workers_stay_polite_through_a_kill_a_freeze_and_a_restart() {
    let apart = || Shop::with_products(PRODUCTS, |_| None);
    let in_one_block = |host| {
        Shop::start_at(Ipv4Addr::new(127, 200, 9, host), |hit| match hit.path.as_str() {
            "/sitemap.xml" => Reply::sitemap((0..8).map(|n| hit.url(&format!("/p/{n}")))),
            "/robots.txt" => Reply::status(404),
            path => Reply::product(&path.replace("/p/", "Product "), "9.90"),
        })
    };
    let shops = [apart(), apart(), in_one_block(1), in_one_block(2), apart(), apart(), apart()];
    let (neighbours, over_budget) = (&shops[2..4], &shops[0]);
    // A page whose answer a worker lost is read in the next run. The first shop has only one run.
    let policy = format!(
        r#"pace = {{ interval = "150ms", block_interval = "150ms" }}
        schedule = {{ every = "1s" }}
        response = {{ page_deadline = "3s", download_deadline = "3s" }}
        revisit = {{ after = "0s", per_day = "none" }}
        [[site]]
        url = "{}"
        schedule = {{ every = "12h" }}
        budget = {{ pages = {SMALL_BUDGET} }}"#,
        over_budget.url("/")
    );
    let fleet = Fleet::new("upheaval", "rotation", &policy);

    // The two that will suffer start first, on an empty database, so that they have sites to lose.
    let (killed, frozen) = (fleet.worker("run", &shops[..3]), fleet.worker("run", &shops[3..6]));
    wait_until("both have begun", || shops[..6].iter().all(|shop| !shop.hits().is_empty()));
    let others = [(); 2].map(|()| fleet.worker("run", &shops));
    wait_until("they are under way", || [0, 1, 4, 5].iter().all(|at| pages(&shops[*at]) >= 3));
    drop(killed);
    frozen.signal("STOP");
    wait_for_pages("the frozen worker's sites are taken over", &shops[4..6], 3);
    frozen.signal("CONT");
    wait_for_pages("the crawl goes on", &shops[4..6], 3);
    succeed(Command::new("bash").arg("-c").arg(variable("MANNERLY_TEST_POSTGRES_RESTART")));
    wait_for_pages("the crawl goes on after the restart", &shops[1..], 1);
    let expected = [0, PRODUCTS, 8, 8, PRODUCTS, PRODUCTS, PRODUCTS];
    wait_until("every page was read", || shops.iter().zip(expected).all(|(shop, all)| pages(shop) >= all));
    let stored = || {
        let mut offers = fleet.json(&["offers", "--history"]);
        offers.retain(|offer| offer["site"] != over_budget.site());
        offers
    };
    wait_until("every product is stored", || {
        std::thread::sleep(GAP);
        stored().len() >= expected.iter().sum()
    });
    for mut worker in others.into_iter().chain([frozen]) {
        worker.signal("TERM");
        worker.ends_well();
    }

    for shop in &shops {
        assert!(shop.shortest_gap() >= GAP, "{}: {:?}", shop.site(), shop.shortest_gap());
    }
    assert!(shortest_gap(all_hits(neighbours)) >= GAP);
    assert!(pages(over_budget) <= SMALL_BUDGET);
    let prices = stored();
    let products: BTreeSet<_> = prices.iter().map(|price| price["id"].to_string()).collect();
    assert_eq!([prices.len(), products.len()], [expected.iter().sum::<usize>(); 2]);
    assert!(fleet.json(&["receipts"]).len() >= all_hits(&shops).len());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_the_global_pace_holds_across_workers() {
    let shops = [(); 2].map(|()| Shop::with_products(5, |_| None));
    let fleet = Fleet::new("pace", "rotation", r#"pace = { interval = "150ms", one_at_a_time = true }"#);
    for mut worker in [fleet.worker("crawl", &shops[..1]), fleet.worker("crawl", &shops[1..])] {
        worker.ends_well();
    }
    assert_eq!(fleet.json(&["offers"]).len(), 10);
    assert!(shortest_gap(all_hits(&shops)) >= GAP);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_running_worker_hears_an_opt_out_and_keeps_another_policy_out() {
    let shops = [Shop::with_products(250, |_| None)];
    let fleet = Fleet::new("orders", "rotation", r#"pace = { interval = "150ms" }"#);
    let mut worker = fleet.worker("crawl", &shops);
    wait_for_pages("it is under way", &shops, 1);

    fleet.workdir.set_policy("rotation", r#"pace = { interval = "10ms" }"#);
    let refused =
        Output::from(fleet.command(&["crawl", "--allow-private", &shops[0].url("/")]).output().unwrap());
    assert!(refused.code != 0 && refused.stderr.contains("pace.interval"), "{refused:#?}");

    fleet.run(&["opt-out", &shops[0].site()]);
    let at_the_order = shops[0].hits().len();
    worker.ends_well();
    assert!(shops[0].hits().len() <= at_the_order + 1, "only a request that was already granted may follow");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_every_command_gives_what_it_gives_on_the_folder_that_was_copied() {
    let shop = Shop::with_products(3, |_| None);
    let (site, home) = (shop.site(), shop.url("/"));
    let fleet = Fleet::new("commands", "rotation", "keep.responses = \"30d\"\nrevisit.after = \"0s\"");
    fleet.workdir.crawl(&[&home]);
    assert!(fleet.run(&["copy"]).contains("3  offers"));
    assert!(Output::from(fleet.command(&["copy"]).output().unwrap()).stderr.contains("empty database"));

    let offers = fleet.json(&["offers"]);
    let (first, second) = (offers[0]["id"].as_str().unwrap(), offers[1]["id"].as_str().unwrap());
    let on_folder = |args: &[&str]| succeed(&mut fleet.workdir.command(args));
    let reports: [&[&str]; _] = [
        &["offers"],
        &["offers", "--history"],
        &["offers", "--search", "product", &site],
        &["receipts"],
        &["compare"],
        &["review"],
        &["evidence", first],
    ];
    for report in reports {
        assert_eq!(fleet.run(report), on_folder(report), "{report:?}");
    }
    let warc = fleet.command(&["export", "warc"]).output().unwrap();
    assert!(String::from_utf8_lossy(&warc.stdout).contains("Product 2"), "{warc:?}");
    for page in fleet.console_pages(&["/", "/offers", &format!("/site?name={site}")]) {
        assert!(page.contains(" 200 OK") && page.contains(&site), "{page}");
    }
    let orders: [&[&str]; _] = [
        &["status"],
        &["review", &site],
        &["reextract"],
        &["clock", "--reset"],
        &["correct", first, "price=1.25"],
        &["remove", second],
        &["exclude", &site, "--path", "/p/2"],
        &["opt-out", &site],
        &["opt-in", &site],
        &["crawl", "--allow-private", &home],
        &["opt-out", &site, "--erase"],
    ];
    let shown = |offers: Vec<Value>| {
        offers.iter().map(|offer| [&offer["id"], &offer["price"]].map(Value::clone)).collect::<Vec<_>>()
    };
    for order in orders {
        let _ = (fleet.run(order), on_folder(order));
        assert_eq!(shown(fleet.json(&["offers"])), shown(fleet.workdir.json(&["offers"])), "{order:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_worker_whose_site_does_not_resolve_holds_up_no_other() {
    let shop = Shop::serving(&[("/", Reply::product("Tea", "9.90"))]);
    let fleet = Fleet::new("unresolved", "weekly", "schedule.every = '1d'");
    // A label of more than 63 letters fails in the resolver, before any query is sent.
    let mut stuck = fleet.command(&["-vv", "run", &format!("http://{}.example/", "a".repeat(64))]);
    let mut stuck = Worker(stuck.stderr(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(stuck.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("unresolved")));
    std::thread::spawn(|| lines.count());
    fleet.worker("crawl", std::slice::from_ref(&shop)).ends_well();
    assert_eq!(shop.paths(), ["/robots.txt", "/"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_an_inspection_and_two_crawls_give_each_product_once() {
    let shop = crate::shops::copies::shop_with_categories();
    let fleet = Fleet::new("shops", "shops", "");
    assert!(fleet.run(&["inspect", "--allow-private", &shop.url("/")]).contains("Steel kettle, 61.50 EUR"));
    for _ in 0..2 {
        fleet.run(&["crawl", "--allow-private", &shop.url("/")]);
    }
    fleet.run(&["reextract"]);
    assert_eq!(fleet.json(&["offers"]).len(), 5);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_workers_reload_their_list_but_not_a_policy_that_the_others_lack() {
    let shops = [(); 2].map(|()| Shop::with_products(2, |_| None));
    let policy = "schedule.every = '1s'\nrevisit = { after = '0s', per_day = 'none' }\n";
    let fleet = Fleet::new("reload", "rotation", policy);
    let list = |shops: &[Shop]| {
        let lines: String = shops.iter().map(|shop| shop.url("/\n")).collect();
        std::fs::write(fleet.workdir.path().join("shops.txt"), lines).unwrap();
    };
    list(&shops[..1]);
    let log = |worker: usize| fleet.workdir.path().join(format!("log{worker}"));
    let says = |worker, text| std::fs::read_to_string(log(worker)).unwrap().contains(text);
    let mut workers = [0, 1].map(|worker| {
        let mut command = fleet.command(&["run", "--allow-private", "--sites", "shops.txt"]);
        Worker(command.stderr(std::fs::File::create(log(worker)).unwrap()).spawn().unwrap())
    });
    wait_for_pages("it is under way", &shops[..1], 4);
    list(&shops);
    wait_until("both have reloaded", || {
        says(0, "Reloaded, with 2 sites") && says(1, "Reloaded, with 2 sites")
    });
    wait_for_pages("both shops are crawled", &shops, 2);

    fleet.workdir.set_policy("rotation", &format!("{policy}pace.interval = '1ms'"));
    workers[0].signal("HUP");
    wait_until("the policy is refused", || says(0, "not reloaded") && says(0, "pace.interval"));
    workers[1].signal("TERM");
    workers[1].ends_well();
    wait_for_pages("the old policy goes on", &shops, 4);
    assert!(shops.iter().all(|shop| shop.shortest_gap() >= Duration::from_millis(20)));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn postgres_a_worker_that_froze_while_storing_a_feed_overwrites_no_newer_price() {
    const ITEMS: usize = 5000;
    let (shop, set_price) = crate::discovering::changing(|price, hit| match hit.path.as_str() {
        "/feed.csv" => {
            let row = |n| format!("{n},Tea {n},{},{price}.50 EUR\n", hit.url(&format!("/p/{n}")));
            Reply::ok("text/csv", format!("id,title,link,price\n{}", String::from_iter((0..ITEMS).map(row))))
        }
        _ => Reply::status(404),
    });
    let fleet = Fleet::new("fenced", "feeds", "schedule.every = '12h'\nresponse.download_deadline = '30s'");
    let crawl =
        || Worker(fleet.command(&["crawl", "--allow-private", &shop.url("/feed.csv")]).spawn().unwrap());
    let mut frozen = crawl();
    wait_until("the feed is asked for", || shop.hits().len() == 2);
    let mut sql = postgres::Client::connect(fleet.url.split('?').next().unwrap(), postgres::NoTls).unwrap();
    wait_until("its first offers are stored", || {
        !sql.query("SELECT 1 FROM offers LIMIT 1", &[]).unwrap().is_empty()
    });
    frozen.signal("STOP");
    set_price(1);
    crawl().ends_well();
    frozen.signal("CONT");
    frozen.ends_well();
    let offers = fleet.json(&["offers"]);
    assert_eq!(offers.iter().filter(|offer| offer["price"] == "1.50").count(), ITEMS);
}
