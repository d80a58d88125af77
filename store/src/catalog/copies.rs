//! Which pages are other addresses of a page that is read already.

use super::delisting::{delist, keys};
use super::frontier::{Page, RunId};
use crate::Database;
use crate::sql::{Result, Sql, params};

/// An original whose last visit ended like this speaks for no copy.
const IS_ALIVE: &str = "COALESCE(result, '') NOT IN ('gone', 'moved', 'barred', 'copy')";

/// What a page's product is recognised by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fingerprint {
    /// A checksum of its names and prices.
    pub name: String,
    /// A checksum of its codes and prices, if it has codes.
    pub code: Option<String>,
    /// The address that it calls its own.
    pub url: String,
    /// What every address of it is likely to end with.
    pub slug: String,
}

/// A page that holds a product's offers.
#[derive(Debug, Clone)]
pub struct Original {
    pub page: Page,
    pub product: Fingerprint,
}

#[doc(hidden)]
impl Database {
    /// Some of the other product pages that have this fingerprint's code or name.
    pub fn similar_products(&self, site: &str, except: &str, product: &Fingerprint) -> Result<Vec<Original>> {
        self.read(|sql| {
            let by_code =
                product.code.as_ref().map(|code| originals(sql, site, except, "product_code", code));
            let by_name = originals(sql, site, except, "product_name", &product.name)?;
            Ok([by_code.transpose()?.unwrap_or_default(), by_name].concat())
        })
    }

    /// Some of the other product pages whose address has this slug.
    pub fn products_with_slug(&self, site: &str, except: &str, slug: &str) -> Result<Vec<Original>> {
        self.read(|sql| originals(sql, site, except, "product_slug", slug))
    }

    /// Whether a page is noted as the copy of one that still answers.
    pub fn is_copy(&self, site: &str, url: &str) -> Result<bool> {
        let text = format!(
            "SELECT 1 FROM pages WHERE site = $1 AND {IS_ALIVE}
             AND url = (SELECT copy_of FROM pages WHERE site = $1 AND url = $2)"
        );
        Ok(self.read(|sql| sql.query_one(&text, params![site, url], |_| Ok(())))?.is_some())
    }

    /// Notes that a page is no copy, and which product it shows.
    pub fn save_original(&self, site: &str, url: &str, product: Option<&Fingerprint>) -> Result<()> {
        const TEXT: &str =
            "UPDATE pages SET copy_of = NULL, product_name = $3, product_code = $4, product_url = $5,
            product_slug = $6 WHERE site = $1 AND url = $2";
        let part = |part: fn(&Fingerprint) -> Option<&str>| product.and_then(part);
        let (name, code) = (part(|product| Some(&product.name)), part(|product| product.code.as_deref()));
        let (own_url, slug) = (part(|product| Some(&product.url)), part(|product| Some(&product.slug)));
        self.write(|sql| sql.execute(TEXT, params![site, url, name, code, own_url, slug]).map(drop))
    }

    /// Notes a copy. Its offers pass to the original, so that they keep their ids. If the original has the
    /// product under another id already, they are delisted.
    pub fn save_copy(&self, site: &str, copy: &str, original: &str, now: u64) -> Result<()> {
        self.write(|sql| {
            let repeated = "o.page = $2 AND o.delisted_at IS NULL AND EXISTS (SELECT 1 FROM offers own
                WHERE own.site = $1 AND own.page = $3 AND own.delisted_at IS NULL AND own.receipt <> o.receipt)";
            let repeated = keys(sql, repeated, params![site, copy, original])?;
            delist(sql, site, &repeated, now)?;
            for text in [
                "UPDATE offers SET page = $3 WHERE site = $1 AND page = $2 AND delisted_at IS NULL",
                "UPDATE pages SET copy_of = $3 WHERE site = $1 AND copy_of = $2",
                "UPDATE pages SET copy_of = $3, product_name = NULL, product_code = NULL, product_slug = NULL,
                    etag = NULL, last_modified = NULL WHERE site = $1 AND url = $2",
            ] {
                sql.execute(text, params![site, copy, original])?;
            }
            Ok(())
        })
    }

    /// Notes a page's translations as its copies, but for those that were read first or were given as a start.
    pub fn save_translations(&self, at: RunId<'_>, original: &Page, urls: &[String]) -> Result<()> {
        const TEXT: &str = "INSERT INTO pages (site, url, role, depth, rank, listed_run, visited_run, copy_of)
            VALUES ($1, $2, 'linked', $3, $4, 0, 0, $5) ON CONFLICT (site, url) DO UPDATE SET copy_of = $5
            WHERE pages.fetched_at = 0 AND pages.role IN ('linked', 'listed') AND COALESCE(pages.copy_of, '') <> $5";
        self.write(|sql| {
            urls.iter().try_for_each(|url| {
                sql.execute(TEXT, params![at.site, *url, original.depth, original.rank, original.url])
                    .map(drop)
            })
        })
    }
}

fn originals(
    sql: &mut Sql<'_>,
    site: &str,
    except: &str,
    column: &str,
    value: &str,
) -> Result<Vec<Original>> {
    let text = format!(
        "SELECT {}, product_name, product_code, product_url, product_slug FROM pages
         WHERE site = $1 AND {column} = $3 AND url <> $2 AND {IS_ALIVE} LIMIT 16",
        Page::COLUMNS
    );
    sql.query(&text, params![site, except, value], |row| {
        let product =
            Fingerprint { name: row.get(9)?, code: row.get(10)?, url: row.get(11)?, slug: row.get(12)? };
        Ok(Original { page: Page::from_row(row)?, product })
    })
}
