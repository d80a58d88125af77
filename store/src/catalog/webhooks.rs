//! How far each of the operator's webhooks has been served.

use crate::Database;
use crate::sql::postgres::NOW;
use crate::sql::{Mode, Result, params};

/// How long a worker that dies keeps the others of its fleet from sending.
const LEASE_MS: u64 = 30_000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Served {
    /// The change up to which every alert was delivered.
    pub last_change: u64,
    /// A JSON list of the cases for review that were delivered.
    pub cases: String,
}

#[doc(hidden)]
impl Database {
    /// A new webhook begins after the latest change.
    pub fn add_webhook(&self, name: &str) -> Result<()> {
        let text =
            "INSERT INTO webhooks (name, last_change, cases) VALUES ($1, $2, '[]') ON CONFLICT DO NOTHING";
        let latest = self.latest_change()?;
        self.transact(Mode::Fleet, |sql| sql.execute(text, params![name, latest]).map(drop))
    }

    pub fn webhook(&self, name: &str) -> Result<Option<Served>> {
        let text = "SELECT last_change, cases FROM webhooks WHERE name = $1";
        self.read(|sql| {
            sql.query_one(text, params![name], |row| {
                Ok(Served { last_change: row.get(0)?, cases: row.get(1)? })
            })
        })
    }

    /// Takes or renews the right to send, unless another worker has it. A data folder has only one crawl.
    pub fn claim_webhook(&self, name: &str, sender: &str) -> Result<bool> {
        let text = format!(
            "UPDATE webhooks SET sender = $2, busy_until = {NOW} + $3
             WHERE name = $1 AND (sender IS NULL OR sender = $2 OR busy_until < {NOW})"
        );
        Ok(self.is_folder()
            || self.transact(Mode::Fleet, |sql| sql.execute(&text, params![name, sender, LEASE_MS]))? > 0)
    }

    /// Gives up every right that this sender has.
    pub fn release_webhooks(&self, sender: &str) -> Result<()> {
        let text = "UPDATE webhooks SET sender = NULL WHERE sender = $1";
        self.transact(Mode::Fleet, |sql| sql.execute(text, params![sender]).map(drop))
    }

    pub fn save_webhook(&self, name: &str, served: &Served) -> Result<()> {
        let text = "UPDATE webhooks SET last_change = $2, cases = $3 WHERE name = $1 AND last_change <= $2";
        self.transact(Mode::Fleet, |sql| {
            sql.execute(text, params![name, served.last_change, served.cases]).map(drop)
        })
    }
}
