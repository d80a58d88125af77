//! Host names to addresses.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const CACHED_FOR: Duration = Duration::from_mins(5);
const CACHED_HOSTS: usize = 4096;

type Cache = HashMap<String, (Vec<IpAddr>, Instant)>;

pub(crate) struct Dns {
    pinned: HashMap<String, IpAddr>,
    cache: Mutex<Cache>,
}

impl Dns {
    pub fn new(pinned: &[(String, IpAddr)]) -> Self {
        let normal = |host: &str| {
            url::Host::parse(host.trim_end_matches('.')).map_or(host.to_owned(), |host| host.to_string())
        };
        Self {
            pinned: pinned.iter().map(|(host, address)| (normal(host), *address)).collect(),
            cache: Mutex::default(),
        }
    }

    pub fn address(&self, host: &str) -> io::Result<IpAddr> {
        let cached = || {
            self.cache()
                .get(host)
                .filter(|(_, at)| at.elapsed() < CACHED_FOR)
                .map(|(addresses, _)| addresses[0])
        };
        if let Some(address) = self.pinned.get(host).copied().or_else(cached) {
            return Ok(address);
        }
        let mut addresses: Vec<_> = (host, 0).to_socket_addrs()?.map(|socket| socket.ip()).collect();
        // A permit is for one address, with no falling through to the next, and IPv4 fails least often.
        addresses.sort_by_key(IpAddr::is_ipv6);
        let first = *addresses.first().ok_or_else(|| io::Error::other("no address"))?;
        let mut cache = self.cache();
        if cache.len() >= CACHED_HOSTS {
            cache.clear();
        }
        cache.insert(host.to_owned(), (addresses, Instant::now()));
        Ok(first)
    }

    /// Lets the host's next request try another of its addresses.
    pub fn demote(&self, host: &str) {
        if let Some((addresses, _)) = self.cache().get_mut(host) {
            addresses.rotate_left(1);
        }
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
