//! Which site a host belongs to.

use url::{Host, Url};

/// The limit of DNS, with a final dot. It also bounds the keys that a journal is given.
pub(crate) const LONGEST_HOST: usize = 254;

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
