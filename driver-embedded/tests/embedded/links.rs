//! URLs and redirects are spelled as the `url` crate, and so the std driver, spells them.

use mannerly_core::Denial;
use mannerly_embedded::{Error, Fetch};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::{Position, Url};

use crate::rig::{NOT_FOUND, Rig, export, response};

const BASE: &str = "http://shop.example:81/a/b/c?start";

/// The URL that the server sees after redirecting to `location`.
fn followed(policy: &[u8], location: &str) -> Result<String, Error> {
    let mut redirect = Some(response(&format!("301 Moved\r\nLocation: {location}"), ""));
    let mut rig = Rig::new(policy, move |seen| {
        redirect.take_if(|_| seen.path() != "/robots.txt").unwrap_or(NOT_FOUND.into())
    });
    rig.feed(BASE)?;
    let seen = rig.servers.log.last().unwrap();
    let host = seen.text.lines().find_map(|line| line.strip_prefix("Host: ")).unwrap();
    Ok(format!("http://{host}{}", seen.path()))
}

fn joined(location: &str) -> String {
    Url::parse(BASE).unwrap().join(location).unwrap()[..Position::AfterQuery].to_owned()
}

#[test]
fn redirects_are_resolved_and_normalised() {
    let policy = export("feeds", "", &[BASE]);
    let locations = "d ./d/ ../../../d /d/%2E%2e/e ?q #f . .. /blåbær?ø='1' //WWW.shop.example \
                     HTTP://shop.example:80?q http://shop.example:0082/a//../b";
    for location in locations.split(' ').chain(["/a b?c d"]) {
        assert_eq!(followed(&policy, location), Ok(joined(location)), "{location}");
    }
}

#[test]
fn doubtful_redirects_are_not_followed() {
    let policy = export("feeds", "", &[BASE]);
    let long = "a".repeat(320);
    let bad = [
        "",
        "ftp://shop.example/",
        "http://shop.example::80/",
        "http:d",
        "//me@shop.example/",
        "/a\\..\\b",
        "/a\rb",
        "//shop.example:99999/",
    ];
    for location in bad.into_iter().chain([&*long, &*"./".repeat(300)]) {
        assert_eq!(followed(&policy, location), Err(Error::BadUrl), "{location}");
    }
    assert_eq!(followed(&policy, "http://other.example/"), Err(Error::UnknownSite));
    assert_eq!(followed(&policy, "/a/%2e%2e/cart"), Err(Denial::ExcludedPath.into()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_path_is_spelled_alike(path in r#"(/|\.|\.\.|%2e|%|a|é|\?|#|[ "'<>`{}|:@]){0,12}"#) {
        let text = format!("https://Shop.example:443/{path}x");
        let (ours, theirs) = (Fetch::new(&text).unwrap(), Url::parse(&text).unwrap());
        prop_assert_eq!(ours.url(), &theirs[..Position::AfterQuery]);
    }
}
