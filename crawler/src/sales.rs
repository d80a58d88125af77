//! Dated sales, which begin and end without a new reading.

use mannerly_extract::Offer;
use mannerly_store::Database;
use mannerly_store::catalog::sales::Repriced;

use crate::clock::now;
use crate::read::facts;

/// Brings stored prices and the change log up to this moment. Call it before reading the log or a history.
pub fn apply(database: &Database) -> anyhow::Result<()> {
    Ok(database.apply_sales(now(), reprice)?)
}

fn reprice(stored: &str, at: u64) -> Option<Repriced> {
    let mut offer: Offer = serde_json::from_str(stored).ok()?;
    let second = (at / 1000).cast_signed();
    offer.price_at(second);
    Some(Repriced {
        facts: facts::to_json(&offer, None).ok()?,
        terms: facts::terms(&offer),
        reprice_at: facts::reprice_at(&offer, second),
    })
}
