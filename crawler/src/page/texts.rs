//! The page's sentences in one language.

use anyhow::{Context, anyhow, ensure};
use fluent_bundle::{FluentArgs, FluentBundle, FluentResource};

use crate::usage::Usage;

#[derive(Clone, Copy)]
pub struct Language {
    pub code: &'static str,
    /// What its speakers call it.
    pub name: &'static str,
    pub source: &'static str,
}

pub const LANGUAGES: [Language; 11] = [
    Language { code: "en", name: "English", source: include_str!("texts/en.ftl") },
    Language { code: "da", name: "Dansk", source: include_str!("texts/da.ftl") },
    Language { code: "sv", name: "Svenska", source: include_str!("texts/sv.ftl") },
    Language { code: "nb", name: "Norsk", source: include_str!("texts/nb.ftl") },
    Language { code: "de", name: "Deutsch", source: include_str!("texts/de.ftl") },
    Language { code: "es", name: "Español", source: include_str!("texts/es.ftl") },
    Language { code: "cs", name: "Čeština", source: include_str!("texts/cs.ftl") },
    Language { code: "pl", name: "Polski", source: include_str!("texts/pl.ftl") },
    Language { code: "fr", name: "Français", source: include_str!("texts/fr.ftl") },
    Language { code: "it", name: "Italiano", source: include_str!("texts/it.ftl") },
    Language { code: "nl", name: "Nederlands", source: include_str!("texts/nl.ftl") },
];

/// The language for a tag, which may carry a region, as in `de-AT` or `nb_NO`. Any Norwegian gets Bokmål.
pub fn language(tag: &str) -> Option<Language> {
    let code = tag.split(['-', '_']).next().unwrap_or_default().to_lowercase();
    let code = if matches!(&*code, "no" | "nn") { "nb" } else { &code };
    LANGUAGES.into_iter().find(|known| known.code == code)
}

pub struct Texts {
    pub lang: &'static str,
    bundle: FluentBundle<FluentResource>,
    bot_name: String,
}

impl Texts {
    pub fn new(lang: &str, bot_name: &str) -> anyhow::Result<Self> {
        let Language { code: lang, source, .. } = language(lang).ok_or_else(|| {
            let known = LANGUAGES.map(|known| known.code).join(", ");
            Usage(format!("the page has no language {lang:?}; choose one of {known}"))
        })?;
        let resource = FluentResource::try_new(source.into())
            .map_err(|(_, errors)| anyhow!("{lang}.ftl: {errors:?}"))?;
        let mut bundle = FluentBundle::new(vec![lang.parse()?]);
        // Direction marks would travel along when a reader copies a name or an address.
        bundle.set_use_isolating(false);
        bundle.add_resource(resource).map_err(|errors| anyhow!("{lang}.ftl: {errors:?}"))?;
        Ok(Self { lang, bundle, bot_name: bot_name.into() })
    }

    pub fn get(&self, id: &str) -> anyhow::Result<String> {
        self.fill(id, "", "")
    }

    pub fn has_variant(&self, id: &str, variant: &str) -> bool {
        self.bundle.get_message(id).is_some_and(|message| message.get_attribute(variant).is_some())
    }

    /// A message around `value`: its attribute `variant` if it has one, else its main text.
    pub fn fill(&self, id: &str, variant: &str, value: &str) -> anyhow::Result<String> {
        let pattern = self.bundle.get_message(id).and_then(|message| {
            message.get_attribute(variant).map(|attribute| attribute.value()).or(message.value())
        });
        let pattern = pattern.with_context(|| format!("{}.ftl has no message {id}", self.lang))?;
        let args = FluentArgs::from_iter([("value", value), ("name", &self.bot_name)]);
        let mut errors = Vec::new();
        let text = self.bundle.format_pattern(pattern, Some(&args), &mut errors).into_owned();
        ensure!(errors.is_empty(), "{}.ftl, {id}: {errors:?}", self.lang);
        Ok(text)
    }

    /// A number with its unit as a policy file writes them, such as `2s` or `200MB`.
    pub fn quantity(&self, text: &str) -> anyhow::Result<String> {
        let text = if text == "1d" { "24h" } else { text };
        let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let mut number = digits.to_owned();
        if digits.len() > 4 {
            let separator = self.get("thousands")?;
            (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| number.insert_str(at, &separator));
        }
        match unit {
            "" => Ok(number),
            _ if unit.ends_with('B') => Ok(format!("{number} {unit}")),
            _ => self.fill(&format!("unit-{unit}"), if digits == "1" { "one" } else { "" }, &number),
        }
    }
}
