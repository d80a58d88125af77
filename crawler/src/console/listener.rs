//! One HTTP listener on a thread of its own, so that a flood on one leaves the other alone.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Context;
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

/// The largest form that either listener reads.
pub const FORM_BYTES: usize = 32 << 10;
const HEAD_DEADLINE: Duration = Duration::from_secs(10);
/// Enough for pages that are made from the database.
pub const FOR_PAGES: Capacity = Capacity { connections: 128, deadline: Duration::from_secs(60), threads: 2 };

#[derive(Clone, Copy)]
pub struct Capacity {
    pub connections: usize,
    /// A connection carries one request, so this bounds a slow sender or reader.
    pub deadline: Duration,
    /// For work that blocks.
    pub threads: usize,
}

pub struct Listener {
    pub address: SocketAddr,
    pub thread: JoinHandle<()>,
    routes: Arc<Mutex<Router>>,
}

impl Listener {
    /// Later connections get these routes.
    pub fn set_routes(&self, routes: Router) {
        *self.routes.lock().unwrap_or_else(PoisonError::into_inner) = routes;
    }
}

/// Reads the value of a flag.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.parse().map_err(|_| "write an IP address and a port, such as 127.0.0.1:8080")
}

/// Handlers find the client's address in an [`Extension`].
pub fn start(
    address: SocketAddr,
    flag: &str,
    capacity: Capacity,
    routes: Router,
) -> anyhow::Result<Listener> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(capacity.threads)
        .build()?;
    let listener = runtime.block_on(TcpListener::bind(address)).map_err(|error| {
        anyhow::anyhow!("cannot listen on {address}: {error}; choose another address with {flag}")
    })?;
    let address = listener.local_addr()?;
    let routes = Arc::new(Mutex::new(routes));
    let served = routes.clone();
    let thread = thread::Builder::new().spawn(move || runtime.block_on(accept(listener, capacity, &served)));
    Ok(Listener { address, thread: thread.context("cannot start the listener")?, routes })
}

async fn accept(listener: TcpListener, capacity: Capacity, routes: &Mutex<Router>) {
    let places = Arc::new(Semaphore::new(capacity.connections));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, client)) = listener.accept().await else {
            // Such as no free file descriptor, which passes.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let routes = routes.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let service = TowerToHyperService::new(routes.layer(Extension(client)));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_DEADLINE)
            .max_buf_size(64 << 10)
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move {
            // A client that fails or stalls concerns nobody else.
            let _ = timeout(capacity.deadline, connection).await;
            drop(place);
        });
    }
}

/// Adds the headers that every response carries.
pub fn add_security_headers(mut response: Response, content_policy: &'static str) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, content_policy),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
