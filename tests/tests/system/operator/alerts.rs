//! Alerts, judged by what their receiver gets.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use mannerly_tests::{Reply, Shop, Workdir, wait_until};
use serde_json::Value;

use super::{FeedShop, Server, agent, column};

#[derive(Default)]
struct Receiver {
    /// How many more posts it answers with 503.
    refusals: AtomicUsize,
    accepted: Mutex<Vec<Value>>,
}

impl Receiver {
    /// Gives its address too.
    fn start() -> (Arc<Self>, String) {
        let (receiver, listener) = (Arc::<Self>::default(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (own, address) = (receiver.clone(), listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let head: Vec<_> =
                    (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let Ok(alert) = serde_json::from_reader((&mut stream).take(length.unwrap_or(0))) else {
                    continue;
                };
                let is_refused = own.refusals.load(Ordering::SeqCst) > 0;
                if is_refused {
                    own.refusals.fetch_sub(1, Ordering::SeqCst);
                } else {
                    own.accepted.lock().unwrap().push(alert);
                }
                let status = if is_refused { 503 } else { 204 };
                let _ = write!(
                    stream.get_mut(),
                    "HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: 0\r\n\r\n"
                );
            }
        });
        (receiver, format!("http://{address}/secret"))
    }

    /// A set, because an alert may come twice.
    fn texts(&self) -> Vec<String> {
        let mut texts: Vec<_> = self
            .accepted
            .lock()
            .unwrap()
            .iter()
            .map(|alert| alert["text"].as_str().unwrap().to_owned())
            .collect();
        texts.sort();
        texts.dedup();
        texts
    }
}

on_both_databases! {
    fn alerts_outlast_a_failing_receiver_and_a_restart(new) {
        let (feed, (receiver, url)) = (FeedShop::start(), Receiver::start());
        // It takes connections, and never answers.
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let rules = format!(
            "[[alert]]\nwebhook = 'http://{}/'\ndrop = 1
             [[alert]]\nwebhook = '{url}'\ndrop = '20%'\nback_in_stock = true\nreview = true
             [[alert]]\nwebhook = '{url}'\nunder = 19.50\nproduct = '3'\ncurrency = 'eur'\n",
            silent.local_addr().unwrap()
        );
        let dir = new("shops", &(feed.policy() + &rules));
        feed.crawl(&dir, &["1,Tea,4.00,in stock,/1", "2,Mug,9.00,out of stock,/2", "3,Pot,20.00,in stock,/3"]);
        receiver.refusals.store(usize::MAX, Ordering::SeqCst);
        let said = feed.crawl(&dir, &["1,Tea,3.00,in stock,/1", "2,Mug,9.00,in stock,/2", "3,Pot,19.00,in stock,/3"]).stderr;
        assert!(said.contains("webhook is slow") && !said.contains("secret"), "{said}");
        assert!(receiver.texts().is_empty() && column(&dir, &["offers"], "price").contains(&"3.00".into()));

        receiver.refusals.store(1, Ordering::SeqCst);
        dir.set_policy("shops", &format!("schedule.every = '12h'\n{}{rules}", feed.policy()));
        let server = Server::start(&dir, &["run", "--serve", "--allow-private"]);
        let site = feed.shop.site();
        let form = [("kind", "correction"), ("site", &site), ("text", "Wrong price")];
        assert_eq!(agent().post(&server.owners).send_form(form).unwrap().status(), 200);
        wait_until("all four alerts have come", || receiver.texts().len() >= 4);
        let expected = [
            format!("{site} needs review: someone reports a wrong entry"),
            format!("Mug is back in stock at {site}"),
            format!("Pot costs 19.00 EUR at {site}"),
            format!("Tea fell from 4.00 to 3.00 EUR at {site}"),
        ];
        assert_eq!(receiver.texts(), expected);
        assert_eq!(receiver.accepted.lock().unwrap().len(), 4);
    }
}

#[test]
fn a_crawl_tells_of_a_hold_before_it_ends() {
    let (shop, (receiver, url)) =
        (Shop::with_products(1, |hit| (hit.path == "/p/0").then(|| Reply::status(403))), Receiver::start());
    let dir = Workdir::new("nightly", &format!("[[alert]]\nwebhook = '{url}'\nreview = true"));
    dir.crawl(&[&shop.url("/")]);
    assert_eq!(receiver.accepted.lock().unwrap()[0]["case"]["kind"], "hold");

    for (rule, complaint) in
        [("dorp = 5", "nearest known key is drop"), ("drop = 150", "percentage"), ("", "needs one of")]
    {
        dir.set_policy("nightly", &format!("[[alert]]\nwebhook = '{url}'\n{rule}"));
        let output = dir.run(&["policy", "show"]);
        assert!(
            output.code == 2 && output.stderr.contains(complaint) && output.stderr.contains("line"),
            "{output:?}"
        );
    }
}
