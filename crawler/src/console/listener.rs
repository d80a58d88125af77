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
const CONNECTIONS: usize = 128;
const HEAD_DEADLINE: Duration = Duration::from_secs(10);
/// A connection carries one request, so this bounds a slow sender or reader.
const CONNECTION_DEADLINE: Duration = Duration::from_secs(60);
const DATABASE_THREADS: usize = 2;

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

/// Handlers find the client's address in an [`Extension`].
pub fn start(address: SocketAddr, flag: &str, routes: Router) -> anyhow::Result<Listener> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(DATABASE_THREADS)
        .build()?;
    let listener = runtime.block_on(TcpListener::bind(address)).map_err(|error| {
        anyhow::anyhow!("cannot listen on {address}: {error}; choose another address with {flag}")
    })?;
    let address = listener.local_addr()?;
    let routes = Arc::new(Mutex::new(routes));
    let served = routes.clone();
    let thread = thread::Builder::new().spawn(move || runtime.block_on(accept(listener, &served)));
    Ok(Listener { address, thread: thread.context("cannot start the listener")?, routes })
}

async fn accept(listener: TcpListener, routes: &Mutex<Router>) {
    let places = Arc::new(Semaphore::new(CONNECTIONS));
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
            let _ = timeout(CONNECTION_DEADLINE, connection).await;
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
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
