//! Runs two tasks, sleeps whenever both wait, and feeds the watchdog while the program keeps its deadlines.

use core::cell::Cell;
use core::pin::Pin;
use core::task::{Context, RawWaker, RawWakerVTable, Waker};

use cortex_m::interrupt::{self, Mutex};
use embassy_time::{Duration, Instant};

use crate::board;

/// For the work after a wait, and for the short waits that are not announced.
const GRACE: Duration = Duration::from_secs(120);

/// When each task is to be polled next. A waker holds its task's place.
static POLL_AT_MS: Mutex<[Cell<u64>; 2]> = Mutex::new([const { Cell::new(0) }; _]);
const NETWORK: usize = 0;
static STUCK_AT: Mutex<Cell<Instant>> = Mutex::new(Cell::new(Instant::from_ticks(GRACE.as_ticks())));

static WAKER: RawWakerVTable = RawWakerVTable::new(|task| RawWaker::new(task, &WAKER), wake, wake, |_| {});

fn wake(task: *const ()) {
    poll_by(task.addr(), 0);
}

fn poll_by(task: usize, ms: u64) {
    with_poll_times(|times| times[task].update(|earliest| earliest.min(ms)));
}

fn with_poll_times<T>(action: impl FnOnce(&[Cell<u64>; 2]) -> T) -> T {
    interrupt::free(|lock| action(POLL_AT_MS.borrow(lock)))
}

/// They need a waker each: a socket wakes the network whenever it is polled, so one task would never sleep.
pub fn run<'a, T>(
    network: Pin<&'a mut dyn Future<Output = T>>,
    program: Pin<&'a mut dyn Future<Output = T>>,
) -> ! {
    let mut tasks = [network, program];
    loop {
        for (task, future) in tasks.iter_mut().enumerate() {
            if with_poll_times(|times| times[task].get()) <= board::uptime_ms() {
                with_poll_times(|times| times[task].set(u64::MAX));
                // SAFETY: the functions of the table only read the pointer's address.
                let waker = unsafe { Waker::new(core::ptr::without_provenance(task), &WAKER) };
                let _ = future.as_mut().poll(&mut Context::from_waker(&waker));
            }
        }
        if Instant::now() < interrupt::free(|lock| STUCK_AT.borrow(lock).get()) {
            board::feed_watchdog();
        }
        let next_ms = with_poll_times(|[network, program]| network.get().min(program.get()));
        if let wait_ms @ 1.. = next_ms.saturating_sub(board::uptime_ms()) {
            board::nap(wait_ms);
        }
        // A frame may have arrived.
        poll_by(NETWORK, 0);
    }
}

/// Announces a wait. If it lasts much longer, the watchdog restarts the box.
pub fn expect_progress_by(time: Instant) {
    interrupt::free(|lock| STUCK_AT.borrow(lock).set(time.max(Instant::now()).saturating_add(GRACE)));
}

pub async fn sleep_until(time: Instant) {
    expect_progress_by(time);
    embassy_time::Timer::at(time).await;
}

struct Timers;

embassy_time_driver::time_driver_impl!(static TIMERS: Timers = Timers);

// Each poll asks for all its timers again, so only the earliest is kept.
impl embassy_time_driver::Driver for Timers {
    fn now(&self) -> u64 {
        board::uptime_ms()
    }

    fn schedule_wake(&self, at: u64, waker: &Waker) {
        poll_by(waker.data().addr(), at);
    }
}
