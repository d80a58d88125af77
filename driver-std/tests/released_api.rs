//! The items of release 0.1.0 that this crate now re-exports, which cargo-semver-checks cannot follow.
//!
//! This file compiles against that release too. Add to it, but never change what it asks for.

use std::error::Error;
use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use mannerly_core::Policy;
use mannerly_core::policy::{Limits, Terms};
use mannerly_std::policy::{self, SiteEntry, SiteTerms};
use mannerly_std::{HashStore, PolicyError, PolicyFile, site_of};

const fn is_value<T: Debug + Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
const fn is_record<T: Default + Eq>() {}
const fn is_store<
    T: mannerly_core::store::Store + Debug + Default + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe,
>() {
}
const fn is_error<T: Error + Eq + From<mannerly_core::policy::Error>>() {}

const _: () = {
    is_value::<policy::PolicyFile>();
    is_value::<policy::PolicyError>();
    is_value::<SiteEntry>();
    is_value::<SiteTerms>();
    is_record::<SiteEntry>();
    is_record::<SiteTerms>();
    is_error::<PolicyError>();
    is_store::<HashStore>();

    let _: fn() -> HashStore = HashStore::new;
    let _: fn(&str) -> Option<String> = site_of;
    let _: fn(&str) -> Result<policy::PolicyFile, policy::PolicyError> = PolicyFile::parse;
    let _: fn(&PolicyFile) -> &Policy = PolicyFile::policy;
    let _: for<'a> fn(&'a PolicyFile, &str) -> Option<&'a SiteEntry> = PolicyFile::site;
    let _: for<'a> fn(&'a mut PolicyFile, &str) -> Result<&'a mut SiteEntry, PolicyError> =
        PolicyFile::add_url;
    let _: fn(&PolicyFile, &SiteEntry, u64) -> Vec<String> = PolicyFile::start_urls;
    let _: fn(&PolicyFile, &str, u64) -> SiteTerms = PolicyFile::terms;
    let _: fn(&PolicyFile, u64) -> Vec<u8> = PolicyFile::export;
    let _: fn(&PolicyError) -> Option<usize> = PolicyError::line;
    let _: fn(&PolicyError) -> Option<&str> = PolicyError::key;
    let _: fn(&SiteTerms) -> Terms<'_> = SiteTerms::as_terms;
};

fn load(path: impl AsRef<Path>) -> Result<PolicyFile, PolicyError> {
    PolicyFile::load(path)
}

fn sites(file: &PolicyFile) -> impl Iterator<Item = &SiteEntry> + Send + Sync {
    file.sites()
}

#[test]
fn a_program_of_the_first_release_reads_a_policy() {
    assert_eq!(load("missing.toml").unwrap_err().line(), None);
    let text = r#"preset = "rotation"
        bot = { name = "TestBot", url = "https://example.org/bot" }
        site = [{ url = "https://www.shop.example/tea", interval = "1min", exclude = ["/outlet/"] }]"#;
    let file = PolicyFile::parse(text).unwrap();

    let SiteEntry { name, urls, feed, chain, .. } = sites(&file).next().unwrap().clone();
    let entry: (String, Vec<String>, Option<String>, Option<String>) = (name, urls, feed, chain);
    assert_eq!(entry, ("shop.example".into(), vec!["https://www.shop.example/tea".into()], None, None));

    let SiteTerms { limits, chain, listed, excluded, .. } = file.terms("shop.example", 0);
    let terms: (Option<Limits>, String, String, String) = (limits, chain, listed, excluded);
    assert_eq!((terms.0.unwrap().interval_ms, terms.3.as_str()), (60_000, "/outlet/"));
}
