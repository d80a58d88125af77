//! The std client with a data folder, for the conformance suite.
//!
//! `std_fetch --allow-private [--resolve HOST:IP]... POLICY DATA_FOLDER URL...`

use std::collections::HashMap;
use std::path::Path;

use mannerly_core::Outcome;
use mannerly_std::{Client, Fetch, Options, PolicyFile, Validators, site_of};
use mannerly_store::Database;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut arguments, mut options) = (std::env::args().skip(1).peekable(), Options::default());
    options.allow_private = arguments.next_if_eq("--allow-private").is_some();
    while let Some(pin) = arguments.next_if_eq("--resolve").and_then(|_| arguments.next()) {
        let (host, address) = pin.split_once(':').ok_or("--resolve takes HOST:IP")?;
        options.resolve.push((host.to_owned(), address.parse()?));
    }
    let (policy, folder) = arguments.next().zip(arguments.next()).ok_or("give POLICY DATA_FOLDER URL...")?;
    let (policy, folder, urls) = (PolicyFile::load(policy)?, Path::new(&folder), Vec::from_iter(arguments));
    options.journal = Some(Database::open_folder(folder)?.journal(&policy)?);
    let client = Client::with_options(policy, options)?;

    let file = folder.join("validators.json");
    let mut kept: HashMap<String, (Option<String>, Option<String>)> =
        std::fs::read(&file).map_or(Ok(HashMap::new()), |bytes| serde_json::from_slice(&bytes))?;
    for url in &urls {
        let (etag, last_modified) = kept.get(url).cloned().unwrap_or_default();
        let result = client.fetch(Fetch::new(url).validators(Validators { etag, last_modified }));
        println!("{:?}\t{url}", result.as_ref().map(|response| response.outcome()));
        let fresh = result.ok().filter(|response| response.outcome() == Outcome::Usable);
        kept.extend(
            fresh.map(|page| (url.clone(), (page.validators().etag, page.validators().last_modified))),
        );
    }
    urls.iter().filter_map(|url| site_of(url)).try_for_each(|site| client.keeper().end_run(&site))?;
    Ok(std::fs::write(file, serde_json::to_vec(&kept)?)?)
}
