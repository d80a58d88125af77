//! The change feed, judged by a copy that follows it.

use std::collections::BTreeMap;
use std::process::Command;

use mannerly_tests::{Output, Workdir};
use serde_json::Value;

use super::{FeedShop, Server, column, id_of, ok};

const TEA: &str = "1,Tea,4.00,in stock,/p/tea";
const MUG: &str = "2,Mug,9.00,in stock,/outlet/mug";
const POT: &str = "3,Pot,20.00,in stock,/p/pot";

#[derive(Default)]
struct Mirror {
    cursor: u64,
    offers: BTreeMap<String, [Value; 3]>,
}

impl Mirror {
    /// Takes in the new changes, checks that it then agrees with `offers`, and tells them in words.
    #[track_caller]
    fn follow(&mut self, dir: &Workdir) -> Vec<String> {
        let pair = |row: &Value| {
            (row["id"].to_string(), ["name", "price", "availability"].map(|field| row[field].clone()))
        };
        let mut told = Vec::new();
        for change in dir.json(&["changes", "--after", &self.cursor.to_string()]) {
            assert!(change["cursor"].as_u64().unwrap() > self.cursor);
            self.cursor = change["cursor"].as_u64().unwrap();
            let (id, facts) = pair(&change);
            self.offers.remove(&id);
            self.offers.extend((change["kind"] != "gone").then_some((id, facts)));
            let words =
                ["kind", "cause", "name", "previous_price", "price"].map(|field| change[field].as_str());
            told.push(words.into_iter().flatten().collect::<Vec<_>>().join(" "));
        }
        assert_eq!(self.offers, dir.json(&["offers"]).iter().map(pair).collect(), "{told:?}");
        told.sort();
        told
    }
}

on_both_databases! {
    fn a_copy_stays_in_step_through_crawls_and_every_order(new) {
        let (feed, mut copy) = (FeedShop::start(), Mirror::default());
        let (dir, site) = (new("shops", &feed.policy()), feed.shop.site());
        feed.crawl(&dir, &[TEA, MUG, POT]);
        assert_eq!(copy.follow(&dir), ["new Mug 9.00", "new Pot 20.00", "new Tea 4.00"]);
        feed.crawl(&dir, &["1,Tea,3.00,in stock,/p/tea", "2,Mug,9.00,out of stock,/outlet/mug"]);
        assert_eq!(copy.follow(&dir), ["availability Mug 9.00 9.00", "gone Pot 20.00", "price Tea 4.00 3.00"]);

        let tea = id_of(&dir, "tea");
        ok(&dir, &["correct", &tea, "price=3.50"]);
        ok(&dir, &["exclude", &site, "--path", "/outlet/"]);
        assert_eq!(copy.follow(&dir), ["gone exclusion", "price correction Tea 3.00 3.50"]);
        feed.crawl(&dir, &[TEA, MUG, POT, "4,Cup,2.00,in stock,/outlet/cup"]);
        assert_eq!(copy.follow(&dir), ["back Pot 20.00 20.00"]);
        Mirror::default().follow(&dir);

        let orders: [(&[&str], &[&str]); _] = [
            (&["correct", &tea, "name=Chai"], &["corrected correction Chai 3.50 3.50"]),
            (&["exclude", &site, "--path", "/outlet/", "--undo"], &["back exclusion Cup 2.00", "back exclusion Mug 9.00"]),
            (&["remove", &tea], &["gone removal"]),
            (&["remove", &tea, "--undo"], &["back removal Chai 3.50"]),
            (&["correct", &tea, "--undo"], &["price correction Tea 3.50 4.00"]),
            (&["opt-out", &site], &["gone opt_out"; 4]),
            (&["opt-in", &site], &["back opt_out Cup 2.00", "back opt_out Mug 9.00", "back opt_out Pot 20.00", "back opt_out Tea 4.00"]),
            (&["opt-out", &site, "--erase"], &["gone erased"; 4]),
        ];
        for (order, told) in orders {
            ok(&dir, order);
            assert_eq!(copy.follow(&dir), told, "{order:?}");
            Mirror::default().follow(&dir);
        }
        ok(&dir, &["opt-in", &site]);
        assert_eq!(Mirror::default().follow(&dir), ["gone erased"; 4]);
        let since = |time| dir.json(&["changes", "--since", time]).len();
        assert_eq!(["1h", "2020-01-01", "2999-01-01T00:00:00Z"].map(since), [4, 4, 0]);
        assert_eq!(["--after=999", "--since=soon"].map(|flag| dir.run(&["changes", flag]).code), [2, 2]);
    }
}

#[test]
#[ignore = "needs python3"]
fn the_script_in_the_docs_keeps_a_database_in_step() {
    let page = include_str!("../../../../docs/changes.md");
    let script = page.split("```python\n").nth(1).unwrap().split("```").next().unwrap();
    let feed = FeedShop::start();
    let dir = Workdir::new("shops", &feed.policy());
    let server = Server::start(&dir, &["serve"]);
    let script = script.replace("http://127.0.0.1:8080", &server.console)
        + "print(*[price for price, in db.execute('SELECT price FROM offers ORDER BY id')])";
    for rows in [[TEA, MUG, POT].as_slice(), &["1,Tea,3.00,in stock,/p/tea", POT]] {
        feed.crawl(&dir, rows);
        let mut python = Command::new("python3");
        python
            .args(["-c", &script])
            .current_dir(dir.path())
            .envs([("MANNERLY_TOKEN", "none"), ("no_proxy", "*")]);
        let output = Output::from(python.output().unwrap());
        assert_eq!(output.stdout.trim(), column(&dir, &["offers"], "price").join(" "), "{output:?}");
    }
}
