//! A year of `run`, with the real scheduler, gate, HTTP and database. Only the clock is simulated: it jumps
//! whenever no site is being visited.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use fastrand::Rng;
use mannerly_core::Now;
use mannerly_std::{Client, Options, PolicyFile};
use mannerly_store::Database;
use mannerly_tests::{Reply, Shop, Workdir};

use super::{Agenda, Crawl, Progress, Repeat};
use crate::clock::{SKIPPED, monotonic, now};

const MINUTE: u64 = 60_000;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;
const NIGHTS: u64 = 365;
/// From here on one process runs undisturbed, so that a leak has time to show.
const LAST_RESTART: u64 = 245;
const THIRD_SHOP_ADDED: u64 = 100;
const PAGES: [&str; 2] = ["/sitemap.xml", "/p/0"];
/// Any error that were laid at a shop's door would hold it.
const POLICY: &str = "pace.interval = '1ms'
    schedule = { zone = 'UTC', every = '12h', windows = ['daily 00:00-08:00'] }
    refusals = { errors = 'hold', error_limit = 1 }";

/// What the shops share with the test.
#[derive(Default)]
struct Scene {
    night: u64,
    /// How often each shop has served each path in each night.
    served: BTreeMap<(u64, usize, String), u32>,
    /// The crawl is stopped during the request that brings this to 0.
    requests_until_stop: Option<u32>,
    /// For a kill, the data folder is copied from and to these just before.
    kill: Option<(PathBuf, PathBuf)>,
    client: Option<Arc<Client>>,
}

fn shop(number: usize, scene: &Arc<Mutex<Scene>>) -> Shop {
    let scene = scene.clone();
    Shop::with_products(1, move |hit| {
        let scene = &mut *scene.lock().unwrap();
        *scene.served.entry((scene.night, number, hit.path.clone())).or_default() += 1;
        scene.requests_until_stop = scene.requests_until_stop.and_then(|left| left.checked_sub(1));
        if scene.requests_until_stop == Some(0) {
            scene.kill.take().inspect(|(from, to)| copy_folder(from, to));
            scene.client.as_ref().unwrap().stop();
        }
        (hit.path == "/p/0").then(|| Reply::product("Tea", &format!("{}.90", scene.night + 1)))
    })
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for file in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

struct World {
    rng: Rng,
    first_midnight: u64,
    shops: Vec<Shop>,
    scene: Arc<Mutex<Scene>>,
    folder: PathBuf,
    copy: PathBuf,
}

impl World {
    fn night(&self) -> u64 {
        (now() - self.first_midnight) / DAY
    }

    /// Each night the shops take turns to be down as the window opens, for five minutes to six hours.
    fn set_time(&mut self, monotonic_ms: u64) {
        SKIPPED.set(SKIPPED.get() + monotonic_ms.saturating_sub(monotonic()));
        let night = self.night();
        let outage =
            [5 * MINUTE, 20 * MINUTE, 5 * MINUTE, HOUR, 5 * MINUTE, 5 * MINUTE, 6 * HOUR][night as usize % 7];
        for (number, shop) in (0..).zip(&mut self.shops) {
            if night % 3 == number && now() % DAY < outage { shop.close() } else { shop.open() }
        }
        let scene = &mut *self.scene.lock().unwrap();
        if std::mem::replace(&mut scene.night, night) != night
            && night <= LAST_RESTART
            && night.is_multiple_of(5)
        {
            scene.requests_until_stop = Some(self.rng.u32(1..=6));
            scene.kill = (!night.is_multiple_of(10)).then(|| (self.folder.clone(), self.copy.clone()));
        }
    }

    /// Runs one process, or one policy, until it is stopped. Gives the most memory that it took.
    fn run(&mut self) -> u64 {
        let mut policy = PolicyFile::parse(&Workdir::policy("nightly", POLICY)).unwrap();
        let listed = if self.night() < THIRD_SHOP_ADDED { 2 } else { 3 };
        for shop in &self.shops[..listed] {
            policy.add_url(&shop.url("/")).unwrap();
        }
        let mut options = Options::default();
        // Every wait but a gap goes through the agenda, where it is skipped.
        (options.allow_private, options.patience) = (true, Duration::from_millis(100));
        options.simulated_clock = Some(|| Now::new(monotonic()).with_wall(now()));
        let crawl = Crawl::new(policy, Database::open_folder(&self.folder).unwrap(), options).unwrap();
        self.scene.lock().unwrap().client = Some(crawl.client.clone());
        let (progress, agenda) = (Progress::terse(), Agenda::new(crawl.policy().sites(), Repeat::Here));
        let next_turn = || {
            if let Some(due_at) = agenda.idle_until() {
                allocation_counter::opt_out(|| self.set_time(due_at + 300));
            }
            if self.night() < NIGHTS {
                return agenda.next();
            }
            crawl.stop();
            Poll::Pending
        };
        // With one thread, all work is done on this one, whose clock and memory the test sees.
        let memory =
            allocation_counter::measure(|| crawl.follow_turns(&agenda, next_turn, 1, &progress).unwrap());
        for site in crawl.policy().sites() {
            assert_eq!(
                crawl.client.keeper().standing(&site.name).unwrap().hold,
                None,
                "night {}",
                self.night()
            );
        }
        self.scene.lock().unwrap().client = None;
        memory.bytes_max
    }
}

#[test]
#[ignore = "takes a minute"]
fn a_year_of_outages_kills_and_reloads_misses_no_run() {
    let (data, scene) = (tempfile::tempdir().unwrap(), Arc::default());
    let first_midnight = now().next_multiple_of(DAY);
    SKIPPED.set(first_midnight + MINUTE - now());
    let shops = (0..3).map(|number| shop(number, &scene)).collect();
    let (folder, copy) = (data.path().join("data"), data.path().join("copy"));
    let mut world = World { rng: Rng::with_seed(16), first_midnight, shops, scene, folder, copy };

    let (mut peaks, mut kills) = (Vec::new(), 0);
    while world.night() < NIGHTS {
        peaks.push(world.run());
        if world.copy.exists() {
            // What the process wrote after its death never happened.
            fs::remove_dir_all(&world.folder).unwrap();
            fs::rename(&world.copy, &world.folder).unwrap();
            kills += 1;
        }
    }

    let served = &world.scene.lock().unwrap().served;
    for (night, shop) in (0..NIGHTS).flat_map(|night| (0..3).map(move |shop| (night, shop))) {
        for path in PAGES {
            let expected = (shop < 2 || night >= THIRD_SHOP_ADDED).then_some(&1);
            assert_eq!(
                served.get(&(night, shop, path.into())),
                expected,
                "night {night}, shop {shop}, {path}"
            );
        }
    }
    // The first start also fills the tables that are made once in a process.
    let (last, earlier) = (peaks.pop().unwrap(), peaks[1..].iter().max().unwrap());
    println!(
        "{kills} kills, {} reloads; at most {earlier} bytes in five nights, {last} in the last 120",
        peaks.len() - kills
    );
    assert_eq!((kills, peaks.len()), (25, 49));
    assert!(last <= earlier + 4096, "memory grew from {earlier} to {last} bytes");
}
