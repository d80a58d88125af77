//! Reading a PDF in a child process, because a small one can take any time and memory.

use std::io::{self, Read, Seek, Write};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, process, thread};

use clap::ValueEnum;
use mannerly_extract::format::{self, Format};
use mannerly_extract::{Context, Error, Offer, pdf};
use mannerly_std::policy::Goods;
use url::Url;

use super::Contents;

const DEFAULT_SECONDS: u64 = 30;
const OUT_OF_TIME: i32 = 124;
const MEMORY_LIMIT: u64 = 768 << 20;

/// The offers, the pages' problems and the notes, or why there is nothing.
type Answer = Result<(Vec<Offer>, Vec<String>, Vec<String>), String>;

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Menu,
    Leaflet,
    Either,
    /// No offers, but each page's text as a note.
    Text,
}

/// The child's arguments. The PDF is on standard input.
#[derive(clap::Args)]
pub struct Args {
    kind: Kind,
    #[arg(long)]
    url: Option<Url>,
    #[arg(long)]
    currency: Option<String>,
    #[arg(long)]
    fetched_at: Option<i64>,
}

/// A server's warnings may stand before the header, but no page's markup does.
pub fn is_pdf(body: &[u8]) -> bool {
    let start = &body[..body.len().min(1024)];
    start.windows(5).any(|part| part == b"%PDF-") && format::sniff(start) == Format::Pdf
}

/// Without `goods`, the wording tells a leaflet from a menu.
pub fn read(body: &[u8], goods: Option<Goods>, context: &Context) -> Result<Contents, Error> {
    let kind = match goods {
        Some(Goods::Menus) => "menu",
        Some(Goods::WeeklyOffers) => "leaflet",
        _ => "either",
    };
    in_child(body, kind, context)
}

/// All the text, in the order in which it is drawn.
pub fn text(body: &[u8]) -> Result<String, Error> {
    Ok(in_child(body, "text", &Context::default())?.notes.join("\n\n"))
}

fn in_child(body: &[u8], kind: &str, context: &Context) -> Result<Contents, Error> {
    let mut input = tempfile::tempfile()?;
    input.write_all(body)?;
    input.rewind()?;
    // On Linux this path still works after an upgrade has replaced the file.
    let program =
        env::current_exe().ok().filter(|path| path.exists()).unwrap_or_else(|| "/proc/self/exe".into());
    let mut command = Command::new(program);
    command.args(["read-pdf", kind]).stdin(input).stderr(Stdio::null());
    command.args(context.url.iter().map(|url| format!("--url={url}")));
    command.args(context.currency.iter().map(|currency| format!("--currency={currency}")));
    command.args(context.fetched_at.iter().map(|time| format!("--fetched-at={time}")));
    // Ctrl-C is for the crawl, which lets the child finish.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let output = command.output()?;
    let limit = |_| {
        Error::Limit(match output.status.code() {
            Some(OUT_OF_TIME) => format!("a PDF that takes more than {} s to read", time_limit().as_secs()),
            _ => format!("a PDF that cannot be read in {} MiB", MEMORY_LIMIT >> 20),
        })
    };
    let answer: Answer = serde_json::from_slice(&output.stdout).map_err(limit)?;
    let (offers, problems, notes) = answer.map_err(Error::Malformed)?;
    Ok(Contents { offers, problems, notes, ..Contents::default() })
}

/// A slow machine may need longer.
fn time_limit() -> Duration {
    let chosen = env::var("MANNERLY_PDF_SECONDS").ok().and_then(|seconds| seconds.parse().ok());
    Duration::from_secs(chosen.filter(|&seconds| seconds > 0).unwrap_or(DEFAULT_SECONDS))
}

/// The child.
pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    thread::spawn(|| {
        thread::sleep(time_limit());
        process::exit(OUT_OF_TIME);
    });
    #[cfg(unix)]
    for (resource, limit) in [(rlimit::Resource::DATA, MEMORY_LIMIT), (rlimit::Resource::CORE, 0)] {
        let limit = limit.min(resource.get_soft()?);
        resource.set(limit, limit)?;
    }
    let mut body = Vec::new();
    io::stdin().read_to_end(&mut body)?;
    let Args { kind, url, currency, fetched_at } = args;
    let context = Context { url, currency, fetched_at, ..Context::default() };
    let answer: Answer = pdf::Document::read(&body).map_err(|error| error.to_string()).map(|document| {
        let reading = match kind {
            Kind::Menu => document.menu(&context),
            Kind::Leaflet => document.leaflet(&context),
            Kind::Either => document.offers(&context),
            Kind::Text => return (Vec::new(), Vec::new(), document.texts()),
        };
        (reading.offers, document.errors().map(str::to_owned).collect(), reading.notes)
    });
    serde_json::to_writer(io::stdout().lock(), &answer)?;
    Ok(ExitCode::SUCCESS)
}
