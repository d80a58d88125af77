//! How a check's time grows with the rules and the path, and what the worst files cost.

use fast_robots::{RobotsMatcher, RobotsTxt};
use robotxt::Robots;
use texting_robots::Robot;

use crate::peers::{Mannerly, Matcher};
use crate::report::{Report, print_table};
use crate::robots::checker;
use crate::timing::{Entrant, race};

const WORST_FILE_BYTES: usize = 500 * 1024;
const WORST_PATH_BYTES: usize = 2000;

/// Runs the rows `growth-rules` and `worst-wildcards`.
pub fn run(report: &mut Report) {
    if report.wants("growth-rules") {
        let rules = [("30 rules", 30), ("300 rules", 300), ("3,000 rules", 3000), ("30,000 rules", 30_000)];
        growth("rules", "check", 1, rules.map(|(name, rules)| ours(name, rules, 40)), report);
        let paths = [("40 bytes", 40), ("400 bytes", 400), ("4,000 bytes", 4000), ("40,000 bytes", 40_000)];
        growth("path length", "check", 1, paths.map(|(name, bytes)| ours(name, 300, bytes)), report);
    }
    if report.wants("worst-wildcards") {
        worst_wildcards(report);
    }
}

/// Races four sizes, each ten times the last, and reports the steepest step.
pub fn growth(what: &str, unit: &str, operations: usize, sizes: [Entrant; 4], report: &mut Report) {
    let timings = race(operations, sizes.into());
    print_table(&format!("growth with {what}"), unit, &timings);
    let steepest = timings.windows(2).map(|pair| pair[1].nanos / pair[0].nanos).fold(0.0, f64::max);
    report.figure(
        &format!("Ten times the {what}, from {} to {}", timings[0].name, timings[3].name),
        format!("at most {steepest:.1} times the time"),
    );
}

fn ours(name: &'static str, rules: usize, path_bytes: usize) -> Entrant<'static> {
    let pattern =
        |n: usize| if n.is_multiple_of(5) { format!("/*?filter{n}=") } else { format!("/catalog/{n}/print") };
    let matcher = Mannerly::compile(&file((0..rules).map(pattern), usize::MAX)).expect("we accept any file");
    let path = format!("/catalog/17/{}?filter=red", &"wool-socks/".repeat(path_bytes)[..path_bytes - 23]);
    Entrant::new(name, move || usize::from(matcher.allows(std::hint::black_box(&path))))
}

fn file(patterns: impl Iterator<Item = String>, most_bytes: usize) -> String {
    let mut file = String::from("User-agent: *\n");
    for line in patterns.map(|pattern| format!("Disallow: {pattern}\n")) {
        if file.len() + line.len() > most_bytes {
            break;
        }
        file += &line;
    }
    file
}

/// No rule matches, and the path ends in every pair of digits and letters that the rules use, so that an
/// index of byte pairs dismisses none of them.
fn worst_wildcards(report: &mut Report) {
    let pairs: String = (0..100).map(|n| format!("b{n:02}")).collect();
    let path = format!("/{}{pairs}", "a".repeat(WORST_PATH_BYTES - 1 - pairs.len()));
    let shape = |pattern: &dyn Fn(usize) -> String| file((10_000..).map(pattern), WORST_FILE_BYTES);
    let shapes = [
        ("short literals", shape(&|n| format!("/*ab{n}"))),
        ("many stars", shape(&|n| format!("/{}*b{n}", "*a".repeat(30)))),
        ("near misses", shape(&|n| format!("/*{0}{n}{0}", "a".repeat(30)))),
        ("long near misses", shape(&|n| format!("/*{0}{n}{0}", "a".repeat(400)))),
    ];
    // Each library is judged by the file that is worst for it, among those that it accepts.
    let mut worst = Vec::new();
    for (shape, file) in &shapes {
        let checks = [(0, path.as_str())];
        let (ours, scanning) = (Mannerly::compile(file), RobotsTxt::compile(file));
        let (indexed, robotxt, texting) =
            (RobotsMatcher::compile(file), Robots::compile(file), Robot::compile(file));
        assert_eq!(
            ours.as_ref().map(|ours| ours.allows(&path)),
            scanning.as_ref().map(|peer| peer.allows(&path))
        );
        let entrants = [
            ours.is_some().then(|| checker(ours.as_slice(), &checks)),
            scanning.is_some().then(|| checker(scanning.as_slice(), &checks)),
            indexed.is_some().then(|| checker(indexed.as_slice(), &checks)),
            robotxt.is_some().then(|| checker(robotxt.as_slice(), &checks)),
            texting.is_some().then(|| checker(texting.as_slice(), &checks)),
        ];
        let timings = race(1, entrants.into_iter().flatten().collect());
        print_table(&format!("500 KiB of wildcards: {shape}"), "check", &timings);
        worst.extend(timings);
    }
    worst.sort_by(|a, b| {
        (a.name != Mannerly::NAME, a.name)
            .cmp(&(b.name != Mannerly::NAME, b.name))
            .then(b.nanos.total_cmp(&a.nanos))
    });
    worst.dedup_by_key(|timing| timing.name);
    report.row("worst-wildcards", "check", &worst);
}
