//! TLS 1.2 and 1.3 by Mbed TLS, which checks the chain, the name and the dates.

use core::ffi::{CStr, c_int};

use embassy_net::tcp::TcpSocket;
use jiff_core::Timestamp;
use jiff_core::tz::Offset;
use mbedtls_rs::sys::hook::wall_clock::{MbedtlsWallClock, hook_wall_clock};
use mbedtls_rs::sys::{self, tm};
use mbedtls_rs::{Certificate, ClientSessionConfig, Session, SessionConfig, SessionError, Tls, X509};

use crate::{board, clock};

const NO_MEMORY: &str = "TLS has no memory left";

pub fn start() -> Tls<'static> {
    super::libc::start_arena();
    // SAFETY: no certificate is in use yet.
    unsafe { hook_wall_clock(Some(&WallClock)) };
    let random = cortex_m::singleton!(: board::Random = board::Random);
    random.and_then(|random| Tls::new(random).ok()).unwrap_or_else(|| board::halt("TLS was started twice"))
}

/// A session that accepts only a certificate for `host` from `roots`.
pub fn session<'a>(
    tls: &'a Tls<'static>,
    roots: &str,
    host: &str,
    socket: TcpSocket<'a>,
) -> Result<Session<'a, TcpSocket<'a>>, &'static str> {
    let roots = CStr::from_bytes_with_nul(roots.as_bytes()).map_err(|_| "the box has no TLS roots")?;
    let roots = Certificate::new(X509::PEM(roots)).map_err(|_| "the box cannot use its TLS roots")?;
    let config =
        SessionConfig::Client(ClientSessionConfig { ca_chain: Some(roots), ..ClientSessionConfig::new() });
    let mut session = Session::new(tls.reference(), socket, &config).map_err(|_| NO_MEMORY)?;
    let mut name = heapless::CString::<256>::new();
    name.extend_from_bytes(host.as_bytes()).map_err(|_| "its name is too long")?;
    session.set_server_name(&name).map_err(|_| NO_MEMORY)?;
    Ok(session)
}

/// Why a handshake failed. `flags` are those of the certificate's check.
pub fn explain(error: SessionError, flags: u32) -> &'static str {
    // The error's text would link all of the library's messages.
    if let SessionError::MbedTls(error) = error {
        defmt::warn!("Mbed TLS error {=i32:#x}, certificate flags {=u32:#x}", error.code(), flags);
    }
    let has = |flag| flags & flag != 0;
    match flags {
        0 | u32::MAX => "the TLS handshake failed",
        _ if has(sys::MBEDTLS_X509_BADCERT_NOT_TRUSTED) => "its certificate has an unknown issuer",
        _ if has(sys::MBEDTLS_X509_BADCERT_CN_MISMATCH) => "its certificate is for another name",
        _ if has(sys::MBEDTLS_X509_BADCERT_EXPIRED) => "its certificate has expired",
        _ if has(sys::MBEDTLS_X509_BADCERT_FUTURE) => "its certificate is not valid yet",
        _ => "its certificate cannot be accepted",
    }
}

// The binding always compiles the server's side. `build.rs` has the linker take these in its place.
#[unsafe(no_mangle)]
extern "C" fn __wrap_mbedtls_ssl_handshake_server_step(_: *mut sys::mbedtls_ssl_context) -> c_int {
    sys::MBEDTLS_ERR_SSL_FEATURE_UNAVAILABLE
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_mbedtls_ssl_tls13_handshake_server_step(_: *mut sys::mbedtls_ssl_context) -> c_int {
    sys::MBEDTLS_ERR_SSL_FEATURE_UNAVAILABLE
}

struct WallClock;

impl MbedtlsWallClock for WallClock {
    /// Without a time, every certificate is refused.
    fn instant(&self) -> Option<tm> {
        let now = Timestamp::from_second(clock::unix_seconds()?).ok()?.to_datetime(Offset::UTC);
        let (date, time) = (now.date(), now.time());
        Some(tm {
            tm_year: i32::from(date.year()) - 1900,
            tm_mon: i32::from(date.month()) - 1,
            tm_mday: date.day().into(),
            tm_hour: time.hour().into(),
            tm_min: time.minute().into(),
            tm_sec: time.second().into(),
            ..tm::default()
        })
    }
}
