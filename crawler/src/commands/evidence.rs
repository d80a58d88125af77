//! `mannerly evidence`.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::process::ExitCode;

use anyhow::Context;

use super::args::AdminArgs;
use crate::admin::bodies;
use crate::output::{note, plain};
use crate::usage::Usage;
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly evidence 3f9a1c07b2de
  mannerly evidence --receipt 812 --body > page.html")]
pub struct Args {
    /// The offer's id, as `mannerly offers` prints it
    #[arg(required_unless_present = "receipt")]
    id: Option<String>,
    /// The response to this request instead, such as one behind an earlier price
    #[arg(long, value_name = "NUMBER", conflicts_with = "id")]
    receipt: Option<u64>,
    /// Leave out the status line and headers
    #[arg(long)]
    body: bool,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let admin = args.admin.open()?;
    let number = match args.receipt {
        Some(number) => number,
        None => admin.entry(&args.id.unwrap_or_default())?.row.receipt,
    };
    if admin.database.receipt_by_id(number)?.is_none() {
        return Err(Usage(format!("there is no receipt {number}; `mannerly receipts` lists them")).into());
    }
    let response = admin.database.response_by_receipt(number)?.with_context(|| {
        format!("no response is stored for receipt {number}; the policy's keep.responses says how long they are kept")
    })?;
    let receipt = &response.receipt;
    let (body, _) = bodies::verified(&admin.database, &response)?;
    note(format_args!(
        "Receipt {number}, {}: GET {} from {}",
        words::time(receipt.sent_at),
        receipt.url,
        receipt.address
    ));
    note(format_args!("Allowed by: {}", receipt.rule));
    note(format_args!("SHA-256 of the body: {}", response.hash));

    let head = if args.body { "" } else { &response.head };
    let mut answer = BufReader::new(head.as_bytes().chain(body));
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        for line in answer.split(b'\n') {
            writeln!(out, "{}", plain(&String::from_utf8_lossy(&line?)))?;
        }
    } else {
        io::copy(&mut answer, &mut out)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
