//! `mannerly export`.

use std::fs;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::anyhow;
use flate2::Compression;
use flate2::write::GzEncoder;
use uuid::Uuid;

use super::args::AdminArgs;
use super::args::SiteArgs;
use crate::admin::offers::Search;
use crate::admin::{self, bodies};
use crate::clock::now;
use crate::output::{binary_sink, note, one_line};
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly export warc -o responses.warc.gz
  mannerly export thumbnails -o pictures")]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// Write the stored responses as WARC 1.1
    Warc(WarcArgs),
    /// Write each current offer's thumbnail as ID.jpg
    Thumbnails(ThumbnailArgs),
}

#[derive(clap::Args)]
#[command(after_help = "Example:
  mannerly export thumbnails -o pictures")]
struct ThumbnailArgs {
    #[command(flatten)]
    site: SiteArgs,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    admin: AdminArgs,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly export warc -o responses.warc.gz
  mannerly export warc shop.example > shop.warc")]
struct WarcArgs {
    #[command(flatten)]
    site: SiteArgs,
    /// The file to write, compressed if it ends in .gz; standard output if left out
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.what {
        What::Warc(args) => write_warc(args),
        What::Thumbnails(args) => write_thumbnails(args),
    }
}

fn write_thumbnails(args: ThumbnailArgs) -> anyhow::Result<ExitCode> {
    let site = args.site.name()?;
    let admin = args.admin.open()?;
    let failure =
        |error| anyhow!("cannot write to {}: {error}; name another folder with -o", args.output.display());
    fs::create_dir_all(&args.output).map_err(failure)?;
    let mut written = 0;
    admin.offer_filter()?.visit(&Search { site: site.as_deref(), ..Search::default() }, |entry| {
        if let Some(jpeg) = admin.thumbnail(&entry)? {
            fs::write(args.output.join(entry.row.key + ".jpg"), jpeg).map_err(failure)?;
            written += 1;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    note(format_args!("Exported {}.", words::count(written, "thumbnail")));
    if written == 0 {
        let usual = "A crawl makes them when the policy's find.thumbnails says so.";
        admin::note_nothing(&admin.database, site.as_deref(), usual)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write_warc(args: WarcArgs) -> anyhow::Result<ExitCode> {
    let site = args.site.name()?;
    let database = args.admin.data.open()?;
    let gzip = args
        .output
        .as_ref()
        .and_then(|path| path.extension())
        .is_some_and(|end| end.eq_ignore_ascii_case("gz"));
    let mut warc = Warc { out: binary_sink(args.output.as_deref())?, gzip };
    let info =
        concat!("software: mannerly/", env!("CARGO_PKG_VERSION"), "\r\nformat: WARC File Format 1.1\r\n");
    warc.record(
        "warcinfo",
        now(),
        &[("Content-Type", "application/warc-fields")],
        info.len() as u64,
        info.as_bytes(),
    )?;

    let (mut after, mut written, mut exit) = (0, 0, ExitCode::SUCCESS);
    loop {
        let page = database.responses_after(site.as_deref(), after)?;
        let Some(last) = page.last() else { break };
        after = last.receipt.id;
        for response in page {
            let (body, length) = match bodies::verified(&database, &response) {
                Ok(body) => body,
                Err(error) => {
                    note(format_args!("error: {}", one_line(&error)));
                    exit = ExitCode::FAILURE;
                    continue;
                }
            };
            let fields = [
                ("WARC-Target-URI", response.receipt.url.as_str()),
                ("WARC-IP-Address", &response.receipt.address),
                ("WARC-Payload-Digest", &format!("sha256:{}", response.hash)),
                ("Content-Type", "application/http; msgtype=response"),
            ];
            let head = response.head.as_bytes();
            warc.record(
                "response",
                response.receipt.sent_at,
                &fields,
                head.len() as u64 + length,
                head.chain(body),
            )?;
            written += 1;
        }
    }
    warc.out.flush()?;
    note(format_args!("Exported {}.", words::count(written, "response")));
    if written == 0 {
        admin::note_nothing(&database, site.as_deref(), bodies::WHEN_STORED)?;
    }
    Ok(exit)
}

struct Warc<W> {
    out: W,
    gzip: bool,
}

impl<W: Write> Warc<W> {
    fn record(
        &mut self,
        kind: &str,
        at: u64,
        fields: &[(&str, &str)],
        length: u64,
        block: impl Read,
    ) -> io::Result<()> {
        let (id, date) = (Uuid::new_v4().urn(), words::time(at));
        let fields: String = fields.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
        let head = format!(
            "WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <{id}>\r\nWARC-Date: {date}\r\n{fields}\
             Content-Length: {length}\r\n\r\n"
        );
        let mut record = head.as_bytes().chain(block).chain(&b"\r\n\r\n"[..]);
        if !self.gzip {
            return io::copy(&mut record, &mut self.out).map(drop);
        }
        // A gzip member for each record, so that an index can point into the file (WARC 1.1, annex D).
        let mut member = GzEncoder::new(&mut self.out, Compression::default());
        io::copy(&mut record, &mut member)?;
        member.try_finish()
    }
}
