//! Stored responses.

use std::io::Seek;

use anyhow::ensure;
use mannerly_store::Database;
use mannerly_store::catalog::reports::ResponseRow;
use mannerly_store::catalog::responses::checksum;
use tempfile::SpooledTempFile;

pub const WHEN_STORED: &str = "A crawl stores responses when the policy's keep.responses says so.";
const IN_MEMORY: usize = 1 << 20;

/// A response's body and its length. Evidence is given only if it is what was served.
pub fn verified(database: &Database, response: &ResponseRow) -> anyhow::Result<(SpooledTempFile, u64)> {
    let mut body = SpooledTempFile::new(IN_MEMORY);
    database.unpack_body(&response.hash, &mut body)?;
    let length = body.stream_position()?;
    body.rewind()?;
    ensure!(
        checksum(&mut body)? == response.hash,
        "the response of receipt {} is damaged, or was deleted just now",
        response.receipt.id
    );
    body.rewind()?;
    Ok((body, length))
}
