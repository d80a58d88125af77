//! Five invented shops, one for each preset. Each also offers a path that its crawler must not request.

use mannerly_extract::pdf;
use serde_json::json;

use super::server::Document;

const HTML: &str = "text/html; charset=utf-8";
const JSON: &str = "application/json";
const TEXT: &str = "text/plain";

pub struct Shop {
    pub preset: &'static str,
    pub host: &'static str,
    pub about: &'static str,
    pub start: &'static str,
    /// A path that must stay unvisited, and why.
    pub off_limits: (&'static str, &'static str),
    pub documents: fn(&str) -> Vec<Document>,
}

pub const SHOPS: [Shop; 5] = [
    Shop {
        preset: "feeds",
        host: "kaffehjornet.example",
        about: "a shop API, found by probing",
        start: "/",
        off_limits: ("/products/espresso", "a product page"),
        documents: coffee_shop,
    },
    Shop {
        preset: "nightly",
        host: "fjallboden.example",
        about: "category, product and terms pages",
        start: "/",
        off_limits: ("/kassa", "the checkout"),
        documents: outdoor_shop,
    },
    Shop {
        preset: "rotation",
        host: "kuchynka.example",
        about: "the product pages in a sitemap",
        start: "/",
        off_limits: ("/velkoobchod/hrnec", "disallowed by robots.txt"),
        documents: kitchen_shop,
    },
    Shop {
        preset: "menus",
        host: "la-aceituna.example",
        about: "a restaurant's menu",
        start: "/",
        off_limits: ("/paella.jpg", "a photo"),
        documents: restaurant,
    },
    Shop {
        preset: "weekly",
        host: "nordlysmat.example",
        about: "a grocer's leaflet in PDF",
        start: "/kundeavis.pdf",
        off_limits: ("/", "not on the list"),
        documents: grocer,
    },
];

fn page(title: &str, head: &str, body: &str) -> Vec<u8> {
    format!("<!doctype html><html><head><title>{title}</title>{head}</head><body><h1>{title}</h1>{body}</body></html>")
        .into_bytes()
}

fn links(targets: &[(&str, &str)]) -> String {
    targets.iter().map(|(path, text)| format!("<p><a href=\"{path}\">{text}</a></p>")).collect()
}

fn product(path: &'static str, name: &str, price: &str, currency: &str) -> Document {
    let offer =
        json!({"@type": "Offer", "price": price, "priceCurrency": currency, "availability": "InStock"});
    let product =
        json!({"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer});
    (path, HTML, page(name, &format!("<script type=\"application/ld+json\">{product}</script>"), ""))
}

fn sitemap(origin: &str, paths: &[&str]) -> Document {
    let entries: String = paths.iter().map(|path| format!("<url><loc>{origin}{path}</loc></url>")).collect();
    let list = format!("<urlset xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">{entries}</urlset>");
    ("/sitemap.xml", "application/xml", list.into_bytes())
}

fn coffee_shop(origin: &str) -> Vec<Document> {
    let products = json!({"products": [
        {"id": 1, "title": "Espressobønner", "handle": "espresso", "variants": [
            {"id": 11, "title": "250 g", "price": "69.00", "available": true},
            {"id": 12, "title": "1 kg", "price": "219.00", "compare_at_price": "249.00", "available": true},
        ]},
        {"id": 2, "title": "Stempelkande", "handle": "stempelkande", "variants": [
            {"id": 21, "title": "Default Title", "price": "299.95", "available": false},
        ]},
    ]});
    vec![
        ("/products.json", JSON, products.to_string().into_bytes()),
        ("/meta.json", JSON, json!({"currency": "DKK"}).to_string().into_bytes()),
        sitemap(origin, &["/products/espresso"]),
        product("/products/espresso", "Espressobønner", "69.00", "DKK"),
    ]
}

fn outdoor_shop(origin: &str) -> Vec<Document> {
    let front = links(&[("/vandring", "Vandring"), ("/kopvillkor", "Köpvillkor"), ("/kassa", "Kassa")]);
    let category = links(&[("/termos", "Termos"), ("/ryggsack?utm_source=list", "Ryggsäck")]);
    vec![
        ("/", HTML, page("Fjällboden", "", &front)),
        ("/vandring", HTML, page("Vandring", "", &category)),
        ("/kopvillkor", HTML, page("Köpvillkor", "", "<p>Alla priser anges inklusive moms.</p>")),
        sitemap(origin, &["/termos"]),
        product("/termos", "Termos 0,75 l", "349.00", "SEK"),
        product("/ryggsack", "Ryggsäck 40 l", "1295.00", "SEK"),
    ]
}

fn kitchen_shop(origin: &str) -> Vec<Document> {
    let robots = format!("User-agent: *\nDisallow: /velkoobchod/\nSitemap: {origin}/sitemap.xml\n");
    vec![
        ("/robots.txt", TEXT, robots.into_bytes()),
        sitemap(origin, &["/panev", "/velkoobchod/hrnec", "/nuz", "/prkenko"]),
        product("/panev", "Litinová pánev 26 cm", "890.00", "CZK"),
        product("/nuz", "Kuchařský nůž", "1249.00", "CZK"),
        product("/prkenko", "Dubové prkénko", "459.00", "CZK"),
        product("/velkoobchod/hrnec", "Hrnec 20 l", "1990.00", "CZK"),
    ]
}

fn restaurant(_: &str) -> Vec<Document> {
    let front =
        links(&[("/paella.jpg", "Nuestra paella"), ("/reservas", "Reservas"), ("/carta", "La carta")]);
    let menu = "<h2>Tapas</h2><ul><li>Patatas bravas 5,50 €</li><li>Croquetas de jamón 7,00 €</li>\
        <li>Tortilla de patatas 6,20 €</li></ul><h2>Postres</h2><ul><li>Flan casero 4,50 €</li></ul>";
    vec![("/", HTML, page("La Aceituna", "", &front)), ("/carta", HTML, page("Carta", "", menu))]
}

fn grocer(_: &str) -> Vec<Document> {
    let leaflet = pdf::sample::write(&[
        (40.0, 800.0, 18.0, "Ukens tilbud"),
        (40.0, 700.0, 14.0, "Kyllingfilet"),
        (40.0, 685.0, 9.0, "700 g"),
        (40.0, 674.0, 9.0, "Før kr 119,90"),
        (40.0, 625.0, 48.0, "89"),
        (95.0, 643.0, 22.0, "90"),
        (320.0, 700.0, 14.0, "Eplemost"),
        (320.0, 685.0, 9.0, "1,5 l + pant"),
        (320.0, 625.0, 48.0, "29"),
        (375.0, 643.0, 22.0, "90"),
    ]);
    let front = links(&[("/kundeavis.pdf", "Kundeavis")]);
    vec![("/kundeavis.pdf", "application/pdf", leaflet), ("/", HTML, page("Ukens tilbud", "", &front))]
}
