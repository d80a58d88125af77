//! What a box does for its operator. Each test prints its name for `.ci/arm`.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::feed;
use super::lab::{BROKER, Lab, unix_time};

const DAY: i64 = 86_400;

#[test]
fn dhcp_dns_time() {
    // The window is open by the time server's clock, and shut by the host's.
    let ahead = 400 * DAY + DAY / 2;
    let hour = (unix_time() as i64 + ahead) % DAY / 3600;
    let window = format!("daily {:02}:00-{:02}:00", (hour + 23) % 24, (hour + 2) % 24);
    let lab = Lab::new(
        &format!("schedule = {{ windows = ['{window}'], zone = 'UTC' }}"),
        &["http://shop.example/feed.xml"],
    );
    lab.write("www/shop.example/feed.xml", feed([("kettle", "12.50")]));
    lab.export("[watch]\n'shop.example' = ['kettle']");
    let _board = lab.board();

    let address = lab.says("address: ").replace("/24", "");
    lab.wait_for("the lease", || lab.read("leases").contains(&format!(" {address} ")).then_some(()));
    assert_eq!(lab.says("time server: "), "it did not answer");
    assert_eq!(lab.lines("shop.example"), [""; 0], "it fetched without knowing the time");
    let (_time, before) = (lab.time_server(ahead), unix_time());
    let time = lab.says("time: ").parse::<i64>().unwrap() - ahead;
    assert!((before as i64..=unix_time() as i64).contains(&time), "{time}");

    assert_eq!(lab.says("shop.example kettle: "), "12.50 EUR");
    assert_eq!(lab.requests("shop.example")[0].client, address);
    for name in ["time.example", "shop.example"] {
        assert!(lab.read("dnsmasq.log").contains(&format!("query[A] {name} from {address}")));
    }
    println!("\nscenario dhcp-dns-time passed");
}

#[test]
fn https_price() {
    let shops = ["https://shop.example/feed.xml", "https://rsa.example:8443/feed.xml"];
    let lab = Lab::new("pace.interval = '1s'\nschedule.every = '24h'", &shops);
    let ids: Vec<_> = (0..5100).map(|nth| format!("item-{nth}")).collect();
    let large = feed(ids.iter().map(|id| (&**id, "1.00")).chain([("kettle", "1299.90")]));
    assert!(large.len() > 5_000_000);
    lab.write("www/shop.example/feed.xml", large);
    lab.write("www/shop.example/robots.txt", "User-agent: *\nCrawl-delay: 3\n");
    lab.write(
        "www/rsa.example/feed.xml",
        "<SHOP><SHOPITEM><ITEM_ID>7</ITEM_ID><PRODUCTNAME>Konvice</PRODUCTNAME><EAN>4006381333931</EAN>\
         <URL>https://rsa.example.cz/7</URL><PRICE_VAT>849,50</PRICE_VAT></SHOPITEM></SHOP>",
    );
    lab.export("[watch]\n'shop.example' = ['kettle', 'absent']\n'rsa.example' = ['4006381333931']");
    let (_time, _board) = (lab.time_server(0), lab.board());

    assert_eq!(lab.says("shop.example kettle: "), "1299.90 EUR");
    assert_eq!(lab.says("shop.example absent: "), "not_listed");
    assert_eq!(lab.says("rsa.example 4006381333931: "), "849.50 CZK");
    assert_eq!(lab.lines("shop.example"), ["/robots.txt 200", "/feed.xml 200"]);
    assert_eq!(lab.lines("rsa.example"), ["/robots.txt 404", "/feed.xml 200"]);
    for (host, gap, tls) in [("shop.example", 3.0, "TLSv1.3 "), ("rsa.example", 1.0, "TLSv1.2 ECDHE-RSA-")] {
        let requests = lab.requests(host);
        assert!(requests[1].started - requests[0].ended >= gap, "{requests:#?}");
        assert!(
            requests.iter().all(|request| request.tls.starts_with(tls) && request.agent.contains("TestBot"))
        );
    }
    let log = lab.defmt_log();
    assert!(log.contains("GET /robots.txt from shop.example\nstatus 200\n"), "{log}");
    assert!(log.contains("https://shop.example/feed.xml: Ok(Body)"), "{log}");
    println!("\n{log}scenario https-price passed");
}

#[test]
fn bad_certificate() {
    let refused = [
        ("misnamed.example", "its certificate is for another name"),
        ("unknown.example", "its certificate has an unknown issuer"),
        ("expired.example", "its certificate has expired"),
    ];
    let hosts = [refused[0].0, refused[1].0, refused[2].0, "shop.example"];
    let feeds = hosts.map(|host| format!("https://{host}/feed.xml"));
    let lab = Lab::new("schedule.every = '24h'", &feeds.each_ref().map(String::as_str));
    hosts.iter().for_each(|host| lab.write(&format!("www/{host}/feed.xml"), feed([("kettle", "1.00")])));
    // The broker's own certificate is good, but not for this name.
    lab.export(&BROKER.replace("broker.example", "misnamed.example"));
    let (_time, _broker, _board) = (lab.time_server(0), lab.broker(), lab.board());

    for (host, reason) in refused {
        assert_eq!(lab.says(&format!("{host}: ")), reason);
    }
    assert_eq!(lab.says("shop.example: "), "read");
    assert_eq!(lab.says("broker: "), "its certificate is for another name");
    assert_eq!(lab.read("access.log").lines().count(), 2);
    assert_eq!(lab.lines("shop.example"), ["/robots.txt 404", "/feed.xml 200"]);
    assert!(!lab.read("mosquitto.log").contains("till-1"), "the broker was given the account");
    println!("\nscenario bad-certificate passed");
}

#[test]
fn uplink() {
    let lab = Lab::new("schedule.every = '4s'", &["http://shop.example/feed.xml"]);
    let (id, topic) = ("kettle/\"1\"+#", "price/shop.example/kettle%2F\"1\"%2B%23");
    let set_price = |price| {
        lab.write("www/shop.example/feed.xml", feed([(id, price)]));
        lab.says(&format!("shop.example {id}: {price} EUR"));
    };
    lab.export(&format!("{BROKER}[watch]\n'shop.example' = ['{id}']"));
    lab.write("www/shop.example/feed.xml", feed([(id, "12.50")]));
    let (_time, broker, subscriber, board) =
        (lab.time_server(0), lab.broker(), lab.subscriber(), lab.board());
    let mut first = lab.await_message(topic, "price", "12.50");
    assert!(first["seen_at"].take().as_f64().unwrap() <= unix_time());
    let expected = json!({
        "site": "shop.example", "id": id, "state": "priced", "price": "12.50", "currency": "EUR",
        "before": null, "seen_at": null, "dropped": 0,
    });
    assert_eq!(first, expected);
    lab.await_message("site/shop.example", "last_visit", "unchanged");
    set_price("111.00");
    lab.await_message(topic, "price", "111.00");
    lab.await_message("site/shop.example", "last_visit", "unchanged");

    drop(subscriber);
    broker.stop();
    set_price("9.00");
    set_price("10.25");
    let (broker, subscriber) = (lab.broker(), lab.subscriber());
    lab.await_message(topic, "price", "10.25");
    assert!(lab.messages("health").iter().any(|health| health["changes_waiting"] == 2));
    lab.await_message("health", "changes_waiting", 0);

    // What waits also outlasts a power cut.
    drop(subscriber);
    broker.stop();
    set_price("8.00");
    let count = lab.lines("shop.example").len();
    lab.wait_for("the next run", || (lab.lines("shop.example").len() > count + 1).then_some(()));
    drop(board);
    let (_broker, _subscriber, _board) = (lab.broker(), lab.subscriber(), lab.board());
    lab.await_message(topic, "price", "8.00");
    let mut changes: Vec<_> = lab
        .messages(topic)
        .iter()
        .map(|change| format!("{} {}", change["before"], change["price"]).replace('"', ""))
        .collect();
    // Each new subscription repeats the retained message.
    changes.dedup();
    assert_eq!(changes, ["null 12.50", "12.50 111.00", "111.00 9.00", "9.00 10.25", "10.25 8.00"]);
    println!("\nscenario uplink passed");
}

#[test]
fn power_cycle() {
    let hosts = ["shop.example", "held.example", "busy.example"];
    let feeds = hosts.map(|host| format!("http://{host}/feed.xml"));
    let lab = Lab::new(
        "schedule.every = '24h'\nrefusals.forbidden = 'hold'",
        &feeds.each_ref().map(String::as_str),
    );
    lab.write("www/shop.example/feed.xml", feed([("kettle", "12.50"), ("pot", "30.00")]));
    lab.write("www/held.example/forbid", "");
    lab.write("www/busy.example/throttle", "");
    lab.export(&format!("{BROKER}[watch]\n'shop.example' = ['kettle', 'pot']"));
    let (time, _broker, _subscriber, board) =
        (lab.time_server(0), lab.broker(), lab.subscriber(), lab.board());
    lab.await_message("site/shop.example", "state", "not_due");
    lab.await_message("site/held.example", "state", "held");
    lab.await_message("site/busy.example", "state", "paused");
    drop(board);
    time.stop();

    // The shops would now answer, and the box is switched on shortly before the day is over.
    lab.write("www/shop.example/feed.xml", feed([("kettle", "9.90"), ("pot", "30.00")]));
    fs::remove_file(lab.path("www/held.example/forbid")).unwrap();
    fs::remove_file(lab.path("www/busy.example/throttle")).unwrap();
    let (run_began, throttled) =
        (lab.requests("shop.example")[0].started, lab.requests("busy.example")[1].ended);
    let ahead = DAY - (unix_time() - run_began) as i64 - 20;
    let (_time, _board) = (lab.time_server(ahead), lab.board());
    let change = lab.await_message("price/shop.example/kettle", "price", "9.90");
    assert_eq!(change["before"], "12.50");
    lab.await_message("site/busy.example", "last_visit", "gone");

    for (host, since) in [("shop.example", run_began), ("busy.example", throttled)] {
        let waited = lab.requests(host)[2].started + ahead as f64 - since;
        println!("{host} was asked again after a day and {:.1} s", waited - DAY as f64);
        // The two starts set their clocks from answers that took different times to arrive.
        assert!((DAY as f64 - 1.0..DAY as f64 + 60.0).contains(&waited), "{host}: {waited}");
    }
    assert_eq!(lab.lines("held.example"), ["/robots.txt 404", "/feed.xml 403"]);
    assert_eq!(lab.messages("site/held.example").pop().unwrap()["state"], "held");
    assert_eq!(lab.messages("price/shop.example/pot").len(), 1, "an unchanged price was reported again");
    println!("\nscenario power-cycle passed");
}

#[test]
fn release() {
    let lab =
        Lab::new("schedule.every = '4s'\nrefusals.forbidden = 'hold'", &["http://shop.example/feed.xml"]);
    let (site, price) = ("site/shop.example", "price/shop.example/kettle");
    lab.write("www/shop.example/feed.xml", feed([("kettle", "12.50")]));
    lab.write("www/shop.example/forbid", "");
    lab.export(&format!("{BROKER}[watch]\n'shop.example' = ['kettle']"));
    let (_time, _broker, _subscriber, board) =
        (lab.time_server(0), lab.broker(), lab.subscriber(), lab.board());
    let hold = lab.await_message(site, "state", "held")["hold"].as_u64().unwrap();
    fs::remove_file(lab.path("www/shop.example/forbid")).unwrap();
    let stays_away = |count| {
        sleep(Duration::from_secs(6));
        assert_eq!(lab.lines("shop.example").len(), count);
    };

    // Neither an unknown account, nor one without the right, nor another hold's number lifts it.
    let release = "release/shop.example";
    for account in ["stranger", "clerk"] {
        assert!(lab.command(account, release, &hold.to_string()).contains("Not authori"), "{account}");
    }
    lab.command("operator", release, &(hold + 1).to_string());
    lab.command("operator", "consent/shop.example", "maybe");
    lab.says("broker: the command on mannerly/till-1/command/consent/shop.example is not understood");
    stays_away(2);
    lab.command("operator", release, &hold.to_string());
    lab.await_message(price, "price", "12.50");
    assert_eq!(
        lab.messages(&format!("command/{release}")).pop(),
        Some(Value::Null),
        "the release was not deleted"
    );

    // An opt-out that is given while the box is off comes before its next request.
    drop(board);
    lab.command("operator", "consent/shop.example", "opt-out");
    let (count, _board) = (lab.lines("shop.example").len(), lab.board());
    assert!(lab.await_message(site, "state", "opted_out")["opted_out_since"].is_u64());
    assert_eq!(lab.messages(price).pop(), Some(Value::Null), "the price was not withdrawn");
    stays_away(count);

    lab.command("operator", "consent/shop.example", "opt-in");
    lab.await_message(price, "price", "12.50");
    println!("\nscenario release passed");
}
