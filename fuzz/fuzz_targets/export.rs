//! An exported policy without its checksum.
#![no_main]

use mannerly_core::policy::Export;
use mannerly_fuzz::{crawl, seal};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let sealed = seal("mannerly policy", input);
    let Ok(export) = Export::parse(&sealed) else { return };
    let (policy, sites) = (export.policy().unwrap(), export.sites().collect::<Vec<_>>());

    let mut buffer = vec![0; sealed.len()];
    let again = Export::parse(Export::write(&policy, &sites, &mut buffer).unwrap()).unwrap();
    assert_eq!(again.policy().unwrap(), policy);
    assert!(again.sites().eq(export.sites()));

    crawl(policy, None, &sites.into_iter().next().unwrap_or_default().terms);
});
