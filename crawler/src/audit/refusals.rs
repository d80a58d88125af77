//! What an answer obliges the bot to do at the least.

use std::fmt;

use mannerly_core::policy::{Limits, Reaction};

use super::request::{Place, Request};

#[derive(Debug, Clone, Copy)]
pub struct Refusal {
    pub place: Place,
    pub status: Option<u16>,
    pub reaction: Reaction,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status @ 400..) => write!(out, "the {status} of {}", self.place),
            _ => write!(out, "the failure of {}", self.place),
        }
    }
}

/// Server errors in a row.
#[derive(Debug, Default)]
pub struct Errors {
    count: u8,
    /// One of them may have been throttling, because a log does not show Retry-After.
    has_503: bool,
}

impl Errors {
    pub fn refusal(&mut self, request: &Request, is_robots: bool, limits: &Limits) -> Option<Refusal> {
        let outcome = request.receipt.as_ref().map(|receipt| receipt.outcome.as_str());
        let status = request.status.unwrap_or(0);
        let earlier = std::mem::take(self);
        let mut reaction = match (outcome, status) {
            (Some("challenge"), _) => limits.on_challenge,
            (Some("throttled"), _) | (None, 429 | 430) => limits.on_throttle,
            (None, 503) if limits.throttle_on_503 => limits.on_throttle,
            (Some("forbidden"), _) | (None, 401 | 403) => limits.on_forbidden,
            (Some("server_error" | "no_answer"), _) | (None, 500..) => {
                let has_503 = earlier.has_503 || outcome.is_none() && status == 503;
                let mut reaction = limits.on_errors;
                if earlier.count + 1 < limits.error_limit {
                    *self = Self { count: earlier.count + 1, has_503 };
                    reaction = Reaction::Pause;
                }
                if is_robots && status >= 500 && limits.robots_error_pause_ms > 0 {
                    reaction = reaction.max(Reaction::Away(limits.robots_error_pause_ms));
                }
                if has_503 { reaction.min(limits.on_throttle) } else { reaction }
            }
            _ => Reaction::Pause,
        };
        if outcome.is_none() {
            // Any of these may have been a challenge page.
            reaction = reaction.min(limits.on_challenge);
        }
        let is_error = match (outcome, status) {
            (Some("gone"), _) | (None, 404 | 410) => !is_robots,
            (Some(outcome), _) => !matches!(outcome, "" | "ok" | "unchanged" | "redirect" | "cancelled"),
            (None, _) => status >= 400 && status != 499,
        };
        if is_error && limits.any_error_holds {
            reaction = Reaction::Hold;
        }
        (reaction != Reaction::Pause).then_some(Refusal {
            place: request.place,
            status: request.status,
            reaction,
        })
    }
}
