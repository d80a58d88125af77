//! Stored responses and thumbnails. A body is one raw deflate stream, cut into parts.

use std::io::{self, Read, Seek, Write};
use std::sync::{Mutex, PoisonError};

use flate2::Compression;
use flate2::write::{DeflateDecoder, DeflateEncoder};
use sha2::{Digest, Sha256};
use tempfile::SpooledTempFile;

use super::frontier::Page;
use super::offers::{Sighting, hex};
use super::sites::has_opted_out;
use crate::Database;
use crate::sql::{Result, Sql, params};

const PART_BYTES: usize = 1 << 20;

/// The SHA-256 of a body, in hexadecimal.
pub fn checksum(mut body: impl Read) -> io::Result<String> {
    let (mut hash, mut piece) = (Sha256::new(), [0; 16 << 10]);
    loop {
        match body.read(&mut piece)? {
            0 => return Ok(hex(&hash.finalize())),
            length => hash.update(&piece[..length]),
        }
    }
}

/// A response that is ready to be stored.
#[derive(Debug)]
pub struct Packed {
    head: String,
    checksum: String,
    deflated: Mutex<SpooledTempFile>,
    length: u64,
}

impl Packed {
    /// Compresses a body with this [`checksum`].
    pub fn new(head: String, checksum: String, mut body: impl Read) -> io::Result<Self> {
        let mut encoder = DeflateEncoder::new(SpooledTempFile::new(PART_BYTES), Compression::new(3));
        io::copy(&mut body, &mut encoder)?;
        let mut deflated = encoder.finish()?;
        Ok(Self { head, checksum, length: deflated.stream_position()?, deflated: Mutex::new(deflated) })
    }
}

/// A page whose last response is stored.
#[derive(Debug, Clone)]
pub struct StoredPage {
    pub site: String,
    pub page: Page,
    pub run: u32,
    pub receipt: u64,
    /// Where the response came from, after redirects.
    pub final_url: String,
    pub head: String,
    pub checksum: String,
    /// When the shop last confirmed it.
    pub seen_at: u64,
}

impl Database {
    /// The room that stored bodies take.
    pub fn stored_bytes(&self) -> Result<u64> {
        let text = "SELECT CAST(COALESCE(SUM(LENGTH(data)), 0) AS BIGINT) FROM bodies";
        Ok(self.read(|sql| sql.query_one(text, params![], |row| row.get(0)))?.unwrap_or(0))
    }

    /// The room that this response would add.
    pub fn room_for(&self, response: &Packed) -> Result<u64> {
        Ok(if self.read(|sql| has_body(sql, &response.checksum))? { 0 } else { response.length })
    }

    /// Deletes the responses that were stored before a time, those of sites that opted out if
    /// `of_opted_out`, and the bodies that no response needs.
    pub fn delete_responses(&self, before: u64, of_opted_out: bool) -> Result<()> {
        self.write_synced(|sql| {
            sql.execute("DELETE FROM responses WHERE stored_at < $1", params![before])?;
            if of_opted_out {
                const OPTED_OUT: &str = "site IN (SELECT site FROM orders WHERE opted_out_at IS NOT NULL)";
                sql.execute(&format!("DELETE FROM responses WHERE {OPTED_OUT}"), params![])?;
                // After an opt-in, a 304 would leave the page without a stored response.
                let text = "UPDATE pages SET etag = NULL, last_modified = NULL";
                sql.execute(
                    &format!("{text} WHERE {OPTED_OUT} AND COALESCE(etag, last_modified) <> ''"),
                    params![],
                )?;
            }
            let text =
                "DELETE FROM bodies WHERE NOT EXISTS (SELECT 1 FROM responses WHERE hash = bodies.hash)";
            sql.execute(text, params![]).map(drop)
        })
    }

    /// Writes a stored body as it was served.
    pub fn unpack_body(&self, checksum: &str, out: impl Write) -> Result<()> {
        let mut decoder = DeflateDecoder::new(out);
        for part in 0_u64.. {
            let text = "SELECT data FROM bodies WHERE hash = $1 AND part = $2";
            match self
                .read(|sql| sql.query_one(text, params![checksum, part], |row| row.get::<Vec<u8>>(0)))?
            {
                Some(data) => decoder.write_all(&data)?,
                None => break,
            }
        }
        Ok(decoder.try_finish()?)
    }

    /// The sites that have stored pages.
    #[doc(hidden)]
    pub fn sites_with_responses(&self) -> Result<Vec<String>> {
        self.read(|sql| {
            sql.query("SELECT DISTINCT site FROM responses ORDER BY site", params![], |row| row.get(0))
        })
    }

    /// A site's next stored pages after this URL, but for the copies.
    #[doc(hidden)]
    pub fn stored_pages_of(&self, site: &str, after: &str) -> Result<Vec<StoredPage>> {
        self.stored_where("pages.url > $2 AND copy_of IS NULL", site, after)
    }

    /// One page, if its response is stored.
    #[doc(hidden)]
    pub fn stored_page(&self, site: &str, url: &str) -> Result<Option<StoredPage>> {
        Ok(self.stored_where("pages.url = $2", site, url)?.pop())
    }

    fn stored_where(&self, condition: &str, site: &str, url: &str) -> Result<Vec<StoredPage>> {
        let text = format!(
            "SELECT {}, pages.site, receipts.run, pages.receipt, receipts.url, head, hash,
                CASE WHEN result = 'unchanged' THEN read_at ELSE fetched_at END
             FROM pages JOIN responses ON responses.receipt = pages.receipt JOIN receipts ON id = pages.receipt
             WHERE pages.site = $1 AND {condition} ORDER BY pages.url LIMIT 64",
            Page::COLUMNS
        );
        self.read(|sql| {
            sql.query(&text, params![site, url], |row| {
                Ok(StoredPage {
                    page: Page::from_row(row)?,
                    site: row.get(9)?,
                    run: row.get(10)?,
                    receipt: row.get(11)?,
                    final_url: row.get(12)?,
                    head: row.get(13)?,
                    checksum: row.get(14)?,
                    seen_at: row.get(15)?,
                })
            })
        })
    }

    /// Whether an image has a thumbnail already.
    pub fn has_thumbnail(&self, site: &str, url: &str) -> Result<bool> {
        let text = "SELECT url FROM thumbnails WHERE site = $1 AND url = $2";
        Ok(self.read(|sql| sql.query_one(text, params![site, url], |_| Ok(())))?.is_some())
    }

    /// Keeps a thumbnail, and takes its image out of the frontier.
    pub fn save_thumbnail(&self, site: &str, url: &str, jpeg: &[u8]) -> Result<()> {
        self.write(|sql| {
            if !has_opted_out(sql, site)? {
                sql.execute(
                    "INSERT INTO thumbnails (site, url, jpeg) VALUES ($1, $2, $3)
                     ON CONFLICT (site, url) DO UPDATE SET jpeg = excluded.jpeg",
                    params![site, url, jpeg],
                )?;
            }
            sql.execute("DELETE FROM pages WHERE site = $1 AND url = $2", params![site, url]).map(drop)
        })
    }

    /// The thumbnail of one image.
    pub fn thumbnail(&self, site: &str, url: &str) -> Result<Option<Vec<u8>>> {
        let text = "SELECT jpeg FROM thumbnails WHERE site = $1 AND url = $2";
        self.read(|sql| sql.query_one(text, params![site, url], |row| row.get(0)))
    }
}

fn has_body(sql: &mut Sql<'_>, checksum: &str) -> Result<bool> {
    let text = "SELECT part FROM bodies WHERE hash = $1 AND part = 0";
    Ok(sql.query_one(text, params![checksum], |_| Ok(()))?.is_some())
}

pub(super) fn put(sql: &mut Sql<'_>, seen: Sighting<'_>, response: &Packed) -> Result<()> {
    let checksum = response.checksum.as_str();
    sql.execute(
        "INSERT INTO responses (receipt, site, stored_at, head, hash) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (receipt) DO NOTHING",
        params![seen.receipt, seen.at.site, seen.now, response.head.as_str(), checksum],
    )?;
    if has_body(sql, checksum)? {
        return Ok(());
    }
    let mut deflated = response.deflated.lock().unwrap_or_else(PoisonError::into_inner);
    deflated.rewind()?;
    let mut data = Vec::new();
    for part in 0_u64.. {
        data.clear();
        if Read::by_ref(&mut *deflated).take(PART_BYTES as u64).read_to_end(&mut data)? == 0 {
            break;
        }
        sql.execute(
            "INSERT INTO bodies (hash, part, data) VALUES ($1, $2, $3) ON CONFLICT (hash, part) DO NOTHING",
            params![checksum, part, data.as_slice()],
        )?;
    }
    Ok(())
}
