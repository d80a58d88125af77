//! One queue of tasks by due time. A site that waits costs no thread, and a slow one holds only its own.

use std::collections::BTreeMap;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Mutex;
use std::task::Poll;
use std::thread::{self, Scope, Thread};
use std::time::{Duration, Instant};

use crate::client::STOP_POLL;
use crate::{Client, Errand, Error, Fetch, Response, locked};

/// How many tasks are alive at once. It bounds memory, however many sites there are.
const LIVE_TASKS: usize = 4096;
/// Keeps `Instant` arithmetic in range; the gate is asked again afterwards.
const LONGEST_SLEEP: Duration = Duration::from_hours(24 * 365);
const IDLE_THREAD_LIFE: Duration = Duration::from_mins(1);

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

type Job<T> = Box<(T, Option<Errand>)>;
type Source<'a, T> = &'a mut (dyn FnMut() -> Poll<Option<T>> + Send);

struct Queue<'a, T> {
    source: Source<'a, T>,
    /// By wake-up time and then by arrival, so that sites behind one gap take turns.
    waiting: BTreeMap<(Instant, u64), Job<T>>,
    arrivals: u64,
    live: usize,
    spare: usize,
    /// The threads that have a job and are not waiting for a server.
    busy: usize,
    /// One idle thread watches the clock, so that a wake-up does not rouse them all.
    watcher: Option<Thread>,
    /// The other idle threads. The last is woken first, because its memory is still in the cache.
    idlers: Vec<Thread>,
}

struct Scheduler<'a, T> {
    client: &'a Client,
    most_busy: usize,
    queue: Mutex<Queue<'a, T>>,
}

impl Client {
    /// Runs tasks on `threads` threads until all are done, or until [`stop`](Self::stop). It takes a
    /// task from `tasks` only when there is room for it.
    pub fn run<T: Task>(&self, threads: usize, tasks: impl Iterator<Item = T> + Send) {
        let mut tasks = tasks.fuse();
        self.serve(threads.max(1), threads.saturating_sub(1), &mut || Poll::Ready(tasks.next()));
    }

    /// The same for a source that may have more later, and is then asked five times a second. It starts up to
    /// `spare` threads, and a job only while fewer than `most_busy` do anything but wait for a server.
    #[doc(hidden)]
    pub fn serve<T: Task>(&self, most_busy: usize, spare: usize, source: Source<'_, T>) {
        let (waiting, arrivals, live, busy, watcher, idlers) = Default::default();
        let queue = Mutex::new(Queue { source, waiting, arrivals, live, spare, busy, watcher, idlers });
        let scheduler = Scheduler { client: self, most_busy, queue };
        thread::scope(|scope| scheduler.work(scope));
    }
}

impl<T: Task> Scheduler<'_, T> {
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        while let Some(mut job) = self.take(scope) {
            let wait = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.drive(&mut job)));
            let mut queue = locked(&self.queue);
            queue.busy = queue.busy.saturating_sub(1);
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
            if let Err(panic) = wait {
                // The other threads end their tasks first, and then the panic reaches the caller.
                self.client.stop();
                queue.idlers.iter().for_each(Thread::unpark);
                std::panic::resume_unwind(panic);
            }
        }
    }

    /// The next job that is due, or `None` when this thread is no longer needed.
    fn take<'s>(&'s self, scope: &'s Scope<'s, '_>) -> Option<Job<T>> {
        let (mut queue, since) = (locked(&self.queue), Instant::now());
        loop {
            let (now, stopped) = (Instant::now(), self.client.is_stopped());
            let has_room = stopped || queue.busy < self.most_busy;
            let first = queue.waiting.keys().next().filter(|_| has_room).map(|(at, _)| *at);
            let next = if first.is_some_and(|at| stopped || at <= now) {
                Poll::Ready(queue.waiting.pop_first().map(|(_, job)| job))
            } else if has_room && !stopped && queue.live < LIVE_TASKS {
                (queue.source)().map(|task| Some(Box::new((task.inspect(|_| queue.live += 1)?, None))))
            } else {
                Poll::Ready(None)
            };
            if let Poll::Ready(Some(job)) = next {
                queue.busy += 1;
                // This thread may be away for long, so another takes its place.
                let relief = queue.watcher.is_none().then(|| queue.idlers.pop());
                if matches!(relief, Some(None)) && queue.spare > 0 {
                    let started = thread::Builder::new().spawn_scoped(scope, || self.work(scope));
                    queue.spare -= usize::from(started.is_ok());
                }
                drop(queue);
                relief.flatten().iter().for_each(Thread::unpark);
                return Some(job);
            } else if queue.live == 0 && next.is_ready() {
                queue.watcher.iter().chain(&queue.idlers).for_each(Thread::unpark);
                return None;
            } else if queue.watcher.is_none() {
                queue.watcher = Some(thread::current());
                drop(queue);
                thread::park_timeout(first.map_or(STOP_POLL, |at| (at - now).min(STOP_POLL)));
                queue = locked(&self.queue);
                queue.watcher = None;
            } else if now - since < IDLE_THREAD_LIFE {
                queue.idlers.push(thread::current());
                drop(queue);
                thread::park_timeout(IDLE_THREAD_LIFE);
                queue = locked(&self.queue);
                queue.idlers.retain(|idler| idler.id() != thread::current().id());
            } else {
                queue.spare += 1;
                return None;
            }
        }
    }

    /// Lets another job start while this thread waits for a server.
    fn note_waiting(&self, is_waiting: bool) {
        let mut queue = locked(&self.queue);
        queue.busy = if is_waiting { queue.busy.saturating_sub(1) } else { queue.busy + 1 };
        if is_waiting && queue.busy + 1 == self.most_busy {
            queue.watcher.iter().for_each(Thread::unpark);
        }
    }

    /// Works on a job until it must wait (`Some`) or is done.
    fn drive(&self, (task, under_way): &mut (T, Option<Errand>)) -> Option<Duration> {
        let (client, mut last) = (self.client, None);
        loop {
            if let Some(errand) = under_way {
                last = Some(match client.advance(errand, |is_waiting| self.note_waiting(is_waiting)) {
                    Ok(Continue(wait)) => return Some(wait),
                    Ok(Break(response)) => Ok(response),
                    Err(error) => Err(error),
                });
                *under_way = None;
            }
            if last.is_none() && client.is_stopped() {
                last = Some(Err(Error::Stopped));
            }
            let told_to_stop = matches!(last, Some(Err(Error::Stopped)));
            match task.next(client, last.take()) {
                Step::Done => return None,
                _ if told_to_stop => return None,
                Step::Sleep(wait) => return Some(wait),
                Step::Fetch(fetch) => match client.keeper().errand(fetch) {
                    Ok(errand) => {
                        if let Some(wait) = client.keeper().rest_of_gap(under_way.insert(errand)) {
                            return Some(wait);
                        }
                    }
                    Err(error) => last = Some(Err(error)),
                },
            }
        }
    }
}
