//! Hostile shops and a full disk, under caps on memory and time.

use std::io::Write;
use std::process::Command;
use std::time::Duration;

use flate2::{Compression, write::GzEncoder};
use mannerly_extract::pdf;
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

/// One page that draws the first of these forms. Each form's `/F` is the next, and the last one's is itself.
fn pdf_of_forms(forms: &[&str]) -> Reply {
    let resources =
        |next: usize| format!("/Resources<</XObject<</F {} 0 R>>>>", 4 + next.min(forms.len() - 1));
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
        format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R{}>>", resources(1)),
    ];
    objects.extend((1..).zip(forms).map(|(next, content)| {
        format!("<</Subtype/Form/Length {}{}>> stream\n{content}\nendstream", content.len(), resources(next))
    }));
    Reply::ok(
        "application/pdf",
        pdf::sample::assemble(&objects.iter().map(String::as_str).collect::<Vec<_>>()),
    )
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
    // Deep JSON-LD is only left out, as the page may have other markup.
    let refused_pages = [0, 1, 2, 4].map(|index| pages[index].url("/p/0"));
    let refused_sitemaps = sitemaps.each_ref().map(|shop| shop.url("/sitemap.xml"));
    for url in refused_pages.iter().chain(&refused_sitemaps).chain([&poster.url("/huge.png")]) {
        assert!(output.stderr.contains(url), "{url} is not reported: {output:#?}");
    }
    assert!(poster.paths().contains(&"/huge.png".to_owned()));
}

#[test]
fn a_pdf_that_crashes_its_reader_or_never_ends_loses_only_itself() {
    let menu = "<h1>Carta</h1><ul><li>Tortilla de patatas 6,50 €</li><li>Croquetas de jamón 7,00 €</li>
        <li>Ensalada mixta 5,00 €</li></ul><a href='/carta.pdf'>Carta</a>";
    let thousand = "/F Do ".repeat(1000);
    let cases = [
        (pdf_of_forms(&["/F Do"]), "nested"),
        (pdf_of_forms(&["BT 1 Td ET"]), "damaged"),
        // A million drawings of a megabyte each.
        (pdf_of_forms(&[&thousand, &thousand, &" ".repeat(1 << 20)]), "more than 2 s"),
    ];
    let shops = cases
        .each_ref()
        .map(|(pdf, _)| Shop::serving(&[("/", Reply::html(menu)), ("/carta.pdf", pdf.clone())]));
    let healthy = Shop::serving(&[("/", Reply::html(menu))]);

    let workdir = Workdir::new("menus", "");
    let urls: Vec<_> = shops.iter().chain([&healthy]).map(|shop| shop.url("/")).collect();
    let output = run_limited(&workdir, "export MANNERLY_PDF_SECONDS=2 && ulimit -d 524288 -t 60", &urls);
    assert_eq!(output.code, 0, "{output:#?}");
    for (shop, (_, cause)) in shops.iter().zip(&cases) {
        let is_reported = |line: &str| line.contains(&shop.url("/carta.pdf")) && line.contains(cause);
        assert!(output.stderr.lines().any(is_reported), "{cause}: {output:#?}");
    }
    for shop in shops.iter().chain([&healthy]) {
        assert_eq!(workdir.json(&["offers", &shop.site()]).len(), 3);
    }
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
