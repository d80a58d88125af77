//! Metrics in Prometheus's text format. No label holds a site's name, so their number stays small.

use std::fmt::{Display, Write};

use axum::extract::State as Extract;
use axum::http::header;
use axum::response::IntoResponse;
use mannerly_store::catalog::operator::MessageKind;

use super::state::Shared;
use super::view::Problem;
use crate::admin::standing::State;
use crate::admin::{Admin, review};

pub async fn render(Extract(console): Shared) -> Result<impl IntoResponse, Problem> {
    let text = console.work(|console| Ok(collect(&console.admin)?)).await?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

fn collect(admin: &Admin) -> anyhow::Result<String> {
    let statuses = admin.statuses()?;
    let sites = || statuses.iter().filter(|status| !status.is_chain());
    let totals = admin.database.request_totals()?;
    let last_request = sites().filter_map(|site| site.saved.last_request_at).max();
    let mut out = String::new();

    let in_state =
        |state: State| (label("standing", state.name()), sites().filter(|site| site.state == state).count());
    family(&mut out, "sites", "Sites by standing.", State::ALL.map(in_state))?;
    let messages = admin.database.waiting_messages()?;
    let runs = messages.iter().filter(|message| message.kind == MessageKind::Data).count();
    let queue =
        [("hold", review::holds(&statuses).len()), ("message", messages.len() - runs), ("data", runs)];
    family(
        &mut out,
        "review_queue",
        "Cases that await review.",
        queue.map(|(kind, count)| (label("kind", kind), count)),
    )?;
    let requests = totals.iter().map(|total| (label("outcome", &total.outcome), total.requests));
    family(&mut out, "requests_total", "Requests that have ended, by outcome.", requests)?;
    let bytes = totals.iter().map(|total| total.bytes).sum::<u64>();
    family(&mut out, "response_bytes_total", "Bytes of body received.", [(String::new(), bytes)])?;
    let seconds = last_request.map(|at| (String::new(), at / 1000));
    family(&mut out, "last_request_timestamp_seconds", "When the latest request was sent.", seconds)?;
    let trusted = u8::from(admin.clock_warning()?.is_none());
    family(
        &mut out,
        "clock_trusted",
        "1 unless the clock is earlier than the last save.",
        [(String::new(), trusted)],
    )?;
    Ok(out)
}

fn label(name: &str, value: &str) -> String {
    format!("{{{name}={value:?}}}")
}

fn family(
    out: &mut String,
    name: &str,
    help: &str,
    samples: impl IntoIterator<Item = (String, impl Display)>,
) -> std::fmt::Result {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    writeln!(out, "# HELP mannerly_{name} {help}\n# TYPE mannerly_{name} {kind}")?;
    samples.into_iter().try_for_each(|(labels, value)| writeln!(out, "mannerly_{name}{labels} {value}"))
}
