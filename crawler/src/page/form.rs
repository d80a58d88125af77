//! The shop owners' form, and the page that answers it.

use askama::Template;
use mannerly_std::PolicyFile;
use serde::Deserialize;

use super::texts::Texts;

/// What the owner typed. `kind` is `opt_out`, `correction` or `feed`.
#[derive(Deserialize, Default)]
#[serde(default)]
pub struct Fields {
    pub kind: String,
    pub site: String,
    pub url: String,
    pub text: String,
}

/// What is wrong with a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Kind,
    Site,
    Url,
    /// A report names no entry, by address or in words.
    NoEntry,
    LongText,
}

impl Fault {
    /// The field to mark, and the message to show there.
    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::Kind => ("kind", "fault-kind"),
            Self::Site => ("site", "fault-site"),
            Self::Url => ("url", "fault-url"),
            Self::NoEntry => ("url", "fault-no-entry"),
            Self::LongText => ("text", "fault-long-text"),
        }
    }
}

/// What became of a message. The first three were stored, and repeat the site's name.
pub enum Notice {
    Received(String),
    Paused(String),
    NotVisited(String),
    Invalid(Vec<Fault>),
    TooMany,
    NotStored,
}

pub(super) struct Form<'a> {
    pub fields: &'a Fields,
    pub faults: &'a [Fault],
}

impl Form<'_> {
    pub const KINDS: [&'static str; 3] = ["opt_out", "correction", "feed"];

    pub fn is_chosen(&self, kind: &str) -> bool {
        self.fields.kind == kind
    }

    /// The id of the message that says what is wrong with a field.
    pub fn fault(&self, field: &str) -> Option<&'static str> {
        self.faults.iter().map(|fault| fault.place()).find(|(place, _)| *place == field).map(|(_, id)| id)
    }
}

#[derive(Template)]
#[template(path = "page/notice.html")]
struct NoticePage<'a> {
    texts: &'a Texts,
    heading: String,
    text: String,
    form: Option<Form<'a>>,
}

/// The answer to the form. It holds the form as it was filled in, unless there is nothing left to do.
pub fn notice(file: &PolicyFile, lang: &str, notice: &Notice, fields: &Fields) -> anyhow::Result<String> {
    let texts = &Texts::new(lang, &file.bot().name)?;
    let (id, site, faults): (_, &str, Option<&[Fault]>) = match notice {
        Notice::Received(site) => ("notice-received", site, None),
        Notice::Paused(site) => ("notice-paused", site, None),
        Notice::NotVisited(site) => ("notice-not-visited", site, Some(&[])),
        Notice::Invalid(faults) => ("notice-invalid", "", Some(faults)),
        Notice::TooMany => ("notice-too-many", "", Some(&[])),
        Notice::NotStored => ("notice-not-stored", "", Some(&[])),
    };
    let (heading, text) = (texts.fill(id, "label", site)?, texts.fill(id, "", site)?);
    Ok(NoticePage { texts, heading, text, form: faults.map(|faults| Form { fields, faults }) }.render()?)
}
