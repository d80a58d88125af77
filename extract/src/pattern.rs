//! Regular expressions that are compiled once.

/// Takes one or more string constants and joins them.
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new(&[$($part),+].concat()).expect("a valid pattern"));
        &*PATTERN
    }};
}

pub(crate) use pattern;
