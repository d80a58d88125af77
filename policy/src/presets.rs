//! The presets, and the file that a new policy starts from.

use crate::values::quote;
use crate::{PolicyError, PolicyFile};

pub(crate) const NAMES: [&str; 6] = ["feeds", "nightly", "rotation", "menus", "weekly", "shops"];
const TEXTS: [&str; 6] = [
    include_str!("../presets/feeds.toml"),
    include_str!("../presets/nightly.toml"),
    include_str!("../presets/rotation.toml"),
    include_str!("../presets/menus.toml"),
    include_str!("../presets/weekly.toml"),
    include_str!("../presets/shops.toml"),
];

const SITE_EXAMPLE: &str = r#"
## The sites to crawl. Under a site, a setting can only be tightened.
# [[site]]
# url = "https://shop.example"
# currency = "EUR"
# exclude = ["/outlet/"]
# interval = "10s"
"#;

pub(crate) fn text(name: &str) -> Result<&'static str, PolicyError> {
    let found = NAMES.iter().zip(TEXTS).find(|(known, _)| known.eq_ignore_ascii_case(name));
    let problem = || match (name, NAMES.join(", ")) {
        ("", names) => {
            format!(r#"is missing; begin the file with preset = "rotation", or another of {names}"#)
        }
        (_, names) => format!("must be one of {names}, not {name:?}"),
    };
    found.map(|(_, text)| text).ok_or_else(|| PolicyError::new("preset", problem()))
}

pub(crate) fn template(
    preset: &str,
    name: &str,
    url: &str,
    email: Option<&str>,
) -> Result<String, PolicyError> {
    let (summary, settings) = text(preset)?.split_once("[bot]").unwrap_or_default();
    let email =
        email.map_or(r#"# email = "bot@example.org""#.into(), |email| format!("email = {}", quote(email)));
    let mut file = format!(
        "{summary}\
         # The lines that start with one # below are the preset's settings. To change one, remove the #\n\
         # from it and from its [table].\n\
         preset = {}\n\n[bot]\nname = {}\nversion = \"1.0\"\n\
         ## The bot's public page, which `mannerly page` writes.\nurl = {}\n{email}\n\
         ## Names that robots.txt files may still know the bot by.\n# former_names = []\n",
        quote(&preset.to_lowercase()),
        quote(name),
        quote(url),
    );
    for line in settings.trim_start().lines() {
        let mark = match line.chars().next() {
            None => "",
            Some('#') => "#",
            Some(_) => "# ",
        };
        file.extend([mark, line, "\n"]);
    }
    file.push_str(SITE_EXAMPLE);
    PolicyFile::parse(&file).map(|_| file).map_err(PolicyError::without_line)
}
