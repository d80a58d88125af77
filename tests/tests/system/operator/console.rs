//! The console's pages and guards, and the shop owners' form.

use mannerly_tests::{Reply, Shop, Workdir, wait_until};
use ureq::http::{HeaderMap, Response};

use super::{GTIN, Server, agent, column, ok, shop_selling, standing};

const MARKUP: &str = "\"><img src=x onerror=alert(1)>";
const TOKEN: &str = "a-token-for-this-test";

struct Answer {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl From<Response<ureq::Body>> for Answer {
    fn from(response: Response<ureq::Body>) -> Self {
        let (head, mut body) = response.into_parts();
        Self { status: head.status.as_u16(), headers: head.headers, text: body.read_to_string().unwrap() }
    }
}

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn get(base: &str, path: &str, headers: Pairs<'_>) -> Answer {
    let request = agent().get(format!("{base}{path}"));
    headers
        .iter()
        .fold(request, |request, (name, value)| request.header(*name, *value))
        .call()
        .unwrap()
        .into()
}

fn post(base: &str, path: &str, headers: Pairs<'_>, form: Pairs<'_>) -> Answer {
    let request = agent().post(format!("{base}{path}"));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    request.send_form(form.iter().copied()).unwrap().into()
}

/// The value of a page's first hidden field with this name.
fn hidden(server: &Server, path: &str, name: &str) -> String {
    let page = get(&server.console, path, &[]).text;
    page.split(&format!("name=\"{name}\" value=\"")).nth(1).unwrap().split('"').next().unwrap().to_owned()
}

/// Visits every page with markup in all that shops and owners can write. `place` names the database.
pub fn tour(dir: &Workdir, place: &[&str]) {
    let seller = shop_selling("Pen", GTIN, "2.00", "EUR");
    let refusing =
        Shop::with_products(1, |hit| (hit.path == "/p/0").then(|| Reply::status(403).body(MARKUP)));
    dir.crawl(&[&[&*seller.url("/"), &refusing.url("/")], place].concat());
    let offer = dir.json(&[&["offers"], place].concat()).remove(0);
    let id = offer["id"].as_str().unwrap();
    let server = Server::start(dir, &[&["serve"], place].concat());
    let key = hidden(&server, "/exclusions", "key");
    let act = |action: &str, form: Pairs<'_>| {
        post(&server.console, &format!("/actions/{action}"), &[], &[form, &[("key", &key)]].concat()).status
    };
    assert_eq!(
        act("correct", &[("offer", id), ("field", "name"), ("value", MARKUP), ("reason", MARKUP)]),
        303
    );
    assert_eq!(act("correct", &[("offer", id), ("field", "url"), ("value", "javascript:alert(1)")]), 303);
    assert_eq!(act("exclude", &[("site", &seller.site()), ("kind", "product"), ("value", MARKUP)]), 303);
    let message = [("kind", "opt_out"), ("site", "shop.example"), ("text", MARKUP)];
    assert_eq!(post(&server.owners, "/", &[], &message).status, 200);

    let pages = [
        ("/".to_owned(), "suspended"),
        (format!("/site?name={}", refusing.site()), "onerror"),
        ("/review".to_owned(), "onerror"),
        ("/offers?q=onerror".to_owned(), "2.00 EUR"),
        (format!("/offers/{id}"), "onerror"),
        (format!("/evidence/{}", offer["receipt"]), "document.title"),
        ("/exclusions".to_owned(), "onerror"),
    ];
    for (path, expected) in pages {
        let page = get(&server.console, &path, &[]);
        assert!(page.status == 200 && page.text.contains(expected), "{path}: {}", page.text);
        assert!(
            !["<img src=x", "<script", "href=\"javascript"].iter().any(|live| page.text.contains(live)),
            "{path}"
        );
        assert!(page.headers["content-security-policy"].to_str().unwrap().starts_with("default-src 'none'"));
    }
    let metrics = get(&server.console, "/metrics", &[]).text;
    for line in
        ["mannerly_sites{standing=\"held\"} 1\n", "mannerly_requests_total{outcome=\"forbidden\"} 1\n"]
    {
        assert!(metrics.contains(line), "{metrics}");
    }

    let hold = hidden(&server, "/review", "hold");
    assert_eq!(act("release", &[("site", &refusing.site()), ("hold", "77")]), 409);
    assert_eq!(act("release", &[("site", &refusing.site()), ("hold", &hold)]), 303);
    assert_eq!(act("dismiss", &[("message", &hidden(&server, "/review", "message"))]), 303);
    assert!(get(&server.console, "/review", &[]).text.contains("Nothing awaits review"));
    assert_eq!(act("opt-out", &[("site", &seller.site())]), 303);
    assert_eq!(get(&server.console, &format!("/offers/{id}"), &[]).status, 404);
    assert!(
        !get(&server.console, &format!("/evidence/{}", offer["receipt"]), &[])
            .text
            .contains("document.title")
    );
}

#[test]
fn every_page_shows_a_shops_text_as_text() {
    tour(&Workdir::new("nightly", ""), &[]);
}

#[test]
fn an_action_needs_the_forms_key_and_the_consoles_origin() {
    let dir = Workdir::new("rotation", "");
    let server = Server::start(&dir, &["serve"]);
    let key = hidden(&server, "/exclusions", "key");
    let opt_out = |headers: Pairs<'_>, key: &str| {
        post(&server.console, "/actions/opt-out", headers, &[("site", "shop.example"), ("key", key)]).status
    };
    assert_eq!(opt_out(&[], ""), 403);
    assert_eq!(opt_out(&[("origin", &server.owners)], &key), 403);
    assert_eq!(opt_out(&[("origin", "null")], &key), 403);
    assert_eq!(opt_out(&[("sec-fetch-site", "same-site")], &key), 403);
    assert_eq!(
        get(&server.console, &format!("/actions/opt-out?site=shop.example&key={key}"), &[]).status,
        405
    );
    assert!(dir.json(&["status"]).is_empty());
    assert_eq!(opt_out(&[("origin", &server.console)], &key), 303);
    assert_eq!(standing(&dir, "shop.example"), "opted_out");
}

#[test]
fn the_console_answers_only_to_its_own_names() {
    let dir = Workdir::new("rotation", "");
    let server = Server::start(&dir, &["serve", "--allow-host", "pi.example"]);
    let cases = [("localhost:1", 200), ("[::1]", 200), ("PI.example", 200), ("localhost.other.example", 421)];
    for (host, status) in cases {
        assert_eq!(get(&server.console, "/metrics", &[("host", host)]).status, status, "{host}");
    }
}

#[test]
fn a_token_guards_every_page() {
    let dir = Workdir::new("rotation", "");
    let server = Server::start(&dir, &["serve", "--token", TOKEN]);
    let console = &server.console;
    for path in ["/", "/review", "/offers", "/evidence/1", "/metrics", "/missing"] {
        assert_eq!(get(console, path, &[("authorization", "Bearer wrong")]).status, 401, "{path}");
    }
    assert_eq!(post(console, "/actions/opt-out", &[], &[("site", "shop.example")]).status, 401);
    assert_eq!(post(console, "/sign-in", &[], &[("token", "wrong")]).status, 401);
    assert_eq!(get(console, "/metrics", &[("authorization", &format!("Bearer {TOKEN}"))]).status, 200);

    let signed_in = post(console, "/sign-in", &[], &[("token", TOKEN)]);
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    assert_eq!(get(console, "/", &[("cookie", cookie)]).status, 200);
    for next in ["https://other.example/", "//other.example", "/\\other.example", "/\t/other.example"] {
        assert_eq!(
            post(console, "/sign-in", &[], &[("token", TOKEN), ("next", next)]).headers["location"],
            "/"
        );
    }
}

#[test]
fn the_owners_listener_serves_only_the_page_and_limits_the_form() {
    let dir = Workdir::new("rotation", "");
    let server = Server::start(&dir, &["serve"]);
    let owners = &server.owners;
    assert!(get(owners, "/", &[("accept-language", "fi, da;q=0.8")]).text.contains("<html lang=\"da\""));
    assert!(get(owners, "/", &[("accept-language", "nn-NO")]).text.contains("<html lang=\"nb\""));
    assert_eq!(["/bot", "/bot/"].map(|path| get(owners, path, &[]).status), [200; 2], "the path of bot.url");
    for path in ["/metrics", "/review", "/offers"] {
        assert_eq!(get(owners, path, &[]).status, 404);
    }
    let send = |kind, url, text| {
        post(owners, "/", &[], &[("kind", kind), ("site", "shop.example"), ("url", url), ("text", text)])
            .status
    };
    let (long, huge) = ("x".repeat(4001), "x".repeat(33 << 10));
    assert_eq!(
        [send("resume", "", ""), send("feed", "", ""), send("feed", "file:///feed.xml", "")],
        [400; 3]
    );
    assert_eq!([send("correction", "", &long), send("correction", "", &huge)], [400, 413]);
    let statuses: Vec<_> = (0..11).map(|_| send("correction", "", "Wrong price")).collect();
    assert_eq!((&statuses[..10], statuses[10]), (&[200; 10][..], 429));
    assert_eq!(column(&dir, &["review"], "text"), ["Wrong price"]);
}

#[test]
fn an_owners_request_pauses_the_site_until_the_operator_answers() {
    let (dir, shop) = (Workdir::new("rotation", ""), Shop::with_products(1, |_| None));
    let server = Server::start(&dir, &["serve"]);
    for text in ["Please stop", "Please stop now"] {
        post(&server.owners, "/", &[], &[("kind", "opt_out"), ("site", &shop.url("/")), ("text", text)]);
    }
    let messages = column(&dir, &["review"], "message");
    ok(&dir, &["review", "--dismiss", &messages[0]]);
    dir.crawl(&[&shop.url("/")]);
    assert_eq!((shop.hits().len(), &*standing(&dir, &shop.site())), (0, "suspended"));
    ok(&dir, &["review", "--accept", &messages[1]]);
    assert_eq!(standing(&dir, &shop.site()), "opted_out");
    assert_eq!(dir.run(&["review", "--dismiss", &messages[1]]).code, 2);
}

#[test]
fn an_offered_feed_is_used_once_it_is_accepted() {
    let feed = "<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCTNAME>Fed tea</PRODUCTNAME><PRICE_VAT>49</PRICE_VAT></SHOPITEM></SHOP>";
    let shop = Shop::with_products(1, move |hit| {
        (hit.path == "/feed.xml").then(|| Reply::ok("application/xml", feed))
    });
    let dir = Workdir::new("rotation", "");
    let server = Server::start(&dir, &["serve"]);
    post(
        &server.owners,
        "/",
        &[],
        &[("kind", "feed"), ("site", &shop.site()), ("url", &shop.url("/feed.xml"))],
    );
    dir.crawl(&[&shop.url("/")]);
    assert!(!shop.paths().contains(&"/feed.xml".into()));
    ok(&dir, &["review", "--accept", &column(&dir, &["review"], "message")[0]]);
    dir.crawl(&[&shop.url("/")]);
    assert!(column(&dir, &["offers"], "name").contains(&"Fed tea".into()));
}

#[test]
fn a_spent_budget_is_no_problem() {
    let (dir, shop) = (Workdir::new("rotation", "budget.pages = 1"), Shop::with_products(2, |_| None));
    dir.crawl(&[&shop.url("/")]);
    let page = get(&Server::start(&dir, &["serve"]).console, "/", &[]).text;
    assert!(page.contains("budget is spent") && page.contains("badge due"), "{page}");
}

#[test]
fn run_serves_the_console_while_it_crawls() {
    let shop = Shop::with_products(1, |_| None);
    let dir =
        Workdir::new("rotation", &format!("schedule.every = '12h'\n[[site]]\nurl = '{}'", shop.url("/")));
    let server = Server::start(&dir, &["run", "--serve", "--allow-private"]);
    wait_until("the console shows the offer", || {
        get(&server.console, "/offers", &[]).text.contains("Product 0")
    });
}

#[test]
fn the_console_and_the_owners_page_follow_a_reload() {
    for command in [&["serve"][..], &["run", "--serve", "--allow-private"]] {
        let shops = [(); 2].map(|()| Shop::with_products(1, |_| None));
        let policy =
            |name: &str, shop: &Shop| format!("bot.name = '{name}'\n[[site]]\nurl = '{}'", shop.url("/"));
        let dir = Workdir::new("rotation", &policy("OldBot", &shops[0]));
        let server = Server::start(&dir, command);
        assert!(!get(&server.console, "/", &[]).text.contains(&shops[1].site()));
        dir.set_policy("rotation", &policy("NewBot", &shops[1]));
        let mut kill = std::process::Command::new("kill");
        assert!(kill.args(["-HUP", &server.process.0.id().to_string()]).status().unwrap().success());
        wait_until("the new site is shown", || {
            get(&server.console, "/", &[]).text.contains(&shops[1].site())
        });
        assert!(get(&server.owners, "/", &[]).text.contains("NewBot"));
    }
}
