//! Searching offers by words.

use mannerly_tests::Workdir;

use super::{FeedShop, column, id_of, ok};

on_both_databases! {
    fn a_search_ignores_accents_ranks_names_first_and_follows_changes(new) {
        let feed = FeedShop::start();
        let dir = new("shops", &feed.policy());
        let mut rows = [
            "1,Crème Brûlée,4.50,in stock,/p/dessert",
            "2,Cre\u{300}me frai\u{302}che 38%,2.00,in stock,/p/dairy",
            "3,Torch,9.00,in stock,/creme-brulee/torch",
            "4,Schuh Größe 42,50.00,in stock,/p/shoe",
            "5,Handschuh's,8.00,in stock,/p/gr%C3%BCn",
        ];
        feed.crawl(&dir, &rows);
        let found = |words: &str| column(&dir, &["offers", "--search", words], "price");
        let cases: [(&str, &[&str]); _] = [
            ("creme brulee", &["4.50", "9.00"]),
            ("CRÈME", &["4.50", "2.00", "9.00"]),
            ("GRÖSSE", &["50.00"]),
            ("schuh", &["50.00", "8.00"]),
            ("grün", &["8.00"]),
            ("%", &["2.00"]),
            ("huh's", &["8.00"]),
            ("\"torch\" OR \\ *", &[]),
        ];
        for (words, prices) in cases {
            assert_eq!(found(words), prices, "{words}");
        }

        // A new name alone is no row of the change log.
        rows[2] = "3,Flambierbrenner,9.00,in stock,/p/3";
        feed.crawl(&dir, &rows);
        assert_eq!([found("brenner"), found("torch")], [vec!["9.00"], vec![]]);
        ok(&dir, &["correct", &id_of(&dir, "brenner"), "brand=Acme"]);
        assert_eq!(found("acme"), ["9.00"]);
        ok(&dir, &["opt-out", &feed.shop.site(), "--erase"]);
        assert!(found("creme").is_empty());
        ok(&dir, &["opt-in", &feed.shop.site()]);
        feed.crawl(&dir, &rows);
        assert_eq!(found("creme"), ["4.50", "2.00"]);
    }
}
