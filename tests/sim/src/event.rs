//! All that the checker is told: what the shops see, and what the operator does.

/// One line of the shops' logs or of the operator's diary. Numbers are places in the [`World`](super::World).
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the fields are explained by their variants")]
pub enum Event<'a> {
    /// A request reached a server.
    Request { resource: usize, conditional: bool, user_agent: &'a str },
    /// The server sent the response's head.
    Head { resource: usize },
    /// The connection ended, after `bytes` of the body.
    Closed { resource: usize, reply: &'a Reply, bytes: u64, close: Close },
    /// The crawler shows its operator that a shop is stopped, paused or held.
    Stopped { site: usize, cause: mannerly_core::Cause },
    /// The operator lifted the hold of a site or chain.
    Reviewed(usize),
    /// The operator registered a site's opt-out.
    OptedOut(usize),
    /// The operator registered that a site opted in again.
    OptedIn(usize),
}

/// How a connection ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Close {
    Complete,
    /// The crawler hung up on a response that was flowing.
    Cut,
    /// The server stalled until the crawler gave up, or broke off itself.
    Failed,
    /// The crawler died, so it may or may not remember the answer.
    Reset,
}

/// What a server answers, or would if the crawler waited.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reply {
    pub status: u16,
    pub retry_after: Option<RetryAfter>,
    pub challenge: Option<Challenge>,
    pub content_type: &'static str,
    /// The content type is not that of what was linked.
    pub is_wrong_type: bool,
    pub size: u64,
    pub announces_size: bool,
    pub location: Option<usize>,
    /// The robots.txt that is the body.
    pub robots: Option<usize>,
    pub head_after: u64,
    pub body_takes: u64,
    pub breaks_off: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum RetryAfter {
    Seconds(u64),
    Date(u64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Challenge {
    Header,
    Body,
}
