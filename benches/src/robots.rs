//! The rows `check-hot`, `check-shuffled` and `compile`.

use std::hint::black_box;

use fast_robots::{RobotsMatcher, RobotsTxt};
use robotxt::Robots;
use texting_robots::Robot;

use crate::peers::{Mannerly, Matcher};
use crate::report::Report;
use crate::timing::{Entrant, race};
use crate::workload::Site;

/// The rows of this module.
pub const ROWS: [&str; 3] = ["check-hot", "check-shuffled", "compile"];

/// How often `check-hot` goes through one file's paths before it moves to the next file.
const HOT_REPEATS: usize = 4;

/// A site's position, and a path on it.
type Check<'a> = (usize, &'a str);

/// Every library's compiled form of every site's file.
pub struct Field<'f> {
    /// The sites whose file every library accepts.
    pub(crate) sites: Vec<&'f Site>,
    pub(crate) ours: Vec<Mannerly>,
    pub(crate) indexed: Vec<RobotsMatcher<'f>>,
    pub(crate) robotxt: Vec<Robots>,
    pub(crate) texting: Vec<Robot>,
}

impl<'f> Field<'f> {
    /// Leaves out the files that a library rejects.
    pub fn compile(sites: &'f [Site]) -> Self {
        fn all<'f, M: Matcher<'f>>(sites: &[&'f Site]) -> Vec<M> {
            sites
                .iter()
                .map(|site| M::compile(&site.file).expect("only texting_robots rejects files"))
                .collect()
        }
        let (kept, texting): (Vec<_>, _) =
            sites.iter().filter_map(|site| Some((site, Robot::compile(&site.file)?))).unzip();
        println!("{} files, without {} that a peer rejects", kept.len(), sites.len() - kept.len());
        Self { ours: all(&kept), indexed: all(&kept), robotxt: all(&kept), texting, sites: kept }
    }

    /// Whether each library allows the path; ours comes first.
    pub(crate) fn answers(&self, site: usize, path: &str) -> [bool; 4] {
        [
            self.ours[site].allows(path),
            self.indexed[site].allows(path),
            self.robotxt[site].allows(path),
            self.texting[site].allows(path),
        ]
    }

    fn entrants<'a>(&'a self, checks: &'a [Check]) -> Vec<Entrant<'a>> {
        vec![
            checker(&self.ours, checks),
            checker(&self.indexed, checks),
            checker(&self.robotxt, checks),
            checker(&self.texting, checks),
        ]
    }

    /// The peers read a few untidy files differently, so the test is against their majority.
    fn assert_agreement(&self, checks: &[Check]) {
        let outvoted = |&&(site, path): &&Check| {
            let [ours, peers @ ..] = self.answers(site, path);
            peers.iter().filter(|&&allows| allows != ours).count() >= 2
        };
        let differing = checks.iter().filter(outvoted).count();
        println!("{differing} of {} answers differ from the peers' majority", checks.len());
        assert!(differing * 200 <= checks.len(), "more than 0.5% of the answers differ");
    }
}

/// An entrant that makes these checks.
pub fn checker<'a, 'f, M: Matcher<'f>>(matchers: &'a [M], checks: &'a [Check]) -> Entrant<'a> {
    Entrant::new(M::NAME, || {
        checks.iter().filter(|&&(site, path)| matchers[site].allows(black_box(path))).count()
    })
}

fn compiler<'f, M: Matcher<'f>>(sites: &'f [&'f Site]) -> Entrant<'f> {
    Entrant::new(M::NAME, || sites.iter().filter_map(|site| black_box(M::compile(&site.file))).count())
}

/// Runs the three rows.
pub fn run(field: &Field<'_>, report: &mut Report) {
    let sites = &field.sites;
    let by_site = sites
        .iter()
        .enumerate()
        .flat_map(|(at, site)| site.paths.iter().map(move |path| (at, path.as_str())));
    let mut checks: Vec<Check> = by_site.collect();
    field.assert_agreement(&checks);

    if report.wants("check-hot") {
        let hot: Vec<Check> =
            checks.chunk_by(|a, b| a.0 == b.0).flat_map(|site| site.repeat(HOT_REPEATS)).collect();
        report.row("check-hot", "check", &race(hot.len(), field.entrants(&hot)));
    }
    if report.wants("check-shuffled") {
        fastrand::Rng::with_seed(1).shuffle(&mut checks);
        // A crawler has just read the URL that it asks about, so only the rules should be cold.
        let paths: Vec<String> = checks.iter().map(|&(_, path)| path.to_owned()).collect();
        let checks: Vec<Check> =
            checks.iter().zip(&paths).map(|(&(site, _), path)| (site, path.as_str())).collect();
        report.row("check-shuffled", "check", &race(checks.len(), field.entrants(&checks)));
    }
    if report.wants("compile") {
        let with_matcher =
            || sites.iter().map(|site| drop(black_box(RobotsTxt::parse(&site.file).matcher()))).count();
        let entrants = vec![
            compiler::<Mannerly>(sites),
            compiler::<RobotsTxt>(sites),
            Entrant::new(RobotsMatcher::NAME, with_matcher),
            compiler::<Robots>(sites),
            compiler::<Robot>(sites),
        ];
        report.row("compile", "byte", &race(sites.iter().map(|site| site.file.len()).sum(), entrants));
    }
}
