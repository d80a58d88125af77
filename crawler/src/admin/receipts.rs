//! The record of requests.

use mannerly_store::Database;
use mannerly_store::catalog::reports::Receipt;

/// Visits the receipts in order: all of them, or those that one site received or paid for.
pub fn visit(
    database: &Database,
    site: Option<&str>,
    mut visit: impl FnMut(Receipt) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut after = 0;
    loop {
        let page = database.receipts_after(site, after)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.id;
        page.into_iter().try_for_each(&mut visit)?;
    }
}
