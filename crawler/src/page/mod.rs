//! The bot's public page, made from the policy that the gate enforces.

mod form;
mod hours;
mod sentences;
#[cfg(test)]
mod tests;
mod texts;

use askama::Template;
use mannerly_std::PolicyFile;

use form::Form;
pub use form::{Fault, Fields, Notice, notice};
use sentences::{SECTIONS, Sentence, Writer};
use texts::Texts;
pub use texts::{LANGUAGES, language};

#[derive(Template)]
#[template(path = "page/bot.html")]
struct BotPage<'a> {
    texts: &'a Texts,
    name: &'a str,
    user_agent: &'a str,
    figures: Vec<(String, String)>,
    sections: Vec<Section>,
    periods: Vec<hours::Period>,
    week: Vec<hours::Day>,
    crawl_delay: Option<u64>,
    contact: Contact,
    form: Option<Form<'a>>,
}

struct Section {
    id: &'static str,
    heading: String,
    sentences: Vec<Sentence>,
}

struct Contact {
    href: String,
    text: String,
}

/// The page as one HTML file, for any web server.
pub fn render(file: &PolicyFile, lang: &str) -> anyhow::Result<String> {
    bot_page(file, lang, None)
}

/// The page as the owners' listener serves it: with the form, and links to the other languages.
pub fn render_with_form(file: &PolicyFile, lang: &str) -> anyhow::Result<String> {
    bot_page(file, lang, Some(Form { fields: &Fields::default(), faults: &[] }))
}

fn bot_page(file: &PolicyFile, lang: &str, form: Option<Form<'_>>) -> anyhow::Result<String> {
    let texts = &Texts::new(lang, &file.bot().name)?;
    let writer = Writer::new(file, texts)?;
    let section = |(id, names): (&'static str, &str)| {
        let sentences = names.split_whitespace().filter_map(|name| writer.sentence(name).transpose());
        let heading = texts.get(&format!("heading-{id}"))?;
        anyhow::Ok(Section { id, heading, sentences: sentences.collect::<Result<_, _>>()? })
    };
    let windows = file.policy().limits.windows.as_slice();
    let page = BotPage {
        texts,
        name: &file.bot().name,
        user_agent: file.policy().user_agent(),
        figures: figures(&writer, texts)?,
        sections: SECTIONS.into_iter().map(section).collect::<Result<_, _>>()?,
        periods: hours::periods(windows, texts)?,
        week: hours::week(windows, texts)?,
        crawl_delay: slower_crawl_delay(file),
        contact: contact(file, texts)?,
        form,
    };
    Ok(page.render()?)
}

fn figures(writer: &Writer<'_>, texts: &Texts) -> anyhow::Result<Vec<(String, String)>> {
    let size = match writer.figure("budget.pages")? {
        Some(_) => ("budget.pages", "figure-pages"),
        None => ("budget.requests", "figure-requests"),
    };
    let mut figures = Vec::new();
    for (key, caption) in [("pace.interval", "figure-gap"), size, ("schedule.every", "figure-every")] {
        // A wait of no time promises nothing.
        if let Some(figure) = writer.figure(key)?.filter(|figure| !figure.starts_with('0')) {
            figures.push((figure, texts.get(caption)?));
        }
    }
    Ok(figures)
}

/// A Crawl-delay in seconds that would slow the bot down without making it skip the site.
fn slower_crawl_delay(file: &PolicyFile) -> Option<u64> {
    let limits = &file.policy().limits;
    let seconds = (limits.interval_ms.div_ceil(1000).max(1) * 5).min(limits.crawl_delay_cap_ms / 1000);
    (seconds > limits.interval_ms / 1000).then_some(seconds)
}

fn contact(file: &PolicyFile, texts: &Texts) -> anyhow::Result<Contact> {
    if let Some(email) = &file.bot().email {
        return Ok(Contact { href: format!("mailto:{email}"), text: email.clone() });
    }
    let home = url::Url::parse(&file.bot().url)?.join("/")?;
    let text = texts.fill("contact-site", "", home.host_str().unwrap_or_default())?;
    Ok(Contact { href: home.into(), text })
}
