//! What the console's buttons do.

use axum::Form;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect};
use mannerly_store::catalog::operator::ExclusionKind;
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;

use super::offer::{self, Typed};
use super::state::Shared;
use super::view::{Problem, referring_page};
use crate::admin::{Admin, Report, exclusions};
use crate::usage;

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Release,
    Accept,
    Dismiss,
    OptOut,
    OptIn,
    DropFeed,
    Exclude,
    Include,
    Correct,
    Remove,
    Undo,
}

/// The fields of all forms.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Fields {
    key: String,
    site: String,
    /// The holds that the operator saw.
    hold: Option<u32>,
    chain_hold: Option<u32>,
    /// The date of the opt-out that the operator saw.
    since: Option<u64>,
    message: u64,
    erase: bool,
    kind: String,
    offer: String,
    field: String,
    value: String,
    reason: String,
}

pub async fn carry_out(
    State(console): Shared,
    Path(action): Path<Action>,
    headers: HeaderMap,
    Form(fields): Form<Fields>,
) -> Result<impl IntoResponse, Problem> {
    if !console.guard.is_form_key(&fields.key) {
        let advice = "This form is out of date, so nothing was done. Go back, reload the page and try again.";
        return Err(Problem::new(StatusCode::FORBIDDEN, advice));
    }
    console
        .work(move |console| match act(&console.admin, action, &fields, referring_page(&headers)) {
            Ok((report, next)) => {
                Ok(([(header::SET_COOKIE, console.notices.keep(report))], Redirect::to(&next))
                    .into_response())
            }
            Err(Problem { status: status @ StatusCode::BAD_REQUEST, text }) if action == Action::Correct => {
                let Fields { offer, field, value, reason, .. } = fields;
                let typed = Typed { field, value, reason, complaint: Some(text), ..Typed::default() };
                Ok((status, offer::page(console, &headers, &offer, typed)?).into_response())
            }
            Err(problem) => Err(problem),
        })
        .await
}

/// Gives the state that resulted, and the page to show next. `from` is the page that held the form.
fn act(
    admin: &Admin,
    action: Action,
    form: &Fields,
    from: Option<String>,
) -> Result<(Report, String), Problem> {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    let offer_page = format!("/offers/{}", encoded(&form.offer));
    let site = || usage::site(&form.site);
    // A site that was never visited may have no page left.
    let site_page = || {
        let site = site()?;
        anyhow::Ok(if admin.visits(&site)? {
            format!("/site?name={}", encoded(&site))
        } else {
            "/exclusions".into()
        })
    };
    let kind = if form.kind == "product" { ExclusionKind::Product } else { ExclusionKind::Path };
    let queue = from.filter(|page| page.starts_with("/review")).unwrap_or("/review".into());
    let (next, report) = match action {
        Action::Release => {
            let status = admin.status(&form.site)?;
            if !status.is_held() || (status.hold, status.chain_hold) != (form.hold, form.chain_hold) {
                let advice =
                    "This hold has changed since the page was shown. Reload the queue and review it again.";
                return Err(Problem::new(StatusCode::CONFLICT, advice));
            }
            (queue, admin.release(&status)?)
        }
        Action::Accept => (queue, admin.answer(form.message, true)?),
        Action::Dismiss => (queue, admin.answer(form.message, false)?),
        Action::OptOut => (site_page()?, admin.opt_out(&site()?, form.erase)?),
        Action::OptIn => (site_page()?, admin.end_opt_out(&site()?, form.since)?),
        Action::DropFeed => (site_page()?, admin.drop_feed(&site()?, Some(&form.value))?),
        Action::Exclude => {
            let exclusion = exclusions::exclusion(&site()?, kind, &form.value, Some(&form.reason))?;
            ("/exclusions".into(), admin.exclude(&exclusion)?)
        }
        Action::Include => ("/exclusions".into(), admin.lift_exclusion(&site()?, kind, &form.value)?),
        Action::Correct => {
            let is_for_a_week =
                admin.correct(&form.offer, &[(&form.field, &form.value)], Some(&form.reason))?;
            let outlook = if is_for_a_week {
                "This ends with this week's offer."
            } else {
                "Later crawls leave this as it is."
            };
            (offer_page, Report::new(format!("Corrected. {outlook}")))
        }
        Action::Remove => {
            admin.remove(&form.offer, Some(&form.reason))?;
            (offer_page, Report::new("Removed from every output."))
        }
        Action::Undo => {
            let has_page = admin.database.offer_by_key(&form.offer)?.is_some();
            let field = Some(form.field.as_str()).filter(|field| !field.is_empty());
            // A double click sends the form twice, and only the second answer is seen.
            admin.undo(&form.offer, field.as_slice())?;
            let text = match admin.database.correction(&form.offer)? {
                Some(_) => "That is undone. Your other changes to the offer stay.",
                None => "The offer is as the shop has it again.",
            };
            (if has_page { offer_page } else { "/exclusions".into() }, Report::new(text))
        }
    };
    Ok((report, next))
}
