//! The gate among simulated shops. This is a binary of its own because it counts allocations.

mod docs;
mod loosening;
mod presets;

/// The keys of a policy file, but for those that tell the command what to look for, keep and review, and how
/// to sign and to write a site's list.
fn gate_settings() -> impl Iterator<Item = &'static str> {
    let others = ["find.", "extract.", "keep.", "review.", "scope.listed_under", "bot.sign"];
    let keys = mannerly_tests::sim::policy("feeds", &[]).settings().into_iter().map(|(key, _)| key);
    keys.filter(move |key| !others.iter().any(|start| key.starts_with(start)))
}
