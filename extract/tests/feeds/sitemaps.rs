use mannerly_extract::format::{Format, sniff};
use mannerly_extract::{Context, sitemap};

use crate::{gzipped, listing, rss, utf16};

const CLEAN: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><image:image><image:loc>https://cdn.example/a.jpg</image:loc></image:image><loc>https://shop.example/a</loc></url>
<url><loc>https://shop.example/b?x=1&amp;copy=2</loc></url>
</urlset>"#;
const URLS: [&str; 2] = ["https://shop.example/a", "https://shop.example/b?x=1&copy=2"];

#[track_caller]
fn assert_same_urls(bytes: impl AsRef<[u8]>) {
    let (urls, result) = listing(bytes);
    result.unwrap();
    assert_eq!(urls, URLS);
}

#[test]
fn plain_gzipped_and_gzipped_again_give_the_same_urls() {
    assert_same_urls(CLEAN);
    assert_same_urls(gzipped(CLEAN));
    assert_same_urls(gzipped(gzipped(CLEAN)));
}

#[test]
fn untidy_files_give_the_same_urls() {
    assert_same_urls(format!(
        "\u{feff}\r\n{}",
        CLEAN.replace("<loc>", "<loc>\n  ").replace("</loc>", " \n</loc>")
    ));
    assert_same_urls(CLEAN.replace("&amp;", "&"));
    assert_same_urls(CLEAN.replace("<loc>https://shop.example", "<loc>"));
    assert_same_urls(format!("{CLEAN}<br>served from cache <!-- "));
    assert_same_urls(utf16(CLEAN));
}

#[test]
fn text_rss_and_atom_are_sitemaps() {
    let [a, b] = URLS;
    assert_same_urls(gzipped(format!("{a}\r\n\r\nmailto:a@shop.example\n{b}")));
    assert_same_urls(format!(
        "<rss><channel><link>/</link><item><link>{a}</link></item><item><guid>{b}</guid></item></channel></rss>"
    ));
    assert_same_urls(format!(
        r#"<feed><entry><link rel="edit" href="/e"/><link href="{a}"/></entry><entry><link href="{b}"/></entry></feed>"#
    ));
}

#[test]
fn an_index_names_sitemaps() {
    let index = "<sitemapindex><sitemap><loc>https://shop.example/1.xml</loc><lastmod>2026-01-02</lastmod></sitemap></sitemapindex>";
    let mut entries = Vec::new();
    sitemap::read(index.as_bytes(), &Context::default(), |entry| {
        entries.push((entry.is_sitemap, entry.url.to_string()))
    })
    .unwrap();
    assert_eq!(entries, [(true, "https://shop.example/1.xml".into())]);
}

#[test]
fn a_file_cut_anywhere_is_an_error_and_gives_no_wrong_url() {
    for whole in [CLEAN.as_bytes().to_vec(), gzipped(CLEAN), gzipped(URLS.join("\n"))] {
        for end in 0..whole.len() {
            let (urls, result) = listing(&whole[..end]);
            assert!(result.is_err(), "cut at {end}");
            assert_eq!(urls, URLS[..urls.len()]);
        }
    }
}

#[test]
fn an_error_page_is_not_a_sitemap() {
    for page in ["<!doctype html><html><body>Gone</body></html>", "Not found", "{}"] {
        assert!(listing(page).1.unwrap_err().to_string().starts_with("not a sitemap"));
    }
}

#[test]
fn the_content_tells_the_format() {
    for (start, format) in [
        (CLEAN, Format::Sitemap),
        (&CLEAN[..130], Format::Sitemap),
        (URLS[0], Format::Sitemap),
        ("<rss><channel><item><title>News</title></item>", Format::Sitemap),
        (&rss(&[]), Format::Feed),
        ("<SHOP><SHOPITEM>", Format::Feed),
        ("# export\nid;title;price\n", Format::Feed),
        ("\u{feff} [{", Format::Json),
        ("<!DOCTYPE html><title>Shop", Format::Html),
        ("<?xml version='1.0'?><html>", Format::Html),
        ("<div itemscope>", Format::Html),
        ("%PDF-1.7", Format::Pdf),
        ("hello", Format::Unknown),
        ("", Format::Unknown),
    ] {
        assert_eq!(sniff(start.as_bytes()), format, "{start}");
    }
    assert_eq!(sniff(&gzipped(CLEAN)), Format::Gzip);
}
