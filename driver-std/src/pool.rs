//! Many sites on a few threads. A site that waits costs no thread.

use std::collections::BTreeMap;
use std::iter::Fuse;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::client::STOP_POLL;
use crate::{Client, Errand, Error, Fetch, Response, locked};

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
    watcher: Option<Thread>,
    /// The other idle threads. The last is woken first, because its memory is still in the cache.
    idlers: Vec<Thread>,
}

impl<I: Iterator> Queue<I> {
    fn wake_all(&self) {
        self.watcher.iter().chain(&self.idlers).for_each(Thread::unpark);
    }
}

struct Pool<'a, I: Iterator> {
    client: &'a Client,
    queue: Mutex<Queue<I>>,
}

impl Client {
    /// Runs tasks on `threads` threads until all are done, or until [`stop`](Self::stop). It takes a
    /// task from `tasks` only when there is room for it.
    pub fn run<T: Task>(&self, threads: usize, tasks: impl Iterator<Item = T> + Send) {
        let (waiting, arrivals, live, watcher, idlers) = Default::default();
        let queue = Queue { unstarted: tasks.fuse(), waiting, arrivals, live, watcher, idlers };
        let pool = Pool { client: self, queue: Mutex::new(queue) };
        thread::scope(|scope| {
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
            let mut queue = locked(&self.queue);
            if let Ok(Some(wait)) = wait {
                queue.arrivals += 1;
                let place = (Instant::now() + wait.min(LONGEST_SLEEP), queue.arrivals);
                if queue.waiting.first_key_value().is_none_or(|(first, _)| place < *first) {
                    queue.watcher.iter().for_each(Thread::unpark);
                }
                queue.waiting.insert(place, job);
            } else {
                queue.live -= 1;
            }
            drop(queue);
            if let Err(panic) = wait {
                // The other threads end their tasks first, and then the panic reaches the caller.
                self.client.stop();
                locked(&self.queue).wake_all();
                std::panic::resume_unwind(panic);
            }
        }
    }

    /// The next job that is due, or `None` when all are done.
    fn take(&self) -> Option<Box<Job<I::Item>>> {
        let mut queue = locked(&self.queue);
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
                let relief = if queue.watcher.is_none() { queue.idlers.pop() } else { None };
                drop(queue);
                relief.iter().for_each(Thread::unpark);
                return job;
            } else if queue.live == 0 {
                queue.wake_all();
                return None;
            } else if queue.watcher.is_some() {
                queue.idlers.push(thread::current());
                drop(queue);
                thread::park();
                queue = locked(&self.queue);
                queue.idlers.retain(|idler| idler.id() != thread::current().id());
            } else {
                queue.watcher = Some(thread::current());
                drop(queue);
                thread::park_timeout(first.map_or(STOP_POLL, |at| (at - now).min(STOP_POLL)));
                queue = locked(&self.queue);
                queue.watcher = None;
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
                    Ok(Continue(wait)) => return Some(wait),
                    Ok(Break(response)) => Ok(response),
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
                    Ok(errand) => {
                        let rest_of_gap = client.keeper().rest_of_gap(&errand);
                        job.errand = Some(errand);
                        if rest_of_gap.is_some() {
                            return rest_of_gap;
                        }
                    }
                    Err(error) => last = Some(Err(error)),
                },
            }
        }
    }
}
