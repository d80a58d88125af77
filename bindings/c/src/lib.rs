//! The gate of `mannerly-core` for C. `include/mannerly.h` is generated from this crate.
//!
//! # Safety
//!
//! Calls on one gate must not overlap. Every pointer is null, or valid for its type and length and
//! outside the gate's memory. Strings end with a zero. The memory given to [`mannerly_open`] is
//! neither moved nor touched while the gate is in use.

mod client;
mod fetch;
mod memory;
mod session;
mod types;

use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::slice;

use mannerly_core::{Command, Flow};

pub use client::*;
pub use fetch::Exchange;
use memory::{Memory, room};
use session::{Asked, Session};
pub use types::*;

/// Decides whether and when each request may be sent. It holds 64 sites with 128 origins at a time,
/// and drops resting sites to make room.
pub struct Gate {
    session: Session,
    poisoned: bool,
}

/// How much memory mannerly_open needs, for a policy of this length and `parallel` requests under
/// way at once. It differs between releases, so ask at run time.
#[unsafe(no_mangle)]
pub extern "C" fn mannerly_size(policy_length: usize, parallel: usize) -> usize {
    Session::size(policy_length, parallel).saturating_add(room::<Gate>(1))
}

/// Makes a gate in `memory`, which needs no alignment and must stay untouched while the gate is in
/// use. There is nothing to close. `policy` is what `mannerly policy export` writes, and is copied.
/// `flags` is 0, or MANNERLY_KEEPS_VALIDATORS and `MANNERLY_DANGER_` values joined with `|`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_open(
    memory: *mut c_void,
    size: usize,
    now: Now,
    policy: *const u8,
    policy_length: usize,
    parallel: usize,
    flags: u32,
    gate: *mut *mut Gate,
) -> Code {
    guarded(|| {
        let (start, out) = (present(memory)?, present(gate)?);
        let needed = mannerly_size(policy_length, parallel);
        if size < needed || needed > isize::MAX as usize {
            return Err(Code::MannerlyErrorShort);
        }
        // SAFETY: the crate's contract.
        unsafe {
            let mut memory = Memory(slice::from_raw_parts_mut(start.as_ptr().cast(), needed));
            let session =
                Session::new(&mut memory, now.into(), bytes(policy, policy_length)?, parallel, flags)?;
            out.write(memory.place(Gate { session, poisoned: false })?);
        }
        Ok(Code::MannerlyOk)
    })
}

/// The User-Agent header of every request; null if `gate` is. It lasts as long as the gate.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_user_agent(gate: *const Gate) -> *const c_char {
    // SAFETY: the crate's contract.
    unsafe { gate.as_ref() }.map_or(std::ptr::null(), |gate| gate.session.user_agent.as_ptr())
}

/// Fetches one URL through `io`: reads robots.txt, sleeps through waits of up to five minutes, follows
/// redirects, tries again after a pause or on another address, and saves. The first fetch from a site begins
/// its run. Of `request` it reads `url`, `site`, `owner`, `kind` and `depth`; a page's kind becomes a feed's
/// if the policy permits no pages and the path ends like a feed's. With `has_validators`, it makes requests
/// conditional even if the policy does not demand that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_fetch(
    gate: *mut Gate,
    io: *const Io,
    request: *const Request,
    fetched: *mut Fetched,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            let io = io.as_ref().ok_or(Code::MannerlyErrorNull)?.checked()?;
            present(fetched)?.write(session.fetch(io, &asked(request)?, None)?);
            Ok(Code::MannerlyOk)
        })
    }
}

/// Ends the run of every site and saves, so that the next start waits until a run is due. Call it when all
/// URLs are fetched, and leave it out if the runs are to be resumed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_end_runs(gate: *mut Gate, io: *const Io) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            let io = io.as_ref().ok_or(Code::MannerlyErrorNull)?.checked()?;
            session.gate.end_runs(io.now());
            session.gate.rest(io.now());
            session.save(io).map(|()| Code::MannerlyOk)
        })
    }
}

/// Says that the connection is made, and the request is about to be written. Gives MANNERLY_STOP if it is too
/// late for that. Only mannerly_on_error depends on this call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_on_connected(exchange: *mut Exchange<'_>) -> Code {
    // SAFETY: the crate's contract.
    guarded(|| unsafe { Ok(flow(present(exchange)?.as_mut().connected())) })
}

/// The `MANNERLY_END_` value for a transfer that ended early, in a transport that calls mannerly_on_connected.
/// It tells a failed connection from a broken answer, and both from one that the gate stopped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_on_error(exchange: *const Exchange<'_>) -> u32 {
    // SAFETY: the crate's contract.
    unsafe { exchange.as_ref() }.map_or(MANNERLY_END_BROKEN, Exchange::early_end)
}

/// Takes one line of the response's head, from the status line to the empty one. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_on_header(
    exchange: *mut Exchange<'_>,
    line: *const c_char,
    length: usize,
) -> Code {
    // SAFETY: the crate's contract.
    guarded(|| unsafe { present(exchange)?.as_mut().header(bytes(line.cast(), length)?).map(flow) })
}

/// Takes how many bytes of body have come off the wire so far, before any decoding. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_on_wire(exchange: *mut Exchange<'_>, total: u64) -> Code {
    // SAFETY: the crate's contract.
    guarded(|| unsafe { Ok(flow(present(exchange)?.as_mut().wire(total))) })
}

/// Takes a piece of the decoded body. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_on_body(
    exchange: *mut Exchange<'_>,
    piece: *const c_void,
    length: usize,
) -> Code {
    // SAFETY: the crate's contract.
    guarded(|| unsafe { present(exchange)?.as_mut().body(bytes(piece.cast(), length)?).map(flow) })
}

/// Decides about one request. A permit is charged to the site, its address block and its budget;
/// any other answer charges nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_ask(
    gate: *mut Gate,
    now: Now,
    request: *const Request,
    decision: *mut Decision,
) -> Code {
    // SAFETY: the crate's contract. The request's strings may lie in `decision`, which is written last.
    unsafe {
        with(gate, |session| {
            let (out, asked) = (present(decision)?, asked(request)?);
            out.write(session.ask(now.into(), &asked)?);
            Ok(Code::MannerlyOk)
        })
    }
}

/// Brings in a site with its last saved record, or null if it has none. A record that cannot be read
/// holds the site for review.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_admit(
    gate: *mut Gate,
    now: Now,
    site: *const c_char,
    record: *const u8,
    length: usize,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            let record = if record.is_null() && length == 0 { None } else { Some(bytes(record, length)?) };
            session.admit(now.into(), text(site)?, record).map(|()| Code::MannerlyOk)
        })
    }
}

/// Takes the response's final status (200 or more) and its header lines. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_head(
    gate: *mut Gate,
    now: Now,
    permit: u64,
    status: u16,
    headers: *const c_char,
    length: usize,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            session.head(now.into(), permit, status, bytes(headers.cast(), length)?).map(flow)
        })
    }
}

/// Counts bytes of body as they come off the wire, before any decoding. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_wire(gate: *mut Gate, now: Now, permit: u64, length: usize) -> Code {
    // SAFETY: the crate's contract.
    unsafe { with(gate, |session| Ok(flow(session.reading(permit)?.0.wire(now.monotonic_ms, length)))) }
}

/// Shows the gate a piece of the decoded body, from which it compiles robots.txt and tells a
/// challenge page. May give MANNERLY_STOP.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_body(
    gate: *mut Gate,
    permit: u64,
    piece: *const c_void,
    length: usize,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            let piece = bytes(piece.cast(), length)?;
            let (permit, rules) = session.reading(permit)?;
            rules.push(piece);
            Ok(flow(permit.body(piece)))
        })
    }
}

/// Uses up a permit once its connection is done with, which starts the site's gap. `ending` is a
/// `MANNERLY_END_` value. Save afterwards, so that a refusal is on disk at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_finish(
    gate: *mut Gate,
    now: Now,
    permit: u64,
    ending: u32,
    report: *mut Report,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            present(report)?.write(session.finish(now.into(), permit, ending)?);
            Ok(Code::MannerlyOk)
        })
    }
}

/// Says that a redirect will not be followed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_abandon(gate: *mut Gate, now: Now, hop: u64) -> Code {
    // SAFETY: the crate's contract.
    unsafe { with(gate, |session| session.abandon(now.into(), hop).map(|()| Code::MannerlyOk)) }
}

/// Puts the next record to write into `buffer`, which holds MANNERLY_RECORD_BYTES or more, or gives
/// MANNERLY_NOTHING. Write records in the order in which they come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_poll_save(
    gate: *mut Gate,
    now: Now,
    buffer: *mut u8,
    size: usize,
    record: *mut Record,
) -> Code {
    // SAFETY: the crate's contract, and the check of `size`.
    unsafe {
        with(gate, |session| {
            let (buffer, out) = (present(buffer)?, present(record)?);
            if size < MANNERLY_RECORD_BYTES {
                return Err(Code::MannerlyErrorShort);
            }
            let mut written = [0; MANNERLY_RECORD_BYTES];
            let record = session.poll_save(now.into(), &mut written).ok_or(Code::MannerlyNothing)?;
            buffer.cast().write(written);
            out.write(record);
            Ok(Code::MannerlyOk)
        })
    }
}

/// Confirms that a record is durable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_saved(gate: *mut Gate, ticket: u64) -> Code {
    // SAFETY: the crate's contract.
    unsafe { with(gate, |session| session.saved(ticket).map(|()| Code::MannerlyOk)) }
}

/// Hands back the budget that was reserved ahead. Call it and save before a clean exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_rest(gate: *mut Gate, now: Now) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            session.gate.rest(now.into());
            Ok(Code::MannerlyOk)
        })
    }
}

/// Resumes the site's interrupted run, or begins the next if it is due. The decision is MANNERLY_GO
/// (without a permit), MANNERLY_ADMIT, MANNERLY_WAIT or MANNERLY_DENY. Without this call a run begins
/// when a window opens, or when the last began both `every` and twelve hours ago.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_begin_run(
    gate: *mut Gate,
    now: Now,
    site: *const c_char,
    decision: *mut Decision,
) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            present(decision)?.write(session.begin_run(now.into(), text(site)?));
            Ok(Code::MannerlyOk)
        })
    }
}

/// Carries out a `MANNERLY_COMMAND_` for an admitted site. Save afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_command(
    gate: *mut Gate,
    now: Now,
    site: *const c_char,
    command: u32,
) -> Code {
    let command = match command {
        MANNERLY_COMMAND_END_RUN => Command::EndRun,
        MANNERLY_COMMAND_OPT_OUT => Command::OptOut,
        MANNERLY_COMMAND_OPT_IN => Command::OptIn,
        _ => return Code::MannerlyErrorArgument,
    };
    // SAFETY: the crate's contract.
    unsafe { order(gate, now, site, command) }
}

/// Lifts a hold that the operator has reviewed, by the `site` and `hold` of its denial. Save afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mannerly_release(gate: *mut Gate, now: Now, site: *const c_char, hold: u32) -> Code {
    // SAFETY: the crate's contract.
    unsafe { order(gate, now, site, Command::Release(hold)) }
}

unsafe fn order(gate: *mut Gate, now: Now, site: *const c_char, command: Command) -> Code {
    // SAFETY: the crate's contract.
    unsafe {
        with(gate, |session| {
            let done = session.gate.command(now.into(), text(site)?, command);
            done.map(|()| Code::MannerlyOk).map_err(|_| Code::MannerlyErrorUnknownSite)
        })
    }
}

fn guarded(call: impl FnOnce() -> Result<Code, Code>) -> Code {
    catch_unwind(AssertUnwindSafe(call)).map_or(Code::MannerlyErrorInternal, |(Ok(code) | Err(code))| code)
}

/// Runs a call on a gate. After a panic its state may be half changed, so it grants nothing more.
unsafe fn with(gate: *mut Gate, call: impl FnOnce(&mut Session) -> Result<Code, Code>) -> Code {
    // SAFETY: the crate's contract.
    let Some(gate) = (unsafe { gate.as_mut() }) else { return Code::MannerlyErrorNull };
    let code = if gate.poisoned { Code::MannerlyErrorInternal } else { guarded(|| call(&mut gate.session)) };
    gate.poisoned = code == Code::MannerlyErrorInternal;
    code
}

unsafe fn asked<'a>(request: *const Request) -> Result<Asked<'a>, Code> {
    // SAFETY: the crate's contract.
    unsafe {
        let facts = request.as_ref().ok_or(Code::MannerlyErrorNull)?;
        Ok(Asked {
            url: text(facts.url)?,
            site: optional_text(facts.site)?,
            owner: optional_text(facts.owner)?,
            address: optional_text(facts.address)?,
            facts,
        })
    }
}

fn flow(flow: Flow) -> Code {
    if flow == Flow::Stop { Code::MannerlyStop } else { Code::MannerlyOk }
}

fn present<T>(pointer: *mut T) -> Result<NonNull<T>, Code> {
    NonNull::new(pointer).ok_or(Code::MannerlyErrorNull)
}

unsafe fn bytes<'a>(start: *const u8, length: usize) -> Result<&'a [u8], Code> {
    if length > isize::MAX as usize {
        return Err(Code::MannerlyErrorArgument);
    }
    // SAFETY: the crate's contract.
    present(start.cast_mut()).map(|start| unsafe { slice::from_raw_parts(start.as_ptr(), length) })
}

unsafe fn text<'a>(start: *const c_char) -> Result<&'a str, Code> {
    // SAFETY: the crate's contract.
    unsafe { CStr::from_ptr(present(start.cast_mut())?.as_ptr()) }
        .to_str()
        .map_err(|_| Code::MannerlyErrorArgument)
}

unsafe fn optional_text<'a>(start: *const c_char) -> Result<Option<&'a str>, Code> {
    // SAFETY: the crate's contract.
    (!start.is_null()).then(|| unsafe { text(start) }).transpose()
}

#[cfg(test)]
mod tests {
    use mannerly_core::policy::Export;
    use mannerly_core::{Kind, Policy};

    use super::*;

    #[test]
    fn a_panic_becomes_an_error_and_shuts_the_gate() {
        let mut buffer = [0; 1024];
        let policy = Export::write(&Policy::new("Bot", "Bot/1").unwrap(), &[], &mut buffer).unwrap();
        let mut memory = vec![0_u8; mannerly_size(policy.len(), 1)];
        let (start, now) = (memory.as_mut_ptr().cast(), Now { monotonic_ms: 0, unix_ms: 0 });
        let mut gate = std::ptr::null_mut();
        // SAFETY: every pointer is to a live local value.
        unsafe {
            mannerly_open(start, memory.len(), now, policy.as_ptr(), policy.len(), 1, 0, &mut gate);
            assert_eq!(mannerly_rest(gate, now), Code::MannerlyOk);
            assert_eq!(with(gate, |_| panic!("a fault")), Code::MannerlyErrorInternal);
            assert_eq!(mannerly_rest(gate, now), Code::MannerlyErrorInternal);
        }
    }

    #[test]
    fn the_kinds_are_numbered_as_in_the_core() {
        let kinds = [
            (MANNERLY_KIND_PAGE, Kind::Page),
            (MANNERLY_KIND_SITEMAP, Kind::Sitemap),
            (MANNERLY_KIND_FEED, Kind::Feed),
            (MANNERLY_KIND_PROBE, Kind::Probe),
            (MANNERLY_KIND_DATA, Kind::Data),
            (MANNERLY_KIND_DOCUMENT, Kind::Document),
            (MANNERLY_KIND_IMAGE, Kind::Image),
        ];
        assert!((0..).zip(Kind::ALL.iter().copied()).eq(kinds));
    }
}
