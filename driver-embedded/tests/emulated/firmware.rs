//! The Cortex-M4 image, which MANNERLY_FIRMWARE names, on QEMU's mps2-an386.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use mannerly_core::robots::{Agent, Compiler};
use mannerly_tests::{Reply, Shop, Workdir};

const FIRMWARE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/firmware");

/// The address at which the board sees the nth shop. Each has a block of its own.
fn site(nth: usize) -> String {
    format!("10.0.{}.1", nth + 3)
}

/// A folder with the `feeds` policy, exported by the command. `extra` is more TOML for the last site.
fn exported(settings: &str, sites: usize, extra: &str) -> Workdir {
    let table = |nth| format!("\n[[site]]\nurl = 'http://{0}'\nfeed = 'http://{0}/feed.xml'\n", site(nth));
    let workdir =
        Workdir::new("feeds", &(settings.to_owned() + &(0..sites).map(table).collect::<String>() + extra));
    let output = workdir.run(&["policy", "export", "--output", "policy.bin"]);
    assert_eq!(output.code, 0, "{output:#?}");
    workdir
}

/// Dropping it cuts the power.
struct Board {
    qemu: Child,
    console: mpsc::Receiver<String>,
}

impl Board {
    fn start(workdir: &Workdir, shops: &[Shop]) -> Self {
        let route = |(nth, shop): (usize, &Shop)| format!("{}={}:{}", site(nth), shop.site(), shop.port());
        let mut run = Command::new(format!("{FIRMWARE}/run"));
        run.args(["policy.bin", "."]).args(shops.iter().enumerate().map(route)).current_dir(workdir.path());
        let mut qemu = run.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, console)) =
            (BufReader::new(qemu.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { qemu, console }
    }

    /// The rest of the next console line that starts so.
    fn says(&self, start: &str) -> String {
        let started = std::time::Instant::now();
        loop {
            let time_left = Duration::from_secs(60).saturating_sub(started.elapsed());
            let line =
                self.console.recv_timeout(time_left).unwrap_or_else(|_| panic!("no line with {start}"));
            match line.strip_prefix(start) {
                Some(rest) => return rest.to_owned(),
                None => eprintln!("{line}"),
            }
        }
    }

    fn news(&self, nth: usize) -> String {
        self.says(&format!("{}: ", site(nth)))
    }
}

impl Drop for Board {
    fn drop(&mut self) {
        let _ = self.qemu.kill().and_then(|()| self.qemu.wait());
    }
}

#[test]
fn it_polls_a_feed_politely() {
    let polls = AtomicUsize::new(0);
    let feed = |version: &str| {
        Reply::ok("text/xml", format!("<rss>{}</rss>", version.repeat(9000))).header("ETag", version)
    };
    let shops = [Shop::start(move |hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /private\n"),
        _ => match polls.fetch_add(1, Ordering::Relaxed) {
            1 if hit.headers.get("if-none-match").is_some_and(|etag| etag == "\"1\"") => Reply::status(304),
            0 | 1 => feed("\"1\""),
            2 => Reply::status(429).header("Retry-After", "3"),
            3 => feed("\"2\""),
            _ => Reply::redirect("/private/feed.xml"),
        },
    })];
    // The preset's own gap, but a run every three seconds.
    let workdir = exported("pace.interval = '1s'\nschedule.every = '3s'", 1, "");
    let board = Board::start(&workdir, &shops);
    assert_eq!([(); 4].map(|()| board.news(0)), ["changed", "unchanged", "changed", "robots"]);
    drop(board);

    let hits = shops[0].hits();
    let log: Vec<_> = hits.iter().take(9).map(|hit| format!("{} {}", hit.path, hit.status)).collect();
    let runs =
        ["200", "304", "429, /feed.xml 200", "302"].map(|end| format!("/robots.txt 200, /feed.xml {end}"));
    assert_eq!(log.join(", "), runs.join(", "));
    assert!(
        hits.iter()
            .all(|hit| !hit.path.starts_with("/private") && hit.headers["user-agent"].contains("TestBot"))
    );
    assert!(shops[0].shortest_gap() >= Duration::from_secs(1));
    assert!(hits[2].started - hits[0].started >= Duration::from_secs(3), "the next run came early");
    assert!(hits[6].started - hits[5].ended >= Duration::from_secs(3), "the pause was short");
    assert!(std::fs::metadata(workdir.path().join("log.defmt")).unwrap().len() > 0);
}

#[test]
fn a_pause_outlasts_a_power_cut() {
    let shops = [Shop::serving(&[("/feed.xml", Reply::status(429).header("Retry-After", "3000"))])];
    let workdir = exported("", 1, "");
    for _ in 0..2 {
        let sleep_ms: u64 = Board::start(&workdir, &shops).says("sleeping for ms: ").parse().unwrap();
        assert!((2_900_000..3_010_000).contains(&sleep_ms), "{sleep_ms}");
        assert_eq!(shops[0].paths(), ["/robots.txt", "/feed.xml"]);
    }
}

/// A robots.txt whose rules fill the firmware's 2 KiB without overflowing.
fn full_robots_file() -> String {
    let file = |count| {
        (0..count).fold("User-agent: *\nCrawl-delay: 0.03\n".to_owned(), |file, nth| {
            file + &format!("Disallow: /*/{nth}\n")
        })
    };
    let fits = |file: &String| {
        let mut buffer = [0; 2048];
        let mut compiler = Compiler::new(Agent::new("TestBot"), &mut buffer);
        compiler.push(file.as_bytes());
        !compiler.finish().overflowed()
    };
    (1..).map(file).take_while(fits).last().unwrap()
}

/// Prints the sizes, and checks their limits.
#[test]
fn sixteen_sites_with_full_rules_fit() {
    let robots = full_robots_file();
    // The deepest paths: a redirect to a new site with limits of its own, and an unusual spelling.
    let pages = [
        ("/robots.txt", Reply::redirect("/rules.txt")),
        ("/rules.txt", Reply::text(robots)),
        ("/feed.xml", Reply::redirect(&format!("http://{}/%7efeed.xml", site(15)))),
        ("/%7efeed.xml", Reply::html("<html>feed</html>")),
    ];
    let shops = [(); 16].map(|()| Shop::serving(&pages));
    let workdir = exported("schedule.every = '24h'", shops.len(), "pace.interval = '25ms'");
    let board = Board::start(&workdir, &shops);
    for (nth, shop) in shops.iter().enumerate() {
        assert_eq!(board.news(nth), "changed", "shop {nth} saw {:?}", shop.paths());
        assert_eq!(shop.paths()[..2], ["/robots.txt", "/rules.txt"]);
    }
    let stack = board.says("stack bytes used: ");
    assert!(Command::new(format!("{FIRMWARE}/sizes")).arg(stack).status().unwrap().success());
}
