//! What the console's buttons do.

use std::sync::PoisonError;

use axum::Form;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Redirect;
use mannerly_store::catalog::operator::ExclusionKind;
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;

use super::state::Shared;
use super::view::Problem;
use crate::admin::{self, Admin, entries};
use crate::clock::now;
use crate::usage;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Release,
    Accept,
    Dismiss,
    OptOut,
    OptIn,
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
    Form(fields): Form<Fields>,
) -> Result<Redirect, Problem> {
    if !console.guard.is_form_key(&fields.key) {
        let advice = "This form is out of date, so nothing was done. Go back, reload the page and try again.";
        return Err(Problem::new(StatusCode::FORBIDDEN, advice));
    }
    console
        .work(move |console| {
            let (notice, next) = act(&console.admin, action, &fields)?;
            *console.notice.lock().unwrap_or_else(PoisonError::into_inner) = Some(notice);
            Ok(Redirect::to(&next))
        })
        .await
}

/// Gives what was done, and the page to show next.
fn act(admin: &Admin, action: Action, form: &Fields) -> Result<(String, String), Problem> {
    let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
    let offer_page = format!("/offers/{}", encoded(&form.offer));
    let site_page = |site: &str| format!("/site?name={}", encoded(site));
    Ok(match action {
        Action::Release => {
            let status = admin.status(&form.site)?;
            if !status.is_held() || (status.hold, status.chain_hold) != (form.hold, form.chain_hold) {
                let advice =
                    "This hold has changed since the page was shown. Reload the queue and review it again.";
                return Err(Problem::new(StatusCode::CONFLICT, advice));
            }
            admin.release(&status)?;
            (format!("Released {}.", form.site), "/review".into())
        }
        Action::Accept | Action::Dismiss => {
            (admin.answer(form.message, matches!(action, Action::Accept))?, "/review".into())
        }
        Action::OptOut => {
            let site = usage::site(&form.site)?;
            admin.database.opt_out(&site, now())?;
            let erased = form.erase.then(|| admin.database.erase_site(&site)).transpose()?;
            let offers = if erased.is_some() { "erased" } else { "withdrawn" };
            let doubt = admin::doubt(&admin.database, &site)?.unwrap_or_default();
            let notice =
                format!("{site} has opted out. It gets no requests, and its offers are {offers}. {doubt}");
            (notice, site_page(&site))
        }
        Action::OptIn => {
            let site = usage::site(&form.site)?;
            admin.database.opt_in(&site)?;
            (format!("{site} has opted in again."), site_page(&site))
        }
        Action::Exclude | Action::Include => {
            let site = usage::site(&form.site)?;
            let kind = if form.kind == "product" { ExclusionKind::Product } else { ExclusionKind::Path };
            let exclusion = entries::exclusion(&site, kind, &form.value, Some(&form.reason))?;
            let state = if matches!(action, Action::Exclude) {
                admin.database.exclude(&exclusion).map(|()| "excluded")?
            } else {
                admin.database.lift_exclusion(&site, kind, &exclusion.value).map(|_| "no longer excluded")?
            };
            (format!("The {} {} of {site} is {state}.", kind.name(), exclusion.value), "/exclusions".into())
        }
        Action::Correct => {
            admin.correct(&form.offer, &[(&form.field, &form.value)], Some(&form.reason))?;
            ("Corrected. Later crawls leave this as it is.".into(), offer_page)
        }
        Action::Remove => {
            admin.remove(&form.offer, Some(&form.reason))?;
            ("Removed from every output.".into(), offer_page)
        }
        Action::Undo => {
            admin.undo(&form.offer)?;
            let next = if admin.database.offer_by_key(&form.offer)?.is_some() {
                offer_page
            } else {
                "/exclusions".into()
            };
            ("The offer is as the shop has it again.".into(), next)
        }
    })
}
