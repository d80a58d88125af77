//! The image at its limits, without its test feature, and with the data of the first release.

use mannerly_core::robots::{Agent, Compiler};

use super::feed;
use super::lab::{BROKER, Lab};

/// A robots.txt whose rules fill the firmware's 2 KiB without overflowing.
fn full_robots_file() -> String {
    let file = |count| {
        (0..count).fold("User-agent: *\n".to_owned(), |file, nth| file + &format!("Disallow: /*/{nth}\n"))
    };
    let fits = |file: &String| {
        let mut buffer = [0; 2048];
        let mut compiler = Compiler::new(Agent::new("TestBot"), &mut buffer);
        compiler.push(file.as_bytes());
        !compiler.finish().overflowed()
    };
    (1..).map(file).take_while(fits).last().unwrap()
}

#[test]
fn sixteen_sites_and_sixty_four_products_leave_memory_to_spare() {
    let mut feeds: Vec<_> = (0..14).map(|nth| format!("http://shop{nth}.example/feed.xml")).collect();
    feeds.extend(["https://shop.example/feed.xml", "https://rsa.example:8443/feed.xml"].map(String::from));
    let hosts: Vec<_> = feeds.iter().map(|feed| feed.split(['/', ':']).nth(3).unwrap()).collect();
    let lab = Lab::new("schedule.every = '24h'", &feeds.iter().map(String::as_str).collect::<Vec<_>>());
    let ids = ["a", "b", "c", &"#".repeat(100)];
    let (robots, mut watch) = (full_robots_file(), "[watch]\n".to_owned());
    for host in &hosts {
        lab.write(&format!("www/{host}/robots.txt"), &robots);
        lab.write(&format!("www/{host}/feed.xml"), feed(ids.map(|id| (id, "5.00"))));
        watch += &format!("'{host}' = {ids:?}\n");
    }
    lab.export(&(BROKER.to_owned() + &watch));
    let (_time, _broker, _subscriber, _board) =
        (lab.time_server(0), lab.broker(), lab.subscriber(), lab.board());
    for host in &hosts {
        lab.await_message(&format!("site/{host}"), "last_visit", "read");
        assert_eq!(lab.lines(host), ["/robots.txt 200", "/feed.xml 200"]);
    }
    assert_eq!(lab.read("messages.log").matches(r#""price":"5.00""#).count(), 64);

    let health = lab.messages("health").pop().unwrap();
    let [stack, arena] = ["stack_free", "tls_memory_free"].map(|key| health[key].as_u64().unwrap());
    println!("\nsize stack-free {stack}\nsize tls-memory-free {arena}");
    assert!(stack >= 4096 && arena >= 8192, "{health}");
}

#[test]
fn of_too_many_waiting_changes_the_oldest_are_dropped_and_counted() {
    let lab = Lab::new("schedule.every = '1s'", &["http://shop.example/feed.xml"]);
    lab.export(&format!("{BROKER}[watch]\n'shop.example' = ['kettle']"));
    lab.write("www/shop.example/feed.xml", feed([("kettle", "1.00")]));
    let (_time, board) = (lab.time_server(0), lab.board());
    lab.says("shop.example kettle: 1.00 EUR");
    for price in 2..=14 {
        // nginx's ETag tells files of the same second apart only by their length.
        lab.write(
            "www/shop.example/feed.xml",
            feed([("kettle", &*format!("{price}.00"))]) + &" ".repeat(price),
        );
        lab.says(&format!("shop.example kettle: {price}.00 EUR"));
    }
    lab.wait_for("the visit's end", || {
        lab.read("console.log").split_once("14.00")?.1.contains(": read").then_some(())
    });
    drop(board);
    let (_broker, _subscriber, _board) = (lab.broker(), lab.subscriber(), lab.board());
    lab.await_message("price/shop.example/kettle", "price", "14.00");
    let changes = lab.messages("price/shop.example/kettle");
    assert_eq!((changes.len(), &changes[0]["price"]), (12, &"3.00".into()));
    assert!(changes[0]["dropped"] == 2 && changes[1]["dropped"] == 0, "{changes:?}");
}

#[test]
fn an_unchanged_feed_is_read_again_for_a_new_product_and_after_a_sale() {
    let lab = Lab::new("schedule.every = '2s'", &["http://shop.example/feed.xml"]);
    let sale = "<g:sale_price>9.00 EUR</g:sale_price>\
        <g:sale_price_effective_date>2020-01-01T00:00Z/2070-01-01T00:00Z</g:sale_price_effective_date></item>";
    lab.write(
        "www/shop.example/feed.xml",
        feed([("kettle", "12.50"), ("pot", "30.00")]).replacen("</item>", sale, 1),
    );
    let year = 365 * 86_400;
    let starts = [
        ("'kettle'", 0, "kettle: 9.00"),
        ("'kettle', 'pot'", 0, "pot: 30.00"),
        ("'kettle', 'pot'", 50 * year, "kettle: 12.50"),
    ];
    for (watched, ahead, news) in starts {
        lab.export(&format!("[watch]\n'shop.example' = [{watched}]"));
        let (time, _board) = (lab.time_server(ahead), lab.board());
        lab.says("shop.example: unchanged");
        let console = lab.read("console.log");
        assert!(console.contains(news) && console.matches(" EUR").count() == 1, "{console}");
        time.stop();
    }
}

#[test]
fn the_ordinary_build_sends_nothing_to_a_private_address() {
    let lab = Lab::new("schedule.every = '24h'", &["http://shop.example/feed.xml"]);
    lab.export(BROKER);
    let (_time, _broker, _subscriber) = (lab.time_server(0), lab.broker(), lab.subscriber());
    let _board = lab.board_with("MANNERLY_FIRMWARE", &[]);
    lab.await_message("site/shop.example", "last_visit", "private_address");
    assert_eq!(lab.read("access.log"), "");
}

#[test]
fn a_plain_export_and_the_flash_of_the_first_release_still_work() {
    let lab = Lab::new("schedule.every = '5s'", &["http://stopped.example/feed", "http://new.example/feed"]);
    lab.mannerly(&["policy", "export", "-o", "box.bin"]);
    // The sample has opted that site out.
    lab.write("state.flash", include_bytes!("../../embedded/golden/format-1.flash"));
    lab.write("www/new.example/feed", "feed");
    let (_time, _board) = (lab.time_server(0), lab.board());
    lab.says("new.example: unchanged");
    assert_eq!(lab.lines("stopped.example"), [""; 0]);
}

#[test]
fn the_watchdog_restarts_a_box_that_has_stopped_and_none_that_sleeps() {
    // The board's clock jumps over each sleep.
    let without_waiting = ["-icount", "shift=0,sleep=off"];
    let lab = Lab::new("", &["http://shop.example/feed.xml"]);
    let count = |line: &str| lab.read("console.log").matches(line).count();
    lab.write("box.bin", "damaged");
    let board = lab.board_with("MANNERLY_FIRMWARE", &without_waiting);
    lab.wait_for("a restart", || (count("starts") > 1).then_some(()));
    assert!(lab.says("stopped: ").contains("is damaged"));
    drop(board);

    // Without a time server, it sleeps for up to five minutes between tries.
    lab.export("");
    let _board = lab.board_with("MANNERLY_FIRMWARE", &without_waiting);
    lab.wait_for("twenty tries", || (count("time server: ") >= 20).then_some(()));
    assert_eq!((count("starts"), count("stopped")), (1, 0));
}
