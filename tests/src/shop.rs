//! A shop on loopback that keeps a log.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::Reply;

/// One request, as the shop saw it.
#[derive(Debug, Clone)]
pub struct Hit {
    /// The method.
    pub method: String,
    /// The path and query.
    pub path: String,
    /// The headers, with names in lower case.
    pub headers: HashMap<String, String>,
    /// When the request had arrived.
    pub started: Instant,
    /// When the answer began to leave. The time after writing it would depend on when this thread
    /// runs again, which can be after the client has read it all.
    pub ended: Instant,
    /// The status of the answer; 0 until it is chosen.
    pub status: u16,
}

impl Hit {
    /// An absolute URL on the host that was asked.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.headers["host"])
    }
}

/// A shop on loopback that keeps a log. It stops when dropped.
pub struct Shop {
    address: SocketAddr,
    log: Arc<Mutex<Vec<Hit>>>,
    closed: Arc<AtomicBool>,
    answer: Arc<dyn Fn(&Hit) -> Reply + Send + Sync>,
    listener: Option<JoinHandle<()>>,
}

impl Shop {
    /// A shop in a /24 of its own, so that it is its own site and its own block.
    pub fn start(answer: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        static BLOCKS: AtomicU16 = AtomicU16::new(256);
        let [high, low] = BLOCKS.fetch_add(1, Ordering::Relaxed).to_be_bytes();
        Self::start_at(Ipv4Addr::new(127, high, low, 1), answer)
    }

    /// A shop at this loopback address.
    pub fn start_at(address: Ipv4Addr, answer: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        assert!(address.is_loopback());
        let (address, answer) = ((address, 0).into(), Arc::new(answer));
        let mut shop = Self { address, answer, log: Arc::default(), closed: Arc::default(), listener: None };
        shop.open();
        shop
    }

    /// Refuses connections until it is [opened](Self::open) again.
    pub fn close(&mut self) {
        if let Some(listener) = self.listener.take() {
            self.closed.store(true, Ordering::Relaxed);
            // Wakes the accepting thread.
            let _ = TcpStream::connect(self.address).map(|_| listener.join());
        }
    }

    /// Accepts connections, at the same address as before.
    pub fn open(&mut self) {
        if self.listener.is_some() {
            return;
        }
        let listener = TcpListener::bind(self.address).expect("a loopback address can be bound");
        (self.address, self.closed) = (listener.local_addr().unwrap(), Arc::default());
        let (log, closed, answer) = (self.log.clone(), self.closed.clone(), self.answer.clone());
        self.listener = Some(std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !closed.load(Ordering::Relaxed)) {
                let (log, answer) = (log.clone(), answer.clone());
                std::thread::spawn(move || serve(stream, &log, &*answer));
            }
        }));
    }

    /// A shop with fixed answers, and 404 for any other path.
    pub fn serving(pages: &[(&str, Reply)]) -> Self {
        let pages: HashMap<_, _> =
            pages.iter().map(|(path, reply)| ((*path).to_owned(), reply.clone())).collect();
        Self::start(move |hit| pages.get(&hit.path).cloned().unwrap_or_else(|| Reply::status(404)))
    }

    /// A shop whose sitemap lists `/p/0` to `/p/{count - 1}`. `special` may answer in its place.
    pub fn with_products(
        count: usize,
        special: impl Fn(&Hit) -> Option<Reply> + Send + Sync + 'static,
    ) -> Self {
        Self::start(move |hit| {
            special(hit).unwrap_or_else(|| match hit.path.strip_prefix("/p/") {
                Some(number) => Reply::product(&format!("Product {number}"), "9.90"),
                None if hit.path == "/sitemap.xml" => {
                    Reply::sitemap((0..count).map(|n| hit.url(&format!("/p/{n}"))))
                }
                None => Reply::status(404),
            })
        })
    }

    /// An absolute URL on this shop.
    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Its address, which is the name of its site.
    pub fn site(&self) -> String {
        self.address.ip().to_string()
    }

    /// Its port.
    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// The log.
    pub fn hits(&self) -> Vec<Hit> {
        self.log.lock().unwrap().clone()
    }

    /// The paths in the log.
    pub fn paths(&self) -> Vec<String> {
        self.hits().into_iter().map(|hit| hit.path).collect()
    }

    /// The shortest time from an answer to the next request.
    pub fn shortest_gap(&self) -> Duration {
        shortest_gap(self.hits())
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.close();
    }
}

/// The shortest time from an answer to the next request, which may be another shop's.
pub fn shortest_gap(mut hits: Vec<Hit>) -> Duration {
    hits.sort_by_key(|hit| hit.started);
    let gaps = hits.windows(2).map(|pair| pair[1].started.saturating_duration_since(pair[0].ended));
    gaps.min().expect("a gap needs two requests")
}

fn serve(mut stream: TcpStream, log: &Mutex<Vec<Hit>>, answer: &dyn Fn(&Hit) -> Reply) -> Option<()> {
    let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request = lines.next()?;
    let started = Instant::now();
    let mut words = request.split(' ').map(str::to_owned);
    let header = |line: String| {
        line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
    };
    let headers = lines.map_while(header).collect();
    let mut hit =
        Hit { method: words.next()?, path: words.next()?, headers, started, ended: started, status: 0 };
    let place = {
        let mut log = log.lock().unwrap();
        log.push(hit.clone());
        log.len() - 1
    };
    let reply = answer(&hit);
    std::thread::sleep(reply.delay);
    (hit.ended, hit.status) = (Instant::now(), reply.status);
    log.lock().unwrap()[place] = hit;
    reply.write(&mut stream).ok()
}
