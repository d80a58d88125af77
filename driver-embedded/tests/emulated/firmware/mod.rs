//! The Cortex-M4 image on QEMU's mps2-an386, judged by the logs of real servers.

mod certificates;
mod lab;
mod limits;
mod scenarios;

/// A Google Merchant feed of these ids and prices.
fn feed<'a>(items: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let item = |(id, price)| {
        format!(
            "<item><g:id>{id}</g:id><title>Kettle</title><link>https://shop.example/kettle</link>\
             <description>{}</description><g:price>{price} EUR</g:price></item>\n",
            "It boils water &amp; switches itself off. ".repeat(20)
        )
    };
    let items: String = items.into_iter().map(item).collect();
    format!("<rss version='2.0' xmlns:g='http://base.google.com/ns/1.0'><channel>{items}</channel></rss>")
}
