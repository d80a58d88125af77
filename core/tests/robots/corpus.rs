//! Google's specification cases, and real files with verdicts on which two other matchers agree.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_core::robots::Agent;

use crate::Compiled;

fn data(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA is unset"))
        .join("robots")
        .join(name)
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA"]
fn every_standard_case_passes() {
    let cases = std::fs::read_to_string(data("spec-cases.jsonl")).unwrap();
    let cases = cases.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let standard: Vec<_> = cases.filter(|case| case["kind"] == "standard").collect();
    assert_eq!(standard.len(), 366);
    for case in standard {
        let text = |key: &str| case[key].as_str().unwrap();
        let rules =
            Compiled::new(Agent::new(text("agent")), BASE64_STANDARD.decode(text("robots_base64")).unwrap());
        let url = text("url").split('#').next().unwrap();
        let host_and_path = url.split_once("://").map_or(url, |(_, rest)| rest);
        let path = host_and_path.find(['/', '?']).map_or("", |start| &host_and_path[start..]);
        assert_eq!(case["allowed"], rules.allows(path), "{} on {url}", text("source"));
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA, tar and xz"]
fn real_files_are_never_read_more_loosely() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("robots");
    std::fs::create_dir_all(&folder).unwrap();
    run(Command::new("tar").arg("-xJf").arg(data("corpus.tar.xz")).arg("-C").arg(&folder));
    let rows = run(Command::new("xz").arg("-dc").arg(data("verdicts.tsv.xz")));

    let (mut files, mut stricter) = (HashMap::new(), Vec::new());
    for row in rows.lines() {
        let [name, path, verdict] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("bad row {row}") };
        let [full, small] = files.entry(name).or_insert_with(|| {
            let file = std::fs::read(folder.join("corpus").join(name)).unwrap();
            let agent = Agent::new("ShopCompareBot");
            [Compiled::new(agent, &file), Compiled::within(2048, agent, file.chunks(512))]
        });
        if verdict == "deny" {
            assert!(!full.allows(path) && !small.allows(path), "{row}");
        } else if !full.allows(path) {
            stricter.push(format!("{row} by {}", full.cites(path)));
        }
    }
    let count = |test: fn(&Compiled) -> bool| {
        files.values().filter(|[full, small]| test(small) && !test(full)).count()
    };
    let overflowed = count(|compiled| compiled.rules().overflowed());
    let closed = count(|compiled| compiled.rules().denies_everything());
    println!(
        "of {} files, 2 KiB tightens {overflowed} and closes {closed}; stricter: {stricter:#?}",
        files.len()
    );
    assert!(rows.lines().count() > 60_000);
    assert!(stricter.len() * 2000 <= rows.lines().count());
}
