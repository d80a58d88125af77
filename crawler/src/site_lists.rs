//! The sites that a policy's `site_lists` or `--sites` bring.

use std::io::Read;
use std::path::Path;

use mannerly_extract::sites;
use mannerly_std::PolicyFile;

use crate::input;
use crate::output::note;
use crate::usage::Usage;
use crate::words;

const MOST_SKIPPED_SHOWN: usize = 10;

/// The policy with the sites of its own lists.
pub fn complete(mut policy: PolicyFile) -> Result<PolicyFile, Usage> {
    for list in policy.job().site_lists.clone() {
        add(&mut policy, &list)?;
    }
    Ok(policy)
}

/// Adds a list's sites to the policy, and gives their names.
pub fn add(policy: &mut PolicyFile, path: &Path) -> Result<Vec<String>, Usage> {
    let name = path.display();
    let mut bytes = Vec::new();
    input::open(path)?
        .read_to_end(&mut bytes)
        .map_err(|error| Usage(format!("cannot read {name}: {error}")))?;
    let mut names = Vec::new();
    let mut list = sites::read(&bytes).map_err(|error| Usage(format!("{name}: {error}")))?;
    for site in list.sites {
        match policy.add_url(site.url.as_str()) {
            Ok(entry) => {
                entry.feed = entry.feed.take().or(site.feed.map(Into::into));
                entry.currency = entry.currency.take().or(site.currency);
                // The restaurant owns its menu, wherever that is kept.
                entry.urls.extend(site.menu.map(Into::into));
                names.push(entry.name.clone());
            }
            Err(error) => list.skipped.push(error.to_string()),
        }
    }
    for reason in list.skipped.iter().take(MOST_SKIPPED_SHOWN) {
        note(format_args!("{name}: {reason}"));
    }
    if list.skipped.len() > MOST_SKIPPED_SHOWN {
        note(format_args!("{name}: {} left out in all", words::count(list.skipped.len() as u64, "line")));
    }
    if list.from_openstreetmap {
        note(format_args!("{name}: sites © OpenStreetMap contributors, under the ODbL"));
    }
    Ok(names)
}
