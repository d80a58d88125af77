//! `mannerly correct` and `mannerly remove`.

use std::process::ExitCode;

use serde_json::{Value, json};

use crate::cli::{FormatArgs, Usage};
use crate::desk::{Desk, DeskArgs, words};
use crate::output::{Format, Rows, note, row};

#[derive(clap::Args)]
#[command(override_usage = "mannerly correct [OPTIONS] [ID <FIELD=VALUE...|--undo>]")]
#[command(after_help = "A correction lasts until it is undone, whatever later crawls read.

Examples:
  mannerly correct 3f9a1c07b2de price=129.00 availability=out_of_stock --reason 'shop wrote to us'
  mannerly correct 3f9a1c07b2de --undo
  mannerly correct    # list corrections and removals")]
pub struct Args {
    /// The offer's id, as `mannerly offers` prints it
    #[arg(requires = "what")]
    id: Option<String>,
    /// The right facts; an empty value makes one unknown
    #[arg(value_name = "FIELD=VALUE", group = "what")]
    changes: Vec<String>,
    /// Why, for the record
    #[arg(long, value_name = "TEXT", requires = "changes")]
    reason: Option<String>,
    /// Go back to what the shop says
    #[arg(long, group = "what", requires = "id")]
    undo: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    desk: DeskArgs,
}

#[derive(clap::Args)]
#[command(after_help = "A removal lasts until it is undone, whatever later crawls read.

Examples:
  mannerly remove 3f9a1c07b2de --reason 'not for sale to consumers'
  mannerly remove 3f9a1c07b2de --undo")]
pub struct RemoveArgs {
    /// The offer's id, as `mannerly offers` prints it
    id: String,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Show the offer again
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    #[command(flatten)]
    desk: DeskArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let desk = args.desk.open()?;
    match &args.id {
        None => list(&desk, args.format.format)?,
        Some(id) if args.undo => undo(&desk, id)?,
        Some(id) => {
            let changes = args.changes.iter().map(|change| {
                change
                    .split_once('=')
                    .ok_or_else(|| Usage(format!("write {change:?} as FIELD=VALUE, such as price=129.00")))
            });
            desk.correct(id, &changes.collect::<Result<Vec<_>, _>>()?, args.reason.as_deref())?;
            note(format_args!("Corrected {id}. To take that back, run `mannerly correct {id} --undo`."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn remove(RemoveArgs { id, reason, undo: is_undo, desk }: RemoveArgs) -> anyhow::Result<ExitCode> {
    let desk = desk.open()?;
    if is_undo {
        undo(&desk, &id)?;
    } else {
        desk.remove(&id, reason.as_deref())?;
        note(format_args!("Removed {id}. To take that back, run `mannerly remove {id} --undo`."));
    }
    Ok(ExitCode::SUCCESS)
}

fn undo(desk: &Desk, id: &str) -> anyhow::Result<()> {
    desk.undo(id)?;
    note(format_args!("{id} is as the shop has it again."));
    Ok(())
}

fn list(desk: &Desk, format: Format) -> anyhow::Result<()> {
    let mut rows = Rows::new(format, &["site", "id", "action", "facts", "since", "reason"]);
    for correction in desk.database.corrections()? {
        rows.push(row(json!({
            "site": correction.site,
            "id": correction.key,
            "action": if correction.facts.is_some() { "corrected" } else { "removed" },
            "facts": correction.facts.as_deref().map(serde_json::from_str::<Value>).transpose()?,
            "since": words::time(correction.since),
            "reason": correction.reason,
        })))?;
    }
    if rows.finish()? == 0 {
        note("No offer is corrected or removed.");
    }
    Ok(())
}
