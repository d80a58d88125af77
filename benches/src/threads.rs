//! The row `threads`: one and two threads that share the std client's [`Keeper`], without a network.

use std::error::Error;
use std::time::{Duration, Instant};

use mannerly_std::{End, Fetch, Keeper, Next, Options, PolicyFile};

use crate::fleet::Visit;
use crate::report::Report;

const SITES: usize = 10_000;
const ROUNDS: usize = 5;

/// The clock is the real one, so the gaps are short enough to pass before a site's turn comes again.
const POLICY: &str = r#"
preset = "rotation"

[bot]
name = "ShopCompareBot"
url = "https://bot.example/"

[pace]
interval = "1ms"
block_interval = "1ms"

[revisit]
after = "0s"
per_day = "none"
"#;

/// Times by the wall clock, because waiting for the lock takes no CPU time.
pub fn run(report: &mut Report) -> Result<(), Box<dyn Error>> {
    let keeper = Keeper::new(PolicyFile::parse(POLICY)?, Options::default())?;
    let visits: Vec<Visit> = (0..SITES).map(|site| Visit::new(site, "/products/wool-socks")).collect();
    let pass = |threads: usize| {
        let start = Instant::now();
        std::thread::scope(|scope| {
            for share in visits.chunks(SITES / threads) {
                scope.spawn(|| share.iter().for_each(|visit| fetch(&keeper, visit).expect("it is granted")));
            }
        });
        start.elapsed()
    };
    // Each site's first fetch waits a gap after robots.txt, so all robots.txt files are read beforehand.
    for visit in &visits {
        fetch_with(&keeper, visit, Fetch::robots_only)?;
    }
    let rounds: Vec<[Duration; 2]> = (0..ROUNDS).map(|_| [pass(1), pass(2)]).collect();
    println!();
    for (column, who) in ["one thread", "two threads together"].into_iter().enumerate() {
        let mut times: Vec<Duration> = rounds.iter().map(|round| round[column]).collect();
        times.sort();
        let rate = SITES as f64 / times[ROUNDS / 2].as_secs_f64();
        report.figure(
            &format!("The std client without its network, {who}"),
            format!("{:.0},000 requests a second", rate / 1000.0),
        );
    }
    Ok(())
}

fn fetch(keeper: &Keeper, visit: &Visit) -> Result<(), mannerly_std::Error> {
    fetch_with(keeper, visit, |fetch| fetch)
}

/// Answers each request with an empty 200.
fn fetch_with(keeper: &Keeper, visit: &Visit, adjust: fn(Fetch) -> Fetch) -> Result<(), mannerly_std::Error> {
    let mut errand =
        keeper.errand(adjust(Fetch::new(&format!("https://{}{}", visit.host(), visit.path()))))?;
    loop {
        match keeper.ask(&mut errand)? {
            Next::Resolve => errand.set_address(visit.address.into()),
            Next::Wait(wait, _) => std::thread::sleep(wait),
            Next::Send(mut exchange) => {
                let _ = keeper.head(&mut exchange, 200, []);
                if keeper.finish(exchange, &mut errand, End::Complete)?.is_some() {
                    return Ok(());
                }
            }
        }
    }
}
