use mannerly_std::PolicyFile;

use super::sentences::SECTIONS;
use super::texts::{LANGUAGES, Language};
use super::{Fault, Fields, Notice, notice, render, render_with_form};

const BOT: [&str; 3] = [
    r#"bot.name = "ExampleBot""#,
    r#"bot.url = "https://example.org/bot""#,
    r#"bot.email = "bot@example.org""#,
];

fn policy(preset: &str, lines: &[&str]) -> PolicyFile {
    PolicyFile::parse(&format!("preset = {preset:?}\n{}\n{}", BOT.join("\n"), lines.join("\n"))).unwrap()
}

#[test]
fn every_setting_has_a_sentence_in_every_language() {
    // A policy under which every setting has an effect.
    let kinds = r#"scope.kinds = ["page", "sitemap", "feed", "probe", "data", "document", "image"]"#;
    let original = policy("nightly", &[kinds, "keep.needs_response = false", r#"bot.signing_key = "a""#]);
    let settings = original.settings();
    let others = r#"[]; true; false; "7h"; 4; "7MB"; "stop"; "always"; "menu"; "menus"; "string"; ["page"]; ["/a"];
        "OtherBot"; "https://example.org/other"; "other@example.org"; "Europe/Madrid"; "{name} {url}""#;
    let pages = LANGUAGES.map(|Language { code, .. }| (code, render(&original, code).unwrap()));
    for (key, value) in &settings {
        assert!(SECTIONS.iter().any(|(_, names)| names.split(' ').any(|name| name == *key)), "{key}");
        let with = |other: &str| {
            let kept = settings.iter().filter(|(known, _)| known != key && *known != "bot.user_agent");
            let lines: String = kept.map(|(key, value)| format!("{key} = {value}\n")).collect();
            let file = PolicyFile::parse(&format!("preset = \"nightly\"\n{lines}{key} = {other}")).ok()?;
            (!file.settings().contains(&(key, value.clone()))).then_some(file)
        };
        let changed = others.split(';').find_map(|other| with(other.trim())).expect(key);
        for (lang, page) in &pages {
            assert!(render(&changed, lang).unwrap() != *page, "{key} has no sentence in {lang}");
        }
    }
}

#[test]
fn every_language_has_the_same_messages_and_figures() {
    let shape = |source: &str| -> Vec<_> {
        let messages =
            source.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(" = "));
        let figures = |text: &str| {
            let numbers =
                text.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
            (text.contains("{ $value }"), numbers.map(str::to_owned).collect::<Vec<_>>())
        };
        messages
            .filter(|(id, _)| *id != "thousands")
            .map(|(id, text)| (id.to_owned(), figures(text)))
            .collect()
    };
    for Language { code: lang, source, .. } in LANGUAGES {
        assert_eq!(shape(source), shape(LANGUAGES[0].source), "{lang}");
    }
}

#[test]
fn every_preset_renders_in_every_language_and_loads_nothing() {
    for preset in PolicyFile::PRESETS {
        let file = policy(preset, &[]);
        for Language { code: lang, .. } in LANGUAGES {
            let page = render(&file, lang).unwrap();
            assert!(page.contains(&format!("<html lang=\"{lang}\">")));
            assert!(page.contains(file.policy().user_agent()));
            assert!(page.contains("User-agent: ExampleBot\nDisallow: /<"));
            assert!(!["<script", "<link", "src=", "url(", "<form"].iter().any(|text| page.contains(text)));
        }
    }
}

#[test]
fn figures_come_from_the_policy() {
    let file =
        policy("rotation", &[r#"pace.interval = "7s""#, "budget.requests = 1234567", "budget.pages = 4321"]);
    let page = render(&file, "en").unwrap();
    for text in
        ["at least 7 seconds", "1,234,567 requests", "4321 pages", "away for 30 days", "Crawl-delay: 35"]
    {
        assert!(page.contains(text), "{text}");
    }
    let page = render(&policy("nightly", &[]), "sv-SE").unwrap();
    for text in ["minst 1 sekund före", "20\u{a0}000 anrop", "22:00–06:00", "Europe/Stockholm", "2 GB"] {
        assert!(page.contains(text), "{text}");
    }
}

#[test]
fn a_promise_that_is_switched_off_leaves_the_page() {
    let says = |preset, lines, text| render(&policy(preset, lines), "en").unwrap().contains(text);
    assert!(says("feeds", &[], "never request a product page"));
    assert!(!says("rotation", &[], "never request a product page"));
    assert!(says("rotation", &[], "stay out of cart"));
    assert!(!says("rotation", &["scope.exclude_checkout = false"], "stay out of cart"));
}

#[test]
fn a_bot_that_signs_says_where_its_keys_are() {
    let page = render(&policy("shops", &[r#"bot.signing_key = "secret.key""#]), "en").unwrap();
    assert!(page.contains("https://example.org/.well-known/http-message-signatures-directory"));
    assert!(!page.contains("secret.key"));
    assert!(!render(&policy("shops", &[]), "en").unwrap().contains("Signature"));
}

#[test]
fn text_from_the_policy_stays_text() {
    let file = policy("menus", &[r#"bot.version = "<b>""#, r#"scope.exclude = ["/<script>"]"#]);
    let page = render_with_form(&file, "en").unwrap();
    assert!(!page.contains("<b>") && !page.contains("<script>"));
}

#[test]
fn the_form_and_its_answers_are_translated() {
    let file = policy("menus", &[]);
    let page = render_with_form(&file, "de").unwrap();
    for text in [r#"action="?lang=de""#, r#"value="opt_out""#, r#"name="site""#, "Senden", "Sprachmodell"] {
        assert!(page.contains(text), "{text}");
    }
    let markup = || "\"></textarea><b>".to_owned();
    let fields = Fields { kind: markup(), site: markup(), url: markup(), text: markup() };
    for (answer, text) in [
        (Notice::Paused("shop.example".into()), "visitas a shop.example"),
        (Notice::NotVisited(markup()), "No visitamos"),
        (Notice::Invalid(vec![Fault::Site]), "con un punto"),
        (Notice::TooMany, "Demasiados"),
    ] {
        let page = notice(&file, "es", &answer, &fields).unwrap();
        assert!(page.contains(text) && !page.contains("<b>"), "{text}");
    }
    assert!(render(&file, "fi").unwrap_err().to_string().contains("en, da, sv, nb, de, es"));
}
