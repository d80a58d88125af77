//! `mannerly extract`.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context as _, Result, bail};
use mannerly_extract::format::Format;
use mannerly_extract::{Context, Error, Offer, Source, feed, gzip, html, menu, price, product, weekly};
use url::Url;

use super::args::FormatArgs;
use crate::commands::offers::Printer;
use crate::input;
use crate::output::note;
use crate::read::{self, contained, pdf};

/// For what is read whole: pages, product data and PDFs.
const LARGEST_DOCUMENT: u64 = 256 << 20;
const LARGEST_PIPE: u64 = 2 << 30;
const IS_SITEMAP: &str = "this lists addresses, not offers; `mannerly crawl` reads their pages";
const MOST_PROBLEMS_SHOWN: usize = 10;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly extract page.html --url https://shop.example/kettle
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
    #[command(flatten)]
    format: FormatArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = args.file.display();
    let file = open(&args.file)?;
    let fetched_at = Some(jiff::Timestamp::now().as_second());
    let context = Context { url: args.url, currency: args.currency, fetched_at, content_type: None };
    let mut printer = Printer::new(args.format.format);
    let (mut printing, mut problems) = (Ok(()), 0);
    let mut notes = Vec::new();
    let read = offers(&file, &context, &mut notes, &mut |item| match item {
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
            (Ok(_), _) => {
                early_faults.into_iter().map(Err).for_each(each);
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
    let found = match format {
        Format::Pdf => {
            let contents = pdf::read(&body, None, context)?;
            contents.problems.into_iter().for_each(|problem| each(Err(Error::Malformed(problem))));
            *notes = contents.notes;
            contents.offers
        }
        Format::Json => contained(|| product::from_data(&body, context))?,
        _ => contained(|| any_page(&body, context))?,
    };
    if let Some(fault) = feed_fault.filter(|_| found.is_empty()) {
        return Err(fault.into());
    }
    if found.is_empty() && format == Format::Html {
        notes.extend(read::picture_note(&body, context));
    }
    found.into_iter().map(Ok).for_each(each);
    Ok(())
}

/// Markup is trusted first. A page without it is a menu, a chain's offers or a product, by its wording.
fn any_page(body: &[u8], context: &Context) -> Result<Vec<Offer>, Error> {
    let products = product::extract(body, context, &product::Options { visible_price: true })?;
    if products.iter().any(|offer| offer.source.is_some_and(|source| source != Source::Visible)) {
        return Ok(products);
    }
    let text = html::decode(body, context);
    let mut others = Vec::new();
    if weekly::looks_like_offers(&text) {
        others = weekly::from_html(body, context)?;
    }
    if others.is_empty() && menu::looks_like_menu(&text) {
        others = menu::from_html(body, context)?;
    }
    Ok(if others.is_empty() { products } else { others })
}

fn currency(text: &str) -> Result<String, &'static str> {
    price::currency(text).map(str::to_owned).ok_or("write an ISO 4217 code, such as EUR")
}

fn whole_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| !url.cannot_be_a_base());
    url.ok_or("write the whole address, such as https://shop.example/kettle")
}
