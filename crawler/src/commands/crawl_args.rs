//! The flags of the commands that fetch, checked before anything is fetched.

use std::collections::HashSet;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::Result;
use mannerly_std::{Options, PolicyFile};
use mannerly_store::Database;

use super::args::{DataArgs, PolicyArgs};
use crate::crawl::Crawl;
use crate::site_lists;
use crate::usage::Usage;

#[derive(clap::Args)]
pub struct CrawlArgs {
    /// Shops or pages to crawl, in place of the policy's sites
    #[arg(value_name = "URL")]
    urls: Vec<String>,
    /// Read sites from a text or CSV list, or an OpenStreetMap export; repeatable
    #[arg(long, value_name = "FILE")]
    pub sites: Vec<PathBuf>,
    #[command(flatten)]
    network: NetworkArgs,
    /// How many requests may be under way at once, each to another site [default: as many as needed, up to 1024]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub data: DataArgs,
}

/// A policy with the sites of the flags and lists.
pub struct Choice {
    pub policy: PolicyFile,
    /// The names of the sites to crawl.
    pub chosen: HashSet<String>,
}

impl CrawlArgs {
    /// Reads the lists of sites.
    pub fn choose(&self, mut policy: PolicyFile) -> Result<Choice> {
        let mut chosen = HashSet::new();
        for url in &self.urls {
            chosen.insert(policy.add_url(url).map_err(|error| Usage(error.to_string()))?.name.clone());
        }
        for list in &self.sites {
            chosen.extend(site_lists::add(&mut policy, list)?);
        }
        if self.urls.is_empty() && self.sites.is_empty() {
            policy = site_lists::complete(policy)?;
            chosen.extend(policy.sites().map(|site| site.name.clone()));
        }
        if chosen.is_empty() {
            let advice = "give a URL or --sites FILE, or add a [[site]] to the policy";
            return Err(Usage(format!("there is no site to crawl; {advice}")).into());
        }
        Ok(Choice { policy, chosen })
    }

    pub fn open(&self, policy: PolicyFile, database: Database) -> Result<Crawl> {
        self.network.open_with(policy, &self.data, database)
    }
}

/// How shops are reached.
#[derive(clap::Args)]
pub struct NetworkArgs {
    /// Permit loopback and private addresses
    #[arg(long)]
    allow_private: bool,
    /// Dial IP for HOST; repeatable
    #[arg(long, value_name = "HOST:IP", value_parser = host_and_address)]
    resolve: Vec<(String, IpAddr)>,
    /// Trust the certificate authorities in this PEM file, in place of Mozilla's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

impl NetworkArgs {
    pub fn open(&self, policy: PolicyFile, data: &DataArgs) -> Result<Crawl> {
        self.open_with(policy, data, data.create()?)
    }

    pub fn options(&self, data: &DataArgs) -> Options {
        let mut options = Options::default();
        (options.allow_private, options.resolve) = (self.allow_private, self.resolve.clone());
        options.ca_file.clone_from(&self.ca_file);
        // The usual temporary folder may be held in memory.
        options.spool_dir = data.url().is_none().then(|| data.data.clone());
        options
    }

    fn open_with(&self, policy: PolicyFile, data: &DataArgs, database: Database) -> Result<Crawl> {
        Crawl::new(policy, database, self.options(data)).map_err(|error| match error.downcast_ref() {
            Some(mannerly_std::Error::Setup(problem)) => Usage(problem.clone()).into(),
            _ => error,
        })
    }
}

fn host_and_address(text: &str) -> Result<(String, IpAddr), &'static str> {
    let parts = text.split_once(':').filter(|(host, _)| !host.is_empty());
    let parts = parts.and_then(|(host, address)| {
        Some((url::Host::parse(host).ok()?.to_string(), address.trim_matches(['[', ']']).parse().ok()?))
    });
    parts.ok_or("write a host and an IP address, such as shop.example:127.0.0.1")
}
