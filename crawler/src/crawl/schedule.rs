//! Gives the scheduler its tasks: a visit for each site that falls due, and the chores of a long crawl.

use std::sync::{Condvar, Mutex, PoisonError};
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use mannerly_std::{Client, Error, Response, Step, Task};

use super::agenda::{Agenda, Repeat, Turn};
use super::context::Crawl;
use super::progress::Progress;
use super::visit::Visit;

/// How many responses are read and stored at once. It bounds the memory of the parsers.
const MOST_BUSY: usize = 16;
/// Each request under way has a thread, whose stack takes 2 MiB of address space.
const MOST_REQUESTS: usize = if usize::BITS < 64 { 512 } else { 1024 };
const PRUNE_EVERY: Duration = Duration::from_mins(1);

impl Crawl {
    /// Visits the agenda's sites as they fall due, until none is left or the crawl is stopped. `requests` is
    /// how many may be under way at once.
    pub fn follow<'a>(
        &'a self,
        agenda: &Agenda<'a>,
        requests: Option<usize>,
        progress: &'a Progress,
    ) -> Result<()> {
        self.follow_turns(agenda, || agenda.next(), requests.unwrap_or(MOST_REQUESTS), progress)
    }

    pub(super) fn follow_turns<'a>(
        &'a self,
        agenda: &Agenda<'a>,
        mut next_turn: impl FnMut() -> Poll<Option<Turn<'a>>> + Send,
        requests: usize,
        progress: &'a Progress,
    ) -> Result<()> {
        self.retention.prune(&self.database)?;
        let mut chores: Vec<Chore<'_>> = Vec::new();
        if !matches!(agenda.repeat, Repeat::Never) {
            chores.push(Box::new(|| self.retention.prune(&self.database).map(|()| PRUNE_EVERY)));
        }
        if let Repeat::InFleet(queue) = &agenda.repeat {
            chores.push(Box::new(|| agenda.claim(queue, self.policy())));
        }
        let places = Places { free: MOST_BUSY.into(), freed: Condvar::new() };
        let spare_threads = requests.min(most_connections()).saturating_sub(1);
        self.client.serve(MOST_BUSY, spare_threads, &mut || match chores.pop() {
            Some(chore) => Poll::Ready(Some(Work::Chore(self, chore))),
            None => next_turn()
                .map(|turn| Some(Work::Visit(Box::new(Visit::new(self, agenda, turn?, progress)), &places))),
        });
        self.finish()
    }
}

/// Does its work, and says when to call it again.
type Chore<'a> = Box<dyn Fn() -> Result<Duration> + Send + 'a>;

enum Work<'a, 'b> {
    Visit(Box<Visit<'a, 'b>>, &'b Places),
    Chore(&'a Crawl, Chore<'b>),
}

impl Task for Work<'_, '_> {
    fn next(&mut self, client: &Client, last: Option<Result<Response, Error>>) -> Step {
        match self {
            Self::Visit(visit, places) => {
                let _place = places.take();
                visit.next(last)
            }
            Self::Chore(..) if client.is_stopped() => Step::Done,
            Self::Chore(crawl, chore) => {
                chore().map_err(|error| crawl.fail(error)).map_or(Step::Done, Step::Sleep)
            }
        }
    }
}

/// A semaphore, because the answers of any number of slow shops may arrive together.
struct Places {
    free: Mutex<usize>,
    freed: Condvar,
}

struct Place<'a>(&'a Places);

impl Places {
    fn take(&self) -> Place<'_> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        *self.freed.wait_while(free, |free| *free == 0).unwrap_or_else(PoisonError::into_inner) -= 1;
        Place(self)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}

/// Raises the limit on open files. A request needs one for its socket, and may need one for its body.
#[cfg(unix)]
fn most_connections() -> usize {
    // The idle connections, the console and the database.
    const OTHER_FILES: u64 = 512;
    let files = rlimit::increase_nofile_limit(2 * MOST_REQUESTS as u64 + OTHER_FILES).unwrap_or(1024);
    usize::try_from(files.saturating_sub(OTHER_FILES) / 2).unwrap_or(usize::MAX).max(MOST_BUSY)
}

#[cfg(not(unix))]
fn most_connections() -> usize {
    MOST_REQUESTS
}
