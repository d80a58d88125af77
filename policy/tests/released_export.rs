//! Release 0.1.0 exported `golden/format-1.toml` as `golden/format-1.policy`. Never write that file again:
//! devices in the field hold such bytes.

use mannerly_core::policy::Export;
use mannerly_policy::PolicyFile;

#[test]
fn an_export_of_the_first_release_means_what_its_policy_file_means() {
    let file = PolicyFile::parse(include_str!("golden/format-1.toml")).unwrap();
    let export = Export::parse(include_bytes!("golden/format-1.policy")).unwrap();
    assert_eq!(&export.policy().unwrap(), file.policy());

    let sites: Vec<_> = export.sites().collect();
    let urls: Vec<_> = sites.iter().map(|site| site.urls).collect();
    assert_eq!(urls, ["https://www.shop.example/offers", "https://other.example/week"]);
    for site in sites {
        assert_eq!(site.terms, file.terms(site.name, 0).as_terms());
    }
}
