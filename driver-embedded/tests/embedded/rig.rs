//! A client on a simulated clock, and a scripted network that keeps the servers' log.

use std::cell::Cell;
use std::net::IpAddr;
use std::rc::Rc;

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use mannerly_core::policy::Export;
use mannerly_core::store::FixedStore;
use mannerly_core::{Kind, Now};
use mannerly_embedded::{Body, Client, Clock, Connector, Error, Fetch, Fetched, Flash, Memory, Peer};
use mannerly_std::PolicyFile;
use mannerly_tests::Workdir;

use crate::mock_flash::MockFlash;

pub const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";

/// The exported form of a test policy whose sites have these feeds.
pub fn export(preset: &str, extra: &str, feeds: &[&str]) -> Vec<u8> {
    let sites: String = feeds.iter().map(|feed| format!("\n[[site]]\nurl = \"{feed}\"\n")).collect();
    PolicyFile::parse(&Workdir::policy(preset, &format!("{extra}\n{sites}"))).unwrap().export(0)
}

/// A response with a length. `head` is the status and any more header lines.
pub fn response(head: &str, body: &str) -> Vec<u8> {
    format!("HTTP/1.1 {head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).into()
}

#[derive(Clone, Default)]
pub struct Time(Rc<Cell<u64>>);

impl Time {
    pub fn pass(&self, ms: u64) {
        self.0.set(self.0.get() + ms);
    }
}

impl Clock for Time {
    fn now(&self) -> Now {
        Now::new(self.0.get())
    }
}

/// One request, as the server saw it.
#[derive(Debug, Clone)]
pub struct Seen {
    pub at: u64,
    pub host: String,
    pub text: String,
}

impl Seen {
    pub fn path(&self) -> &str {
        self.text.split(' ').nth(1).unwrap()
    }
}

type Answer = Box<dyn FnMut(&Seen) -> Vec<u8>>;

/// Plain TCP only.
pub struct Servers {
    answer: Answer,
    time: Time,
    pub log: Vec<Seen>,
    pub read_bytes: usize,
    pub ms_per_read: u64,
    pub bytes_read: usize,
    /// Connections end with a reset, not a close.
    pub resets: bool,
}

impl Connector for Servers {
    type Stream<'a> = Stream<'a>;

    fn resolve(&mut self, _: &str) -> Option<IpAddr> {
        Some([192, 0, 2, 1].into())
    }

    fn connect(&mut self, peer: &Peer<'_>) -> Option<Stream<'_>> {
        let seen = Seen { at: self.time.0.get(), host: peer.host.to_owned(), text: String::new() };
        Some(Stream { servers: self, seen, unread: Default::default() })
    }
}

pub struct Stream<'a> {
    servers: &'a mut Servers,
    seen: Seen,
    unread: std::io::Cursor<Vec<u8>>,
}

impl ErrorType for Stream<'_> {
    type Error = ErrorKind;
}

impl Write for Stream<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        let count = bytes.len().min(self.servers.read_bytes);
        self.seen.text += &String::from_utf8_lossy(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        *self.unread.get_mut() = (self.servers.answer)(&self.seen);
        self.servers.log.push(self.seen.clone());
        Ok(())
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        let most = buffer.len().min(self.servers.read_bytes);
        let count = std::io::Read::read(&mut self.unread, &mut buffer[..most]).unwrap();
        self.servers.time.pass(self.servers.ms_per_read);
        self.servers.bytes_read += count;
        if count == 0 && self.servers.resets { Err(ErrorKind::ConnectionReset) } else { Ok(count) }
    }
}

pub type Store = FixedStore<3, 4, 4096>;

/// Fetches to the end, and gives the body if one was completed.
pub fn fetch_through<'a>(
    client: &mut Client<'a, impl Clock, impl Flash, Store>,
    connector: &mut impl Connector,
    mut fetch: Fetch<'a>,
    sleep: impl Fn(u64),
) -> Result<(Fetched, Vec<u8>), Error> {
    let (mut partial, mut complete) = (Vec::new(), None);
    loop {
        let result = client.fetch(connector, &mut fetch, &mut |body| match body {
            Body::Start => partial.clear(),
            Body::Piece(piece) => partial.extend(piece),
            Body::Complete => complete = Some(partial.clone()),
            _ => {}
        });
        if let Err(Error::NotYet { sleep_ms, .. }) = result {
            sleep(sleep_ms);
        } else {
            assert!(result == Err(Error::Flash) || complete.is_some() == (result == Ok(Fetched::Body)));
            return result.map(|fetched| (fetched, complete.unwrap_or_default()));
        }
    }
}

/// One start of a board.
pub struct Rig<'a, F = MockFlash> {
    pub client: Client<'a, Time, F, Store>,
    pub servers: Servers,
    pub time: Time,
}

impl<'a> Rig<'a> {
    pub fn new(policy: &'a [u8], answer: impl FnMut(&Seen) -> Vec<u8> + 'static) -> Self {
        Self::on(MockFlash::erased(8192), policy, answer)
    }

    /// Shops without a robots.txt that give one answer to everything else.
    pub fn answering(policy: &'a [u8], bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self::new(
            policy,
            move |seen| if seen.path() == "/robots.txt" { NOT_FOUND.into() } else { bytes.clone() },
        )
    }
}

impl<'a, F: Flash> Rig<'a, F> {
    pub fn on(flash: F, policy: &'a [u8], answer: impl FnMut(&Seen) -> Vec<u8> + 'static) -> Self {
        let time = Time::default();
        let export = Export::parse(policy).unwrap();
        let memory = Box::leak(Box::<Memory<512>>::default());
        let mut client = Client::new(export, time.clone(), flash, Store::new(), memory).unwrap();
        // The address that every name has is one for documentation, and nothing is dialled.
        client.danger_allow_private();
        let servers = Servers {
            answer: Box::new(answer),
            time: time.clone(),
            log: Vec::new(),
            read_bytes: usize::MAX,
            ms_per_read: 0,
            bytes_read: 0,
            resets: false,
        };
        Self { client, servers, time }
    }

    pub fn fetch(&mut self, fetch: Fetch<'a>) -> Result<(Fetched, Vec<u8>), Error> {
        fetch_through(&mut self.client, &mut self.servers, fetch, |ms| self.time.pass(ms))
    }

    pub fn feed(&mut self, url: &str) -> Result<(Fetched, Vec<u8>), Error> {
        self.fetch(Fetch::new(url)?.kind(Kind::Feed))
    }

    pub fn paths(&self) -> Vec<&str> {
        self.servers.log.iter().map(Seen::path).collect()
    }
}
