//! The flags that `crawl` and `run` share, checked before anything is fetched.

use std::collections::HashSet;
use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mannerly_extract::sites;
use mannerly_std::{Options, PolicyFile};

use crate::cli::{DataArgs, PolicyArgs, Usage};
use crate::crawl::{Crawl, read};
use crate::desk::words;
use crate::output::note;

const MOST_SKIPPED_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Setup {
    /// Shops or pages to crawl, in place of the policy's sites
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// Read sites from a text or CSV list, or an OpenStreetMap export; repeatable
    #[arg(long, value_name = "FILE")]
    sites: Vec<PathBuf>,
    /// Permit loopback and private addresses
    #[arg(long)]
    allow_private: bool,
    /// Dial IP for HOST; repeatable
    #[arg(long, value_name = "HOST:IP", value_parser = host_and_address)]
    resolve: Vec<(String, IpAddr)>,
    /// Trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// How many requests may be under way at once, each to another site
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: u16,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub data: DataArgs,
}

impl Setup {
    /// The crawl, and the names of the sites that it is for.
    pub fn open(&self) -> Result<(Crawl, HashSet<String>)> {
        let mut policy = self.policy.load()?;
        let mut chosen = HashSet::new();
        for url in &self.urls {
            chosen.insert(policy.add_url(url).map_err(|error| Usage(error.to_string()))?.name.clone());
        }
        let mut lists = self.sites.clone();
        if self.urls.is_empty() && lists.is_empty() {
            chosen.extend(policy.sites().map(|site| site.name.clone()));
            lists.clone_from(&policy.job().site_lists);
        }
        for list in &lists {
            add_list(&mut policy, list, &mut chosen)?;
        }
        if chosen.is_empty() {
            let advice = "give a URL or --sites FILE, or add a [[site]] to the policy";
            return Err(Usage(format!("there is no site to crawl; {advice}")).into());
        }
        for site in policy.sites() {
            read::selectors(site)
                .map_err(|error| Usage(format!("the selectors of {}: {error}", site.name)))?;
        }
        let mut options = Options::default();
        (options.allow_private, options.resolve) = (self.allow_private, self.resolve.clone());
        options.ca_file.clone_from(&self.ca_file);
        // The usual temporary folder may be held in memory.
        options.spool_dir = self.data.database.is_none().then(|| self.data.data.clone());
        let crawl =
            Crawl::new(policy, self.data.create()?, options).map_err(|error| match error.downcast_ref() {
                Some(mannerly_std::Error::Setup(problem)) => Usage(problem.clone()).into(),
                _ => error,
            })?;
        Ok((crawl, chosen))
    }
}

fn add_list(policy: &mut PolicyFile, path: &Path, chosen: &mut HashSet<String>) -> Result<(), Usage> {
    let name = path.display();
    let bytes =
        fs::read(path).map_err(|error| Usage(format!("cannot read the site list {name}: {error}")))?;
    let mut list = sites::read(&bytes).map_err(|error| Usage(format!("{name}: {error}")))?;
    for site in list.sites {
        match policy.add_url(site.url.as_str()) {
            Ok(entry) => {
                entry.feed = entry.feed.take().or(site.feed.map(Into::into));
                entry.currency = entry.currency.take().or(site.currency);
                // The restaurant owns its menu, wherever that is kept.
                entry.urls.extend(site.menu.map(Into::into));
                chosen.insert(entry.name.clone());
            }
            Err(error) => list.skipped.push(error.to_string()),
        }
    }
    for reason in list.skipped.iter().take(MOST_SKIPPED_SHOWN) {
        note(format_args!("{name}: {reason}"));
    }
    if list.skipped.len() > MOST_SKIPPED_SHOWN {
        note(format_args!("{name}: {} left out in all", words::count(list.skipped.len() as u64, "line")));
    }
    if list.from_openstreetmap {
        note(format_args!("{name}: sites © OpenStreetMap contributors, under the ODbL"));
    }
    Ok(())
}

fn host_and_address(text: &str) -> Result<(String, IpAddr), &'static str> {
    let parts = text.split_once(':').filter(|(host, _)| !host.is_empty());
    let parts = parts.and_then(|(host, address)| {
        Some((url::Host::parse(host).ok()?.to_string(), address.trim_matches(['[', ']']).parse().ok()?))
    });
    parts.ok_or("write a host and an IP address, such as shop.example:127.0.0.1")
}
