//! What a shop owner is told, and whether it is true.

use std::net::{TcpListener, TcpStream};
use std::process::Command;

use mannerly_std::PolicyFile;
use mannerly_tests::{Shop, Workdir, wait_until};

use super::{Browser, listed_shop, post_form, send_form};
use crate::operator::{Running, Server, column};

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_opt_out_is_confirmed_only_when_it_stops_the_crawl() {
    let browser = Browser::start(&Workdir::new("rotation", ""));
    for preset in PolicyFile::PRESETS {
        let shop = Shop::with_products(1, |_| None);
        let (dir, resolve) = listed_shop(preset, "owner.example", &shop, "");
        let server = Server::start(&dir, &["serve"]);
        browser.open(&server.owners);
        send_form(&browser, "opt_out", "www.Owner.example/shop", "");
        browser.expect("We have paused our visits to owner.example");
        dir.crawl(&[&resolve]);
        assert!(shop.hits().is_empty(), "{preset}");

        browser.open(&format!("{}/review", server.console));
        browser.follow("Dismiss the request", "It is due for a visit now");
        dir.crawl(&[&resolve]);
        assert!(!shop.hits().is_empty(), "{preset}");
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_mistyped_form_comes_back_filled_and_a_misspelt_site_is_named() {
    let shop = Shop::with_products(1, |_| None);
    let (dir, resolve) = listed_shop("rotation", "owner.example", &shop, "");
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    browser.open(&server.owners);
    browser.fill("text", "Please stop.");
    for site in ["owner,example", "owner"] {
        send_form(&browser, "opt_out", site, "");
        browser.expect("This is not a site's address");
        let marked = "[...document.querySelectorAll('[aria-invalid]')].map(field => field.name)";
        assert_eq!(browser.evaluate(marked), serde_json::json!(["site"]));
        let sent = browser.evaluate("[...new FormData(document.forms[0]).values()]");
        assert_eq!(sent, serde_json::json!(["opt_out", site, "", "Please stop."]));
    }
    browser.look("owners-mistyped");
    send_form(&browser, "opt_out", "onwer.example", "");
    browser.expect("We do not visit onwer.example");
    assert!(!browser.text().contains("paused"));
    browser.look("owners-misspelt");
    dir.crawl(&[&resolve]);
    assert!(!shop.hits().is_empty());

    browser.open(&format!("{}/review", server.console));
    browser.expect("its name may be misspelt");
    browser.follow("Dismiss the request", "Dismissed the request");
    browser.follow("Sites", "owner.example");
    assert!(!browser.text().contains("onwer"));
    assert_eq!(column(&dir, &["status"], "site"), ["owner.example"]);
}

/// nginx in front of the owners' listener, as the manual sets it up.
struct Proxy {
    page: String,
    /// A second way in, through which requests reach the proxy from another address.
    from_elsewhere: String,
    _process: Running,
}

impl Proxy {
    fn start(dir: &Workdir, owners: &str) -> Self {
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [front, side] = free.map(|listener| listener.local_addr().unwrap());
        let manual = include_str!("../../../../../docs/console.md");
        let location = manual.split("```nginx").nth(1).unwrap().split("```").next().unwrap();
        let location = location.replace("http://127.0.0.1:8081", owners);
        let folders =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|name| format!("{name}_temp_path tmp;"));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {}
                server {{ listen {front}; {location} }}
                server {{ listen {side}; location / {{ proxy_pass http://{front}; proxy_bind 127.0.0.9; }} }} }}",
            folders.concat()
        );
        std::fs::write(dir.path().join("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("/usr/sbin/nginx");
        nginx.arg("-p").arg(dir.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
        let process = Running(nginx.spawn().expect("nginx is installed"));
        wait_until("nginx listens", || TcpStream::connect(side).is_ok());
        Self {
            page: format!("http://{front}/bot"),
            from_elsewhere: format!("http://{side}/bot"),
            _process: process,
        }
    }
}

#[test]
#[ignore = "needs chromium, chromedriver and nginx"]
fn behind_nginx_each_sender_has_an_allowance_and_the_page_its_languages() {
    let shop = Shop::with_products(1, |_| None);
    let (dir, resolve) = listed_shop("rotation", "owner.example", &shop, "");
    let (server, browser) = (Server::start(&dir, &["serve"]), Browser::start(&dir));
    let proxy = Proxy::start(&dir, &server.owners);
    // What this sender claims about its own address is not believed.
    let post = |n| {
        post_form(&proxy.from_elsewhere, &format!("192.0.2.{n}"), ["correction", "owner.example", "Wrong"])
    };
    assert_eq!(Vec::from_iter((0..11).map(post)), [[200; 10].as_slice(), &[429]].concat());

    browser.open(&format!("{}/", proxy.page));
    for (language, mark) in [
        ("Čeština", "jazykový model"),
        ("Polski", "model językowy"),
        ("Français", "modèle de langage"),
        ("Italiano", "modello linguistico"),
        ("Nederlands", "taalmodel"),
    ] {
        browser.follow(language, mark);
        browser.look(&format!("owners-{language}"));
    }
    browser.follow("Dansk", "oversat fra engelsk af en sprogmodel");
    send_form(&browser, "correction", "owner.example", "www.owner.example/p/0");
    browser.expect("Vi har gemt din besked om owner.example");
    assert_eq!(column(&dir, &["review"], "url")[1], "https://www.owner.example/p/0");
    browser.open(&format!("{}?lang=nn", proxy.page));
    send_form(&browser, "opt_out", "owner.example", "");
    browser.expect("Vi har satt besøkene våre på owner.example på pause");
    dir.crawl(&[&resolve]);
    assert!(shop.hits().is_empty());
    // Nor do a sender's other messages use up its own requests to opt out.
    assert_eq!(post_form(&proxy.from_elsewhere, "", ["opt_out", "owner.example", "Stop"]), 200);
}

/// Stops the test's PostgreSQL server until it is dropped.
struct Outage(String);

impl Outage {
    fn begin() -> Self {
        let restart = std::env::var("MANNERLY_TEST_POSTGRES_RESTART").unwrap();
        let stop = Command::new("bash").args(["-c", &restart.replace(" restart ", " stop ")]).status();
        assert!(stop.unwrap().success());
        Self(restart)
    }
}

impl Drop for Outage {
    fn drop(&mut self) {
        let _ = Command::new("bash").args(["-c", &self.0]).status();
    }
}

#[test]
#[ignore = "needs PostgreSQL, chromium and chromedriver; run .ci/postgres"]
fn while_postgres_is_down_both_listeners_say_that_nothing_was_stored() {
    let server = std::env::var("MANNERLY_TEST_POSTGRES").expect("MANNERLY_TEST_POSTGRES names a server");
    let name = format!("outage_{}", std::process::id());
    let admin = postgres::Client::connect(&format!("{server}/postgres"), postgres::NoTls);
    admin.unwrap().batch_execute(&format!("CREATE DATABASE {name}")).unwrap();
    let database = format!("--database={server}/{name}");
    let shop = Shop::with_products(1, |_| None);
    let (dir, resolve) = listed_shop("rotation", "owner.example", &shop, "");
    let (server, browser) = (Server::start(&dir, &["serve", &database]), Browser::start(&dir));
    browser.open(&format!("{}/site?name=owner.example&still=true", server.console));

    let outage = Outage::begin();
    browser.follow("Opt out", "Not stored");
    browser.element("//nav/a[. = 'Review']");
    browser.look("not-stored");
    browser.open(&server.owners);
    send_form(&browser, "opt_out", "owner.example", "");
    browser.expect("Your message was not stored");
    browser.look("owners-not-stored");
    drop(outage);

    assert_eq!(column(&dir, &["status", &database], "standing"), ["due"]);
    browser.follow("Send", "We have paused our visits to owner.example");
    dir.crawl(&[&resolve, &database]);
    assert!(shop.hits().is_empty());
}
