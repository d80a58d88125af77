//! The text of a policy file.
#![no_main]

use mannerly_core::policy::Export;
use mannerly_fuzz::{SITE, UNIX_MS, crawl};
use mannerly_std::PolicyFile;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match PolicyFile::parse(text) {
        Ok(file) => {
            let exported = file.export(UNIX_MS);
            assert_eq!(&Export::parse(&exported).unwrap().policy().unwrap(), file.policy());
            let _ = (file.settings(), file.sites().flat_map(|site| file.start_urls(site, UNIX_MS)).count());
            crawl(file.policy().clone(), None, &file.terms(SITE, UNIX_MS).as_terms());
        }
        Err(error) => assert!(!error.to_string().contains('\n'), "an error is one line: {error}"),
    }
});
