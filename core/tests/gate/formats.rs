//! Stored formats, byte for byte. If one of these fails, the format changed: give it a new version
//! and keep reading these bytes.

use mannerly_core::policy::{Export, ExportedSite};
use mannerly_core::*;

use crate::crawler::*;
use crate::policies::*;

const RECORD: &str = "\
    0193bcf7e5b8334201000000c68dcc14c68dcc1403022b00018190fbd3090100ad03eca6edca06000000000088270c591c00\
    e50000000088130000a8428954";
const EXPORT: &str = "\
    010753686f70426f742153686f70426f742f3120282b68747470733a2f2f626f742e6578616d706c652f29001a4345542d31\
    434553542c4d332e352e302c4d31302e352e302f330000000100d00f00ffffffffffffffffff01e807ffffffff0f191480ca\
    b5ee0180ade204b0ea0180e59a77c0cf247fff0001010080dccc140301e802e80200018c06ac020102e802e8020200000001\
    80b89929000101010101030001e0d40304612e6e6f0e68747470733a2f2f612e6e6f2f31000007636861696e3a61032f3124\
    00b7149947";

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn a_record_keeps_its_bytes() {
    let mut bot = Crawler::new(rotation());
    bot.serve("a.cz/robots.txt", text("User-agent: *\nCrawl-delay: 5"));
    assert_eq!((bot.get("a.cz/1"), bot.get_with("a.cz/2", status(429))), (USABLE, failed(Cause::Throttled)));
    assert_eq!(hex(&bot.disk["a.cz"]), RECORD);

    bot.crash(DAY);
    let standing = bot.standing("a.cz");
    assert_eq!((standing.gap_ms, standing.requests_left, standing.pages_left), (5000, 997, 298));
    assert_eq!(standing.stop.unwrap().status, Some(429));
    assert_eq!(bot.delay("a.cz/3").1, 29 * DAY / SECOND);
}

#[test]
fn an_exported_policy_keeps_its_bytes() {
    let mut site = ExportedSite::default();
    (site.name, site.urls, site.terms.chain, site.terms.listed) =
        ("a.no", "https://a.no/1", "chain:a", "/1$");
    let mut buffer = [0; 512];
    let bytes = Export::write(&weekly(), std::slice::from_ref(&site), &mut buffer).unwrap();
    assert_eq!(hex(bytes), EXPORT);

    let export = Export::parse(bytes).unwrap();
    assert_eq!(export.policy(), Ok(weekly()));
    assert_eq!(export.site_of(&Url::parse("https://www.a.no/").unwrap()), Some(site));
    assert!((0..bytes.len()).all(|length| Export::parse(&bytes[..length]).is_err()));
}

#[test]
fn a_history_keeps_its_bytes() {
    let mut bot = Crawler::new(plain());
    assert_eq!(bot.get("a.dk/1"), USABLE);
    let history = bot.permit("a.dk/1").unwrap().history().unwrap();
    // The run, then the latest second at which each request can have arrived, newest first.
    let start = (unix("2026-01-05 07:00+01") / SECOND) as u32;
    assert_eq!(history.to_bytes(), *[1, start + 22, start + 20, 0, 0].map(u32::to_le_bytes).as_flattened());
    assert_eq!(History::from_bytes(history.to_bytes()), history);
}

#[test]
fn an_exported_window_that_opens_at_no_real_time_is_refused() {
    let mut site = ExportedSite::default();
    let mut limits = weekly().limits;
    // Monday, from minute 65,535, for 60 minutes, a full round.
    limits.windows = postcard::from_bytes(&[1, 1, 0xff, 0xff, 3, 60, 0]).unwrap();
    (site.name, site.terms.limits) = ("a.no", Some(limits));
    let mut buffer = [0; 512];
    let bytes = Export::write(&weekly(), &[site], &mut buffer).unwrap();
    assert_eq!(Export::parse(bytes).unwrap_err().key, "schedule.windows");
}
