//! The blocking session, for the conformance suite.
//!
//! `std_fetch [--resolve HOST:IP]... POLICY URL...`, with private addresses allowed.

use mannerly_session::{Config, Session};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let pins = arguments.as_chunks().0.iter().take_while(|[flag, _]| flag == "--resolve");
    let (policy, urls) = arguments[2 * pins.clone().count()..].split_first().ok_or("give POLICY URL...")?;
    let mut config = Config::new(policy).allow_private(true);
    for (host, address) in pins.filter_map(|[_, pin]| pin.split_once(':')) {
        config = config.resolve(host, address.parse()?);
    }
    let session = Session::open(config)?;
    for url in urls {
        println!("{:?}\t{url}", session.get(url).map(|response| response.status()));
    }
    Ok(session.close()?)
}
