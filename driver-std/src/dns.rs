//! Host names to addresses.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::locked;

const CACHED_FOR: Duration = Duration::from_mins(5);
const CACHED_HOSTS: usize = 4096;

/// The system's resolver with a cache, after the addresses of [`Options::resolve`](crate::Options::resolve).
#[derive(Debug, Default)]
pub struct Dns {
    pinned: HashMap<String, Vec<IpAddr>>,
    cache: Mutex<HashMap<String, (Vec<IpAddr>, Instant)>>,
}

impl Dns {
    /// A host that is named more than once has each of its addresses.
    pub fn new(pinned: &[(String, IpAddr)]) -> Self {
        let mut dns = Self::default();
        for (host, address) in pinned {
            let name = url::Host::parse(host.trim_end_matches('.')).map(|name| name.to_string());
            dns.pinned.entry(name.unwrap_or(host.clone())).or_default().push(*address);
        }
        dns
    }

    /// Blocks until the host's addresses are known.
    pub fn addresses(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        let cached = || locked(&self.cache).get(host).filter(|(_, at)| at.elapsed() < CACHED_FOR).cloned();
        if let Some(addresses) = self.pinned.get(host).cloned().or_else(|| Some(cached()?.0)) {
            return Ok(addresses);
        }
        let mut addresses: Vec<_> = (host, 0).to_socket_addrs()?.map(|socket| socket.ip()).collect();
        // The gate remembers the place of the address that works. IPv4, which fails least often, sorts first.
        addresses.sort_unstable();
        let mut cache = locked(&self.cache);
        if cache.len() >= CACHED_HOSTS {
            cache.clear();
        }
        cache.insert(host.to_owned(), (addresses.clone(), Instant::now()));
        Ok(addresses)
    }
}
