//! The operator's commands and console.

/// Makes two tests of a function, in which `new` gives a `Workdir` on SQLite and on PostgreSQL.
macro_rules! on_both_databases {
    ($(#[$needs:meta])? fn $name:ident($new:ident) $body:block) => {
        mod $name {
            use super::*;

            fn run($new: fn(&str, &str) -> Workdir) $body

            #[test]
            $(#[$needs])?
            fn sqlite() {
                run(Workdir::new);
            }

            #[test]
            #[ignore = "needs PostgreSQL"]
            fn postgres() {
                run(|preset, extra| Workdir::new(preset, extra).on_postgres());
            }
        }
    };
}

mod alerts;
mod api;
mod browser;
mod changes;
mod commands;
mod compare;
mod console;
mod entries;
mod search;
mod stops;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use mannerly_tests::{Output, Reply, Shop, Workdir};
use serde_json::{Value, json};

const GTIN: &str = "4006381333931";

/// A shop with one product at `/p/0`.
fn shop_selling(name: &str, gtin: &str, price: &str, currency: &str) -> Shop {
    let page = product_page(name, gtin, price, currency);
    Shop::with_products(1, move |hit| (hit.path == "/p/0").then(|| page.clone()))
}

fn product_page(name: &str, gtin: &str, price: &str, currency: &str) -> Reply {
    let offer = json!({"@type": "Offer", "price": price, "priceCurrency": currency});
    page_of(&json!({"@type": "Product", "name": name, "gtin": gtin, "offers": offer}))
}

fn page_of(product: &Value) -> Reply {
    let data = product.to_string().replace('<', "\\u003c");
    Reply::html(format!(
        r#"<script type="application/ld+json">{data}</script><script>document.title="ran"</script>"#
    ))
}

/// A shop whose feed the test rewrites. A row is an id, a name, a price, the stock and a path.
struct FeedShop {
    shop: Shop,
    rows: Arc<Mutex<String>>,
}

impl FeedShop {
    fn start() -> Self {
        let rows = Arc::<Mutex<String>>::default();
        let served = rows.clone();
        let shop = Shop::start(move |hit| match &*hit.path {
            "/feed.csv" => {
                let rows = served.lock().unwrap().replace(",/", &format!(",{}", hit.url("/")));
                Reply::ok("text/csv; charset=utf-8", format!("id,title,price,availability,link\n{rows}\n"))
            }
            _ => Reply::status(404),
        });
        Self { shop, rows }
    }

    fn policy(&self) -> String {
        let (home, feed) = (self.shop.url("/"), self.shop.url("/feed.csv"));
        format!("revisit.after = '0s'\n[[site]]\nurl = '{home}'\nfeed = '{feed}'\ncurrency = 'EUR'\n")
    }

    fn crawl(&self, dir: &Workdir, rows: &[&str]) -> Output {
        *self.rows.lock().unwrap() = rows.join("\n");
        dir.crawl(&[])
    }
}

fn id_of(dir: &Workdir, words: &str) -> String {
    column(dir, &["offers", "--search", words], "id").remove(0)
}

/// Runs a command that must succeed.
fn ok(dir: &Workdir, args: &[&str]) -> Output {
    let output = dir.run(args);
    assert_eq!(output.code, 0, "{args:?}: {output:#?}");
    output
}

/// One text field of every row.
fn column(dir: &Workdir, args: &[&str], field: &str) -> Vec<String> {
    let text = |row: &Value| row[field].as_str().map_or_else(|| row[field].to_string(), str::to_owned);
    dir.json(args).iter().map(text).collect()
}

fn standing(dir: &Workdir, site: &str) -> String {
    column(dir, &["status", site], "standing").remove(0)
}

/// A child process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The command with its two listeners, whose addresses have no closing slash.
struct Server {
    console: String,
    owners: String,
    process: Running,
}

impl Server {
    fn start(dir: &Workdir, args: &[&str]) -> Self {
        let mut command =
            dir.command(&[args, &["--listen", "127.0.0.1:0", "--owners", "127.0.0.1:0"]].concat());
        let mut process =
            Running(command.env_remove("MANNERLY_TOKEN").stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(process.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut address = |label: &str| {
            let line = lines.find(|line| line.starts_with(label)).expect("the listener starts");
            line[label.len()..].trim_end_matches('/').to_owned()
        };
        let (owners, console) = (address("Shop owners' page: "), address("Console: "));
        std::thread::spawn(move || lines.count());
        Self { console, owners, process }
    }
}

/// A client that shows every answer as it came.
fn agent() -> ureq::Agent {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    config.timeout_global(Some(std::time::Duration::from_secs(120))).build().into()
}
