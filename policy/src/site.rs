//! Which site a host belongs to.

use mannerly_core::fetch;
use url::{Host, Position, Url};

/// The limit of DNS, with a final dot. It also bounds the keys that a journal is given.
const LONGEST_HOST: usize = 254;

/// The site of a URL, a host name or an IP address: its registrable domain by the public suffix list,
/// or the address itself. `None` if the text is none of those.
///
/// ```
/// assert_eq!(mannerly_policy::site_of("https://www.shop.co.uk/a").as_deref(), Some("shop.co.uk"));
/// assert_eq!(mannerly_policy::site_of("Tea.myshopify.com").as_deref(), Some("tea.myshopify.com"));
/// ```
pub fn site_of(text: &str) -> Option<String> {
    let text = text.trim();
    let url = match text.parse::<std::net::Ipv6Addr>() {
        Ok(address) => format!("http://[{address}]"),
        Err(_) if text.contains("://") => text.to_owned(),
        Err(_) => format!("http://{text}"),
    };
    parse_url(&url, None).map(|url| site_of_url(&url).to_owned())
}

/// An http or https URL as it will be sent: without a fragment or a dot after the host. One with a
/// user name or password is refused, because the crawler never logs in.
pub fn parse_url(text: &str, base: Option<&Url>) -> Option<Url> {
    let mut url = Url::options().base_url(base).parse(text).ok()?;
    url.set_fragment(None);
    if let Some(host) =
        url.host_str().filter(|host| host.len() <= LONGEST_HOST)?.strip_suffix('.').map(str::to_owned)
    {
        url.set_host(Some(&host)).ok()?;
    }
    (matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none())
        .then_some(url)
}

/// The site of a parsed URL, as [`site_of`] gives it.
pub fn site_of_url(url: &Url) -> &str {
    match url.host() {
        Some(Host::Domain(host)) => psl::domain_str(host).unwrap_or(host),
        _ => url.host_str().unwrap_or_default(),
    }
}

/// A URL with its site by the public suffix list.
#[derive(Debug)]
pub struct Link {
    /// As it will be sent.
    pub url: Url,
    /// As [`site_of`] gives it.
    pub site: String,
}

impl Link {
    /// Reads it as [`parse_url`] does.
    pub fn parse(text: &str, base: Option<&Url>) -> Option<Self> {
        parse_url(text, base).map(|url| Self { site: site_of_url(&url).to_owned(), url })
    }

    /// Such as `https://shop.example`.
    pub fn origin(&self) -> &str {
        &self.url[..Position::BeforePath]
    }
}

impl fetch::Link for Link {
    type Site = String;

    fn url(&self) -> mannerly_core::Url<'_> {
        let (url, port) = (&self.url, self.url.port_or_known_default().unwrap_or_default());
        let host = url.host_str().unwrap_or_default();
        mannerly_core::Url::new(url.scheme() == "https", host, port, &url[Position::BeforePath..])
    }

    fn site(&self) -> &String {
        &self.site
    }
}
