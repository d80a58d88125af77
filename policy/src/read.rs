//! From TOML to settings and sites.

use mannerly_core::policy::Limits;
use toml::de::{DeTable, DeValue};

use crate::error::nearest;
use crate::settings::{Access, SETTINGS, Settings};
use crate::sites::Sites;
use crate::values::{Format, List, Text};
use crate::{Alert, FieldRule, Lookup, PolicyError, SiteEntry, patterns};

const TOP_KEYS: [&str; 4] = ["preset", "site", "site_lists", "alert"];
const SITE_KEYS: [&str; 14] = [
    "url",
    "urls",
    "feed",
    "currency",
    "chain",
    "area",
    "paths",
    "exclude",
    "data",
    "selectors",
    "fields",
    "lookup.sitemap",
    "lookup.stores",
    "lookup.leaflets",
];
const SHORT_KEYS: [(&str, &str); 4] = [
    ("interval", "pace.interval"),
    ("requests", "budget.requests"),
    ("bytes", "budget.bytes"),
    ("scope.exclude", "exclude"),
];

/// One key with its value.
pub(crate) struct Pair<'a> {
    key: String,
    value: &'a DeValue<'a>,
    offset: usize,
}

/// The pairs of a table and of the tables in it, in the order of the text.
pub(crate) struct Pairs<'a> {
    text: &'a str,
    pairs: Vec<Pair<'a>>,
}

pub(crate) fn document(text: &str) -> Result<DeTable<'_>, PolicyError> {
    DeTable::parse(text).map(toml::Spanned::into_inner).map_err(|error| {
        let offset = error.span().map_or(0, |span| span.start);
        let start = text.get(..offset).and_then(|before| before.rfind('\n')).map_or(0, |at| at + 1);
        let line: String = text[start..].lines().next().unwrap_or_default().trim().chars().take(60).collect();
        let (cause, advice) = (error.message(), advice(&line, error.message()));
        PolicyError::new("", format!("`{line}` is not valid TOML: {cause}{advice}")).at(text, offset)
    })
}

/// For the slips that the parser's own words do not explain.
fn advice(line: &str, cause: &str) -> &'static str {
    if cause.contains("duplicate") {
        "; it stands twice, so join the two"
    } else if line.contains(['“', '”', '„', '‘', '’', '\u{a0}']) {
        "; retype its quotes and spaces, because these are a word processor's"
    } else if line.contains('\\') {
        "; put text with a backslash in 'single quotes'"
    } else {
        ""
    }
}

impl<'a> Pairs<'a> {
    pub fn new(text: &'a str, table: &'a DeTable<'a>) -> Self {
        let mut pairs = Vec::new();
        for (name, value) in table {
            let key = name.get_ref().to_string();
            match value.get_ref().as_table().filter(|_| key != "site" && key != "alert") {
                Some(inner) => pairs.extend(inner.iter().map(|(name, value)| Pair {
                    key: format!("{key}.{}", name.get_ref()),
                    value: value.get_ref(),
                    offset: name.span().start,
                })),
                None => pairs.push(Pair { key, value: value.get_ref(), offset: name.span().start }),
            }
        }
        pairs.sort_by_key(|pair| pair.offset);
        Self { text, pairs }
    }

    fn find(&self, key: &str) -> Option<&Pair<'a>> {
        self.pairs.iter().find(|pair| pair.key == key)
    }

    fn fault(&self, pair: &Pair<'_>, problem: String) -> PolicyError {
        PolicyError::new(&pair.key, problem).at(self.text, pair.offset)
    }

    /// Adds the line of the error's key, if it stands here.
    pub fn locate(&self, error: PolicyError) -> PolicyError {
        match error.key().and_then(|key| self.find(key)) {
            Some(pair) => error.at(self.text, pair.offset),
            None => error,
        }
    }

    pub fn get<T>(&self, key: &str, format: impl Format<T>) -> Result<Option<T>, PolicyError> {
        self.find(key)
            .map(|pair| format.read(pair.value).map_err(|problem| self.fault(pair, problem)))
            .transpose()
    }

    pub fn apply(&self, settings: &mut Settings) -> Result<(), PolicyError> {
        for pair in self.pairs.iter().filter(|pair| !TOP_KEYS.contains(&pair.key.as_str())) {
            let done = match access(&pair.key) {
                Some(Access::Limit(read)) => read(&mut settings.limits, pair.value),
                Some(Access::Job(read)) => read(&mut settings.job, pair.value),
                Some(Access::Policy(read)) => read(settings, pair.value),
                None => Err(unknown(&pair.key, &TOP_KEYS)),
            };
            done.map_err(|problem| self.fault(pair, problem))?;
        }
        Ok(())
    }

    pub fn sites(&self, policy: &Settings) -> Result<Sites, PolicyError> {
        let mut sites = Sites::default();
        let Some(pair) = self.find("site") else { return Ok(sites) };
        let not_tables = || self.fault(pair, "needs double brackets: begin each site with [[site]]".into());
        for table in pair.value.as_array().ok_or_else(not_tables)? {
            let mut site = Pairs::new(self.text, table.get_ref().as_table().ok_or_else(not_tables)?);
            for pair in &mut site.pairs {
                if let Some((_, long)) = SHORT_KEYS.iter().find(|(short, _)| *short == pair.key) {
                    pair.key = (*long).to_owned();
                }
            }
            site.add_site(&mut sites, policy).map_err(|error| match error.line() {
                Some(_) => error,
                None => error.at(self.text, table.span().start),
            })?;
        }
        Ok(sites)
    }

    pub fn alerts(&self) -> Result<Vec<Alert>, PolicyError> {
        let Some(pair) = self.find("alert") else { return Ok(Vec::new()) };
        let not_tables = || self.fault(pair, "needs double brackets: begin each rule with [[alert]]".into());
        let alerts = pair.value.as_array().ok_or_else(not_tables)?.iter().map(|table| {
            let pairs = Pairs::new(self.text, table.get_ref().as_table().ok_or_else(not_tables)?);
            Alert::read(&pairs).map_err(|error| match error.line() {
                Some(_) => error,
                None => error.at(self.text, table.span().start),
            })
        });
        alerts.collect()
    }

    pub fn refuse_others(&self, keys: &[&str]) -> Result<(), PolicyError> {
        let Some(pair) = self.pairs.iter().find(|pair| !keys.contains(&pair.key.as_str())) else {
            return Ok(());
        };
        let near = nearest(&pair.key, keys.iter().copied());
        Err(self.fault(pair, format!("is an unknown key; the nearest known key is {near}")))
    }

    fn add_site(&self, sites: &mut Sites, settings: &Settings) -> Result<(), PolicyError> {
        let policy = &settings.limits;
        let is_in_table = |key: &str| key.starts_with("selectors.") || key.starts_with("fields.");
        let is_known = |key: &str| SITE_KEYS.contains(&key) || is_in_table(key) || access(key).is_some();
        if let Some(pair) = self.pairs.iter().find(|pair| !is_known(&pair.key)) {
            let own = [&SITE_KEYS[..], &SHORT_KEYS.map(|(short, _)| short), &TOP_KEYS].concat();
            return Err(self.fault(pair, unknown(&pair.key, &own)));
        }
        let mut urls = Vec::new();
        for pair in ["url", "urls"].into_iter().filter_map(|key| self.find(key)) {
            urls.extend(list(pair.value, patterns::url).map_err(|problem| self.fault(pair, problem))?);
        }
        let missing = || {
            PolicyError::new("url", r#"is missing; give each [[site]] one, such as "https://shop.example""#)
        };
        let entry = sites.entry_of(urls.first().ok_or_else(missing)?);
        urls.iter().for_each(|url| entry.add_start(url, false));

        let mut limits = entry.limits.as_deref().unwrap_or(policy).clone();
        for pair in &self.pairs {
            let done = match access(&pair.key) {
                Some(Access::Limit(read)) => tighten(&mut limits, policy, |limits| read(limits, pair.value)),
                Some(Access::Job(read)) => {
                    let job = entry.job.get_or_insert_with(|| Box::new(settings.job.clone()));
                    let problem = "does more than the policy's page says; change it above the first [[site]]";
                    read(job, pair.value)
                        .and_then(|()| job.is_within(&settings.job).then_some(()).ok_or(problem.into()))
                }
                Some(Access::Policy(_)) => {
                    Err("holds for the whole policy; move it above the first [[site]]".into())
                }
                None => describe(entry, pair),
            };
            done.map_err(|problem| self.fault(pair, problem))?;
        }
        // Otherwise a register would be ignored under a policy that has none.
        limits.listed_only |= !entry.paths.is_empty();
        entry.limits = (limits != *policy).then(|| Box::new(limits));

        let steps =
            entry.lookup.iter().flat_map(|lookup| [&lookup.sitemap, &lookup.stores, &lookup.leaflets]);
        if steps.into_iter().any(String::is_empty) {
            return Err(PolicyError::new("lookup", "needs all of sitemap, stores and leaflets"));
        }
        Ok(())
    }
}

fn access(key: &str) -> Option<&'static Access> {
    SETTINGS.iter().find(|setting| setting.key == key).map(|setting| &setting.read)
}

fn unknown(key: &str, others: &[&str]) -> String {
    match nearest(key, others.iter().copied().chain(SETTINGS.iter().map(|setting| setting.key))) {
        near @ ("site" | "alert") => {
            format!("is an unknown key; the nearest known key is {near}, written [[{near}]]")
        }
        near if TOP_KEYS.contains(&near) => {
            format!("is an unknown key; the nearest known key is {near}, which goes above the first table")
        }
        near => match (key.split_once('.'), near.split_once('.')) {
            (Some((_, name)), Some((table, known))) if name == known => {
                format!("is an unknown key; the nearest known key is {near}, which goes under [{table}]")
            }
            _ => format!("is an unknown key; the nearest known key is {near}"),
        },
    }
}

fn tighten(
    limits: &mut Limits,
    policy: &Limits,
    change: impl FnOnce(&mut Limits) -> Result<(), String>,
) -> Result<(), String> {
    let before = limits.clone();
    change(limits)?;
    limits.check_tightens(policy).map_err(|error| error.problem)?;
    limits.check_tightens(&before).map_err(|_| "is looser than an earlier line sets it for this site".into())
}

fn list<T>(value: &DeValue<'_>, read: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>, String> {
    let texts: Vec<String> = List.read(value)?;
    texts.iter().map(|text| read(text)).collect()
}

/// Reads a key of a site that is no limit.
fn describe(entry: &mut SiteEntry, pair: &Pair<'_>) -> Result<(), String> {
    let text = || -> Result<String, String> { Text.read(pair.value) };
    let url = || patterns::url(&text()?).map(|url| patterns::with_fields(url.as_str()));
    let patterns = || list(pair.value, patterns::pattern);
    match pair.key.split_once('.').unwrap_or((&pair.key, "")) {
        ("feed", _) => set_once(entry.feed.get_or_insert_default(), url()?),
        ("currency", _) => set_once(entry.currency.get_or_insert_default(), currency(&text()?)?),
        ("chain", _) if text()?.len() > 200 => Err("is too long".into()),
        ("chain", _) => set_once(entry.chain.get_or_insert_default(), text()?),
        ("area", _) => set_once(entry.area.get_or_insert_default(), text()?),
        ("paths", _) => patterns().map(|more| entry.paths.extend(more)),
        ("exclude", _) => patterns().map(|more| entry.exclude.extend(more)),
        ("data", _) => patterns().map(|more| entry.data.extend(more)),
        ("selectors", "") => {
            Err(r#"must be a table, such as { item = ".offer", name = "h2", price = ".price" }"#.into())
        }
        ("selectors", field) => match entry.selectors.iter().position(|(known, _)| known == field) {
            Some(place) => set_once(&mut entry.selectors[place].1, text()?),
            None if entry.selectors.len() >= 32 => Err("is one selector too many".into()),
            None => text().map(|css| entry.selectors.push((field.to_owned(), css))),
        },
        ("fields", "") => Err(r#"must be a table, such as { price = { css = ".price" } }"#.into()),
        ("fields", field) if entry.fields.iter().any(|(known, _)| known == field) => {
            Err("already has a rule for this site".into())
        }
        ("fields", field) => {
            FieldRule::read(pair.value).map(|rule| entry.fields.push((field.to_owned(), rule)))
        }
        ("lookup", step) => {
            let Lookup { sitemap, stores, leaflets } = entry.lookup.get_or_insert_default();
            match step {
                "sitemap" => set_once(sitemap, url()?),
                "stores" => set_once(stores, patterns::pattern(&text()?)?),
                _ => set_once(leaflets, patterns::pattern(&text()?)?),
            }
        }
        _ => Ok(()),
    }
}

fn set_once(place: &mut String, value: String) -> Result<(), String> {
    if !place.is_empty() && *place != value {
        return Err(format!("is already {place:?} for this site, which can have only one"));
    }
    *place = value;
    Ok(())
}

pub(crate) fn currency(code: &str) -> Result<String, String> {
    let is_code = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_code.then(|| code.to_uppercase()).ok_or_else(|| r#"must be a three-letter code, such as "EUR""#.into())
}
