//! What several targets share.

use crc::{CRC_32_ISCSI, Crc};
use mannerly_core::policy::Terms;
use mannerly_core::store::FixedStore;
use mannerly_core::{Decision, Ending, Gate, Head, Kind, Now, Policy, RECORD_BYTES, Request, Url};

pub const SITE: &str = "shop.example";
pub const UNIX_MS: u64 = 1_800_000_000_000;

/// The bytes with the checksum that a stored format ends in, so that they reach its parser.
pub fn seal(name: &str, bytes: &[u8]) -> Vec<u8> {
    let sum = Crc::<u32>::new(&CRC_32_ISCSI).checksum(&[name.as_bytes(), bytes].concat());
    [bytes, &sum.to_le_bytes()].concat()
}

/// Admits [`SITE`] and takes it through some requests, refusals and saves. Returns its last record.
pub fn crawl(policy: Policy, record: Option<&[u8]>, terms: &Terms<'_>) -> Option<Vec<u8>> {
    let at = |ms: u64| Now::new(ms).with_wall(UNIX_MS.saturating_add(ms));
    let kind = Kind::ALL.iter().copied().find(|kind| policy.limits.kinds.contains(*kind))?;
    let mut gate = Gate::new(at(0), policy, FixedStore::<2, 2, 4096>::new()).expect("the policy was checked");
    gate.admit(at(0), SITE, record, terms).ok()?;
    let request =
        Request::new(SITE, Url::new(true, SITE, 443, "/tea")).kind(kind).address([203, 0, 113, 1].into());
    let (mut ms, mut statuses, mut saved) = (0, [404, 200, 500, 429, 403].into_iter().cycle(), None);
    for _ in 0..16 {
        match gate.ask(at(ms), &request) {
            Decision::Go(mut permit) | Decision::Robots(mut permit) => {
                let _ = gate.head(at(ms), &mut permit, &Head::new(statuses.next()?));
                gate.finish(at(ms), permit, Ending::Complete);
            }
            Decision::Wait(wait) if wait.until_ms < u64::MAX / 2 => {
                assert!(wait.until_ms > ms, "a driver would spin on {wait:?}");
                ms = wait.until_ms;
            }
            _ => drop(gate.standing(at(ms), SITE)),
        }
        let mut buffer = [0; RECORD_BYTES];
        while let Some(record) = gate.poll_save(at(ms), &mut buffer) {
            saved = Some(record.bytes.to_vec());
            let ticket = record.ticket;
            gate.saved(ticket);
        }
    }
    saved
}
