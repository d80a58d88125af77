//! Policy files: a preset, the settings that override it, and the sites to crawl.

mod alerts;
mod error;
mod fields;
mod job;
mod link;
mod patterns;
mod presets;
mod read;
mod settings;
mod site;
mod sites;
mod values;
mod windows;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use mannerly_core::Policy;
use mannerly_core::policy::{Export, ExportedSite};

pub use error::PolicyError;
pub use site::site_of;
pub use sites::{SiteEntry, SiteTerms};
#[doc(hidden)]
pub use {
    alerts::Alert,
    fields::FieldRule,
    job::{Bot, Goods, Job, Keep, Links, SignatureAgent},
    link::Link,
    patterns::{url as start_url, url_matches},
    site::{parse_url, site_of_url},
    sites::Lookup,
};

use read::Pairs;
use settings::{SETTINGS, Settings};
use sites::Sites;
use values::{List, Text};

const LARGEST_FILE: u64 = 64_000_000;

/// A checked policy file.
///
/// ```
/// let file = mannerly_policy::PolicyFile::parse(
///     r#"
///     preset = "rotation"
///     bot = { name = "ExampleBot", url = "https://example.org/bot" }
///     pace.interval = "5s"
///     "#,
/// )?;
/// assert_eq!(file.policy().limits.interval_ms, 5000);
/// # Ok::<(), mannerly_policy::PolicyError>(())
/// ```
#[derive(Debug, Clone)]
pub struct PolicyFile {
    policy: Policy,
    settings: Settings,
    zone: TimeZone,
    sites: Sites,
    alerts: Vec<Alert>,
    /// What the files that it names are relative to.
    folder: PathBuf,
}

impl PolicyFile {
    /// The names of the presets.
    #[doc(hidden)]
    pub const PRESETS: &[&str] = &presets::NAMES;

    /// Reads a file of up to 64 MB. Its `site_lists` and keys are relative to its folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = path.as_ref();
        let fault = |problem: String| PolicyError::new("", problem).in_file(path);
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
        if read.map_err(|error| fault(format!("cannot read the policy: {error}")))? as u64 > LARGEST_FILE {
            return Err(fault("the policy is over 64 MB; move its sites to site_lists".into()));
        }
        let text =
            String::from_utf8(bytes).map_err(|_| fault("the policy is not UTF-8; save it as that".into()))?;
        let mut file = Self::parse(&text).map_err(|error| error.in_file(path))?;
        file.folder = path.with_file_name("");
        for list in &mut file.settings.job.site_lists {
            *list = file.folder.join(&list);
        }
        Ok(file)
    }

    /// Reads the text of a policy file.
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        let text = text.trim_start_matches('\u{feff}');
        let document = read::document(text)?;
        let pairs = Pairs::new(text, &document);
        let mut settings = Settings::new();
        // A misspelt `preset` is better reported as that than as a missing one.
        pairs.apply(&mut settings.clone())?;
        let preset: Option<String> = pairs.get("preset", Text)?;
        let preset = presets::text(&preset.unwrap_or_default()).map_err(|error| pairs.locate(error))?;
        Pairs::new(preset, &read::document(preset)?).apply(&mut settings)?;
        pairs.apply(&mut settings)?;
        let lists: Option<Vec<String>> = pairs.get("site_lists", List)?;
        settings.job.site_lists = lists.into_iter().flatten().map(Into::into).collect();

        let (policy, rule) = settings.finish().map_err(|error| pairs.locate(error))?;
        let zone =
            TimeZone::posix(rule).map_err(|error| PolicyError::new("schedule.zone", error.to_string()))?;
        let sites = pairs.sites(&settings)?;
        Ok(Self { policy, settings, zone, sites, alerts: pairs.alerts()?, folder: PathBuf::new() })
    }

    /// The text of a new policy file, with the preset's settings as comments.
    #[doc(hidden)]
    pub fn template(preset: &str, name: &str, url: &str, email: Option<&str>) -> Result<String, PolicyError> {
        presets::template(preset, name, url, email)
    }

    /// What the gate enforces.
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// What the operator wants to be told of.
    #[doc(hidden)]
    pub fn alerts(&self) -> &[Alert] {
        &self.alerts
    }

    /// Who the bot is.
    #[doc(hidden)]
    pub fn bot(&self) -> &Bot {
        &self.settings.bot
    }

    /// The files of `bot.signing_key`.
    #[doc(hidden)]
    pub fn signing_keys(&self) -> impl Iterator<Item = PathBuf> {
        self.bot().signing_key.iter().map(|file| self.folder.join(file))
    }

    /// The IANA name of the schedule's time zone.
    #[doc(hidden)]
    pub fn zone_name(&self) -> &str {
        &self.settings.zone
    }

    /// What a crawl finds, extracts and keeps.
    #[doc(hidden)]
    pub fn job(&self) -> &Job {
        &self.settings.job
    }

    /// The same for one site, which may do less.
    #[doc(hidden)]
    pub fn job_of<'a>(&'a self, site: &'a SiteEntry) -> &'a Job {
        site.job.as_deref().unwrap_or(&self.settings.job)
    }

    /// Each site's `exclude` patterns in the week of this Unix time, and `scope.exclude` under the empty name.
    #[doc(hidden)]
    pub fn exclusions(&self, unix_ms: u64) -> BTreeMap<String, Vec<String>> {
        let lists = self
            .sites()
            .map(|site| (site.name.as_str(), &site.exclude))
            .chain([("", &self.settings.exclude)]);
        let dated = |list: &[String]| list.iter().map(|pattern| self.dated(pattern, unix_ms)).collect();
        lists
            .filter(|(_, list)| !list.is_empty())
            .map(|(site, list)| (site.to_owned(), dated(list)))
            .collect()
    }

    /// Lowers the number of requests that a run over this site may make.
    #[doc(hidden)]
    pub fn limit_requests(&mut self, site: &str, requests: u32) {
        if let Some(entry) = self.sites.entries.iter_mut().find(|entry| entry.name == site) {
            let limits = entry.limits.get_or_insert_with(|| Box::new(self.policy.limits.clone()));
            limits.requests = limits.requests.min(requests);
        }
    }

    /// Every policy-wide setting in force: its key, and its value as TOML.
    #[doc(hidden)]
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        SETTINGS.iter().map(|setting| (setting.key, (setting.show)(&self.settings))).collect()
    }

    /// The sites, in the order of their first mention.
    pub fn sites(&self) -> impl Iterator<Item = &SiteEntry> {
        self.sites.entries.iter()
    }

    /// The site with this name, as [`site_of`] gives it.
    pub fn site(&self, name: &str) -> Option<&SiteEntry> {
        self.sites.get(name)
    }

    /// Adds a start URL, which is listed, or under `scope.listed_under` registers everything under it.
    /// A home page only names its site, and never widens that site's `paths`.
    pub fn add_url(&mut self, url: &str) -> Result<&mut SiteEntry, PolicyError> {
        let url = patterns::url(url).map_err(|problem| PolicyError::new("url", problem))?;
        let entry = self.sites.entry_of(&url);
        entry.add_start(&url, url.path() != "/");
        Ok(entry)
    }

    /// A site's start URLs in the week of this Unix time.
    pub fn start_urls(&self, site: &SiteEntry, unix_ms: u64) -> Vec<String> {
        site.urls.iter().map(|url| self.dated(url, unix_ms)).collect()
    }

    /// The day of a Unix time, in the policy's zone.
    #[doc(hidden)]
    pub fn date(&self, unix_ms: u64) -> jiff::civil::Date {
        let time = i64::try_from(unix_ms).ok().and_then(|millis| Timestamp::from_millisecond(millis).ok());
        self.zone.to_datetime(time.unwrap_or_default()).date()
    }

    /// Fills `{week}`, `{week:02}` and `{year}` in with the ISO week of a Unix time, in the policy's zone.
    #[doc(hidden)]
    pub fn dated(&self, text: &str, unix_ms: u64) -> String {
        if !text.contains('{') {
            return text.to_owned();
        }
        let date = self.date(unix_ms).iso_week_date();
        let values = [date.week().to_string(), format!("{:02}", date.week()), date.year().to_string()];
        patterns::DATE_FIELDS
            .iter()
            .zip(values)
            .fold(text.to_owned(), |text, (field, value)| text.replace(field, &value))
    }

    /// What the gate admits a site with, in the week of this Unix time. The site need not be in the file.
    pub fn terms(&self, site: &str, unix_ms: u64) -> SiteTerms {
        let terms = self.site(site).map(|entry| entry.terms(self.settings.listed_under)).unwrap_or_default();
        SiteTerms {
            listed: self.dated(&terms.listed, unix_ms),
            excluded: self.dated(&terms.excluded, unix_ms),
            ..terms
        }
    }

    /// The policy and its sites as bytes for [`Export::parse`], in the week of this Unix time.
    pub fn export(&self, unix_ms: u64) -> Vec<u8> {
        let texts = |site: &SiteEntry| {
            let feed = self.dated(site.feed.as_deref().unwrap_or_default(), unix_ms);
            (self.start_urls(site, unix_ms).join("\n"), feed, self.terms(&site.name, unix_ms))
        };
        let mut rows: Vec<_> = self.sites().map(|site| (site.name.clone(), texts(site))).collect();
        let addresses = self.sites().flat_map(SiteEntry::addresses).filter(|text| !text.starts_with('/'));
        let hosts: BTreeSet<_> = addresses.filter_map(|url| crate::site_of(url)).collect();
        rows.extend(
            hosts.into_iter().filter(|name| self.site(name).is_none()).map(|name| (name, Default::default())),
        );

        let mut sites = vec![ExportedSite::default(); rows.len()];
        for (site, (name, (urls, feed, terms))) in sites.iter_mut().zip(&rows) {
            (site.name, site.urls, site.feed, site.terms) = (name, urls, feed, terms.as_terms());
        }
        let mut buffer = vec![0; 4096];
        loop {
            match Export::write(&self.policy, &sites, &mut buffer) {
                Some(bytes) => return bytes.to_vec(),
                None => buffer.resize(buffer.len() * 2, 0),
            }
        }
    }
}
