//! `<meta name="robots">` and `X-Robots-Tag`.

use crate::{Context, html};

/// Rules that take a value, and so look like a bot's name before a colon.
const RULES_WITH_VALUES: [&str; 4] =
    ["max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Directives {
    pub noindex: bool,
    pub nofollow: bool,
}

/// The strictest of the rules for all robots and for this one. A PDF has only its headers.
pub fn robots_directives(bytes: &[u8], x_robots_tag: &[&str], bot_name: &str) -> Directives {
    let mut directives = Directives::default();
    for header in x_robots_tag {
        directives.apply(header, bot_name);
    }
    if !bytes.starts_with(b"%PDF-") {
        let page = html::decode(bytes, &Context::default());
        for meta in html::tags_named(&page, &["meta"]) {
            let name = meta.attribute("name").or_else(|| meta.attribute("http-equiv")).unwrap_or_default();
            if ["robots", "x-robots-tag", bot_name].iter().any(|ours| name.trim().eq_ignore_ascii_case(ours))
            {
                directives.apply(&meta.attribute("content").unwrap_or_default(), bot_name);
            }
        }
    }
    directives
}

impl Directives {
    fn apply(&mut self, rules: &str, bot_name: &str) {
        let mut is_for_us = true;
        for mut rule in rules.to_ascii_lowercase().split([',', ';']) {
            // A name is one word; the colons in a date's time of day come after several.
            if let Some((name, rest)) = rule.split_once(':').map(|(name, rest)| (name.trim(), rest))
                && !name.contains(' ')
                && !RULES_WITH_VALUES.contains(&name)
            {
                is_for_us = name.eq_ignore_ascii_case(bot_name) || matches!(name, "*" | "robots");
                rule = rest;
            }
            let mut is_value = false;
            for word in rule.split_whitespace() {
                if is_for_us && !is_value {
                    self.noindex |= matches!(word, "noindex" | "none");
                    self.nofollow |= matches!(word, "nofollow" | "none");
                }
                is_value = word.ends_with(':');
            }
        }
    }
}
