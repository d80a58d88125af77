//! Stopping cleanly on Ctrl-C and SIGTERM.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use mannerly_std::Client;

struct Watched {
    signalled: bool,
    clients: Vec<Weak<Client>>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched { signalled: false, clients: Vec::new() });

fn watched() -> MutexGuard<'static, Watched> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn stop_on_signal(client: &Arc<Client>) -> io::Result<()> {
    let mut watched = watched();
    if watched.clients.is_empty() {
        listen()?;
    }
    watched.clients.retain(|client| client.strong_count() > 0);
    watched.clients.push(Arc::downgrade(client));
    if watched.signalled {
        client.stop();
    }
    Ok(())
}

#[cfg(unix)]
fn listen() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    let listener = std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let mut watched = watched();
            if std::mem::replace(&mut watched.signalled, true) {
                // A second signal does not wait. Everything is saved as for a crash.
                std::process::exit(128 + signal);
            }
            watched.clients.iter().filter_map(Weak::upgrade).for_each(|client| client.stop());
        }
    });
    listener.map(drop)
}

/// Elsewhere Ctrl-C ends the process, and the run resumes as after a crash.
#[cfg(not(unix))]
fn listen() -> io::Result<()> {
    Ok(())
}

/// Whether the process was told to stop.
pub fn must_exit() -> bool {
    watched().signalled
}
