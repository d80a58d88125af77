//! How many messages a sender may store, and who the sender is.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::{Duration, Instant};

use axum::http::HeaderMap;

const RATE_WINDOW: Duration = Duration::from_hours(1);
const MESSAGES_PER_CLIENT: u32 = 10;
const MESSAGES_IN_ALL: u32 = 200;

/// The sender's address. Each proxy adds its own client's to `X-Forwarded-For`, so the list is read from
/// its end, and only for as long as it is a trusted proxy that speaks.
pub fn sender(peer: IpAddr, headers: &HeaderMap, proxies: &[IpAddr]) -> IpAddr {
    let lines = headers.get_all("x-forwarded-for").into_iter().map(|line| line.to_str().unwrap_or_default());
    let mut hops = lines.flat_map(|line| line.split(',')).rev().map(str::trim);
    let address = |hop: &str| hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|hop| hop.ip())).ok();
    let mut sender = peer;
    while proxies.contains(&sender.to_canonical())
        && let Some(earlier) = hops.next().and_then(address)
    {
        sender = earlier;
    }
    sender
}

/// The messages of the current window. Only admitted ones are counted, which bounds the table.
pub struct Rate {
    since: Instant,
    by_client: HashMap<IpAddr, u32>,
}

impl Rate {
    pub fn new(now: Instant) -> Self {
        Self { since: now, by_client: HashMap::new() }
    }

    pub fn admit(&mut self, client: IpAddr, now: Instant) -> bool {
        if now.duration_since(self.since) >= RATE_WINDOW {
            *self = Self::new(now);
        }
        // One subscriber has a whole /64.
        let client = match client.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let sent = self.by_client.get(&client).copied().unwrap_or(0);
        let is_admitted =
            sent < MESSAGES_PER_CLIENT && self.by_client.values().sum::<u32>() < MESSAGES_IN_ALL;
        if is_admitted {
            self.by_client.insert(client, sent + 1);
        }
        is_admitted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_limits_hold_for_a_network_and_for_all_until_the_window_ends() {
        let start = Instant::now();
        let mut rate = Rate::new(start);
        let address = |network, host| IpAddr::from([0x2001, 0xdb8, 0, network, 0, 0, 0, host]);
        assert_eq!((0..50).filter(|host| rate.admit(address(0, *host), start)).count(), 10);
        assert_eq!((1..500).filter(|network| rate.admit(address(*network, 1), start)).count(), 190);
        assert!(rate.admit(address(0, 1), start + RATE_WINDOW));
    }

    #[test]
    fn only_a_trusted_proxy_names_the_sender() {
        let proxies = ["10.0.0.1", "10.0.0.2"].map(|proxy| proxy.parse().unwrap());
        let sender = |peer: &str, forwarded: &str| {
            let headers =
                HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), forwarded.parse().unwrap())]);
            sender(peer.parse().unwrap(), &headers, &proxies).to_string()
        };
        assert_eq!(sender("10.0.0.1", "192.0.2.9, 192.0.2.1:4711, 10.0.0.2"), "192.0.2.1");
        assert_eq!(sender("192.0.2.1", "192.0.2.9"), "192.0.2.1");
        assert_eq!(sender("10.0.0.1", "192.0.2.9, unknown"), "10.0.0.1");
    }
}
