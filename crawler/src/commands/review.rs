//! `mannerly review`.

use std::io::{self, Write};
use std::process::ExitCode;

use mannerly_store::catalog::operator::Message;
use serde_json::{Map, Value, json};

use super::args::AdminArgs;
use super::args::FormatArgs;
use crate::admin::review::Difference;
use crate::admin::standing::{self, SiteStatus, State};
use crate::admin::{Admin, review};
use crate::output::{Format, Rows, note, plain, plain_lines, row};
use crate::words;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  mannerly review                           # the whole queue
  mannerly review shop.example              # why it is held
  mannerly review shop.example --release
  mannerly review --accept 3                # a shop owner's message, or a run that was set aside
  mannerly review shop.example --answered   # its earlier messages")]
pub struct Args {
    /// A site, or a chain as chain:NAME; the whole queue if left out
    site: Option<String>,
    /// Lift the hold on the site and its chain; without one, publish the run that was set aside
    #[arg(long, requires = "site")]
    release: bool,
    /// Accept a message: the site opts out, the feed is used, the run is published, or the report counts as dealt with
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["site", "dismiss"])]
    accept: Option<u64>,
    /// Dismiss a message, which resumes a site that it suspended
    #[arg(long, value_name = "NUMBER", conflicts_with = "site")]
    dismiss: Option<u64>,
    /// Stop using the feed that was accepted for the site
    #[arg(long, requires = "site", conflicts_with_all = ["release", "answered"])]
    drop_feed: bool,
    /// List the messages that were accepted or dismissed, newest first
    #[arg(long, conflicts_with_all = ["release", "accept", "dismiss"])]
    answered: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    admin: AdminArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let site = args.site.as_deref().map(standing::site_or_chain).transpose()?;
    let admin = Admin { policy: args.admin.policy_with_lists()?, database: args.admin.data.open()? };
    if let Some(id) = args.accept.or(args.dismiss) {
        note(admin.answer(id, args.accept.is_some())?.text);
    } else if let Some(site) = site.as_deref().filter(|_| args.drop_feed) {
        note(admin.drop_feed(site, None)?.text);
    } else if args.answered {
        print_answered(&admin, site.as_deref(), args.format.format)?;
    } else if let Some(site) = site {
        let status = admin.known_status(&site)?;
        // Before anything is printed, because a closed pipe ends the command as a success.
        let released = (args.release && status.is_held()).then(|| admin.release(&status)).transpose()?;
        let set_aside = status.saved.set_aside.as_ref().map(|(id, _)| *id).filter(|_| !status.is_held());
        if let Some(id) = set_aside.filter(|_| args.release) {
            note(admin.answer(id, true)?.text);
            return Ok(ExitCode::SUCCESS);
        }
        match args.format.format {
            Format::Table => print_case(&admin, &status)?,
            format => print_queue(
                &admin,
                &Vec::from_iter(status.is_held().then_some(&status)),
                Some(&site),
                format,
            )?,
        }
        if status.state == State::Suspended && !status.is_held() {
            note("Answer the request to opt out with --accept or --dismiss, and the message's number.");
        } else if let Some(id) = set_aside {
            note(format_args!(
                "Publish this with `mannerly review --accept {id}`, or keep the earlier offers with --dismiss."
            ));
        } else if !status.is_held() {
            note(format_args!("{site} is not held. {}", status.outlook().unwrap_or_default()));
        } else if let Some(report) = released {
            note(report.text);
        } else {
            note(format_args!("To lift the hold, run `mannerly review {site} --release`."));
        }
    } else {
        print_queue(&admin, &review::holds(&admin.statuses()?), None, args.format.format)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn message_row(message: &Message) -> Map<String, Value> {
    row(json!({
        "site": message.site,
        "kind": message.kind.name(),
        "message": message.id,
        "since": words::time(message.received_at),
        "url": message.url,
        "text": message.text,
    }))
}

/// One line for each sample of a run that was set aside.
fn differences(admin: &Admin, message: &Message) -> anyhow::Result<String> {
    let line = |it: &Difference| {
        plain(&format!("{} {}: {} -> {}", it.id, it.name, it.before, it.after)).to_string() + "\n"
    };
    Ok(admin.differences(message)?.iter().map(line).collect())
}

fn print_answered(admin: &Admin, site: Option<&str>, format: Format) -> anyhow::Result<()> {
    let mut rows = Rows::new(format, &["site", "kind", "message", "since", "verdict", "url", "text"]);
    let wanted = |message: &Message| site.is_none_or(|site| site == message.site);
    for (message, is_accepted) in admin.answered(wanted, usize::MAX)? {
        let mut fields = message_row(&message);
        fields.insert("verdict".into(), review::verdict(is_accepted).into());
        rows.push(fields)?;
    }
    if rows.finish()? == 0 {
        note("No message has been answered.");
    }
    Ok(())
}

fn print_queue(
    admin: &Admin,
    holds: &[&SiteStatus],
    site: Option<&str>,
    format: Format,
) -> anyhow::Result<()> {
    let mut columns = vec!["site", "kind", "message", "since", "url", "text"];
    columns.extend((format != Format::Table).then_some("evidence"));
    let mut rows = Rows::new(format, &columns);
    for status in holds {
        let evidence = admin.evidence_of_stop(status)?;
        let (receipt, answer) = evidence.failure.unzip();
        rows.push(row(json!({
            "site": status.saved.site,
            "kind": "hold",
            "since": status.stop.as_ref().and_then(|stop| stop.since).map(words::time),
            "url": receipt.map(|receipt| receipt.url),
            "text": status.stop.as_ref().map(|stop| &stop.why),
            "evidence": answer.unwrap_or_else(|| evidence.diffs.concat()),
        })))?;
    }
    for message in admin.database.waiting_messages()? {
        if site.is_none_or(|site| site == message.site) {
            let mut fields = message_row(&message);
            let differences = differences(admin, &message)?;
            fields.extend((!differences.is_empty()).then(|| ("evidence".into(), differences.into())));
            rows.push(fields)?;
        }
    }
    note(match rows.finish()? {
        0 => "Nothing awaits review.",
        _ => "See the evidence with `mannerly review SITE`. Answer a message with --accept or --dismiss.",
    });
    Ok(())
}

fn print_case(admin: &Admin, status: &SiteStatus) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    let since = status.since.map(|at| format!(" since {}", words::time(at))).unwrap_or_default();
    let why = status.why.as_ref().map(|why| format!(": {why}")).unwrap_or_default();
    writeln!(out, "{} is {}{since}{why}", plain(&status.saved.site), status.state.name().replace('_', " "))?;
    if let Some(chain) = status.chain.as_ref().filter(|_| status.chain_hold.is_some()) {
        writeln!(out, "All of {} is held.", plain(chain))?;
    }
    let evidence = admin.evidence_of_stop(status)?;
    if let Some((receipt, answer)) = evidence.failure {
        writeln!(
            out,
            "\nReceipt {}, {}: GET {}",
            receipt.id,
            words::time(receipt.sent_at),
            plain(&receipt.url)
        )?;
        writeln!(out, "\n{}", plain_lines(&answer))?;
    }
    for diff in evidence.diffs {
        writeln!(out, "\n{}", plain_lines(&diff))?;
    }
    for message in
        admin.database.waiting_messages()?.iter().filter(|message| message.site == status.saved.site)
    {
        let (time, subject) = (words::time(message.received_at), review::subject(message.kind));
        let url = plain(message.url.as_deref().unwrap_or_default());
        writeln!(out, "\nMessage {}, {time}, {subject}: {url}\n{}", message.id, plain_lines(&message.text))?;
        write!(out, "{}", differences(admin, message)?)?;
    }
    Ok(())
}
