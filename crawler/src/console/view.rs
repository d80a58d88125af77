//! What all pages share.

use std::sync::{Arc, PoisonError};

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};

use super::state::Console;
use crate::output::one_line;
use crate::usage::Usage;

pub type Page = Result<Html<String>, Problem>;

/// The parts around a page's content.
#[derive(Default)]
pub struct Frame {
    /// The path of the menu's current entry; empty for no menu.
    pub section: &'static str,
    pub bot: String,
    pub form_key: String,
    pub notice: Option<String>,
    pub warning: Option<String>,
}

impl Frame {
    pub const MENU: [(&str, &str); 4] =
        [("/", "Sites"), ("/review", "Review"), ("/offers", "Offers"), ("/exclusions", "Exclusions")];

    pub fn is_at(&self, path: &str) -> bool {
        self.section == path
    }
}

impl Console {
    pub fn frame(&self, section: &'static str) -> anyhow::Result<Frame> {
        let policy = self.admin.policy.as_ref();
        let unknown = || {
            "there is no policy file, so budgets and next visits are unknown; name it with --policy".into()
        };
        Ok(Frame {
            section,
            bot: policy.map(|policy| policy.bot().name.clone()).unwrap_or_default(),
            form_key: self.guard.form_key.clone(),
            notice: self.notice.lock().unwrap_or_else(PoisonError::into_inner).take(),
            warning: self.admin.clock_warning()?.or_else(|| policy.is_none().then(unknown)),
        })
    }

    /// Does work that waits for the database, off the listener's thread.
    pub async fn work<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        tokio::task::spawn_blocking(move || work(&self)).await?
    }
}

pub fn html(page: &impl Template) -> Page {
    Ok(Html(page.render()?))
}

/// A page that says what went wrong.
#[derive(Template)]
#[template(path = "console/problem.html")]
pub struct Problem {
    frame: Box<Frame>,
    status: StatusCode,
    text: String,
}

impl Problem {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { frame: Box::default(), status, text: text.into() }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let status =
            if error.is::<Usage>() { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR };
        Self::new(status, one_line(&error))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Html(self.render().unwrap_or_default())).into_response()
    }
}

/// An address from a shop, if it is safe to link to.
pub fn web_link(text: &str) -> Option<String> {
    url::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}

/// A name such as `in_stock`, in words.
pub fn label(name: &str) -> String {
    name.replace('_', " ")
}
