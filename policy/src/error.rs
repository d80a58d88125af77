//! What is wrong with a policy file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

/// A policy that cannot be used. It prints as one line with the file, line, key and fix.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicyError {
    file: Option<PathBuf>,
    line: Option<usize>,
    key: String,
    problem: String,
}

impl PolicyError {
    /// The line of the file, from 1.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The key at fault, such as `pace.interval`.
    pub fn key(&self) -> Option<&str> {
        Some(self.key.as_str()).filter(|key| !key.is_empty())
    }

    pub(crate) fn new(key: &str, problem: impl Into<String>) -> Self {
        Self { file: None, line: None, key: key.to_owned(), problem: problem.into() }
    }

    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        Self { line: Some(text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1), ..self }
    }

    pub(crate) fn without_line(self) -> Self {
        Self { line: None, ..self }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self { file: Some(path.to_owned()), ..self }
    }
}

impl From<mannerly_core::policy::Error> for PolicyError {
    fn from(error: mannerly_core::policy::Error) -> Self {
        Self::new(error.key, error.problem)
    }
}

impl fmt::Display for PolicyError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{}, line {line}: ", file.display())?,
            (Some(file), None) => write!(out, "{}: ", file.display())?,
            (None, Some(line)) => write!(out, "line {line}: ")?,
            (None, None) => {}
        }
        let message = format!("{} {}", self.key, self.problem);
        out.write_str(&message.trim().replace(char::is_control, " "))
    }
}

impl std::error::Error for PolicyError {}

/// The candidate that is most like `word`. One in the wrong table is found by its last part.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> &'a str {
    fn last(key: &str) -> &str {
        key.rsplit(['.', '/']).next().unwrap_or(key)
    }
    let word: String = word.to_lowercase().chars().take(64).collect();
    let distance = |candidate: &&str| {
        let candidate = candidate.to_lowercase();
        let whole = strsim::damerau_levenshtein(&word, &candidate);
        (whole.min(2 * strsim::damerau_levenshtein(last(&word), last(&candidate))), whole)
    };
    candidates.into_iter().min_by_key(distance).unwrap_or_default()
}
