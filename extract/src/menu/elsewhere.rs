//! Where a restaurant's page that lists no dishes has its menu instead.

use scraper::{ElementRef, Html};
use url::Url;

use super::link_promise;
use crate::{Context, html, links, pattern};

/// The address that a `<meta http-equiv="refresh">` sends the visitor on to.
pub fn refresh_target(bytes: &[u8], context: &Context) -> Option<Url> {
    if !pattern!(r"(?i)http-equiv\W{1,8}refresh").is_match(&html::decode(bytes, context)) {
        return None;
    }
    let page = html::parse(bytes, context).ok()?;
    let is_refresh = |meta: &ElementRef| {
        meta.attr("http-equiv").is_some_and(|name| name.trim().eq_ignore_ascii_case("refresh"))
    };
    let content = named(&page, "meta").find(is_refresh)?.attr("content")?;
    let target = pattern!(r"(?is)^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(.*)").captures(content)?;
    let base = named(&page, "base").find_map(|base| links::resolve(context.url.as_ref(), base.attr("href")?));
    let target = Some(target[1].trim().trim_matches(['\'', '"'])).filter(|target| !target.is_empty())?;
    let mut url = links::resolve(base.as_ref().or(context.url.as_ref()), target)?;
    url.set_fragment(None);
    Some(url)
}

/// The address of a picture that seems to be the menu, unless the page also offers a PDF.
pub fn picture(bytes: &[u8], context: &Context) -> Option<String> {
    let page = html::parse(bytes, context).ok()?;
    let anchors = || named(&page, "a").filter_map(|anchor| Some((anchor.attr("href")?, anchor)));
    if anchors().any(|(address, _)| pattern!(r"(?i)\.pdf\b").is_match(address)) {
        return None;
    }
    let is_menu_page = context.url.as_ref().is_some_and(|url| link_promise(url, "") >= 80);
    let names_menu = |words: &str| {
        // Elsewhere, "menu" is the site's navigation.
        pattern!(r"(?i)(?:speise|wochen|tages|mittags)n?-?karte|speiseplan|(?:\b|_)carta(?:\b|[_\d])|men[uú].del.d[ií]a").is_match(words)
            || is_menu_page && pattern!(r"(?i)men[uúü]|karte").is_match(words)
    };
    let linked = anchors().map(|(address, anchor)| (address, anchor.text().take(10).collect::<String>()));
    // An image inside a link to another page is a button.
    let is_button = |image: &ElementRef| {
        image
            .ancestors()
            .filter_map(ElementRef::wrap)
            .any(|outer| matches!(outer.value().name(), "a" | "button" | "nav"))
    };
    let shown = named(&page, "img").filter(|image| !is_button(image)).filter_map(|image| {
        Some((
            image.attr("data-src").or(image.attr("src"))?,
            image.attr("alt").unwrap_or_default().to_owned(),
        ))
    });
    let (address, _) = linked.chain(shown).find(|(address, words)| {
        let file = address.rsplit('/').next().unwrap_or(address);
        pattern!(r"(?i)\.(?:jpe?g|png|webp|avif|gif)\b").is_match(file)
            && !pattern!(r"(?i)logo|icon|button|banner").is_match(file)
            && (names_menu(file) || names_menu(words))
    })?;
    Some(
        links::resolve(context.url.as_ref(), address)
            .map_or_else(|| crate::words::excerpt(address), String::from),
    )
}

fn named<'a>(page: &'a Html, name: &'a str) -> impl Iterator<Item = ElementRef<'a>> {
    page.root_element().descendent_elements().filter(move |element| element.value().name() == name)
}
