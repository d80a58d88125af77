//! Hostile shops and a full disk, under caps on memory and time.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use mannerly_tests::{Output, Reply, Shop, Workdir, binary};

/// Runs the command in a shell that first sets limits.
fn run_limited(workdir: &Workdir, limits: &str, urls: &[String]) -> Output {
    let mut shell = Command::new("bash");
    shell.args(["-c", &format!("{limits} && exec \"$@\""), "bash"]).arg(binary());
    shell.args(["crawl", "--allow-private", "--threads", "4"]).args(urls);
    shell.current_dir(workdir.path()).env_remove("MANNERLY_DATABASE").output().unwrap().into()
}

/// A gigabyte of spaces in a megabyte of gzip members.
fn bomb() -> Vec<u8> {
    let mut member = GzEncoder::new(Vec::new(), Compression::best());
    member.write_all(&vec![b' '; 1 << 20]).unwrap();
    member.finish().unwrap().repeat(1024)
}

/// The start of a PNG that declares 60,000 by 60,000 pixels.
fn huge_png() -> Vec<u8> {
    let chunk = |body: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(body);
        [&(body.len() as u32 - 4).to_be_bytes(), body, &crc.sum().to_be_bytes()].concat()
    };
    let side = 60_000_u32.to_be_bytes();
    [
        b"\x89PNG\r\n\x1a\n".to_vec(),
        chunk(&[b"IHDR", &side[..], &side, &[8, 6, 0, 0, 0]].concat()),
        chunk(b"IDAT\x78\x01"),
    ]
    .concat()
}

/// A form that draws itself, which sends a reader round for ever.
const LOOPING_PDF: &str = "%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</XObject<</F 4 0 R>>>>>> endobj
4 0 obj <</Subtype/Form/Length 5>> stream\n/F Do\nendstream endobj
";

fn with_cross_references(objects: &str) -> String {
    let entries: String =
        (1..=4).map(|n| format!("{:010} 00000 n \n", objects.find(&format!("{n} 0 obj")).unwrap())).collect();
    let table = format!("xref\n0 5\n0000000000 65535 f \n{entries}trailer <</Size 5/Root 1 0 R>>");
    format!("{objects}{table}\nstartxref\n{}\n%%EOF", objects.len())
}

/// A shop with one hostile answer at `path`, and two good products.
fn hostile(path: &'static str, reply: Reply) -> Shop {
    Shop::with_products(3, move |hit| (hit.path == path).then(|| reply.clone()))
}

#[test]
fn hostile_shops_are_refused_and_the_others_carry_on() {
    let entities: String =
        (1..12).map(|n| format!("<!ENTITY e{n} '{}'>", format!("&e{};", n - 1).repeat(10))).collect();
    let laughs = format!(
        "<!DOCTYPE urlset [<!ENTITY e0 'ha'>{entities}]><urlset><url><loc>&e11;</loc></url></urlset>"
    );
    let with_image = r#"<script type="application/ld+json">
        {"@type":"Product","name":"Poster","image":"/huge.png","offers":{"price":"1.00","priceCurrency":"EUR"}}</script>"#;
    let pages = [
        Reply::html(bomb()).header("Content-Encoding", "gzip"),
        Reply::html("").stream(|out| (0..1_000_000).try_for_each(|_| out.write_all(&[b'x'; 4096]))),
        Reply::html("").stream(|out| {
            (0..600)
                .try_for_each(|_| out.write_all(b"x").map(|()| std::thread::sleep(Duration::from_secs(1))))
        }),
        Reply::html(format!("<script type=\"application/ld+json\">{}</script>", "[".repeat(1_000_000))),
        Reply::html(format!(
            "<p itemscope itemtype=\"https://schema.org/Product\">{}",
            "<div>".repeat(1_000_000)
        )),
    ]
    .map(|reply| hostile("/p/0", reply));
    let sitemaps =
        [bomb(), format!("<urlset>{}", "<url>".repeat(1_000_000)).into_bytes(), laughs.into_bytes()]
            .map(|body| hostile("/sitemap.xml", Reply::ok("application/xml", body)));
    let poster = Shop::with_products(3, move |hit| match hit.path.as_str() {
        "/p/0" => Some(Reply::html(with_image)),
        "/huge.png" => Some(Reply::ok("image/png", huge_png())),
        _ => None,
    });
    let healthy = Shop::with_products(3, |_| None);

    let workdir = Workdir::new("rotation", "response.page_deadline = '5s'");
    let urls: Vec<_> =
        pages.iter().chain(&sitemaps).chain([&poster, &healthy]).map(|shop| shop.url("/")).collect();
    let output = run_limited(&workdir, "ulimit -d 262144 -t 60", &urls);
    assert_eq!(output.code, 0, "{output:#?}");
    let offers = |shop: &Shop| workdir.json(&["offers", &shop.site()]).len();
    assert_eq!(pages.each_ref().map(offers), [2; 5], "{output:#?}");
    assert_eq!((offers(&poster), offers(&healthy)), (3, 3));
    assert!(poster.paths().contains(&"/huge.png".to_owned()));
}

#[test]
fn a_pdf_that_crashes_its_reader_loses_only_itself() {
    let menu = "<h1>Carta</h1><ul><li>Tortilla de patatas 6,50 €</li><li>Croquetas de jamón 7,00 €</li>
        <li>Ensalada mixta 5,00 €</li></ul><a href='/carta.pdf'>Carta</a> <a href='/menu.pdf'>Menú</a>";
    let shop = Shop::serving(&[
        ("/", Reply::html(menu)),
        ("/carta.pdf", Reply::ok("application/pdf", with_cross_references(LOOPING_PDF))),
        (
            "/menu.pdf",
            Reply::ok("application/pdf", with_cross_references(&LOOPING_PDF.replace("/F Do", "1 Tf "))),
        ),
    ]);
    let workdir = Workdir::new("menus", "");
    let output = run_limited(&workdir, "ulimit -t 60", &[shop.url("/")]);
    assert_eq!(output.code, 0, "{output:#?}");
    assert_eq!(shop.paths().iter().filter(|path| path.ends_with(".pdf")).count(), 2);
    assert_eq!(workdir.json(&["offers"]).len(), 3);
}

#[test]
fn a_full_disk_stops_the_crawl_and_loses_nothing_stored() {
    let (first, second) = (Shop::with_products(3, |_| None), Shop::with_products(250, |_| None));
    let workdir = Workdir::new("rotation", "pace.interval = '1ms'");
    workdir.crawl(&[&first.url("/")]);
    // A cap on file size fails writes as a full disk does, and needs no privileges.
    let output = run_limited(&workdir, "trap '' XFSZ && ulimit -f 600", &[second.url("/")]);
    assert!(output.code == 1 && output.stderr.contains("mannerly-data"), "{output:#?}");
    assert!(second.hits().len() < 250);
    assert_eq!(workdir.json(&["offers", &first.site()]).len(), 3);
    assert_eq!(
        workdir.json(&["receipts", &second.site()]).len(),
        second.hits().len(),
        "a request has no receipt"
    );
    workdir.crawl(&[&second.url("/")]);
    assert!(workdir.json(&["offers", &second.site()]).len() >= 230);
}
