//! The HTML tag scanner beside lol_html, on the pages of the product benchmark.
//!
//! `MANNERLY_TEST_DATA=DIR cargo bench -p mannerly-benches --features html --bench html`

use std::cell::Cell;
use std::error::Error;
use std::io::Read;
use std::path::PathBuf;

use lol_html::{HtmlRewriter, Settings, element};
use mannerly_benches::timing::{Entrant, race};
use mannerly_extract::html;

/// What every product page is searched for.
const NAMES: [&str; 6] = ["script", "meta", "link", "base", "title", "h1"];

fn main() -> Result<(), Box<dyn Error>> {
    let data = PathBuf::from(std::env::var_os("MANNERLY_TEST_DATA").ok_or("MANNERLY_TEST_DATA is not set")?);
    let mut pages = Vec::new();
    for file in std::fs::read_dir(data.join("product-benchmark/html"))? {
        let mut page = Vec::new();
        flate2::read::GzDecoder::new(std::fs::File::open(file?.path())?).read_to_end(&mut page)?;
        pages.push(String::from_utf8_lossy(&page).into_owned());
    }
    let ours = || pages.iter().map(|page| html::tags_named(page, &NAMES).count()).sum::<usize>();
    let theirs = || pages.iter().map(|page| count_with_lol_html(page)).sum::<usize>();
    if ours() != theirs() {
        return Err(format!("mannerly finds {} tags, and lol_html {}", ours(), theirs()).into());
    }
    let bytes = pages.iter().map(String::len).sum();
    let timings = race(bytes, vec![Entrant::new("mannerly", ours), Entrant::new("lol_html", theirs)]);
    timings.iter().for_each(|timing| println!("{}: {:.2} ns a byte", timing.name, timing.nanos));
    println!("ratio html-scan {:.1}", timings[1].nanos / timings[0].nanos);
    Ok(())
}

fn count_with_lol_html(page: &str) -> usize {
    let count = Cell::new(0);
    let handler = element!(NAMES.join(","), |_| {
        count.set(count.get() + 1);
        Ok(())
    });
    let settings = Settings::new().append_element_content_handler(handler).with_strict(false);
    let mut rewriter = HtmlRewriter::new(settings, |_: &[u8]| {});
    rewriter.write(page.as_bytes()).and_then(|()| rewriter.end()).map_or(0, |()| count.get())
}
