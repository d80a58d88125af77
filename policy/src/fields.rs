//! `[site.fields]`: where one site has a field that is read wrongly or not at all.

use toml::de::DeValue;

use crate::values::{Format, Text};

/// Where one field of an offer is found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum FieldRule {
    /// In the element that a CSS selector finds.
    Css {
        /// The selector.
        selector: String,
        /// The attribute that holds the value, in place of the element's text.
        attribute: Option<String>,
    },
    /// At a path in the page's embedded JSON.
    Json(String),
    /// In a feed's column, or in its XML element or attribute.
    Column(String),
}

const EXAMPLES: &str = r#"{ css = ".price" }, { css = ".price", attribute = "data-amount" }, { json = "$.product.price" } or { column = "Price" }"#;

impl FieldRule {
    pub(crate) fn read(value: &DeValue<'_>) -> Result<Self, String> {
        let wrong = || format!("must be one rule, such as {EXAMPLES}");
        let mut parts = Vec::new();
        for (key, text) in value.as_table().ok_or_else(wrong)? {
            parts.push((key.get_ref().as_ref(), Text.read(text.get_ref())?));
        }
        parts.sort();
        match parts.as_slice() {
            [("css", selector)] => Ok(Self::Css { selector: String::clone(selector), attribute: None }),
            [("attribute", name), ("css", selector)] => {
                Ok(Self::Css { selector: selector.clone(), attribute: Some(name.clone()) })
            }
            [("json", path)] => Ok(Self::Json(path.clone())),
            [("column", name)] => Ok(Self::Column(name.clone())),
            _ => Err(wrong()),
        }
    }
}
