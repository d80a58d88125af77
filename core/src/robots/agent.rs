//! Who is asking, and which of a file's groups speak to them.

use super::record::{FIRST_LAYER, SECOND_LAYER};
use super::syntax::{Word, is_token_byte, product_token};

/// The names that a bot answers to.
#[derive(Clone, Copy, Debug)]
pub struct Agent<'a> {
    name: &'a str,
    former_names: &'a str,
    both_groups: bool,
}

impl<'a> Agent<'a> {
    /// A bot that obeys the groups naming it, or else the `*` groups. A version (`Name/1`) is ignored.
    pub const fn new(name: &'a str) -> Self {
        Self { name, former_names: "", both_groups: false }
    }

    /// Space-separated names whose groups apply when none has the present name.
    #[must_use]
    pub const fn former_names(mut self, names: &'a str) -> Self {
        self.former_names = names;
        self
    }

    /// Whether a path must pass `*` as well as the bot's own group. The longer Crawl-delay then applies.
    #[must_use]
    pub const fn both_groups(mut self, both: bool) -> Self {
        self.both_groups = both;
        self
    }

    fn audience(&self, value: &Word) -> u8 {
        if let [b'*', rest @ ..] = value.bytes() {
            return if rest.first().is_some_and(|&byte| is_token_byte(byte)) { 0 } else { STAR };
        }
        let token = product_token(value.bytes());
        let names_us = |name: &[u8]| {
            let name = name.get(..Word::CAPACITY).unwrap_or(name);
            name.split_at_checked(token.len()).is_some_and(|(head, rest)| {
                head.eq_ignore_ascii_case(token) && !rest.first().is_some_and(|&byte| is_token_byte(byte))
            })
        };
        if token.is_empty() {
            0
        } else if names_us(self.name.as_bytes()) {
            OWN
        } else if self.former_names.as_bytes().split(|&byte| byte == b' ').any(names_us) {
            FORMER
        } else {
            0
        }
    }
}

// Audiences are bits, and a higher one takes precedence.
const STAR: u8 = 1;
const FORMER: u8 = 2;
const OWN: u8 = 4;

/// Follows the `User-agent` lines of a file.
#[derive(Debug)]
pub(super) struct Groups<'a> {
    agent: Agent<'a>,
    /// The audiences of the group being read.
    current: u8,
    /// The most specific audience so far, whose rules form the first layer.
    chosen: u8,
    has_rules: bool,
    chosen_delay: Option<u64>,
    star_delay: Option<u64>,
}

impl<'a> Groups<'a> {
    pub(super) fn new(agent: Agent<'a>) -> Self {
        let chosen = if agent.both_groups { FORMER } else { STAR };
        Self { agent, current: 0, chosen, has_rules: false, chosen_delay: None, star_delay: None }
    }

    pub(super) fn has_second_layer(&self) -> bool {
        self.agent.both_groups
    }

    /// Returns whether this line supersedes the first layer's rules so far.
    pub(super) fn user_agent(&mut self, value: &Word) -> bool {
        if core::mem::take(&mut self.has_rules) {
            self.current = 0;
        }
        let audience = self.agent.audience(value);
        self.current |= audience;
        let supersedes = audience > self.chosen;
        if supersedes {
            self.chosen = audience;
            self.chosen_delay = None;
        }
        supersedes
    }

    /// Ends the group's list of agents.
    pub(super) fn rule(&mut self) {
        self.has_rules = true;
    }

    /// The layers that the current group's rules belong to.
    #[inline]
    pub(super) fn layers(&self) -> u8 {
        let first = if self.current & self.chosen != 0 { FIRST_LAYER } else { 0 };
        let second = if self.agent.both_groups && self.current & STAR != 0 { SECOND_LAYER } else { 0 };
        first | second
    }

    pub(super) fn crawl_delay(&mut self, millis: Option<u64>) {
        if self.layers() & FIRST_LAYER != 0 {
            self.chosen_delay = self.chosen_delay.max(millis);
        }
        if self.layers() & SECOND_LAYER != 0 {
            self.star_delay = self.star_delay.max(millis);
        }
    }

    pub(super) fn delay_millis(&self) -> Option<u64> {
        self.chosen_delay.max(self.star_delay)
    }
}
