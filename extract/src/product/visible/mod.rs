//! What a reader sees on a product's page: its price, codes and stock, apart from other products' tiles.

mod availability;
mod codes;
mod layout;
mod price;
mod scene;
mod traits;
mod wording;

use scraper::{ElementRef, Html};
use url::Url;

pub(super) use layout::short_text;
pub(super) use price::Finding;
pub(super) use traits::Traits;

use super::page::Page;
use crate::Offer;
use crate::words::tidy;
use layout::Layout;
use scene::Scene;

/// A page as it is shown.
pub(super) struct View<'a> {
    scene: Scene<'a>,
}

impl<'a> View<'a> {
    /// `name` is the product's, if markup gave it.
    pub fn new(document: &'a Html, page: &Page, name: Option<&str>) -> Self {
        Self { scene: Scene::new(Layout::of_page(document.root_element()), page, name) }
    }

    /// `is_product` says that the page's markup calls it a product's.
    pub fn price(&self, page: &Page, is_product: bool) -> Finding {
        price::find(&self.scene, page, is_product)
    }

    /// All but the price.
    pub fn facts(&self) -> Offer {
        let scene = &self.scene;
        let Some(heading) = &scene.heading else { return Offer::default() };
        Offer {
            name: tidy(scene.layout.text_of(heading)),
            sku: codes::sku(scene),
            gtin: codes::gtin(scene),
            availability: availability::read(scene),
            ..Offer::default()
        }
    }

    /// A code under a label that may mean something else, such as `Model`, or that only a form holds.
    pub fn lesser_code(&self) -> Option<String> {
        codes::lesser_code(&self.scene)
    }

    pub fn prints(&self, text: &str) -> bool {
        self.scene.layout.text.contains(text)
    }

    /// The pages of the other products that it shows with a price.
    pub fn tile_links(&self, page: &Page) -> Vec<Url> {
        self.scene.tile_links.iter().filter_map(|href| page.resolve(href)).collect()
    }

    /// Whether an element belongs to another product's tile or a box of recommendations.
    pub fn is_another_products(&self, element: ElementRef) -> bool {
        let mut around = element.ancestors().map(|node| node.id()).chain([element.id()]);
        around.any(|id| self.scene.other_products.contains(&id))
    }
}
