//! A gate with the system's clocks, resolver and files, so that a program supplies only the transport.

use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::net::{IpAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};
use std::slice;
use std::time::{Duration, Instant, SystemTime};

use mannerly_core::fetch::Failure;

use crate::types::*;
use crate::{Exchange, Gate, guarded, mannerly_end_runs, mannerly_open, mannerly_size, present, text, with};

/// A gate that keeps its state in a folder. It allocates, and uses the system's clocks and resolver.
pub struct Client {
    gate: *mut Gate,
    system: System,
    body: Vec<u8>,
    /// Where the gate lives.
    _memory: Vec<u8>,
}

struct System {
    folder: PathBuf,
    pinned: Vec<(String, IpAddr)>,
    started: Instant,
    _lock: File,
}

/// Opens a client on the file that `mannerly policy export` writes, with its state in `folder`. That is made if
/// it is new, and one client can have it at a time. `flags` is 0 or MANNERLY_DANGER_ALLOW_PRIVATE. After an
/// error, `*client` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_client_open(
    policy_file: *const c_char,
    folder: *const c_char,
    flags: u32,
    client: *mut *mut Client,
) -> Code {
    // SAFETY: the crate's contract, and the memory moves into the client without being touched.
    guarded(|| unsafe {
        present(client)?.write(ptr::null_mut());
        let policy = std::fs::read(text(policy_file)?).map_err(|_| Code::MannerlyErrorPolicy)?;
        let system = System::open(text(folder)?.as_ref()).map_err(|_| Code::MannerlyErrorStorage)?;
        let (size, mut gate) = (mannerly_size(policy.len(), 1), ptr::null_mut());
        let (mut memory, flags) = (Vec::<u8>::with_capacity(size), flags | MANNERLY_KEEPS_VALIDATORS);
        let start = memory.as_mut_ptr().cast();
        let code =
            mannerly_open(start, size, system.now(), policy.as_ptr(), policy.len(), 1, flags, &mut gate);
        if code == Code::MannerlyOk {
            client.write(Box::into_raw(Box::new(Client { gate, system, body: Vec::new(), _memory: memory })));
        }
        Ok(code)
    })
}

/// Takes `HOST:IP`, and from now on dials that address for the host. Several for one host are tried in turn.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_client_resolve(
    client: *mut Client,
    host_and_address: *const c_char,
) -> Code {
    // SAFETY: the crate's contract.
    guarded(|| unsafe {
        let (host, address) = text(host_and_address)?.split_once(':').ok_or(Code::MannerlyErrorArgument)?;
        let address = address.trim_matches(['[', ']']).parse().map_err(|_| Code::MannerlyErrorArgument)?;
        present(client)?.as_mut().system.pinned.push((host.to_ascii_lowercase(), address));
        Ok(Code::MannerlyOk)
    })
}

/// Fetches a URL of one of the policy's sites as mannerly_fetch does, and keeps its body. `send` gets `context`,
/// and does what the `send` of a mannerly_io does. mannerly_curl.h has one for libcurl. After an error,
/// `fetched` says MANNERLY_FAILED with the reason `error`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_client_get(
    client: *mut Client,
    url: *const c_char,
    send: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            request: *const Outgoing,
            exchange: *mut Exchange<'_>,
        ) -> u32,
    >,
    context: *mut c_void,
    fetched: *mut Fetched,
) -> Code {
    let Some(out) = NonNull::new(fetched) else { return Code::MannerlyErrorNull };
    // SAFETY: the crate's contract. A request of all zeros is valid.
    let code = guarded(|| unsafe {
        let Client { gate, system, body, .. } = present(client)?.as_mut();
        let transport = Some((send.ok_or(Code::MannerlyErrorNull)?, context));
        let (context, request) = (Context { system, transport }, Request { url, ..std::mem::zeroed() });
        Ok(with(*gate, |session| {
            let mut result = session.fetch(&context.io(), &crate::asked(&request)?, Some(body))?;
            if result.outcome == Outcome::MannerlyUsable {
                result.body_length = body.len();
                body.push(0);
                result.body = body.as_ptr().cast();
            }
            out.write(result);
            Ok(Code::MannerlyOk)
        }))
    });
    if code != Code::MannerlyOk {
        let (reason, detail) = (c_text("error"), c_text(describe(code as i32).to_string_lossy()));
        // SAFETY: the crate's contract.
        unsafe { out.write(Fetched { reason, detail, ..Fetched::new(Err(Failure::Unresolved)) }) };
    }
    code
}

/// What a code from one of the mannerly_client_ functions means, in words.
#[unsafe(no_mangle)]
pub extern "C" fn mannerly_client_error(code: i32) -> *const c_char {
    describe(code).as_ptr()
}

fn describe(code: i32) -> &'static CStr {
    let texts = [
        (Code::MannerlyOk, c"no error"),
        (Code::MannerlyErrorNull, c"a pointer is null"),
        (Code::MannerlyErrorArgument, c"an argument is malformed"),
        (
            Code::MannerlyErrorPolicy,
            c"cannot use the policy; give the file that `mannerly policy export` writes",
        ),
        (Code::MannerlyErrorStorage, c"cannot use the state folder, or another client has it"),
    ];
    texts
        .into_iter()
        .find(|(known, _)| *known as i32 == code)
        .map_or(c"a fault in the library", |(_, text)| text)
}

/// Saves, and frees the client even after an error. With `finished` it ends every site's run, so that the next
/// start waits until a run is due. Otherwise the next start resumes them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_client_close(client: *mut Client, finished: bool) -> Code {
    // SAFETY: the crate's contract, and the pointer came from `mannerly_client_open`.
    guarded(|| unsafe {
        let client = Box::from_raw(present(client)?.as_ptr());
        let context = Context { system: &client.system, transport: None };
        if finished {
            return Ok(mannerly_end_runs(client.gate, &context.io()));
        }
        Ok(with(client.gate, |session| {
            session.gate.rest(client.system.now().into());
            session.save(&context.io()).map(|()| Code::MannerlyOk)
        }))
    })
}

impl System {
    fn open(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.try_lock()?;
        Ok(Self { folder: folder.into(), pinned: Vec::new(), started: Instant::now(), _lock: lock })
    }

    fn now(&self) -> Now {
        let unix_ms = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64);
        Now { monotonic_ms: self.started.elapsed().as_millis() as u64, unix_ms }
    }

    /// Named by the key's FNV-1a hash. A site's record has a prefix of its own, so that no URL can replace it.
    fn file(&self, key: &[u8]) -> PathBuf {
        let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
        let prefix = if key.contains(&b'/') { "url" } else { "site" };
        self.folder.join(format!("{prefix}-{:016x}", key.iter().fold(0xcbf2_9ce4_8422_2325, mix)))
    }

    fn store(&self, key: &[u8], bytes: &[u8]) -> io::Result<()> {
        let new = self.folder.join("new");
        let mut file = File::create(&new)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        std::fs::rename(new, self.file(key))?;
        // Only Unix can open a folder to sync the new name.
        if cfg!(unix) { File::open(&self.folder)?.sync_all() } else { Ok(()) }
    }

    fn addresses(&self, host: &str) -> Vec<IpAddr> {
        let mut addresses = Vec::from_iter(self.pinned.iter().filter(|pin| pin.0 == host).map(|pin| pin.1));
        if addresses.is_empty() {
            addresses.extend((host, 0).to_socket_addrs().into_iter().flatten().map(|socket| socket.ip()));
            // The gate remembers the place of the address that works.
            addresses.sort_unstable();
        }
        addresses
    }
}

type Transport = unsafe extern "C" fn(*mut c_void, *const Outgoing, *mut Exchange<'_>) -> u32;

/// What the callbacks below get as their `context`.
struct Context<'a> {
    system: &'a System,
    transport: Option<(Transport, *mut c_void)>,
}

impl Context<'_> {
    /// It must not outlive `self`.
    fn io(&self) -> Io {
        Io {
            context: ptr::from_ref(self).cast_mut().cast(),
            now: Some(now),
            sleep: Some(sleep),
            load: Some(load),
            store: Some(store),
            resolve: Some(resolve),
            send: Some(send),
            reserved: [0; _],
        }
    }
}

unsafe fn system<'a>(context: *mut c_void) -> &'a System {
    // SAFETY: only `Context::io` hands out these callbacks, together with itself.
    unsafe { (*context.cast::<Context<'a>>()).system }
}

unsafe extern "C" fn now(context: *mut c_void) -> Now {
    // SAFETY: see `system`.
    unsafe { system(context).now() }
}

extern "C" fn sleep(_: *mut c_void, ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

unsafe extern "C" fn load(context: *mut c_void, key: *const c_char, buffer: *mut u8, size: usize) -> isize {
    // SAFETY: this crate is the caller, and gives a string and a buffer of this size.
    let (file, buffer) = unsafe {
        (system(context).file(CStr::from_ptr(key).to_bytes()), slice::from_raw_parts_mut(buffer, size))
    };
    match std::fs::read(file).and_then(|bytes| (&mut buffer[..]).write(&bytes)) {
        Ok(length) => length as isize,
        Err(error) if error.kind() == io::ErrorKind::NotFound => MANNERLY_NOT_STORED,
        Err(_) => MANNERLY_NOT_STORED - 1,
    }
}

unsafe extern "C" fn store(
    context: *mut c_void,
    key: *const c_char,
    bytes: *const u8,
    length: usize,
) -> bool {
    // SAFETY: this crate is the caller, and gives a string and this many bytes.
    unsafe {
        system(context).store(CStr::from_ptr(key).to_bytes(), slice::from_raw_parts(bytes, length)).is_ok()
    }
}

unsafe extern "C" fn resolve(context: *mut c_void, host: *const c_char, addresses: *mut c_char, size: usize) {
    // SAFETY: this crate is the caller, and gives a string and a buffer of this many zeros.
    let (found, mut room) = unsafe {
        let found = system(context).addresses(&CStr::from_ptr(host).to_string_lossy());
        (found, slice::from_raw_parts_mut(addresses.cast::<u8>(), size - 1))
    };
    for word in found.iter().map(|address| format!("{address} ")) {
        if word.len() <= room.len() {
            let _ = room.write(word.as_bytes());
        }
    }
}

unsafe extern "C" fn send(
    context: *mut c_void,
    request: *const Outgoing,
    exchange: *mut Exchange<'_>,
) -> u32 {
    // SAFETY: see `system`, and the crate's contract for the transport.
    unsafe {
        let transport = (*context.cast::<Context<'_>>()).transport;
        transport.map_or(MANNERLY_END_CANCELLED, |(send, context)| send(context, request, exchange))
    }
}
