//! Lines and pieces of a stream, however its reads are divided.

use super::Broken;

/// Holds a Location line with the longest URL. Longer lines are cut.
const BUFFER_BYTES: usize = 512;

pub(crate) struct Reader {
    buffer: [u8; BUFFER_BYTES],
    start: usize,
    end: usize,
    /// The rest of a line that was cut is still to be skipped.
    in_long_line: bool,
    is_closed: bool,
    taken: usize,
}

pub(super) struct Line<'a> {
    pub text: &'a [u8],
    pub is_cut: bool,
}

impl Reader {
    pub(super) fn new() -> Self {
        Self { buffer: [0; BUFFER_BYTES], start: 0, end: 0, in_long_line: false, is_closed: false, taken: 0 }
    }

    /// The buffer for the next read.
    pub fn room(&mut self) -> &mut [u8] {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        self.buffer.get_mut(self.end..).unwrap_or_default()
    }

    /// Takes the count of that read; 0 at the end of the stream.
    pub fn filled(&mut self, count: usize) {
        self.end += count.min(BUFFER_BYTES - self.end);
        self.is_closed = count == 0;
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.is_closed && self.unread().is_empty()
    }

    /// How many bytes were consumed since the last call.
    pub(super) fn taken(&mut self) -> usize {
        core::mem::take(&mut self.taken)
    }

    /// The next line without its ending, if it has arrived. An error once more than `limit` bytes are
    /// [`taken`](Self::taken).
    pub(super) fn line(&mut self, limit: usize) -> Result<Option<Line<'_>>, Broken> {
        loop {
            let ending = self.unread().iter().position(|byte| *byte == b'\n');
            let is_cut = ending.is_none();
            if self.taken > limit {
                return Err(Broken);
            } else if is_cut && self.unread().len() < BUFFER_BYTES {
                return if self.is_closed { Err(Broken) } else { Ok(None) };
            }
            let length = ending.map_or(BUFFER_BYTES, |at| at + 1);
            if core::mem::replace(&mut self.in_long_line, is_cut) {
                self.take(length);
            } else {
                let ([text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text) = self.take(length);
                return Ok(Some(Line { text, is_cut }));
            }
        }
    }

    /// Up to `most` bytes if any have arrived, and the count that is [`taken`](Self::taken) with them.
    pub(super) fn piece(&mut self, most: u64) -> Result<Option<(&[u8], usize)>, Broken> {
        let length = most.min(self.unread().len() as u64) as usize;
        if length == 0 {
            return if self.is_closed { Err(Broken) } else { Ok(None) };
        }
        self.take(length);
        let on_wire = self.taken();
        Ok(self.buffer.get(self.start - length..self.start).map(|piece| (piece, on_wire)))
    }

    fn unread(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).unwrap_or_default()
    }

    fn take(&mut self, length: usize) -> &[u8] {
        self.taken += length;
        self.start += length;
        self.buffer.get(self.start - length..self.start).unwrap_or_default()
    }
}
