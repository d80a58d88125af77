//! The console and the owners' form in headless Chromium, driven over WebDriver.
//!
//! With `MANNERLY_SCREENSHOTS=DIR`, every page is saved there at desktop and phone width.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use mannerly_tests::{Reply, Shop, Workdir, wait_until};
use serde_json::{Value, json};

use super::{GTIN, Running, Server, agent, ok, product_page, standing};

const TOKEN: &str = "a-token-for-this-test";

struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    fn start(dir: &Workdir) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Running(driver.expect("chromedriver is installed"));
        let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        std::thread::spawn(move || lines.count());

        let mut args = vec![
            "--headless",
            "--disable-background-networking",
            "--disable-dev-shm-usage",
            "--hide-scrollbars",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium's sandbox does not start as root.
        args.extend((dir.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        let mut browser =
            Self { session: format!("http://127.0.0.1:{}/session", port.unwrap()), _driver: driver };
        let wanted = json!({"goog:chromeOptions": {"args": args}, "timeouts": {"implicit": 30_000}});
        let session = browser.call("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    fn attempt(&self, path: &str, body: Value) -> Result<Value, Value> {
        let mut response = agent().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap();
        let mut answer: Value = serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        if response.status().is_success() { Ok(answer["value"].take()) } else { Err(answer) }
    }

    fn call(&self, path: &str, body: Value) -> Value {
        self.attempt(path, body).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    fn open(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    fn element(&self, xpath: &str) -> String {
        let found = self.call("/element", json!({"using": "xpath", "value": xpath}));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    fn click(&self, xpath: &str) {
        self.call(&(self.element(xpath) + "/click"), json!({}));
    }

    /// Clicks the first link or button with this text, and waits for a page with the `expected` one.
    fn follow(&self, text: &str, expected: &str) {
        self.click(&format!("//*[self::a or self::button][normalize-space() = '{text}']"));
        wait_until(&format!("the page says {expected:?}"), || {
            let page = self.evaluate("document.body.innerText");
            page.as_str().is_some_and(|page| page.contains(expected))
        });
    }

    fn fill(&self, name: &str, text: &str) {
        self.call(&(self.element(&format!("//*[@name = '{name}']")) + "/value"), json!({"text": text}));
    }

    /// Null while a page is loading.
    fn evaluate(&self, expression: &str) -> Value {
        let script = json!({"script": format!("return {expression}"), "args": []});
        self.attempt("/execute/sync", script).unwrap_or_default()
    }

    /// Checks that the page fits a phone and a desktop without scrolling sideways.
    fn look(&self, name: &str) {
        let devtools = |cmd, params| self.call("/goog/cdp/execute", json!({"cmd": cmd, "params": params}));
        for (device, width, height) in [("phone", 360, 740), ("desktop", 1100, 640)] {
            let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
            devtools("Emulation.setDeviceMetricsOverride", screen);
            let overflow =
                "[...document.querySelectorAll('html, .card')].some(e => e.scrollWidth > e.clientWidth)";
            assert_eq!(self.evaluate(overflow), false, "{name} is too wide for a {device}");
            if let Ok(folder) = std::env::var("MANNERLY_SCREENSHOTS") {
                let height = self.evaluate("document.documentElement.scrollHeight");
                let clip = json!({"x": 0, "y": 0, "width": width, "height": height, "scale": 1});
                let shot =
                    devtools("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true}));
                let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap()).unwrap();
                std::fs::write(format!("{folder}/{name}-{device}.png"), png).unwrap();
            }
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = agent().delete(&self.session).call();
    }
}

/// Crawls five shops three times: two sell the same kettle, one refuses, one throttles and one is plain.
fn crawl_sample_shops(dir: &Workdir) -> Vec<Shop> {
    let selling = |count, prices: [&'static str; 3]| {
        let visits = AtomicUsize::new(0);
        Shop::with_products(count, move |hit| {
            let price = || prices[visits.fetch_add(1, Ordering::Relaxed)];
            (hit.path == "/p/0").then(|| product_page("Steel kettle, 1.7 l", GTIN, price(), "EUR"))
        })
    };
    let failing =
        |reply: Reply| Shop::with_products(4, move |hit| (hit.path == "/p/3").then(|| reply.clone()));
    let shops = [
        ("kitchen.example", selling(9, ["49.90", "54.90", "44.50"])),
        ("hardware.example", selling(3, ["47.00"; 3])),
        ("books.example", failing(Reply::status(403).body("<h1>Automated access is not permitted</h1>"))),
        ("garden.example", failing(Reply::status(429).header("Retry-After", "86400"))),
        ("tea.example", Shop::with_products(2, |_| None)),
    ];
    let mut args = Vec::new();
    for (name, shop) in &shops {
        args.extend([format!("--resolve={name}:{}", shop.site()), format!("http://{name}:{}/", shop.port())]);
    }
    for _ in 0..3 {
        dir.crawl(&Vec::from_iter(args.iter().map(String::as_str)));
    }
    shops.into_iter().map(|(_, shop)| shop).collect()
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_operator_and_a_shop_owner_do_their_work_in_a_browser() {
    let dir = Workdir::new("nightly", "pace.interval = '100ms'\nbudget.requests = 40");
    let _shops = crawl_sample_shops(&dir);
    ok(&dir, &["exclude", "kitchen.example", "--path", "/outlet/", "--reason", "Asked by email"]);
    let server = Server::start(&dir, &["serve", "--token", TOKEN]);
    let browser = Browser::start(&dir);

    browser.open(&server.owners);
    browser.look("owners");
    browser.click("//input[@value = 'opt_out']");
    browser.fill("site", "www.tea.example");
    browser.fill("text", "Please stop reading our prices.");
    browser.click("//form//button");
    wait_until("the site is suspended", || standing(&dir, "tea.example") == "suspended");
    browser.element("//body[not(.//form)]");
    browser.look("received");

    browser.open(&server.console);
    browser.look("sign-in");
    browser.fill("token", TOKEN);
    browser.follow("Sign in", "kitchen.example");
    browser.look("sites");
    browser.follow("Review", "Automated access is not permitted");
    browser.look("review");
    browser.follow("Release", "Released books.example");
    assert_eq!(standing(&dir, "books.example"), "due");
    browser.follow("Confirm the opt-out", "tea.example has opted out");

    browser.follow("Offers", "Steel kettle");
    browser.look("offers");
    browser.fill("q", "kettle");
    browser.fill("site", "kitchen.example");
    browser.click("//button[. = 'Search']");
    browser.element("//tbody[count(tr) = 1]");
    browser.follow("Steel kettle, 1.7 l", "54.90 EUR");
    browser.look("offer");
    browser.follow("Show the evidence", r#""price":"44.50""#);
    assert!(
        browser.evaluate("document.title").as_str().unwrap().starts_with("Receipt"),
        "the shop's script ran"
    );
    browser.look("evidence");

    browser.follow("kitchen.example", "The gap before each request");
    browser.element("//span[starts-with(., 'shortest')]");
    browser.look("site");
    browser.follow("Opt out", "kitchen.example has opted out");
    assert!(dir.json(&["offers", "kitchen.example"]).is_empty());
    browser.follow("Exclusions", "Asked by email");
    browser.look("exclusions");
}
