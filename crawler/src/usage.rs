//! Wrong calls.

use std::fmt;

/// A wrong call, which exits with status 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Reads a SITE argument.
pub fn site(text: &str) -> Result<String, Usage> {
    mannerly_std::site_of(text).ok_or_else(|| {
        Usage(format!("{text:?} is not a site; give a domain, an IP address or a URL, such as shop.example"))
    })
}

/// Reads a SITE argument that may be left out.
pub fn optional_site(text: Option<&str>) -> Result<Option<String>, Usage> {
    text.map(site).transpose()
}
