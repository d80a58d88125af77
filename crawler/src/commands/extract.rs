//! `mannerly extract`.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use mannerly_extract::format::Format;
use mannerly_extract::{Context, Error, Offer, Source, feed, gzip, html, menu, price, product, weekly};
use mannerly_std::policy::SiteEntry;
use mannerly_std::{PolicyFile, site_of};
use mannerly_store::catalog::sites::SiteFacts;
use url::Url;

use super::args::{FormatArgs, PolicyArgs};
use crate::commands::offers::Printer;
use crate::input;
use crate::output::note;
use crate::read::{self, Contents, Reader, contained, pdf};

/// For what is read whole: pages, product data and PDFs.
const LARGEST_DOCUMENT: u64 = 256 << 20;
const LARGEST_PIPE: u64 = 2 << 30;
const IS_SITEMAP: &str = "this lists addresses, not offers; `mannerly crawl` reads their pages";
const MOST_PROBLEMS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly extract page.html --url https://shop.example/kettle
  mannerly extract page.html --url https://shop.example/kettle --policy mannerly.toml
  mannerly extract feed.xml.gz --format csv
  mannerly extract carta.pdf")]
pub struct Args {
    /// A saved page, feed or PDF; - for standard input
    file: PathBuf,
    /// Where it came from, to resolve its links and pick its main product
    #[arg(long, value_parser = whole_url)]
    url: Option<Url>,
    /// The currency of prices that state none, such as DKK
    #[arg(long, value_name = "CODE", value_parser = currency)]
    currency: Option<String>,
    /// Read it as a crawl under this policy would, with the rules of the site that --url names
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = args.file.display();
    let file = open(&args.file)?;
    let fetched_at = Some(jiff::Timestamp::now().as_second());
    let policy = args.policy.map(|policy| PolicyArgs { policy }.load_with_lists()).transpose()?;
    let (unlisted, facts) = (SiteEntry::default(), SiteFacts::default());
    let reader = policy.as_ref().map(|policy| {
        let entry = site_in(policy, args.url.as_ref()).unwrap_or(&unlisted);
        Reader { job: policy.job_of(entry), entry, facts: &facts }
    });
    let currency = args.currency.or_else(|| reader.as_ref()?.entry.currency.clone());
    let columns = reader.as_ref().map(|reader| read::columns(reader.entry)).unwrap_or_default();
    let context = Context { url: args.url, currency, fetched_at, columns, ..Context::default() };
    let mut printer = Printer::new(args.format.format);
    let (mut printing, mut problems) = (Ok(()), 0);
    let mut notes = Vec::new();
    let read = offers(&file, &context, reader.as_ref(), &mut notes, &mut |item| match item {
        Ok(offer) if printing.is_ok() => printing = printer.push(&offer),
        Ok(_) => {}
        Err(problem) => {
            problems += 1;
            if problems <= MOST_PROBLEMS_SHOWN {
                note(format_args!("{name}: skipped {problem}"));
            }
        }
    });
    printing?;
    let count = printer.finish()?;
    read.with_context(|| name.to_string())?;
    if problems > MOST_PROBLEMS_SHOWN {
        note(format_args!("{name}: {problems} items were skipped in all"));
    }
    notes.iter().for_each(|text| note(format_args!("{name}: {text}")));
    if count == 0 {
        note(format_args!("{name}: no offers were found"));
    }
    Ok(ExitCode::SUCCESS)
}

/// The site of the URL. Without one, a policy's only site is meant.
fn site_in<'a>(policy: &'a PolicyFile, url: Option<&Url>) -> Option<&'a SiteEntry> {
    let site = match url {
        Some(url) => site_of(url.as_str()).and_then(|name| policy.site(&name)),
        None => policy.sites().next().filter(|_| policy.sites().nth(1).is_none()),
    };
    if site.is_none() && policy.sites().next().is_some() {
        note("No [[site]] of the policy matches --url, so no site's own rules apply.");
    }
    site
}

/// A pipe is copied first, because its start is read twice.
fn open(path: &Path) -> Result<File> {
    if path.is_file() && !input::is_stdin(path) {
        return Ok(input::file(path)?);
    }
    let mut pipe = input::open(path)?.take(LARGEST_PIPE);
    let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
    io::copy(&mut pipe, &mut copy).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(copy)
}

fn offers(
    mut file: &File,
    context: &Context,
    reader: Option<&Reader>,
    notes: &mut Vec<String>,
    each: &mut dyn FnMut(Result<Offer, Error>),
) -> Result<()> {
    let mut from_start = || file.rewind().map(|()| BufReader::new(file));
    let (format, start) = contained(|| read::opening(from_start()?))?;
    let mut feed_fault = None;
    if !matches!(format, Format::Html | Format::Pdf) {
        let mut count = 0;
        let mut early_faults = Vec::new();
        let read = contained(|| {
            feed::read(from_start()?, context, |item| match item {
                // Until an offer shows that this is a feed, a fault may only mean that it is something else.
                Err(fault) if count == 0 && early_faults.len() < 1000 => early_faults.push(fault),
                item => {
                    count += 1;
                    early_faults.drain(..).map(Err).chain([item]).for_each(&mut *each);
                }
            })
        });
        match (read, format) {
            (Ok(summary), Format::Sitemap) if count == 0 && summary.items > 0 => {
                bail!(IS_SITEMAP)
            }
            (Ok(summary), _) => {
                early_faults.into_iter().map(Err).for_each(each);
                notes.extend(summary.notes);
                return Ok(());
            }
            (Err(error), _) if count > 0 => return Err(error.into()),
            (Err(_), Format::Sitemap) => {
                bail!(IS_SITEMAP)
            }
            (Err(error), Format::Json) => feed_fault = Some(error),
            (Err(error), Format::Unknown) if start.contains(&b'<') && !start.contains(&0) => {
                feed_fault = Some(error)
            }
            (Err(error), _) => return Err(error.into()),
        }
    }
    let mut body = Vec::new();
    gzip::unpack(from_start()?, LARGEST_DOCUMENT)?.read_to_end(&mut body)?;
    let Contents { offers, problems, notes: remarks, .. } = contained(|| match (format, reader) {
        (Format::Pdf, _) => pdf::read(&body, reader.map(|reader| reader.job.what), context),
        (Format::Json, _) => product::from_data(&body, context).map(Contents::from),
        (_, Some(reader)) => reader.html(&body, context),
        (_, None) => any_page(&body, context),
    })?;
    if let Some(fault) = feed_fault.filter(|_| offers.is_empty()) {
        return Err(fault.into());
    }
    *notes = remarks;
    match format {
        Format::Pdf => problems.into_iter().for_each(|problem| each(Err(Error::Malformed(problem)))),
        _ => notes.extend(problems),
    }
    offers.into_iter().map(Ok).for_each(each);
    Ok(())
}

/// Markup is trusted first. A page without it is a menu, a chain's offers or a product, by its wording.
fn any_page(body: &[u8], context: &Context) -> Result<Contents, Error> {
    let options = product::Options { visible_price: true, embedded_json: true };
    let page = product::read(body, context, options, &product::Rules::default())?;
    let problems = page.problems.iter().map(Error::to_string).collect();
    let mut contents = Contents { offers: page.offers, problems, ..Contents::default() };
    if contents.offers.iter().any(|offer| offer.source.is_some_and(|source| source != Source::Visible)) {
        return Ok(contents);
    }
    let text = html::decode(body, context);
    let mut others = Vec::new();
    if weekly::looks_like_offers(&text) {
        others = weekly::from_html(body, context)?;
    }
    if others.is_empty() && menu::looks_like_menu(&text) {
        let menu = menu::from_html(body, context)?;
        others = menu.offers;
        contents.notes.extend(menu.notes);
    }
    if !others.is_empty() {
        contents.offers = others;
    }
    contents.notes.extend(contents.offers.is_empty().then(|| read::picture_note(body, context)).flatten());
    Ok(contents)
}

fn currency(text: &str) -> Result<String, &'static str> {
    price::currency(text).map(str::to_owned).ok_or("write an ISO 4217 code, such as EUR")
}

fn whole_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| !url.cannot_be_a_base());
    url.ok_or("write the whole address, such as https://shop.example/kettle")
}
