//! `mannerly audit`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use mannerly_std::PolicyFile;
use serde_json::json;

use super::args::{DataArgs, FormatArgs, PolicyArgs};
use crate::audit::auditor::{Auditor, Tally};
use crate::audit::judge::{Judge, RobotsFile};
use crate::audit::lines::{self, Subject};
use crate::audit::receipts;
use crate::audit::request::{Breach, Place, Request};
use crate::input;
use crate::output::{Format, Rows, is_closed_pipe, note, plain, row};
use crate::robots::Compiled;
use crate::usage;
use crate::words::{count, exact_time};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly audit /var/log/nginx/access.log --robots robots.txt
  mannerly audit other_vhosts_access.log.2.gz --site shop.example
  docker compose logs caddy | mannerly audit -
  mannerly audit --receipts")]
pub struct Args {
    /// An access log in the combined format or JSON, or receipts as jsonl or csv; gzipped too; - for standard input
    #[arg(required_unless_present = "receipts")]
    log: Option<PathBuf>,
    /// Audit the receipts in the data folder or database
    #[arg(long, conflicts_with = "log")]
    receipts: bool,
    /// The site's robots.txt, to check paths and Crawl-delay
    #[arg(long, value_name = "FILE")]
    robots: Option<PathBuf>,
    /// The host whose log and robots.txt these are; other sites' lines are left out
    #[arg(long, value_name = "HOST")]
    site: Option<String>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    data: DataArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let file = args.policy.load()?;
    let site = usage::optional_site(args.site.as_deref())?;
    let host = args.site.as_deref().map(str::trim).and_then(lines::host_of).or(site.clone());
    if [&args.log, &args.robots].iter().all(|path| path.as_deref().is_some_and(input::is_stdin)) {
        return Err(usage::Usage("standard input holds the log, so give --robots a file".into()).into());
    }
    let compiled =
        args.robots.as_deref().map(|path| Compiled::read(file.policy().agent(), path)).transpose()?;
    let robots = compiled.as_ref().map(|compiled| RobotsFile {
        rules: compiled.rules(),
        host: host.clone(),
        is_named: host.is_some(),
    });

    let unit = if args.receipts { "receipt" } else { "line" };
    let mut rows = Rows::new(args.format.format, &[unit, "time", "site", "breach", "detail"]);
    let mut report = |request: &Request, breach: Breach| {
        let (Place::Line(number) | Place::Receipt(number)) = request.place;
        rows.push(row(json!({
            unit: number,
            "time": exact_time(request.time.try_into().unwrap_or(0)).replace(".000Z", "Z"),
            "site": Some(&request.site).filter(|site| !site.is_empty()),
            "breach": breach.promise.name(),
            "detail": breach.detail,
        })))
    };
    let mut auditor = Auditor::new(Judge::new(&file, robots)?, site, &mut report);
    let subject = Subject { bot_name: &file.bot().name, host: host.as_deref().unwrap_or_default() };
    let read = match &args.log {
        None => receipts::read_database(&args.data.open()?, &mut auditor),
        Some(path) => lines::read_file(input::open(path)?, &subject, &mut auditor)
            .with_context(|| format!("cannot audit {}", path.display())),
    };
    // What a damaged file showed before the damage still stands.
    let tally = match read {
        Err(error) if error.is::<usage::Usage>() => return Err(error),
        _ => auditor.finish().and_then(|tally| Ok((tally, rows.finish()?))),
    };
    let (tally, _) = match read.and(tally) {
        // Only breaches are printed so far, and `audit | head` must not hide that there were some.
        Err(error) if is_closed_pipe(&error) => return Ok(ExitCode::FAILURE),
        done => done?,
    };
    for line in summary(&tally, &file, args.robots.is_some()) {
        match args.format.format {
            Format::Table => _ = writeln!(io::stdout(), "{}", plain(&line)),
            _ => note(line),
        }
    }
    if tally.requests == 0 && !args.receipts {
        note(
            "Lines are picked by the policy's bot.name in their User-Agent, and by --site; check those and the log.",
        );
    }
    Ok(if tally.breaches.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn summary(tally: &Tally, file: &PolicyFile, has_robots: bool) -> Vec<String> {
    let name = &file.bot().name;
    let kinds: Vec<_> =
        tally.breaches.iter().map(|(kind, number)| format!("{} {number}", kind.name())).collect();
    let verdict = match tally.breaches.values().sum::<u64>() {
        0 if tally.requests == 0 => "nothing to check".into(),
        0 => "no breach".into(),
        1 => format!("1 breach ({})", kinds.join(", ")),
        total => format!("{total} breaches ({})", kinds.join(", ")),
    };
    let mut limits = vec![match has_robots {
        true => "whether robots.txt had these rules at the time",
        false => "disallowed paths and Crawl-delay; give --robots FILE",
    }];
    if tally.has_receipts {
        limits.push("methods, Retry-After and other headers, which receipts do not hold");
        limits.push("repeat visits to an address, link depth, lists, chains and opt-outs");
    } else {
        limits.push("a single gap that is short by under a second, or by the length of a response");
        limits.push("the time between runs, and a budget that two runs could have shared");
        limits.push(
            "Retry-After, challenge pages, cookies and conditional requests, which a log does not show",
        );
        limits
            .push("repeat visits to an address, link depth, lists, opt-outs, and requests to other servers");
    }
    let limits = limits.into_iter().filter(|_| tally.requests > 0);
    let unchecked: Vec<_> = tally.gaps_in_proof.iter().map(String::as_str).chain(limits).collect();
    let mut lines = vec![format!("{} by {name}: {verdict}.", count(tally.requests, "request"))];
    lines.extend((!unchecked.is_empty()).then(|| "Not checked:".into()));
    lines.extend(unchecked.iter().map(|what| format!("  - {what}")));
    lines
}
