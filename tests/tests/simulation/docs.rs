//! The page of promises stays true to the code.

use std::path::Path;

const PAGE: &str = include_str!("../../../docs/promises.md");

fn quoted() -> impl Iterator<Item = &'static str> {
    PAGE.split('`').skip(1).step_by(2)
}

#[test]
fn every_named_test_exists() {
    let names: Vec<Vec<&str>> = quoted().map(|text| text.split("::").collect()).collect();
    let tests: Vec<_> = names.iter().filter(|parts| parts.len() >= 3).collect();
    assert!(tests.len() > 50, "only {} tests are named", tests.len());
    for parts in tests {
        let (name, modules) = parts.split_last().unwrap();
        let folder = if modules[0] == "gate" { "../core/tests" } else { "tests" };
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(modules.join("/") + ".rs");
        let source = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        assert!(source.contains(&format!("]\nfn {name}()")), "{file:?} has no test {name}");
    }
}

#[test]
fn every_setting_of_the_gate_is_listed() {
    // These two are only parts of `bot.user_agent`.
    let keys = crate::gate_settings().filter(|key| !["bot.version", "bot.email"].contains(key));
    let missing: Vec<_> = keys.filter(|key| !quoted().any(|text| text == *key)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
