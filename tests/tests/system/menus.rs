//! Finding a restaurant's menu behind an unhelpful front page, and saying why a menu gave nothing.

use mannerly_extract::pdf::sample;
use mannerly_tests::{Reply, Shop, Workdir};

use crate::discovering::{links, shelf};

const MENU: &str = "<html><h1>Carta</h1><p>Patatas bravas 5,50 €<p>Tortilla 6,20 €";
const DISHES: [&str; 2] = ["Patatas bravas 5.50", "Tortilla 6.20"];

fn refresh(target: &str) -> Reply {
    Reply::html(format!("<html><META HTTP-EQUIV=Refresh CONTENT=\"0; URL='{target}'\">"))
}

#[test]
fn a_front_page_that_is_only_a_refresh_is_followed() {
    let shop = Shop::serving(&[
        ("/", refresh("es/inicio")),
        ("/es/inicio", links(["/carta"])),
        ("/carta", Reply::html(MENU)),
    ]);
    let work = Workdir::new("menus", "");
    work.crawl(&[&shop.url("/")]);
    assert_eq!(shop.paths(), ["/robots.txt", "/", "/es/inicio", "/carta"]);
    assert_eq!(shelf(&work), DISHES);
}

#[test]
fn a_chain_of_refreshes_ends() {
    let shop = Shop::serving(&[("/", refresh("/1")), ("/1", refresh("/2")), ("/2", refresh("/3"))]);
    Workdir::new("menus", "").crawl(&[&shop.url("/")]);
    assert_eq!(shop.paths(), ["/robots.txt", "/", "/1", "/2"]);
}

#[test]
fn a_noindex_front_page_gives_its_links_and_nothing_else() {
    for (rules, dishes) in [("noindex", &DISHES[..]), ("noindex, nofollow", &[])] {
        let front =
            format!("<html><meta name=robots content='{rules}'><a href=/carta>Carta</a><p>Flan 4,00 €");
        let shop = Shop::serving(&[("/", Reply::html(front)), ("/carta", Reply::html(MENU))]);
        let work = Workdir::new("menus", "");
        work.crawl(&[&shop.url("/")]);
        work.run(&["reextract"]);
        assert_eq!(shelf(&work), dishes, "{rules}");
        assert_eq!(shop.paths().contains(&"/carta".to_owned()), !dishes.is_empty());
    }
}

#[test]
fn a_scan_and_a_picture_are_named() {
    let scan = sample::assemble(&[
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 9 9] /Contents 4 0 R /Resources << /XObject << /I 5 0 R >> >> >>",
        "<< /Length 5 >>\nstream\n/I Do\nendstream",
        "<< /Subtype /Image /Width 1 /Height 1 /Length 1 >>\nstream\nx\nendstream",
    ]);
    let shop = Shop::serving(&[
        ("/", links(["/carta", "/vinos.pdf"])),
        ("/carta", Reply::html("<html><img src=/logo.png><img src=/img/menu-2.jpg>")),
        ("/vinos.pdf", Reply::ok("application/pdf", scan.clone())),
    ]);
    let work = Workdir::new("menus", "");
    let said = work.crawl(&[&shop.url("/")]).stderr;
    assert!(said.contains("/vinos.pdf: the PDF is a scan or a picture"), "{said}");
    assert!(
        said.contains(&format!("the menu seems to be a picture ({})", shop.url("/img/menu-2.jpg"))),
        "{said}"
    );
    assert!(!shop.paths().contains(&"/img/menu-2.jpg".to_owned()));

    std::fs::write(work.path().join("scan.pdf"), scan).unwrap();
    assert!(work.run(&["extract", "scan.pdf"]).stderr.contains("the PDF is a scan or a picture"));
}
