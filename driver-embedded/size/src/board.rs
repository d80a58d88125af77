//! Stands in for the hardware. Every value passes through `black_box`, so the compiler cannot know it, and
//! keeps all the code that a real board could reach.

use core::hint::black_box;
use core::net::IpAddr;

use embedded_io::{ErrorKind, ErrorType, Read, Write};
use mannerly_core::{Command, Now};
use mannerly_embedded::{Body, Clock, Connector, Flash, Peer};

pub struct Board;

/// Hands `input` to the hardware, and gives an answer that could be any value of its type.
#[inline(never)]
fn ask<T>(input: impl Sized, answer: T) -> T {
    black_box(input);
    black_box(answer)
}

pub fn policy() -> &'static [u8] {
    ask((), &[])
}

pub fn command() -> Option<(&'static str, Command)> {
    ask((), None)
}

pub fn take(body: Body<'_>) {
    ask(body, ());
}

pub fn sleep(ms: u64) {
    ask(ms, ());
}

pub fn print(subject: &str, news: &str) {
    ask((subject, news), ());
}

pub fn halt(subject: &str, reason: &str) -> ! {
    loop {
        print(subject, reason);
    }
}

#[inline(never)]
fn uptime_ms() -> u64 {
    black_box(0)
}

impl Clock for Board {
    fn now(&self) -> Now {
        let now = Now::new(uptime_ms());
        #[cfg(feature = "wall-clock")]
        let now = ask((), None).map_or(now, |unix_ms| now.with_wall(unix_ms));
        now
    }
}

impl Connector for Board {
    type Stream<'a> = Self;

    const HAS_TLS: bool = true;

    fn resolve(&mut self, host: &str) -> Option<IpAddr> {
        ask(host, None)
    }

    fn connect(&mut self, peer: &Peer<'_>) -> Option<Self> {
        ask(peer, None)
    }

    fn connect_tls(&mut self, peer: &Peer<'_>) -> Option<Self> {
        ask((peer, true), None)
    }
}

impl ErrorType for Board {
    type Error = ErrorKind;
}

impl Read for Board {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        ask(buffer, Ok(0))
    }
}

impl Write for Board {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        ask(bytes, Ok(0))
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        ask((), Ok(()))
    }
}

impl Flash for Board {
    type Error = ();

    const READ_SIZE: usize = 1;
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 4096;

    fn capacity(&self) -> usize {
        64 * 1024
    }

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), ()> {
        ask((offset, bytes), Ok(()))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), ()> {
        ask((offset, bytes), Ok(()))
    }

    fn erase(&mut self, from: u32, to: u32) -> Result<(), ()> {
        ask((from, to), Ok(()))
    }
}
