//! Time as an argument.

pub(crate) mod calendar;
pub(crate) mod http_date;

use core::num::NonZeroU32;
use core::ops::Add;

pub(crate) const SECOND: u64 = 1000;
pub(crate) const MINUTE: u64 = 60 * SECOND;
pub(crate) const HOUR: u64 = 60 * MINUTE;
pub(crate) const DAY: u64 = 24 * HOUR;

/// A permit's request must be on its way within this time, connection and TLS included.
pub(crate) const SEND_ALLOWANCE: u64 = 15 * SECOND;

/// A reading of the driver's clocks.
///
/// Every instant in this crate is in milliseconds on the monotonic clock, unless it is called a
/// wall or Unix time. That clock may start anywhere and must not go backwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Now {
    pub(crate) monotonic: u64,
    pub(crate) wall: Option<u64>,
}

impl Now {
    /// A reading without trusted wall time: windows stay shut, and downtime counts as zero.
    pub const fn new(monotonic_ms: u64) -> Self {
        Self { monotonic: monotonic_ms, wall: None }
    }

    /// Adds wall time that the driver trusts, in milliseconds since the Unix epoch.
    #[cfg(feature = "wall-clock")]
    #[must_use]
    pub const fn with_wall(self, unix_ms: u64) -> Self {
        Self { wall: Some(unix_ms), ..self }
    }

    /// The monotonic part.
    pub const fn monotonic_ms(self) -> u64 {
        self.monotonic
    }

    #[inline]
    pub(crate) const fn instant(self) -> Instant {
        Instant(self.monotonic)
    }

    /// The wall time, if it is trusted.
    pub const fn unix_ms(self) -> Option<u64> {
        self.wall
    }
}

/// A time on the monotonic clock. Adding milliseconds to it saturates.
// Four-byte alignment keeps the rows of the tables small.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(4))]
pub(crate) struct Instant(u64);

impl Instant {
    #[inline]
    pub const fn from_ms(ms: u64) -> Self {
        Self(ms)
    }

    #[inline]
    pub const fn ms(self) -> u64 {
        self.0
    }

    /// The milliseconds from `earlier` to this, or 0 if that is not earlier.
    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    pub const fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl Add<u64> for Instant {
    type Output = Self;

    #[cfg_attr(not(target_os = "none"), inline)]
    #[cfg_attr(target_os = "none", inline(never))]
    fn add(self, ms: u64) -> Self {
        Self(self.0.saturating_add(ms))
    }
}

/// A wall time in whole seconds, as records hold it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct UnixSeconds(NonZeroU32);

impl UnixSeconds {
    pub fn new(seconds: u32) -> Option<Self> {
        NonZeroU32::new(seconds).map(Self)
    }

    pub fn get(self) -> u32 {
        self.0.get()
    }
}

/// The span that the true wall time is taken to lie in. It is one instant unless the clock jumped.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Wall {
    pub earliest: u64,
    pub latest: u64,
    _clock: WallClock,
}

/// Without the feature this has no values, so the compiler drops all code that needs a [`Wall`].
#[cfg(feature = "wall-clock")]
type WallClock = ();
#[cfg(not(feature = "wall-clock"))]
type WallClock = core::convert::Infallible;

pub(crate) const WALL_CLOCK: Option<WallClock> = cfg_select! {
    feature = "wall-clock" => Some(()),
    _ => None,
};

/// Notices when wall time jumps against the monotonic clock.
///
/// A jump may be a fault or a correction, and nothing tells which. So both the old and the new
/// reading count, each where it is the more careful, until the new one has held for a day.
#[derive(Debug, Default)]
pub(crate) struct WallWatch {
    /// Wall minus monotonic time, as believed and as last read.
    offsets: Option<(i64, i64)>,
    read_at: u64,
    jumped_at: u64,
}

impl WallWatch {
    #[inline]
    pub fn read(&mut self, now: Now) -> Option<Wall> {
        let (wall, _clock) = now.wall.zip(WALL_CLOCK)?;
        let offset = wall.wrapping_sub(now.monotonic) as i64;
        let (mut believed, last) = self.offsets.unwrap_or((offset, offset));
        // A crystal drifts by far less than 1/2048, and a real-time clock may tick whole seconds.
        let drift = 2 * SECOND + (now.monotonic.saturating_sub(self.read_at) >> 11);
        if offset.abs_diff(last) > drift {
            self.jumped_at = now.monotonic;
        } else if believed == last || now.monotonic.saturating_sub(self.jumped_at) >= DAY {
            believed = offset;
        }
        if offset.abs_diff(believed) <= 2 * SECOND {
            believed = offset;
        }
        self.offsets = Some((believed, offset));
        self.read_at = now.monotonic;
        let other = now.monotonic.saturating_add_signed(believed);
        Some(Wall { earliest: wall.min(other), latest: wall.max(other), _clock })
    }
}

/// Whole seconds, as stored. They last until 2106.
pub(crate) fn seconds(ms: u64) -> u32 {
    u32::try_from(ms / SECOND).unwrap_or(u32::MAX)
}
