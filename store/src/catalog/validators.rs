//! The ETag and Last-Modified values that an embedding fetcher was given.

use mannerly_std::Validators;

use crate::Database;
use crate::journal::history_key;
use crate::sql::{Result, params};

impl Database {
    /// Those of a URL's last answer.
    #[doc(hidden)]
    pub fn validators(&self, url: &str) -> Result<Validators> {
        let found = self.read(|sql| {
            let text = "SELECT etag, last_modified FROM validators WHERE url = $1";
            sql.query_one(text, params![*history_key(url)], |row| {
                Ok(Validators { etag: row.get(0)?, last_modified: row.get(1)? })
            })
        })?;
        Ok(found.unwrap_or_default())
    }

    /// Replaces them.
    #[doc(hidden)]
    pub fn keep_validators(&self, site: &str, url: &str, validators: &Validators) -> Result<()> {
        let [etag, last_modified] = [&validators.etag, &validators.last_modified]
            // No request could carry any other.
            .map(|value| {
                value.as_deref().filter(|value| value.len() <= 1024 && !value.contains(char::is_control))
            });
        let text = "INSERT INTO validators (url, site, etag, last_modified) VALUES ($1, $2, $3, $4)
            ON CONFLICT (url) DO UPDATE SET etag = excluded.etag, last_modified = excluded.last_modified";
        self.write(|sql| sql.execute(text, params![*history_key(url), site, etag, last_modified]).map(drop))
    }
}
