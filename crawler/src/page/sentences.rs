//! Which sentence says what a setting does, and where on the page it stands.

use std::collections::HashMap;

use mannerly_core::Kind;
use mannerly_core::policy::Round;
use mannerly_std::PolicyFile;
use mannerly_std::policy::Keep;
use toml::Value;

use super::texts::Texts;

/// The page's sections. A name with a dot is a setting's key; any other is a fixed message.
pub const SECTIONS: [(&str, &str); 10] = [
    ("who", "bot.name bot.version bot.url bot.signing_key bot.signature_agent bot.user_agent"),
    (
        "fetch",
        "scope.kinds find.sitemaps find.probe find.links find.fallback find.merge_copies find.terms \
         find.thumbnails extract.visible_price extract.embedded_json \
         scope.depth scope.listed_only scope.listed_under",
    ),
    (
        "never",
        "methods no-pages no-media scope.exclude_checkout scope.exclude_medical scope.exclude \
         scope.never_hosts response.strict_types extract.obey_noindex",
    ),
    (
        "pace",
        "one-per-site pace.interval pace.block_interval pace.one_at_a_time pace.stretch pace.crawl_delay_cap",
    ),
    (
        "budget",
        "budget.requests budget.pages budget.probe_requests budget.check_requests budget.bytes \
         response.page_bytes response.page_deadline response.download_bytes response.download_deadline",
    ),
    (
        "hours",
        "schedule.every revisit.once_per_run revisit.after revisit.per_day revisit.conditional \
         schedule.windows schedule.zone",
    ),
    (
        "refusals",
        "refusals.throttle refusals.forbidden refusals.challenge refusals.errors refusals.error_limit \
         refusals.throttle_on_503 refusals.backoff refusals.any_error_holds",
    ),
    (
        "keep",
        "extract.what personal-data keep.responses keep.disk_cap keep.offer_age keep.needs_response \
         keep.hide_when_closed receipts keep.receipts keep.folder_cap \
         review.lost_percent review.min_offers review.price_factor review.agreeing_runs",
    ),
    (
        "robots",
        "robots-first robots.both_groups bot.former_names robots.max_age robots.error_pause robots.hold_on_change",
    ),
    ("contact", "opt-out correct bot.email"),
];

/// Keys whose text is shown as it is, though it may look like a number or a choice.
const VERBATIM: [&str; 6] =
    ["bot.name", "bot.version", "bot.url", "bot.email", "bot.user_agent", "schedule.zone"];

pub struct Sentence {
    /// What the text answers, for a row of a table.
    pub label: Option<String>,
    pub text: String,
}

pub struct Writer<'a> {
    file: &'a PolicyFile,
    texts: &'a Texts,
    values: HashMap<&'static str, Value>,
}

impl<'a> Writer<'a> {
    pub fn new(file: &'a PolicyFile, texts: &'a Texts) -> anyhow::Result<Self> {
        let values = file.settings().into_iter().map(|(key, text)| Ok((key, text.parse()?)));
        Ok(Self { file, texts, values: values.collect::<anyhow::Result<_>>()? })
    }

    /// The sentence for an entry of [`SECTIONS`], unless it has nothing to say under this policy.
    pub fn sentence(&self, name: &str) -> anyhow::Result<Option<Sentence>> {
        let id = name.replace('.', "-");
        let (variant, value) = self.value(name)?;
        let is_silent = matches!(variant.as_str(), "off" | "none") && !self.texts.has_variant(&id, &variant);
        // That no links are followed is a promise, not the absence of one.
        if !self.applies(name) || is_silent && name != "find.links" {
            return Ok(None);
        }
        let label = self.texts.has_variant(&id, "label").then(|| self.texts.fill(&id, "label", ""));
        Ok(Some(Sentence { label: label.transpose()?, text: self.texts.fill(&id, &variant, &value)? }))
    }

    /// A setting's figure with its unit; `None` if it sets no limit.
    pub fn figure(&self, key: &str) -> anyhow::Result<Option<String>> {
        self.value(key).map(|(variant, value)| (variant != "none").then_some(value))
    }

    /// The variant of the message that a setting's value selects, and the value in words.
    fn value(&self, key: &str) -> anyhow::Result<(String, String)> {
        let texts = self.texts;
        let (variant, value) = match self.values.get(key) {
            Some(Value::Boolean(false)) => ("off", String::new()),
            Some(Value::Integer(count)) => {
                (if *count == 1 { "one" } else { "" }, texts.quantity(&count.to_string())?)
            }
            // The page gives the address of the public keys, and not the names of the private ones.
            Some(Value::Array(files)) if key == "bot.signing_key" && !files.is_empty() => {
                ("", url::Url::parse(&self.file.bot().url)?.join(mannerly_signing::DIRECTORY_PATH)?.into())
            }
            Some(Value::Array(items)) => {
                let mut words: Vec<_> = items.iter().filter_map(Value::as_str).map(str::to_owned).collect();
                if key == "scope.kinds" {
                    words = words
                        .iter()
                        .map(|kind| texts.get(&format!("kind-{kind}")))
                        .collect::<Result<_, _>>()?;
                    words.insert(0, "robots.txt".into());
                }
                (if words.is_empty() { "none" } else { "" }, words.join(", "))
            }
            Some(Value::String(text)) if VERBATIM.contains(&key) => {
                (if text.is_empty() { "none" } else { "" }, text.clone())
            }
            // In the unit that robots.txt uses.
            Some(Value::String(text)) if key == "pace.crawl_delay_cap" && text.ends_with("min") => {
                ("", texts.quantity(&format!("{}s", self.file.policy().limits.crawl_delay_cap_ms / 1000))?)
            }
            Some(Value::String(text)) if text.starts_with(|first: char| first.is_ascii_digit()) => {
                ("", texts.quantity(text)?)
            }
            Some(Value::String(text)) if key.starts_with("refusals.") => {
                let (verb, time) = text.split_once(' ').unwrap_or((text, ""));
                ("", texts.fill(&format!("reaction-{verb}"), "", &texts.quantity(time)?)?)
            }
            Some(Value::String(choice)) => (choice.as_str(), String::new()),
            _ => ("", String::new()),
        };
        Ok((variant.to_owned(), value))
    }

    /// Leaves out what concerns only requests that this policy never makes.
    fn applies(&self, name: &str) -> bool {
        let limits = &self.file.policy().limits;
        let permits = |kinds: &[Kind]| kinds.iter().any(|kind| limits.kinds.contains(*kind));
        let windows = limits.windows.as_slice();
        match name {
            "bot.signature_agent" => !self.file.bot().signing_key.is_empty(),
            "no-pages" => !permits(&[Kind::Page]),
            "no-media" => !permits(&[Kind::Image]),
            "find.sitemaps" => permits(&[Kind::Sitemap]),
            "find.thumbnails" => permits(&[Kind::Image]),
            "find.probe" | "budget.probe_requests" => permits(&[Kind::Probe]),
            "response.page_bytes" | "response.page_deadline" => {
                permits(&[Kind::Page, Kind::Data, Kind::Image])
            }
            "budget.check_requests" => windows.iter().any(|window| window.round() == Round::Check),
            "schedule.every" => limits.every_ms > 0,
            "schedule.zone" => !windows.is_empty(),
            "scope.listed_under" => limits.listed_only,
            "keep.disk_cap" => self.file.job().responses != Keep::No,
            _ => true,
        }
    }
}
