//! Asks for every URL at once, and prints what became of each. The client makes each wait its turn.
//!
//! ```text
//! all_at_once [--allow-private] [--ca-file FILE] [--resolve HOST:IP]... POLICY URL...
//! ```

use std::error::Error;

use mannerly_reqwest::{Client, Config};

fn main() -> Result<(), Box<dyn Error>> {
    let (mut arguments, mut pinned) = (std::env::args().skip(1).peekable(), Vec::new());
    let allow_private = arguments.next_if_eq("--allow-private").is_some();
    let ca_file = arguments.next_if_eq("--ca-file").and_then(|_| arguments.next());
    while arguments.next_if_eq("--resolve").is_some() {
        pinned.extend(arguments.next());
    }
    let mut config = Config::new(arguments.next().ok_or("give POLICY URL...")?).allow_private(allow_private);
    config = ca_file.into_iter().fold(config, Config::ca_file);
    for pin in pinned {
        let (host, address) = pin.split_once(':').ok_or("--resolve takes HOST:IP")?;
        config = config.resolve(host, address.parse()?);
    }

    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (client, mut tasks) = (Client::open(config).await?, tokio::task::JoinSet::new());
        for url in arguments {
            let client = client.clone();
            tasks.spawn(async move {
                match client.get(&url).await {
                    Ok(page) => println!("{}, {} bytes\t{url}", page.status(), page.len()),
                    Err(error) => println!("{error}\t{url}"),
                }
            });
        }
        tasks.join_all().await;
        Ok(client.close().await?)
    })
}
