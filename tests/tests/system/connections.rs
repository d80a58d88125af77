//! Connections that outlast a request, judged from the server's side.

use std::io::{BufRead, BufReader, Write};
use std::net::{IpAddr, Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mannerly_core::Cause;
use mannerly_std::{Client, Error, Options, PolicyFile};
use mannerly_tests::{Workdir, wait_until};

const OK: &str = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nKeep-Alive: timeout=5, max=99\r\n\
                  Set-Cookie: id=1\r\nContent-Length: 3\r\n\r\ntea";
const NO_RULES: &str = "HTTP/1.1 404 Not Found\r\nKeep-Alive: timeout=5\r\nContent-Length: 0\r\n\r\n";

/// A server that leaves connections open, unless the path says otherwise.
#[derive(Clone, Default)]
struct Server {
    port: u16,
    /// Each request's path, behind the number of its connection.
    log: Arc<Mutex<Vec<String>>>,
    open: Arc<Mutex<Vec<Option<TcpStream>>>>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), ..Self::default() };
        let shared = server.clone();
        std::thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                shared.open.lock().unwrap().push(stream.try_clone().ok());
                let server = shared.clone();
                std::thread::spawn(move || {
                    server.serve(number, stream);
                    server.open.lock().unwrap()[number] = None;
                });
            }
        });
        server
    }

    fn serve(&self, number: usize, stream: TcpStream) {
        let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
        while let Some(request) = lines.next() {
            let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            let cookie = if head.concat().contains("id=1") { " with a cookie" } else { "" };
            let path = request.split(' ').nth(1).unwrap();
            self.log.lock().unwrap().push(format!("{number} {path}{cookie}"));
            let answer = match path {
                "/robots.txt" => NO_RULES.to_owned(),
                "/hang-up" => return,
                "/brief" => OK.replace("timeout=5", "timeout=0"),
                "/old" => OK.replace("HTTP/1.1", "HTTP/1.0"),
                "/more" => format!("{OK}{OK}"),
                _ => OK.to_owned(),
            };
            let _ = (&stream).write_all(answer.as_bytes());
        }
    }

    fn client(&self, preset: &str, extra: &str) -> Client {
        let mut options = Options::default();
        options.allow_private = true;
        options.resolve =
            ["shop.test", "www.shop.test"].map(|host| (host.into(), IpAddr::from([127, 0, 0, 1]))).into();
        Client::with_options(PolicyFile::parse(&Workdir::policy(preset, extra)).unwrap(), options).unwrap()
    }

    fn url(&self, path: &str) -> String {
        format!("http://shop.test:{}{path}", self.port)
    }

    fn get(&self, client: &Client, paths: &[&str]) {
        for path in paths {
            assert_eq!(client.get(&self.url(path)).unwrap().text().unwrap(), "tea");
        }
    }

    fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }
}

#[test]
fn an_origin_keeps_one_connection_until_it_falls_idle() {
    let server = Server::start();
    let client = server.client("rotation", "");
    server.get(&client, &["/a", "/b"]);
    client.get(&server.url("/c").replace("//", "//www.")).unwrap();
    assert_eq!(server.log(), ["0 /robots.txt", "0 /a", "0 /b", "1 /robots.txt", "1 /c"]);
    wait_until("both are closed", || server.open.lock().unwrap().iter().all(Option::is_none));
}

#[test]
fn a_request_that_meets_a_closing_connection_is_charged_and_not_repeated() {
    let server = Server::start();
    let client = server.client("rotation", "budget.requests = 4");
    let lost = client.get(&server.url("/hang-up"));
    assert!(matches!(lost, Err(Error::Failed { cause: Cause::NoAnswer, .. })), "{lost:?}");
    server.get(&client, &["/a", "/b"]);
    assert!(matches!(client.get(&server.url("/c")), Err(Error::Denied(_))));
    assert_eq!(server.log(), ["0 /robots.txt", "0 /hang-up", "1 /a", "2 /b"]);
}

#[test]
fn a_connection_that_went_stale_in_the_gap_costs_no_request() {
    let spoilers: [fn(&TcpStream); 2] = [
        |stream| stream.shutdown(std::net::Shutdown::Both).unwrap(),
        |mut stream| stream.write_all(b"HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n").unwrap(),
    ];
    for spoil in spoilers {
        let server = Server::start();
        let client = server.client("rotation", "budget.requests = 4");
        server.get(&client, &["/a"]);
        spoil(server.open.lock().unwrap()[0].as_ref().unwrap());
        std::thread::sleep(Duration::from_millis(50));
        server.get(&client, &["/b", "/c"]);
        assert_eq!(server.log(), ["0 /robots.txt", "0 /a", "1 /b", "2 /c"]);
    }
}

#[test]
fn no_connection_is_kept_that_the_server_may_not_keep() {
    let server = Server::start();
    server.get(&server.client("rotation", ""), &["/brief", "/old", "/more", "/a"]);
    assert_eq!(server.log(), ["0 /robots.txt", "0 /brief", "1 /old", "2 /more", "3 /a"]);

    let server = Server::start();
    server.get(&server.client("rotation", "refusals.any_error_holds = true"), &["/a"]);
    assert_eq!(server.log(), ["0 /robots.txt", "1 /a"]);
}
