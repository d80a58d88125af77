//! From what a shop owner typed to a message.

use mannerly_std::PolicyFile;
use mannerly_store::catalog::operator::{Message, MessageKind};
use url::{Host, Url};

use crate::clock::now;
use crate::page::{Fault, Fields};

const LONGEST_FIELD: usize = 4000;

/// The message, or every field that is wrong.
pub fn read(fields: &Fields, policy: &PolicyFile) -> Result<Message, Vec<Fault>> {
    let (kind, text) =
        (MessageKind::named(&fields.kind).filter(|kind| *kind != MessageKind::Data), fields.text.trim());
    let home = address(&fields.site, policy);
    let url = match (fields.url.trim(), &home) {
        (path, Some(home)) if path.starts_with('/') => home.join(path).ok(),
        (url, _) => address(url, policy),
    };
    let needs_url = kind == Some(MessageKind::Feed) || !fields.url.trim().is_empty();
    let is_long = |field: &str| field.chars().count() > LONGEST_FIELD;
    let faults = [
        (Fault::Kind, kind.is_none()),
        (Fault::Site, home.is_none()),
        (Fault::Url, needs_url && url.is_none() || is_long(&fields.url)),
        (Fault::NoEntry, kind == Some(MessageKind::Correction) && !needs_url && text.is_empty()),
        (Fault::LongText, is_long(text)),
    ];
    let faults: Vec<_> =
        faults.into_iter().filter_map(|(fault, is_found)| is_found.then_some(fault)).collect();
    match (kind, home.and_then(|home| mannerly_std::site_of(home.as_str()))) {
        (Some(kind), Some(site)) if faults.is_empty() => {
            // PostgreSQL stores no NUL.
            let (url, text) = (url.map(String::from), text.replace('\0', " "));
            Ok(Message { id: 0, site, kind, url, text, received_at: now() })
        }
        _ => Err(faults),
    }
}

/// A web address with a host that could exist. Without a scheme it is https, unless the policy has the same
/// host under http.
fn address(text: &str, policy: &PolicyFile) -> Option<Url> {
    let text = text.trim();
    let entry = policy.site(&mannerly_std::site_of(text)?);
    let plain = Url::parse(&format!("http://{text}")).ok();
    let mut starts = entry.iter().flat_map(|entry| &entry.urls).filter_map(|start| Url::parse(start).ok());
    let url = match plain {
        _ if text.split(['?', '#']).next()?.contains("://") => Url::parse(text).ok()?,
        Some(plain) if starts.any(|start| start.origin() == plain.origin()) => plain,
        _ => Url::parse(&format!("https://{text}")).ok()?,
    };
    let could_exist = match url.host()? {
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            let is_label = |label: &str| {
                !label.is_empty()
                    && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
            };
            name.contains('.') && name.split('.').all(is_label)
        }
        // A bare number is a valid way to write an address, but nobody means that.
        _ => text.contains(['.', ':']),
    };
    (could_exist || entry.is_some()).then_some(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(kind: &str, site: &str, url: &str) -> Result<(String, Option<String>), Vec<Fault>> {
        let policy = "preset = 'rotation'\nbot = { name = 'Bot', url = 'https://example.org/bot' }
            site = [{ url = 'http://old.example' }]";
        let fields = Fields { kind: kind.into(), site: site.into(), url: url.into(), text: String::new() };
        read(&fields, &PolicyFile::parse(policy).unwrap()).map(|message| (message.site, message.url))
    }

    #[test]
    fn an_address_needs_no_scheme() {
        for (site, url, expected) in [
            (" WWW.Shop.example/ ", "www.shop.example/feed.xml", "https://www.shop.example/feed.xml"),
            ("www.shop.example", "/feed.xml", "https://www.shop.example/feed.xml"),
            ("shop.example", "old.example/feed.xml", "http://old.example/feed.xml"),
        ] {
            assert_eq!(typed("feed", site, url), Ok(("shop.example".into(), Some(expected.into()))));
        }
    }

    #[test]
    fn every_wrong_field_is_named() {
        for site in
            ["owner,example", "owner", "", "42", "me@owner.example", "owner..example", "my shop.example"]
        {
            assert_eq!(typed("opt_out", site, ""), Err(vec![Fault::Site]), "{site}");
        }
        assert_eq!(typed("", "owner", "feed"), Err(vec![Fault::Kind, Fault::Site, Fault::Url]));
        assert_eq!(typed("correction", "shop.example", ""), Err(vec![Fault::NoEntry]));
    }
}
