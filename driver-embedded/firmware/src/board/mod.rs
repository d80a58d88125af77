//! The MPS2 AN386's timers, console and memory. All that another board must replace is in this folder.

pub mod flash;
pub mod lan9118;

use core::convert::Infallible;
use core::fmt;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use semihosting::io::Read;

const TICKS_PER_MS: u32 = 25_000;
/// Unfed, the watchdog interrupts after this long, and resets after as long again.
const WATCHDOG_MS: u32 = 30_000;
/// So that the watchdog is fed in time, and no wrap of the counter is missed.
const LONGEST_NAP_MS: u64 = WATCHDOG_MS as u64 / 2;

const TIMER_CONTROL: Register = Register(0x4000_0000);
const TIMER_VALUE: Register = Register(0x4000_0004);
const TIMER_RELOAD: Register = Register(0x4000_0008);
const TIMER_CLEAR: Register = Register(0x4000_000c);
const TIMER_RUN_AND_INTERRUPT: u32 = 0b1001;
const UART_DATA: Register = Register(0x4000_4000);
const UART_STATE: Register = Register(0x4000_4004);
const UART_CONTROL: Register = Register(0x4000_4008);
const UART_DIVIDER: Register = Register(0x4000_4010);
const WATCHDOG_LOAD: Register = Register(0x4000_8000);
const WATCHDOG_CONTROL: Register = Register(0x4000_8008);
const WATCHDOG_CLEAR: Register = Register(0x4000_800c);
const WATCHDOG_INTERRUPT_AND_RESET: u32 = 0b11;
const COUNTER: Register = Register(0x4002_8018);
const COUNTER_PRESCALE: Register = Register(0x4002_801c);
const NVIC_ENABLE: Register = Register(0xe000_e100);
const NVIC_DISABLE: Register = Register(0xe000_e180);
const NVIC_CLEAR_PENDING: Register = Register(0xe000_e280);
const TIMER_AND_ETHERNET_LINES: u32 = 1 << 8 | 1 << 13;

unsafe extern "C" {
    static _settings_start: u32;
    static _settings_end: u32;
    static _stack_start: u32;
    static _stack_end: u32;
}

/// The address of a device register.
#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    /// # Safety
    /// `address` must be that of a 32-bit register whose use cannot touch memory.
    const unsafe fn at(address: usize) -> Self {
        Self(address)
    }

    fn read(self) -> u32 {
        // SAFETY: a `Register` is only made from a register's address.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn write(self, value: u32) {
        // SAFETY: as for `read`.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

pub fn start() {
    // A masked interrupt still ends a sleep, so no handler is needed.
    cortex_m::interrupt::disable();
    NVIC_ENABLE.write(TIMER_AND_ETHERNET_LINES);
    COUNTER_PRESCALE.write(TICKS_PER_MS - 1);
    UART_DIVIDER.write(TICKS_PER_MS * 1000 / 115_200);
    UART_CONTROL.write(1);
    WATCHDOG_LOAD.write(WATCHDOG_MS * TICKS_PER_MS);
    WATCHDOG_CONTROL.write(WATCHDOG_INTERRUPT_AND_RESET);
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

/// Stops the processor for up to this long, or until a frame arrives.
pub fn nap(ms: u64) {
    let ticks = ms.clamp(1, LONGEST_NAP_MS) as u32 * TICKS_PER_MS;
    TIMER_RELOAD.write(ticks);
    TIMER_VALUE.write(ticks);
    TIMER_CONTROL.write(TIMER_RUN_AND_INTERRUPT);
    // A line that is still raised stays pending.
    NVIC_CLEAR_PENDING.write(TIMER_AND_ETHERNET_LINES);
    cortex_m::asm::wfi();
    TIMER_CONTROL.write(0);
    TIMER_CLEAR.write(1);
}

pub fn feed_watchdog() {
    WATCHDOG_CLEAR.write(1);
}

/// Says why, and waits for the watchdog's reset. The wait keeps a lasting fault from wearing the flash.
pub fn halt(reason: impl fmt::Display) -> ! {
    println!("stopped: {reason}");
    NVIC_DISABLE.write(TIMER_AND_ETHERNET_LINES);
    loop {
        cortex_m::asm::wfi();
    }
}

#[cortex_m_rt::exception]
unsafe fn NonMaskableInt() {
    halt("the watchdog restarts the box")
}

/// The exported settings. Their partition holds their length as one word, and then their bytes.
pub fn settings() -> &'static [u8] {
    let (start, end) = ((&raw const _settings_start).addr(), (&raw const _settings_end).addr());
    // SAFETY: the linker script sets this flash aside, and nothing writes to it.
    let partition = unsafe { core::slice::from_raw_parts(start as *const u8, end - start) };
    let bytes =
        partition.split_first_chunk().and_then(|(length, rest)| rest.get(..usize::from_le_bytes(*length)));
    bytes.unwrap_or_default()
}

/// How much of the stack was never used, going by the paint that start-up left on it.
pub fn stack_free() -> usize {
    let (bottom, top) = ((&raw const _stack_end).addr(), (&raw const _stack_start).addr());
    // SAFETY: these are aligned words of RAM, and the search ends below any frame in use.
    let is_painted =
        |at: &usize| unsafe { (*at as *const u32).read_volatile() } == cortex_m_rt::STACK_PAINT_VALUE;
    (bottom..top).step_by(4).take_while(is_painted).count() * 4
}

pub struct Console;

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            while UART_STATE.read() & 1 != 0 {}
            UART_DATA.write(byte.into());
        }
        Ok(())
    }
}

/// The board has no generator of random numbers, so the host's stands in.
pub struct Random;

impl rand_core::TryCryptoRng for Random {}

impl rand_core::TryRng for Random {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand_core::utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        let read = semihosting::fs::File::open(c"/dev/urandom").and_then(|mut file| file.read_exact(bytes));
        read.map_err(|_| halt("there are no random numbers"))
    }
}
