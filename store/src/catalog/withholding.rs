//! Logs that offers leave the output, or return to it, while their shop goes on listing them.

use std::time::SystemTime;

use super::changes::{ChangeKind, logged};
use super::delisting::keys;
use crate::sql::{Result, Sql, params};

pub(super) fn log_offers(
    sql: &mut Sql<'_>,
    site: &str,
    keys: &[String],
    kind: ChangeKind,
    cause: &str,
    at: u64,
) -> Result<()> {
    logged(sql, |sql, log| keys.iter().try_for_each(|key| log.append_bare(sql, (site, key), kind, cause, at)))
}

/// The same for all that a site lists.
pub(super) fn log_site(sql: &mut Sql<'_>, site: &str, kind: ChangeKind, cause: &str, at: u64) -> Result<()> {
    let listed = keys(sql, "o.delisted_at IS NULL", params![site])?;
    log_offers(sql, site, &listed, kind, cause, at)
}

/// The Unix time in milliseconds.
pub(super) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis().try_into().unwrap_or(u64::MAX))
}
