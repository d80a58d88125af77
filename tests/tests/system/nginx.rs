//! Crawls of a real nginx, judged by its access log. `.ci/nginx` starts it.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use flate2::{Compression, write::GzEncoder};
use mannerly_tests::Workdir;

const ROBOTS: &str = "User-agent: *\nDisallow: /private\nCrawl-delay: 1\n";

struct Nginx {
    root: PathBuf,
    url: String,
    resolve: String,
}

struct Line {
    started: f64,
    ended: f64,
    fields: Vec<String>,
}

fn folder() -> PathBuf {
    std::env::var_os("MANNERLY_NGINX").expect("run this test through .ci/nginx").into()
}

impl Nginx {
    fn shop(host: &str, https: bool) -> Self {
        let url = if https { format!("https://{host}:8443") } else { format!("http://{host}:8480") };
        let root = folder().join("www").join(host);
        fs::create_dir_all(root.join("p")).unwrap();
        // nginx's workers are not root, and write the logs here.
        fs::set_permissions(&root, fs::Permissions::from_mode(0o777)).unwrap();
        let write = |path: &str, bytes: &[u8]| fs::write(root.join(path), bytes).unwrap();
        write("robots.txt", format!("{ROBOTS}Sitemap: {url}/index.xml\n").as_bytes());
        write(
            "index.xml",
            format!("<sitemapindex><sitemap><loc>{url}/products.xml.gz</loc></sitemap></sitemapindex>")
                .as_bytes(),
        );
        let listed = ["/p/tea.html", "/private/pot.html", "/cart", "/moved"]
            .map(|path| format!("<url><loc>{url}{path}</loc></url>"));
        let mut sitemap = GzEncoder::new(Vec::new(), Compression::fast());
        write!(sitemap, "<urlset>{}</urlset>", listed.concat()).unwrap();
        write("products.xml.gz", &sitemap.finish().unwrap());
        for (name, price) in [("tea", "4.50"), ("moved", "12.00")] {
            let product = format!(
                r#"{{"@type":"Product","name":"{name}","offers":{{"price":"{price}","priceCurrency":"EUR"}}}}"#
            );
            write(
                &format!("p/{name}.html"),
                format!(r#"<script type="application/ld+json">{product}</script>"#).as_bytes(),
            );
        }
        Self { root, url, resolve: format!("{host}:127.0.80.1") }
    }

    fn crawl(&self, flags: &[&str]) -> Workdir {
        let workdir = Workdir::new("rotation", "");
        workdir.crawl(&[&["--resolve", &self.resolve, &self.url], flags].concat());
        workdir
    }

    fn log(&self) -> Vec<Line> {
        let line = |text: &str| {
            let fields: Vec<_> = text.split('\t').map(str::to_owned).collect();
            let [ended, took] = [0, 1].map(|at| fields[at].parse::<f64>().unwrap());
            Line { started: ended - took, ended, fields }
        };
        fs::read_to_string(self.root.join("timed.log")).unwrap_or_default().lines().map(line).collect()
    }

    fn assert_polite_crawl(&self, workdir: &Workdir) {
        let log = self.log();
        let mut paths: Vec<_> = log.iter().map(|line| line.fields[3].as_str()).collect();
        assert_eq!(paths[..3], ["/robots.txt", "/index.xml", "/products.xml.gz"]);
        paths[3..].sort_unstable();
        assert_eq!(paths[3..], ["/moved", "/p/moved.html", "/p/tea.html"]);
        assert!(
            log.windows(2).all(|pair| pair[1].started - pair[0].ended >= 1.0),
            "a gap under the Crawl-delay"
        );
        assert!(log.iter().all(|line| line.fields[2] == "GET" && line.fields[5].contains("TestBot")));
        assert_ne!(log[0].fields[6], "-", "robots.txt did not travel gzipped");
        let mut prices: Vec<_> =
            workdir.json(&["offers"]).iter().map(|offer| offer["price"].to_string()).collect();
        prices.sort();
        assert_eq!(prices, ["\"12.00\"", "\"4.50\""]);
        assert_eq!(workdir.json(&["receipts"]).len(), log.len());
    }
}

#[test]
#[ignore = "needs nginx"]
fn a_crawl_over_http_is_polite() {
    let nginx = Nginx::shop("plain.example", false);
    nginx.assert_polite_crawl(&nginx.crawl(&[]));
}

#[test]
#[ignore = "needs nginx"]
fn a_crawl_over_https_is_polite_and_verifies_the_certificate() {
    let ca_file = folder().join("ca.pem");
    let trusting = ["--ca-file", ca_file.to_str().unwrap()];
    let (nginx, misnamed) = (Nginx::shop("secure.example", true), Nginx::shop("misnamed.example", true));
    nginx.crawl(&[]);
    misnamed.crawl(&trusting);
    assert!(nginx.log().is_empty() && misnamed.log().is_empty(), "a request went to an unverified server");
    nginx.assert_polite_crawl(&nginx.crawl(&trusting));
    let log = nginx.log();
    let connections: Vec<_> = log.chunk_by(|one, next| one.fields[7] == next.fields[7]).collect();
    assert!((2..log.len()).contains(&connections.len()), "no connection was used again");
    assert!(connections[1..].iter().all(|lines| lines[0].fields[8] == "r"), "a TLS session was not resumed");
}

#[test]
#[ignore = "needs nginx"]
fn the_audit_passes_our_crawl_and_finds_each_breach_planted_in_its_log() {
    let nginx = Nginx::shop("audited.example", false);
    let workdir = nginx.crawl(&[]);
    let log = fs::read_to_string(nginx.root.join("combined.log")).unwrap();
    let robots = nginx.root.join("robots.txt");
    let audit = |policy: &str, log: &str| -> Vec<(usize, String)> {
        workdir.set_policy("rotation", policy);
        fs::write(workdir.path().join("access.log"), log).unwrap();
        let output =
            workdir.run(&["audit", "access.log", "--format=csv", "--robots", robots.to_str().unwrap()]);
        let rows = output.stdout.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
        let found: Vec<_> = rows.map(|cells| (cells[0].parse().unwrap(), cells[3].to_owned())).collect();
        assert_eq!(output.code, i32::from(!found.is_empty()), "{output:#?}");
        assert!(output.stderr.starts_with(&format!("{} request", log.lines().count())), "{output:#?}");
        found
    };
    let lines: Vec<_> = log.split_inclusive('\n').collect();
    let last = lines.len();
    let planted = |number: usize, old: &str, new: &str| {
        let line = lines[number - 1].replacen(old, new, 1);
        [&lines[..number - 1], &[line.as_str()], &lines[number..]].concat().concat()
    };
    let only = |number, breach: &str| [(number, breach.to_owned())];

    assert_eq!(audit(&format!("budget.requests = {last}"), &log), []);
    assert_eq!(audit("", &(log.clone() + lines[last - 1])), only(last + 1, "gap"));
    assert_eq!(audit("", &planted(2, "GET", "POST")), only(2, "method"));
    assert_eq!(audit("", &planted(3, "GET /", "GET /private/")), only(3, "robots"));
    assert_eq!(audit("", &planted(3, "GET /", "GET /cart/")), only(3, "scope"));
    let refusals = audit("", &planted(3, "\" 200 ", "\" 429 "));
    assert_eq!(refusals, (4..=last).map(|number| (number, "refusal".to_owned())).collect::<Vec<_>>());
    assert_eq!(audit(&format!("budget.requests = {}", last - 1), &log), only(last, "budget"));

    // A Sunday, against a window on Monday.
    let date = lines[last - 1].split(['[', ':']).nth(1).unwrap();
    let sunday = lines[last - 1].replace(date, "04/Jan/2026");
    let on_monday = "schedule.windows = [\"Mon 14:00-15:00\"]";
    assert_eq!(audit(on_monday, &sunday), only(1, "hours"));
}
