//! What Mbed TLS needs of a C library: an arena, which no Rust code allocates from, and a few string functions.

use core::alloc::Layout;
use core::cell::RefCell;
use core::ffi::{CStr, c_char, c_int};
use core::mem::MaybeUninit;
use core::ptr::{NonNull, null, null_mut};

use cortex_m::interrupt::{self, Mutex};

const ARENA_BYTES: usize = 88 * 1024;
const ALIGN: usize = 8;

struct Arena {
    blocks: rlsf::Tlsf<'static, u16, u16, 14, 16>,
    end: usize,
    /// The bytes at its end that no block has reached yet.
    untouched: usize,
}

static ARENA: Mutex<RefCell<Arena>> =
    Mutex::new(RefCell::new(Arena { blocks: rlsf::Tlsf::new(), end: 0, untouched: 0 }));

fn with_arena<T>(action: impl FnOnce(&mut Arena) -> T) -> T {
    interrupt::free(|lock| action(&mut ARENA.borrow(lock).borrow_mut()))
}

pub fn start_arena() {
    static mut MEMORY: [MaybeUninit<u8>; ARENA_BYTES] = [MaybeUninit::uninit(); _];
    with_arena(|arena| {
        if arena.end == 0 {
            let memory = &raw mut MEMORY;
            (arena.end, arena.untouched) = (memory.addr() + ARENA_BYTES, ARENA_BYTES);
            // SAFETY: this branch is taken once, and nothing else names the memory.
            arena.blocks.insert_free_block(unsafe { &mut *memory });
        }
    });
}

/// How much of the arena was never used.
pub fn arena_free() -> usize {
    with_arena(|arena| arena.untouched)
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    let Some(Ok(layout)) = count.checked_mul(size).map(|bytes| Layout::from_size_align(bytes, ALIGN)) else {
        return null_mut();
    };
    with_arena(|arena| {
        let Some(block) = arena.blocks.allocate(layout) else {
            arena.untouched = 0;
            return null_mut();
        };
        arena.untouched = arena.untouched.min(arena.end - block.addr().get() - layout.size());
        // SAFETY: the block is new, and has this size.
        unsafe { block.write_bytes(0, layout.size()) };
        block.as_ptr()
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(block: *mut u8) {
    if let Some(block) = NonNull::new(block) {
        // SAFETY: C's contract is that the block came from `calloc`, and is freed once.
        with_arena(|arena| unsafe { arena.blocks.deallocate(block, ALIGN) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(left: *const c_char, right: *const c_char) -> c_int {
    // SAFETY: C's contract is that both end with a zero byte.
    unsafe { CStr::from_ptr(left).cmp(CStr::from_ptr(right)) as c_int }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strstr(text: *const c_char, wanted: *const c_char) -> *const c_char {
    // SAFETY: as for `strcmp`.
    let [bytes, wanted] = [text, wanted].map(|string| unsafe { CStr::from_ptr(string) }.to_bytes());
    (0..=bytes.len()).find(|at| bytes[*at..].starts_with(wanted)).map_or(null(), |at| text.wrapping_add(at))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchr(text: *const c_char, wanted: c_int) -> *const c_char {
    // SAFETY: as for `strcmp`.
    let bytes = unsafe { CStr::from_ptr(text) }.to_bytes_with_nul();
    bytes.iter().position(|byte| *byte == wanted as u8).map_or(null(), |at| text.wrapping_add(at))
}
