//! `mannerly correct` and `mannerly remove`.

use std::process::ExitCode;

use serde_json::{Value, json};

use super::args::AdminArgs;
use super::args::FormatArgs;
use crate::admin::Admin;
use crate::output::{Format, Rows, note, row};
use crate::usage::Usage;
use crate::words;

#[derive(clap::Args)]
#[command(override_usage = "mannerly correct [OPTIONS] [ID <FIELD=VALUE...|--undo [FIELD]...>]")]
#[command(
    after_help = "A correction lasts until it is undone, whatever later crawls read. That of a weekly offer's
deal ends with its week.

Examples:
  mannerly correct 3f9a1c07b2de price=129.00 availability=out_of_stock --reason 'shop wrote to us'
  mannerly correct 3f9a1c07b2de same_as=90c1d2e3f4a5    # compare these two as one product
  mannerly correct 3f9a1c07b2de --undo price
  mannerly correct    # list corrections and removals"
)]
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
    /// Go back to what the shop says, in these fields or in all
    #[arg(long, value_name = "FIELD", num_args = 0.., group = "what")]
    undo: Option<Vec<String>>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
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
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let admin = args.admin.open()?;
    let undone: Option<Vec<&str>> =
        args.undo.as_ref().map(|words| words.iter().map(String::as_str).collect());
    match (args.id.as_deref(), undone.as_deref()) {
        (None, None) => list(&admin, args.format.format)?,
        (None, Some([])) => return Err(Usage("give the id of the offer to undo".into()).into()),
        (Some(id), Some(fields)) => undo(&admin, id, fields)?,
        (None, Some([id, fields @ ..])) => undo(&admin, id, fields)?,
        (Some(id), None) => {
            let changes = args.changes.iter().map(|change| {
                change
                    .split_once('=')
                    .ok_or_else(|| Usage(format!("write {change:?} as FIELD=VALUE, such as price=129.00")))
            });
            let is_for_a_week =
                admin.correct(id, &changes.collect::<Result<Vec<_>, _>>()?, args.reason.as_deref())?;
            let span = if is_for_a_week { " for this week's offer" } else { "" };
            note(format_args!(
                "Corrected {id}{span}. To take that back, run `mannerly correct {id} --undo`."
            ));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn remove(RemoveArgs { id, reason, undo: is_undo, admin }: RemoveArgs) -> anyhow::Result<ExitCode> {
    let admin = admin.open()?;
    if is_undo {
        undo(&admin, &id, &[])?;
    } else {
        admin.remove(&id, reason.as_deref())?;
        note(format_args!("Removed {id}. To take that back, run `mannerly remove {id} --undo`."));
    }
    Ok(ExitCode::SUCCESS)
}

fn undo(admin: &Admin, id: &str, fields: &[&str]) -> anyhow::Result<()> {
    if !admin.undo(id, fields)? {
        let what =
            if fields.is_empty() { "is neither corrected nor removed" } else { "has no such correction" };
        return Err(Usage(format!("{id:?} {what}; `mannerly correct` lists the corrections")).into());
    }
    match admin.database.correction(&id.trim().to_lowercase())? {
        Some(_) => note(format_args!("Undone. The other corrections of {id} stay.")),
        None => note(format_args!("{id} is as the shop has it again.")),
    }
    Ok(())
}

fn list(admin: &Admin, format: Format) -> anyhow::Result<()> {
    let mut rows = Rows::new(format, &["site", "id", "action", "facts", "since", "reason"]);
    for correction in admin.database.corrections()? {
        rows.push(row(json!({
            "site": correction.site,
            "id": correction.key,
            "action": if correction.removed_at.is_some() { "removed" } else { "corrected" },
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
