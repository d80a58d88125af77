//! The MPS2 AN386's clock, sleep, console and memory.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use mannerly_core::Now;
use mannerly_embedded::Clock;

const TICKS_PER_MS: u32 = 25_000;
/// Within the range of the timer, and so often that no wrap of the counter is missed.
const LONGEST_NAP_MS: u64 = 60_000;

const TIMER_CONTROL: Register = Register(0x4000_0000);
const TIMER_VALUE: Register = Register(0x4000_0004);
const TIMER_RELOAD: Register = Register(0x4000_0008);
const TIMER_CLEAR: Register = Register(0x4000_000c);
const TIMER_RUN_AND_INTERRUPT: u32 = 0b1001;
const TIMER_LINE: u32 = 1 << 8;
const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_DIVIDER: Register = Register(0x4000_4010);
const COUNTER: Register = Register(0x4002_8018);
const COUNTER_PRESCALE: Register = Register(0x4002_801c);
const NVIC_ENABLE: Register = Register(0xe000_e100);
const NVIC_CLEAR_PENDING: Register = Register(0xe000_e280);

unsafe extern "C" {
    static _policy_start: u32;
    static _policy_end: u32;
    static _stack_start: u32;
    static _stack_end: u32;
}

/// The address of a device register.
#[derive(Clone, Copy)]
pub struct Register(usize);

impl Register {
    /// # Safety
    /// `address` must be that of a 32-bit register whose use cannot touch memory.
    pub const unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    pub fn read(self) -> u32 {
        // SAFETY: a `Register` is only made from a register's address.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    pub fn write(self, value: u32) {
        // SAFETY: as for `read`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

pub fn start() {
    // A masked interrupt still ends a sleep, so no handler is needed.
    cortex_m::interrupt::disable();
    NVIC_ENABLE.write(TIMER_LINE);
    COUNTER_PRESCALE.write(TICKS_PER_MS - 1);
    UART_DIVIDER.write(TICKS_PER_MS * 1000 / 115_200);
    UART_CONTROL.write(1);
}

/// The board has no wall clock.
pub struct Uptime;

impl Clock for Uptime {
    fn now(&self) -> Now {
        Now::new(uptime_ms())
    }
}

pub fn uptime_ms() -> u64 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    static WRAPS: AtomicU32 = AtomicU32::new(0);
    let count = COUNTER.read();
    if count < LAST.swap(count, Relaxed) {
        WRAPS.fetch_add(1, Relaxed);
    }
    u64::from(WRAPS.load(Relaxed)) << 32 | u64::from(count)
}

/// Stops the processor for this long.
pub fn sleep(ms: u64) {
    let until = uptime_ms().saturating_add(ms);
    while let left @ 1.. = until.saturating_sub(uptime_ms()) {
        let ticks = left.min(LONGEST_NAP_MS) as u32 * TICKS_PER_MS;
        TIMER_RELOAD.write(ticks);
        TIMER_VALUE.write(ticks);
        TIMER_CONTROL.write(TIMER_RUN_AND_INTERRUPT);
        cortex_m::asm::wfi();
        TIMER_CONTROL.write(0);
        TIMER_CLEAR.write(1);
        NVIC_CLEAR_PENDING.write(TIMER_LINE);
    }
}

/// The exported policy. Its partition holds its length as one word, and then its bytes.
pub fn policy() -> &'static [u8] {
    let (start, end) = ((&raw const _policy_start).addr(), (&raw const _policy_end).addr());
    // SAFETY: the linker script sets this flash aside, and nothing writes to it.
    let partition = unsafe { core::slice::from_raw_parts(start as *const u8, end - start) };
    let bytes =
        partition.split_first_chunk().and_then(|(length, rest)| rest.get(..usize::from_le_bytes(*length)));
    bytes.unwrap_or_default()
}

/// The deepest that the stack has been, going by the paint that start-up left on it.
pub fn stack_used() -> u32 {
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: these are aligned words of RAM, and the search ends below any frame in use.
    let is_painted =
        |at: &usize| unsafe { (*at as *const u32).read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE;
    (top - (bottom..top).step_by(4).find(|at| !is_painted(at)).unwrap_or(top)) as u32
}

/// Writes one line to the console.
pub fn print(parts: &[&str]) {
    parts.iter().for_each(|part| send(part.as_bytes()));
    send(b"\n");
}

pub fn print_number(label: &str, number: u32) {
    send(label.as_bytes());
    for power in (0..=number.checked_ilog10().unwrap_or(0)).rev() {
        send(&[b'0' + (number / 10_u32.pow(power) % 10) as u8]);
    }
    send(b"\n");
}

fn send(bytes: &[u8]) {
    for byte in bytes {
        while UART_STATE.read() & 1 != 0 {}
        UART_DATA.write(u32::from(*byte));
    }
}

/// Says why, and ends the emulation.
pub fn halt(reason: &[&str]) -> ! {
    print(reason);
    semihosting::process::exit(1)
}
