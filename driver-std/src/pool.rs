//! Many sites on a few threads. A site that waits costs no thread.

use std::collections::BTreeMap;
use std::iter::Fuse;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::client::{Progress, STOP_POLL};
use crate::{Client, Errand, Error, Fetch, Response};

/// How many tasks are alive at once. It bounds memory, however many sites there are.
const LIVE_TASKS: usize = 1024;
/// Keeps `Instant` arithmetic in range; the gate is asked again afterwards.
const LONGEST_SLEEP: Duration = Duration::from_hours(24 * 365);

/// A series of fetches, such as the crawl of one site.
pub trait Task: Send {
    /// Takes the result of the last fetch, and says what to do next. `last` is `None` at first and
    /// after a sleep. After [`Client::stop`] there is one more call, with [`Error::Stopped`].
    fn next(&mut self, client: &Client, last: Option<Result<Response, Error>>) -> Step;
}

/// What a [`Task`] does next.
#[derive(Debug)]
#[non_exhaustive]
pub enum Step {
    /// Fetch this, as soon as the gate permits.
    Fetch(Fetch),
    /// Call me again after this long.
    Sleep(Duration),
    /// The task is over.
    Done,
}

struct Job<T> {
    task: T,
    errand: Option<Errand>,
}

struct Queue<I: Iterator> {
    unstarted: Fuse<I>,
    /// By wake-up time and then by arrival, so that sites behind one gap take turns.
    waiting: BTreeMap<(Instant, u64), Box<Job<I::Item>>>,
    arrivals: u64,
    live: usize,
    /// One idle thread watches the clock, so that a wake-up does not rouse them all.
    watched: bool,
}

struct Pool<'a, I: Iterator> {
    client: &'a Client,
    queue: Mutex<Queue<I>>,
    watcher: Condvar,
    idlers: Condvar,
}

impl Client {
    /// Runs tasks on `threads` threads until all are done, or until [`stop`](Self::stop). It takes a
    /// task from `tasks` only when there is room for it.
    pub fn run<T: Task>(&self, threads: usize, tasks: impl Iterator<Item = T> + Send) {
        let queue =
            Queue { unstarted: tasks.fuse(), waiting: BTreeMap::new(), arrivals: 0, live: 0, watched: false };
        let pool =
            Pool { client: self, queue: Mutex::new(queue), watcher: Condvar::new(), idlers: Condvar::new() };
        std::thread::scope(|scope| {
            for _ in 0..threads.max(1) {
                scope.spawn(|| pool.work());
            }
        });
    }
}

impl<I: Iterator<Item: Task>> Pool<'_, I> {
    fn work(&self) {
        while let Some(mut job) = self.take() {
            let wait = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.drive(&mut job)));
            let mut queue = self.queue();
            if let Ok(Some(wait)) = wait {
                queue.arrivals += 1;
                let place = (Instant::now() + wait.min(LONGEST_SLEEP), queue.arrivals);
                if queue.waiting.first_key_value().is_none_or(|(first, _)| place < *first) {
                    self.watcher.notify_one();
                }
                queue.waiting.insert(place, job);
            } else {
                queue.live -= 1;
            }
            drop(queue);
            if let Err(panic) = wait {
                // The other threads end their tasks first, and then the panic reaches the caller.
                self.client.stop();
                self.idlers.notify_all();
                std::panic::resume_unwind(panic);
            }
        }
    }

    /// The next job that is due, or `None` when all are done.
    fn take(&self) -> Option<Box<Job<I::Item>>> {
        let mut queue = self.queue();
        loop {
            let (now, stopped) = (Instant::now(), self.client.is_stopped());
            let first = queue.waiting.first_key_value().map(|((at, _), _)| *at);
            let mut job = first
                .filter(|at| stopped || *at <= now)
                .and_then(|_| queue.waiting.pop_first())
                .map(|(_, job)| job);
            if job.is_none() && !stopped && queue.live < LIVE_TASKS {
                job = queue.unstarted.next().map(|task| Box::new(Job { task, errand: None }));
                queue.live += usize::from(job.is_some());
            }
            if job.is_some() {
                // This thread may be away for long, so another takes its place.
                self.idlers.notify_one();
                return job;
            } else if queue.live == 0 {
                self.watcher.notify_one();
                self.idlers.notify_all();
                return None;
            } else if queue.watched {
                queue = self.idlers.wait(queue).unwrap_or_else(PoisonError::into_inner);
            } else {
                queue.watched = true;
                let sleep = first.map_or(STOP_POLL, |at| (at - now).min(STOP_POLL));
                queue = self.watcher.wait_timeout(queue, sleep).unwrap_or_else(PoisonError::into_inner).0;
                queue.watched = false;
            }
        }
    }

    /// Works on a job until it must wait (`Some`) or is done.
    fn drive(&self, job: &mut Job<I::Item>) -> Option<Duration> {
        let client = self.client;
        let mut last = None;
        loop {
            if let Some(errand) = &mut job.errand {
                last = Some(match client.advance(errand) {
                    Ok(Progress::Wait(wait)) => return Some(wait),
                    Ok(Progress::Done(response)) => Ok(response),
                    Err(error) => Err(error),
                });
                job.errand = None;
            }
            if last.is_none() && client.is_stopped() {
                last = Some(Err(Error::Stopped));
            }
            let told_to_stop = matches!(last, Some(Err(Error::Stopped)));
            match job.task.next(client, last.take()) {
                Step::Done => return None,
                _ if told_to_stop => return None,
                Step::Sleep(wait) => return Some(wait),
                Step::Fetch(fetch) => match client.keeper().errand(fetch) {
                    Ok(errand) => job.errand = Some(errand),
                    Err(error) => last = Some(Err(error)),
                },
            }
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue<I>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
