//! robots.txt files and paths to check against them: real ones if they are at hand, else generated.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use fastrand::Rng;

/// A bot that no file names.
pub const AGENT: &str = "ShopCompareBot";

/// One site's file, and paths on that site.
pub struct Site {
    /// The text of robots.txt. It is valid UTF-8, because one peer takes nothing else.
    pub file: String,
    /// Paths with their queries.
    pub paths: Vec<String>,
}

/// The sites of one run.
pub struct Workload {
    /// Where they came from.
    pub source: &'static str,
    /// The sites.
    pub sites: Vec<Site>,
}

impl Workload {
    /// The corpus under `MANNERLY_TEST_DATA`, unpacked in `scratch`; without that variable, generated sites.
    pub fn load(scratch: &Path) -> Result<Self, Box<dyn Error>> {
        Ok(match std::env::var_os("MANNERLY_TEST_DATA") {
            Some(data) => {
                Self { source: "real corpus", sites: corpus(&Path::new(&data).join("robots"), scratch)? }
            }
            None => {
                let mut rng = Rng::with_seed(9309);
                let sites = (0..4000).map(|_| generated_site(&mut rng)).collect();
                Self { source: "generated (set MANNERLY_TEST_DATA for the real corpus)", sites }
            }
        })
    }
}

fn corpus(data: &Path, scratch: &Path) -> Result<Vec<Site>, Box<dyn Error>> {
    std::fs::create_dir_all(scratch)?;
    run(Command::new("tar").arg("-xJf").arg(data.join("corpus.tar.xz")).arg("-C").arg(scratch))?;
    let verdicts = run(Command::new("xz").arg("-dc").arg(data.join("verdicts.tsv.xz")))?;
    let rows: Vec<(&str, &str)> =
        verdicts.lines().filter_map(|row| row.rsplit_once('\t')?.0.split_once('\t')).collect();
    let site = |rows: &[(&str, &str)]| {
        let file = std::fs::read(scratch.join("corpus").join(rows[0].0))?;
        let paths = rows.iter().map(|&(_, path)| path.to_owned()).collect();
        Ok(Site { file: String::from_utf8_lossy(&file).into_owned(), paths })
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(site).collect()
}

fn run(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn word(rng: &mut Rng) -> &'static str {
    const WORDS: [&str; 24] = [
        "account", "admin", "api", "blog", "brand", "cart", "catalog", "category", "checkout", "compare",
        "en", "feed", "filter", "images", "login", "media", "order", "page", "print", "products", "search",
        "sort", "tag", "wishlist",
    ];
    WORDS[rng.usize(..WORDS.len())]
}

/// A pattern that has a wildcard 18% of the time, as real ones do.
fn pattern(rng: &mut Rng) -> String {
    match rng.u8(..100) {
        0..8 => format!("/*?{}=", word(rng)),
        8..15 => format!("/{}/*/{}", word(rng), word(rng)),
        15..18 => format!("/*.{}$", word(rng)),
        18..45 => format!("/{}/", word(rng)),
        _ => format!("/{}/{}-{}", word(rng), word(rng), rng.u16(..500)),
    }
}

/// Rule counts follow the real spread: a median of 10, 68 at the 90th percentile and 281 at the 99th.
fn generated_site(rng: &mut Rng) -> Site {
    let rules = match rng.u8(..100) {
        0..50 => rng.usize(1..=10),
        50..75 => rng.usize(10..=28),
        75..90 => rng.usize(28..=68),
        90..99 => rng.usize(68..=281),
        _ => rng.usize(281..=2000),
    };
    let patterns: Vec<String> = (0..rules).map(|_| pattern(rng)).collect();
    let mut file =
        String::from("# Please crawl gently.\nUser-agent: OtherBot\nDisallow: /\n\nUser-agent: *\n");
    for pattern in &patterns {
        file += &format!("{}: {pattern}\n", if rng.u8(..10) == 0 { "Allow" } else { "Disallow" });
    }
    file += "\nSitemap: https://shop.example/sitemap.xml\n";
    let path = |n: usize| match n % 3 {
        0 => patterns[rng.usize(..rules)].replace('*', word(rng)).replace('$', ""),
        1 => format!("/products/{}-{}-{}", word(rng), word(rng), rng.u32(..100_000)),
        _ => format!("/{}/{}?page={}", word(rng), word(rng), rng.u8(..)),
    };
    Site { file, paths: (0..15).map(path).collect() }
}
