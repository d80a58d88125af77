//! Telling a challenge from an ordinary page.

use std::path::Path;
use std::process::Command;

use mannerly_core::Cause;

use crate::crawler::*;
use crate::policies::*;

fn is_challenge(reply: Reply) -> bool {
    Crawler::new(plain()).get_with("a.dk/1", reply) == failed(Cause::Challenge)
}

#[test]
fn a_vendors_header_marks_a_challenge_on_any_status() {
    for (code, name, value) in [
        (429, "cf-mitigated", "challenge"),
        (403, "CF-Mitigated", "Challenge"),
        (405, "x-amzn-waf-action", "captcha"),
        (202, "x-amzn-waf-action", "challenge"),
        (429, "x-vercel-mitigated", "challenge"),
        (403, "x-dd-b", "1"),
    ] {
        assert!(is_challenge(status(code).header(name, value)), "{name}");
    }
    assert!(!is_challenge(page().header("x-datadome", "protected").header("x-iinfo", "1")));
}

#[test]
fn a_nearly_empty_page_with_a_marker_is_a_challenge() {
    for body in [
        "<html><head><title>Just a moment...</title></head></html>",
        "\u{feff}\n<html><script>window._cf_chl_opt = {}</script>Wait</html>",
        "<html><script>var dd={host:'geo.captcha-delivery.com'}</script></html>",
        "<html><script src=\"/_Incapsula_Resource?a=1\"></script><body></body></html>",
        "<html><div id=\"px-captcha\"></div></html>",
        "<form action=\"/errors/validateCaptcha\">Type the characters</form>",
    ] {
        // Each amount of padding splits the marker at another place.
        for padding in (900..1000).step_by(7) {
            assert!(is_challenge(text(&body.replacen('<', &format!("{:padding$}<", ""), 1))), "{body}");
        }
        assert!(is_challenge(status(503).body(body)), "{body}");
    }
}

#[test]
fn a_captcha_or_protection_script_on_an_ordinary_page_is_no_challenge() {
    let prose = "A kettle of brushed steel. ".repeat(60);
    for body in [
        "<html><h1>Kettle</h1><div class=\"g-recaptcha\"></div></html>".into(),
        "<html><script src=\"/cdn-cgi/challenge-platform/main.js\"></script><h1>Kettle</h1></html>".into(),
        "<form>Show that you are human<textarea></textarea></form>".into(),
        "<div id=\"px-captcha\"></div><script type=\"application/ld+json\">{}</script>".into(),
        "{\"note\": \"px-captcha\"}".into(),
        format!("<script src=\"/_Incapsula_Resource\"></script><p>{}</p>", &prose[..200]),
        format!("<div id=\"px-captcha\"></div><p>{prose}</p>"),
    ] {
        assert!(!is_challenge(text(&body)), "{body}");
    }
}

#[test]
#[ignore = "needs MANNERLY_TEST_DATA and gzip"]
fn no_real_product_page_is_a_challenge() {
    let data = std::env::var_os("MANNERLY_TEST_DATA").expect("MANNERLY_TEST_DATA is unset");
    let files = Path::new(&data).join("product-benchmark/html").read_dir().unwrap();
    let files: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(files.len() > 50, "{}", files.len());
    for file in files {
        let unpacked = Command::new("gzip").arg("-dc").arg(&file).output().unwrap();
        assert!(unpacked.status.success());
        assert_eq!(
            Crawler::new(plain()).get_with("a.dk/1", page().body(unpacked.stdout)),
            USABLE,
            "{file:?}"
        );
    }
}
