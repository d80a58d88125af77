//! A relay in front of the test's server, which can lose a commit or its answer, or go down.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    None,
    /// Once: the next commit never reaches the server.
    LoseCommit,
    /// Once: the next commit reaches the server, and its answer is lost.
    LoseAnswer,
    Down,
}

pub struct Relay {
    pub url: String,
    fault: Arc<Mutex<Fault>>,
}

impl Relay {
    pub fn to(url: &str) -> Self {
        let server = url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = url.replace(&server, &listener.local_addr().unwrap().to_string()) + "&sslmode=disable";
        let relay = Self { url, fault: Arc::new(Mutex::new(Fault::None)) };
        let fault = relay.fault.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, fault) = (TcpStream::connect(&server).unwrap(), fault.clone());
                let (mut from, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
                thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
                thread::spawn(move || forward(client, server, &fault));
            }
        });
        relay
    }

    /// Gives the fault that was waiting.
    pub fn set(&self, fault: Fault) -> Fault {
        std::mem::replace(&mut self.fault.lock().unwrap(), fault)
    }
}

fn forward(mut client: TcpStream, mut server: TcpStream, fault: &Mutex<Fault>) {
    let mut buffer = [0; 8192];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let message = &buffer[..length];
        let mut fault = fault.lock().unwrap();
        // A receipt is one statement, which commits by itself and has its URL as a parameter.
        let is_commit = message.ends_with(b"COMMIT\0") || message.windows(8).any(|text| text == b"https://");
        match (*fault, is_commit) {
            (Fault::Down, _) => break,
            (Fault::LoseCommit | Fault::LoseAnswer, true) => {
                client.shutdown(Shutdown::Both).unwrap();
                if std::mem::replace(&mut *fault, Fault::None) == Fault::LoseAnswer {
                    server.write_all(message).unwrap();
                }
            }
            _ if server.write_all(message).is_err() => break,
            _ => {}
        }
    }
    let _ = (client.shutdown(Shutdown::Both), server.shutdown(Shutdown::Write));
}
