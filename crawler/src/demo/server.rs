//! A sample shop's web server on loopback, with a log of its own.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A path, its content type and its body.
pub type Document = (&'static str, &'static str, Vec<u8>);

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub arrived: Instant,
    /// When the answer, a single small write, left.
    pub answered: Instant,
}

pub struct Server {
    pub origin: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Serves the documents that `shop` makes for its origin, until the process ends.
    pub fn start(host: &str, shop: fn(&str) -> Vec<Document>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server =
            Self { origin: format!("http://{host}:{}", listener.local_addr()?.port()), log: Arc::default() };
        let (documents, log) = (shop(&server.origin), server.log.clone());
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                // A broken connection is the crawler's to report.
                let _ = answer(&stream, &documents, &log);
            }
        })?;
        Ok(server)
    }

    pub fn log(&self) -> Vec<Request> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

fn answer(mut stream: &TcpStream, documents: &[Document], log: &Mutex<Vec<Request>>) -> io::Result<()> {
    stream.set_read_timeout(Some(Duration::from_secs(5)))?;
    let mut lines = BufReader::new(stream.take(16 << 10)).lines();
    let request = lines.next().transpose()?.unwrap_or_default();
    let arrived = Instant::now();
    lines.map_while(Result::ok).take_while(|header| !header.is_empty()).for_each(drop);
    let path = request.split([' ', '?']).nth(1).unwrap_or_default();
    let (status, content_type, body) = match documents.iter().find(|(known, ..)| *known == path) {
        Some((_, content_type, body)) => ("200 OK", *content_type, body.as_slice()),
        None => ("404 Not Found", "text/plain", b"Not found".as_slice()),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let request = Request { path: path.to_owned(), arrived, answered: Instant::now() };
    log.lock().unwrap_or_else(PoisonError::into_inner).push(request);
    stream.write_all(&[head.as_bytes(), body].concat())
}
