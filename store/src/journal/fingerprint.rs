//! What the workers of one fleet must agree on.

use std::collections::{BTreeMap, BTreeSet};

use mannerly_std::PolicyFile;
use serde_json::json;

const SITE_TERMS: &str = "[[site]]";

/// Every policy-wide setting, and a checksum of the sites' own limits, chains and exclusions. Which
/// sites a worker crawls is its own affair.
pub(super) fn of(policy: &PolicyFile) -> String {
    let mut settings: BTreeMap<_, _> = policy.settings().into_iter().collect();
    // Workers may keep their keys in different places, and change to a new one in turn.
    settings.retain(|key, _| !key.starts_with("bot.sign"));
    let mut names: Vec<_> = policy.sites().map(|site| site.name.as_str()).collect();
    names.sort_unstable();
    let mut checksum = flate2::Crc::new();
    for name in names {
        let terms = policy.terms(name, 0);
        if terms.limits.is_some() || !terms.chain.is_empty() || !terms.excluded.is_empty() {
            checksum.update(json!([name, terms.limits, terms.chain, terms.excluded]).to_string().as_bytes());
        }
    }
    settings.insert(SITE_TERMS, checksum.sum().to_string());
    json!(settings).to_string()
}

/// The settings in which two fingerprints differ, in words.
pub(super) fn differences(here: &str, there: &str) -> String {
    let read = |text| serde_json::from_str::<BTreeMap<String, String>>(text).unwrap_or_default();
    let (here, there) = (read(here), read(there));
    let keys: BTreeSet<_> = here.keys().chain(there.keys()).collect();
    let describe = |key: &String| {
        let [ours, theirs] =
            [&here, &there].map(|settings| settings.get(key).map_or("unset", String::as_str));
        (ours != theirs).then(|| match key.as_str() {
            SITE_TERMS => format!("a {SITE_TERMS} table has other limits, exclusions or another chain"),
            _ => format!("{key} is {ours} here and {theirs} there"),
        })
    };
    keys.into_iter().filter_map(describe).collect::<Vec<_>>().join(", ")
}
