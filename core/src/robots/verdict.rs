//! The answer for one path, and the rule behind it.

use core::fmt;

use super::record::{ALLOW, Record, SHORTENED};

/// Whether robots.txt allows a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Verdict<'a> {
    rule: Option<Rule<'a>>,
}

impl<'a> Verdict<'a> {
    pub(super) const NO_RULE: Self = Self { rule: None };
    pub(super) const DID_NOT_FIT: Self = Self { rule: Some(Rule { flags: STAND_IN, pattern: b"/" }) };

    pub(super) fn by(record: Record<'a>) -> Self {
        Self { rule: Some(Rule { flags: record.flags & (ALLOW | SHORTENED), pattern: record.pattern }) }
    }

    /// Whether the path may be fetched.
    #[inline]
    pub fn allowed(&self) -> bool {
        self.rule.is_none_or(|rule| rule.flags & ALLOW != 0)
    }

    /// The deciding rule. A path that no rule matches has none, and is allowed.
    #[inline]
    pub fn rule(&self) -> Option<Rule<'a>> {
        self.rule
    }
}

const STAND_IN: u8 = 0x80;

/// One rule, displayed as a robots.txt line in normal spelling: `Disallow: /caf%C3%A9*`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rule<'a> {
    flags: u8,
    pattern: &'a [u8],
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.flags & ALLOW != 0 { "Allow: " } else { "Disallow: " })?;
        f.write_str(core::str::from_utf8(self.pattern).unwrap_or_default())?;
        if self.flags & STAND_IN != 0 {
            f.write_str(" (stands in for rules that did not fit)")?;
        } else if self.flags & SHORTENED != 0 {
            f.write_str(" (shortened to fit)")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
