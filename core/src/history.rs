//! When one URL was last requested.

/// When a URL was last requested. The gate keeps nothing per URL, so the driver stores this and
/// hands it back with the next request for the same URL.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct History {
    /// The owner's run of the latest request; 0 for none.
    pub(crate) run: u32,
    /// Unix seconds, latest first; 0 for none.
    pub(crate) times: [u32; Self::KEPT],
}

impl History {
    /// A URL that was never requested.
    pub const NONE: Self = Self { run: 0, times: [0; Self::KEPT] };

    pub(crate) const KEPT: usize = 4;
    /// Stands for a request made without trusted wall time.
    pub(crate) const UNKNOWN_TIME: u32 = u32::MAX;

    /// The stored form, which every later release reads.
    pub fn to_bytes(self) -> [u8; 20] {
        let mut bytes = [0; 20];
        for (chunk, word) in bytes.chunks_exact_mut(4).zip([self.run].iter().chain(&self.times)) {
            chunk.copy_from_slice(&word.to_le_bytes());
        }
        bytes
    }

    /// Reads the stored form.
    pub fn from_bytes(bytes: [u8; 20]) -> Self {
        let mut words = bytes.as_chunks().0.iter().map(|chunk| u32::from_le_bytes(*chunk));
        Self { run: words.next().unwrap_or(0), times: core::array::from_fn(|_| words.next().unwrap_or(0)) }
    }

    #[inline]
    pub(crate) const fn and(self, run: u32, time: u32) -> Self {
        let [latest, second, third, _] = self.times;
        Self { run, times: [time, latest, second, third] }
    }
}
