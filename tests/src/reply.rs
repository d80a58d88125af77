//! What a loopback shop answers.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

type Stream = Arc<dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync>;

/// What a loopback shop answers.
#[derive(Clone)]
pub struct Reply {
    pub(crate) status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    stream: Option<Stream>,
    pub(crate) delay: Duration,
}

impl Reply {
    /// An answer with this status and no body.
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), stream: None, delay: Duration::ZERO }
    }

    /// A 200.
    pub fn ok(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self::status(200).header("Content-Type", content_type).body(body)
    }

    /// An HTML page.
    pub fn html(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/html; charset=utf-8", body)
    }

    /// Plain text, such as a robots.txt.
    pub fn text(body: impl Into<Vec<u8>>) -> Self {
        Self::ok("text/plain", body)
    }

    /// A 302.
    pub fn redirect(to: &str) -> Self {
        Self::status(302).header("Location", to)
    }

    /// A product page with JSON-LD, priced in euros.
    pub fn product(name: &str, price: &str) -> Self {
        let offer = serde_json::json!({"@type": "Offer", "price": price, "priceCurrency": "EUR"});
        let product = serde_json::json!({"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer});
        Self::html(format!(
            r#"<html><head><script type="application/ld+json">{product}</script></head><body><h1>{name}</h1></body></html>"#
        ))
    }

    /// A sitemap of these URLs.
    pub fn sitemap(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let entry = |url: &str| format!("<url><loc>{}</loc></url>", url.replace('&', "&amp;"));
        let entries: String = urls.into_iter().map(|url| entry(url.as_ref())).collect();
        Self::ok(
            "application/xml",
            format!(r#"<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>"#),
        )
    }

    /// Adds a header.
    #[must_use]
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets the body.
    #[must_use]
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Writes the body with a function, and ends it by closing the connection.
    #[must_use]
    pub fn stream(self, write: impl Fn(&mut dyn Write) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { stream: Some(Arc::new(write)), ..self }
    }

    /// Waits before answering.
    #[must_use]
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut head = format!("HTTP/1.1 {} Status\r\nConnection: close\r\n", self.status);
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        if self.stream.is_none() && !self.headers.iter().any(|(name, _)| name == "Content-Length") {
            head += &format!("Content-Length: {}\r\n", self.body.len());
        }
        out.write_all(&[head.as_bytes(), b"\r\n", &self.body].concat())?;
        self.stream.as_ref().map_or(Ok(()), |stream| stream(out))
    }
}
