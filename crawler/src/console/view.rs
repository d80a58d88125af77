//! What all pages share.

use std::sync::Arc;
use std::time::Instant;

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use url::{Position, Url};

use super::guard::text;
use super::state::{Console, Shared};
use crate::admin::Report;
use crate::output::one_line;
use crate::{api, words};

pub type Page = Result<Html<String>, Problem>;

/// The parts around a page's content.
#[derive(Default)]
pub struct Frame {
    pub has_menu: bool,
    pub is_signed_in: bool,
    /// The path of the menu's current entry.
    pub section: &'static str,
    pub bot: String,
    pub form_key: String,
    pub notice: Option<Report>,
    /// The seconds after which the page loads itself again.
    pub refresh: Option<u32>,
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
    /// A frame that needs nothing from the database.
    fn bare_frame(&self, headers: &HeaderMap) -> Frame {
        Frame {
            has_menu: true,
            is_signed_in: self.guard.has_session(headers, Instant::now()),
            bot: self.admin.policy.as_ref().map(|policy| policy.bot().name.clone()).unwrap_or_default(),
            ..Frame::default()
        }
    }

    pub fn frame(&self, section: &'static str, headers: &HeaderMap) -> anyhow::Result<Frame> {
        let unknown = || {
            "there is no policy file, so budgets and next visits are unknown; name it with --policy".into()
        };
        Ok(Frame {
            section,
            form_key: self.guard.form_key.clone(),
            warning: self.admin.clock_warning()?.or_else(|| self.admin.policy.is_none().then(unknown)),
            notice: self.notices.take(headers),
            ..self.bare_frame(headers)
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

/// What went wrong. [`frame_errors`] makes a page of it.
pub struct Problem {
    pub status: StatusCode,
    pub text: String,
}

impl Problem {
    pub fn new(status: StatusCode, text: impl Into<String>) -> Self {
        Self { status, text: text.into() }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        Self::new(api::status_of(&error), format!("{}.", one_line(&error).trim_end_matches('.')))
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, self.text).into_response()
    }
}

#[derive(Template)]
#[template(path = "console/problem.html")]
struct ProblemPage<'a> {
    frame: Frame,
    heading: &'a str,
    text: &'a str,
    back: Option<String>,
}

/// Turns every error in plain text into a page with the menu, also those of axum's own.
pub async fn frame_errors(State(console): Shared, request: Request, next: Next) -> Response {
    let (headers, is_action) = (request.headers().clone(), !request.method().is_safe());
    let response = next.run(request).await;
    let status = response.status();
    let is_plain = text(response.headers(), "content-type").is_none_or(|kind| kind.starts_with("text/plain"));
    // Under a host name that the console does not answer to, no link of the menu would work.
    if status.as_u16() < 400 || !is_plain || status == StatusCode::MISDIRECTED_REQUEST {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let heading = match status {
        StatusCode::SERVICE_UNAVAILABLE if is_action => "Not stored",
        _ => status.canonical_reason().unwrap_or("Error"),
    };
    let (frame, back) = (console.bare_frame(&headers), referring_page(&headers));
    head.headers.remove(header::CONTENT_TYPE);
    head.headers.remove(header::CONTENT_LENGTH);
    (head, html(&ProblemPage { frame, heading, text: &String::from_utf8_lossy(&body), back })).into_response()
}

/// A path and query, unless a browser could take it for another host's address.
pub fn local_page(text: &str) -> Option<&str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (is_plain && text.starts_with('/') && !text.starts_with("//")).then_some(text)
}

/// The console's page from which a request came.
pub fn referring_page(headers: &HeaderMap) -> Option<String> {
    let is_own = text(headers, "sec-fetch-site").is_none_or(|relation| relation == "same-origin");
    let url = Url::parse(text(headers, "referer").filter(|_| is_own)?).ok()?;
    local_page(&url[Position::BeforePath..Position::AfterQuery]).map(str::to_owned)
}

/// Where a page of a long list lies in it.
pub struct Paging {
    pub skip: usize,
    pub previous: Option<usize>,
    pub next: Option<usize>,
}

impl Paging {
    /// A page past the end, as after its last row was dealt with, becomes the last page.
    pub fn new(skip: usize, size: usize, total: usize) -> Self {
        let skip = if skip < total { skip } else { total.saturating_sub(1) / size * size };
        let previous = (skip > 0).then(|| skip.saturating_sub(size));
        Self { skip, previous, next: Some(skip + size).filter(|next| *next < total) }
    }
}

/// Whether a search for a part of a name, or for any address of a site, finds this site.
pub fn is_site_wanted(site: &str, search: &str) -> bool {
    let search = search.trim().to_lowercase();
    site.contains(&search)
        || words::site(site).contains(&search)
        || mannerly_std::site_of(&search).is_some_and(|whole| whole == site)
}

/// An address from a shop, if it is safe to link to.
pub fn web_link(text: &str) -> Option<String> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from)
}

/// A name such as `in_stock`, in words.
pub fn label(name: &str) -> String {
    name.replace('_', " ")
}
