//! The `shops` preset, on shops that were not built for crawlers.

pub mod copies;
mod repairs;
mod sources;

use mannerly_tests::Reply;

const PRODUCTS: [(&str, &str); 5] =
    [("kettle", "61.50"), ("teapot", "24.00"), ("mug", "8.90"), ("caddy", "12.25"), ("strainer", "4.75")];

fn every_product() -> Vec<String> {
    let mut shelf = PRODUCTS.map(|(name, price)| format!("Steel {name} {price}")).to_vec();
    shelf.sort();
    shelf
}

fn page(title: &str, head: &str, body: &str) -> Reply {
    let menu = "<nav><a href=/>Home</a><a href=/all>All</a><a href=/about>About us</a></nav>";
    Reply::html(format!(
        "<html lang=en><title>{title} | Shop</title>{head}<body>{menu}<h1>{title}</h1>{body}"
    ))
}

/// A product's page without markup.
fn product(number: usize, head: &str, more: &str) -> Reply {
    let (name, price) = PRODUCTS[number];
    let body =
        format!("<p>Product code: S-10{number}<p class=price>{price} €<p><button>Add to cart</button></p>");
    page(&format!("Steel {name}"), head, &(body + more))
}

fn tiles(numbers: impl IntoIterator<Item = usize>, address: impl Fn(usize) -> String) -> String {
    let tile = |number: usize| {
        let ((name, price), address) = (PRODUCTS[number], address(number));
        format!(
            "<div class=product-thumb><h4><a href='{address}'>Steel {name}</a></h4><p class=price>{price} €</div>"
        )
    };
    numbers.into_iter().map(tile).collect()
}

/// The product that a path such as `/sale/kettle?from=1` ends with.
fn named(path: &str) -> Option<usize> {
    let last = path.split('?').next()?.rsplit('/').next()?;
    PRODUCTS.iter().position(|(name, _)| *name == last)
}

fn address(number: usize) -> String {
    format!("/{}", PRODUCTS[number].0)
}

/// A shop that has only links. Its list has two pages.
fn linked_shop(path: &str) -> Reply {
    match (path, named(path)) {
        ("/", _) => page("Welcome", "", ""),
        ("/about", _) => page("About us", "", "<p>We began with 500 € in 1999."),
        ("/all", _) => {
            page("All", "", &(tiles(0..3, address) + "<button data-next='/all?page=2'>More</button>"))
        }
        ("/all?page=2", _) => page("All", "", &tiles(3..5, address)),
        (_, Some(number)) => product(number, "", ""),
        _ => Reply::status(404),
    }
}
