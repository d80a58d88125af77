//! The real command, killed, interrupted and given damaged state.

use std::collections::HashSet;
use std::fs;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use mannerly_tests::{Output, Reply, Shop, Workdir, wait_until};

const TWICE_A_DAY: &str = "schedule.every = '12h'\n";

fn start_crawl(workdir: &Workdir, urls: &[String]) -> Child {
    let mut command = workdir.command(&["crawl", "--allow-private"]);
    command.args(urls).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn pages(shop: &Shop) -> Vec<String> {
    shop.paths().into_iter().filter(|path| path.starts_with("/p/")).collect()
}

fn offers(workdir: &Workdir) -> HashSet<String> {
    workdir.json(&["offers"]).iter().map(|offer| offer["url"].to_string()).collect()
}

fn saved_refusals(workdir: &Workdir, shop: &Shop) -> usize {
    workdir.json(&["receipts", &shop.site()]).iter().filter(|receipt| receipt["status"] == 403).count()
}

#[test]
fn fifty_kills_break_no_promise() {
    let endless = Shop::with_products(2000, |_| None);
    let slow = Shop::with_products(2000, |hit| {
        (hit.path == "/robots.txt")
            .then(|| Reply::text("User-agent: *\nCrawl-delay: 0.06").delay(Duration::from_millis(5)))
    });
    let small = Shop::with_products(2000, |_| None);
    let refusing = Shop::with_products(2000, |hit| hit.path.starts_with("/p/").then(|| Reply::status(403)));
    let shops = [&endless, &slow, &small, &refusing];
    let budgets = format!(
        "budget = {{ requests = 5000, pages = 5000 }}\n[[site]]\nurl = '{}'\nrequests = 40",
        small.url("/")
    );
    // Without the six-hour rule, a sitemap that a kill cut short is read again.
    let workdir = Workdir::new(
        "rotation",
        &format!("{TWICE_A_DAY}revisit = {{ after = '0s', per_day = 'none' }}\n{budgets}"),
    );
    let urls = shops.map(|shop| shop.url("/"));

    let mut seed = 0x2545_f491_4f6c_dd1d_u64;
    let (mut stored, mut requests_at_stop) = (HashSet::new(), None);
    for _ in 0..50 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let requests = endless.hits().len() + (seed >> 60) as usize % 7;
        let child = start_crawl(&workdir, &urls);
        wait_until("the crawl has got far enough", || endless.hits().len() >= requests);
        std::thread::sleep(Duration::from_micros((seed >> 20) % 25_000));
        kill(child);
        if !endless.hits().is_empty() {
            let now_stored = offers(&workdir);
            assert!(now_stored.is_superset(&stored), "a stored offer was lost");
            stored = now_stored;
            requests_at_stop = requests_at_stop
                .or_else(|| (saved_refusals(&workdir, &refusing) > 0).then(|| refusing.hits().len()));
        }
    }

    assert!(stored.len() > 20, "only {} offers", stored.len());
    assert_eq!(requests_at_stop, Some(refusing.hits().len()), "a saved stop was lost");
    assert!((10..=40).contains(&small.hits().len()), "{} requests on a budget of 40", small.hits().len());
    assert!(shops.iter().all(|shop| shop.shortest_gap() >= Duration::from_millis(20)));
    // Only a Crawl-delay whose robots.txt was in flight at a kill can be unknown.
    let since_first_page = slow.hits().into_iter().skip_while(|hit| hit.path == "/robots.txt").collect();
    assert!(mannerly_tests::shortest_gap(since_first_page) >= Duration::from_millis(60));
}

#[test]
fn a_kill_just_after_a_403_keeps_the_stop_the_budget_and_the_cursor() {
    let refusing = Shop::with_products(9, |hit| (hit.path == "/p/3").then(|| Reply::status(403)));
    let healthy = Shop::with_products(500, |_| None);
    let workdir =
        Workdir::new("rotation", &format!("{TWICE_A_DAY}budget.requests = 60\npace.interval = '40ms'"));
    let urls = [refusing.url("/"), healthy.url("/")];
    let child = start_crawl(&workdir, &urls);
    wait_until("the shop refuses", || refusing.paths().contains(&"/p/3".to_owned()));
    wait_until("the refusal is stored", || saved_refusals(&workdir, &refusing) > 0);
    kill(child);

    let before = refusing.hits().len();
    workdir.crawl(&[&urls[0], &urls[1]]);
    assert_eq!(refusing.hits().len(), before);
    assert!((50..=60).contains(&healthy.hits().len()), "{} requests", healthy.hits().len());
    assert_eq!(
        pages(&healthy).iter().collect::<HashSet<_>>().len(),
        pages(&healthy).len(),
        "a page was read twice"
    );
}

#[test]
fn ctrl_c_stops_cleanly_and_forfeits_nothing() {
    let shop = Shop::with_products(500, |_| None);
    let workdir = Workdir::new("rotation", &format!("{TWICE_A_DAY}budget.requests = 160"));
    let child = start_crawl(&workdir, &[shop.url("/")]);
    wait_until("some pages are read", || pages(&shop).len() >= 3);
    assert!(Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap().success());
    let output = Output::from(child.wait_with_output().unwrap());
    assert!(output.code == 0 && shop.hits().len() < 160, "{output:#?}");
    workdir.crawl(&[&shop.url("/")]);
    // The signal may cancel one request after it was charged.
    assert!((159..=160).contains(&shop.hits().len()), "{} requests", shop.hits().len());
}

#[test]
fn damaged_state_is_never_a_fresh_start() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [Vec::clear, |bytes| bytes.truncate(bytes.len() / 3), |bytes| bytes.fill(0x5a)];
    for damage in damages {
        let shop = Shop::start(|_| Reply::status(403));
        let workdir = Workdir::new("rotation", "");
        workdir.crawl(&[&shop.url("/")]);
        for file in
            fs::read_dir(workdir.path().join("mannerly-data")).unwrap().map(|entry| entry.unwrap().path())
        {
            if let Some(mut bytes) = fs::read(&file).ok().filter(|bytes| bytes.len() > 1000) {
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
        }
        let output = workdir.run(&["crawl", "--allow-private", &shop.url("/")]);
        assert_eq!((output.code, output.stderr.lines().count()), (1, 1), "{output:#?}");
        assert_eq!(shop.paths(), ["/robots.txt"]);
    }
}

#[test]
fn a_second_crawl_on_one_folder_is_refused_and_an_opt_out_reaches_the_first() {
    let shop = Shop::with_products(5000, |_| None);
    let workdir = Workdir::new("rotation", "pace.interval = '200ms'");
    let child = start_crawl(&workdir, &[shop.url("/")]);
    wait_until("some pages are read", || pages(&shop).len() >= 2);
    let second = workdir.run(&["crawl", "--allow-private", &shop.url("/")]);
    assert!(second.code == 1 && second.stderr.contains("mannerly-data"), "{second:#?}");

    assert_eq!(workdir.run(&["opt-out", &shop.site()]).code, 0);
    let at_opt_out = shop.hits().len();
    assert!(child.wait_with_output().unwrap().status.success());
    // One request may have had its permit already.
    assert!(shop.hits().len() <= at_opt_out + 1);
    assert!(offers(&workdir).is_empty());
}

#[test]
fn thirty_kills_cost_little_more_than_the_pages_in_flight() {
    let shop = Shop::with_products(400, |_| None);
    let workdir = Workdir::new("rotation", &format!("{TWICE_A_DAY}pace.interval = '10ms'"));
    for kills in 0..30 {
        let wanted = pages(&shop).len() + 1 + kills % 9;
        let child = start_crawl(&workdir, &[shop.url("/")]);
        wait_until("the crawl has got far enough", || pages(&shop).len() >= wanted);
        std::thread::sleep(Duration::from_millis(kills as u64));
        kill(child);
    }
    workdir.crawl(&[&shop.url("/")]);
    let (served, stored) = (pages(&shop).len(), offers(&workdir).len());
    println!("{served} pages were served, and {stored} offers stored");
    assert!(served <= 300 && stored >= 260, "{served} pages, {stored} offers");
}

/// A shop whose feed stalls the first time, after this many bytes of padding.
fn stalling_feed(padding: usize, sent: &Arc<AtomicUsize>) -> Shop {
    let (sent, has_stalled) = (sent.clone(), Arc::new(AtomicBool::new(false)));
    Shop::start(move |hit| {
        if hit.path != "/feed.csv" {
            return Reply::status(404);
        }
        let (sent, has_stalled, link) = (sent.clone(), has_stalled.clone(), hit.url("/tea"));
        Reply::ok("text/csv", "id,title,link,price\n").stream(move |out| {
            out.write_all(&vec![b'\n'; padding])?;
            if !has_stalled.swap(true, Ordering::Relaxed) {
                sent.fetch_add(1, Ordering::Relaxed);
                std::thread::sleep(Duration::from_mins(10));
            }
            writeln!(out, "1,Tea,{link},9.90 EUR")
        })
    })
}

#[test]
fn a_kill_during_the_downloads_costs_no_shop_its_day() {
    let stalled = Arc::default();
    let shops = [(); 10].map(|()| stalling_feed(10, &stalled));
    let (workdir, urls) =
        (Workdir::new("feeds", TWICE_A_DAY), shops.each_ref().map(|shop| shop.url("/feed.csv")));
    let child = start_crawl(&workdir, &urls);
    wait_until("every download is under way", || stalled.load(Ordering::Relaxed) == 10);
    kill(child);
    workdir.crawl(&urls.each_ref().map(String::as_str));
    assert_eq!(offers(&workdir).len(), 10);
}

#[test]
fn a_kill_during_a_download_refunds_none_of_the_bytes_that_were_read() {
    let stalled = Arc::default();
    // The sockets' buffers hold far less than the 20 MB by which two downloads exceed the budget.
    let shop = stalling_feed(60_000_000, &stalled);
    let workdir = Workdir::new("feeds", &format!("{TWICE_A_DAY}budget.bytes = '100MB'"));
    let child = start_crawl(&workdir, &[shop.url("/feed.csv")]);
    wait_until("the download stalls", || stalled.load(Ordering::Relaxed) == 1);
    kill(child);
    workdir.crawl(&[&shop.url("/feed.csv")]);
    let bytes = workdir.json(&["receipts"]).iter().filter_map(|receipt| receipt["bytes"].as_u64()).max();
    assert!((25_000_000..55_000_000).contains(&bytes.unwrap()), "the second download took {bytes:?}");
    assert!(offers(&workdir).is_empty());
}
