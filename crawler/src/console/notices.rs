//! What an action did, kept for the next page of the browser that asked for it.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use axum::http::HeaderMap;

use super::guard::{cookies, secret, set_cookie};
use crate::admin::Report;

const COOKIE: &str = "mannerly-notice";
/// A script that posts actions never collects their notices.
const MOST_KEPT: usize = 100;

#[derive(Default)]
pub struct Notices(Mutex<VecDeque<(String, Report)>>);

impl Notices {
    /// Gives the `Set-Cookie` value with which the browser collects the report.
    pub fn keep(&self, report: Report) -> String {
        let (mut kept, id) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), secret());
        kept.truncate(MOST_KEPT - 1);
        kept.push_front((id.clone(), report));
        set_cookie(COOKIE, &id, 300)
    }

    pub fn take(&self, headers: &HeaderMap) -> Option<Report> {
        let (mut kept, ids) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), cookies(headers, COOKIE));
        let place = kept.iter().position(|(id, _)| ids.contains(id))?;
        kept.remove(place).map(|(_, report)| report)
    }
}
