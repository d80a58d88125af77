//! Runs 1,000 healthy shops beside 200 that never answer and 200 that take five seconds for a page.
//!
//! Usage: `crowd MANNERLY [GAP_SECONDS]`. It needs Linux, and `ulimit -n` of 4096 or more.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use mannerly_tests::{Reply, Shop, Workdir};

/// How many requests the gap permits each shop in the measured time.
const PERMITTED: u32 = 60;
const PRODUCTS: usize = 2 * PERMITTED as usize;

fn main() {
    let mut args = std::env::args().skip(1);
    let binary = fs::canonicalize(args.next().expect("give the command's path")).expect("the command exists");
    let gap =
        Duration::from_secs(args.next().map_or(2, |text| text.parse().expect("the gap is whole seconds")));

    let hanging = (0..200).map(|_| Shop::start(|_| Reply::status(404).delay(Duration::from_hours(1))));
    let slow = (0..200).map(|_| {
        Shop::with_products(PRODUCTS, |_| {
            std::thread::sleep(Duration::from_secs(5));
            None
        })
    });
    // The troubled shops come first in the list, where they could do most harm.
    let shops =
        Vec::from_iter(hanging.chain(slow).chain((0..1000).map(|_| Shop::with_products(PRODUCTS, |_| None))));
    let healthy = &shops[400..];
    let policy = format!(
        "pace.interval = '{}s'\nschedule.every = '12h'\nresponse.page_deadline = '1h'",
        gap.as_secs()
    );
    let workdir = Workdir::new("rotation", &policy);
    fs::write(workdir.path().join("shops.txt"), String::from_iter(shops.iter().map(|shop| shop.url("/\n"))))
        .unwrap();

    let mut command = std::process::Command::new(binary);
    command.args(["run", "--allow-private", "--sites", "shops.txt"]).current_dir(workdir.path());
    let mut process = command.env_remove("MANNERLY_DATABASE").stderr(Stdio::null()).spawn().unwrap();
    // A process waits one gap before its first request.
    let end = Instant::now() + gap * PERMITTED + gap / 2;
    std::thread::sleep(end - Instant::now());
    let read = |file| fs::read_to_string(format!("/proc/{}/{file}", process.id())).unwrap();
    let (status, stat) = (read("status"), read("stat"));
    process.kill().and_then(|()| process.wait()).unwrap();

    let counts = Vec::from_iter(
        healthy.iter().map(|shop| shop.hits().iter().filter(|hit| hit.started <= end).count()),
    );
    let share = 100.0 * counts.iter().sum::<usize>() as f64 / f64::from(PERMITTED * 1000);
    println!("The healthy shops got {share:.1}% of their permitted requests.");
    println!("The least served got {} of {PERMITTED}.", counts.iter().min().unwrap());
    let gaps = shops.iter().filter(|shop| shop.hits().len() > 1).map(Shop::shortest_gap);
    println!("The shortest gap was {:.3?}.", gaps.min().unwrap_or_default());
    let ticks: u64 = stat.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum();
    println!("It took {} s of CPU time.", ticks / 100);
    status
        .lines()
        .filter(|line| line.starts_with("VmHWM") || line.starts_with("Threads"))
        .for_each(|line| println!("{line}"));
}
