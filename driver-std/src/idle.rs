//! Connections between two requests. One that the server closes under a request loses its answer, and
//! that request is not repeated. So each is dropped well before the server is likely to close it.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ureq::http::{Version, response::Parts};

use crate::locked;
use crate::socket::{Allowance, Connection};

/// A quarter of the usual limit on open files.
const MOST_CONNECTIONS: usize = 256;
const MOST_DISTRUSTED: usize = 4096;
const MARGIN: Duration = Duration::from_millis(500);

/// An origin, and the address that was charged.
pub(crate) type Route = (url::Origin, IpAddr);

#[derive(Default)]
pub(crate) struct Idle {
    connections: HashMap<Route, (Connection, Instant)>,
    /// Servers that have closed a connection early, or lost an answer.
    distrusted: HashSet<Route>,
    is_swept: bool,
}

impl Idle {
    /// How long a connection stays, by its answer's `Keep-Alive`. Few servers that name no timeout have
    /// one under two seconds.
    pub fn lifetime(head: &Parts) -> Duration {
        let header = head.headers.get("keep-alive").and_then(|value| value.to_str().ok()).unwrap_or_default();
        let seconds = header.split(',').find_map(|part| part.trim().strip_prefix("timeout=")?.parse().ok());
        let longest = if head.version == Version::HTTP_11 { 5 } else { 0 };
        Duration::from_secs(seconds.unwrap_or(2).min(longest)).saturating_sub(MARGIN)
    }

    pub fn take(&mut self, route: &Route, allowance: &Allowance) -> Option<Connection> {
        let (connection, _) = self.connections.remove(route).filter(|(_, until)| Instant::now() < *until)?;
        if !connection.renew(allowance) {
            self.distrust(route);
            return None;
        }
        Some(connection)
    }

    pub fn distrust(&mut self, route: &Route) {
        if self.distrusted.len() >= MOST_DISTRUSTED {
            self.distrusted.clear();
        }
        self.distrusted.insert(route.clone());
    }

    pub fn keep(shared: &Arc<Mutex<Self>>, route: Route, connection: Connection, lifetime: Duration) {
        let (mut idle, weak) = (locked(shared), Arc::downgrade(shared));
        // An open connection can hold one of the shop's workers, so none waits for a request to close it.
        let sweep = move || {
            while weak.upgrade().is_some_and(|idle| locked(&idle).sweep()) {
                std::thread::sleep(MARGIN);
            }
        };
        if idle.connections.len() < MOST_CONNECTIONS && !idle.distrusted.contains(&route) {
            idle.connections.insert(route, (connection, Instant::now() + lifetime));
            idle.is_swept = idle.is_swept || std::thread::Builder::new().spawn(sweep).is_ok();
        }
    }

    /// Closes those whose time is up, and says whether any are left.
    fn sweep(&mut self) -> bool {
        self.connections.retain(|_, (_, until)| Instant::now() < *until);
        self.is_swept = !self.connections.is_empty();
        self.is_swept
    }
}
