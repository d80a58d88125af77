//! Lines and pieces of a stream, however its reads are divided.

use super::Broken;

/// Holds a Location line with the longest URL. Longer lines are cut.
const BUFFER_BYTES: usize = 512;

/// Reads from the connection; 0 at its end.
type Source<'a> = &'a mut dyn FnMut(&mut [u8]) -> Result<usize, Broken>;

pub(crate) struct Reader<'a> {
    source: Source<'a>,
    buffer: [u8; BUFFER_BYTES],
    start: usize,
    end: usize,
    /// The rest of a line that was cut is still to be skipped.
    in_long_line: bool,
    taken: usize,
}

pub(super) struct Line<'a> {
    pub text: &'a [u8],
    pub is_cut: bool,
}

impl<'a> Reader<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, buffer: [0; BUFFER_BYTES], start: 0, end: 0, in_long_line: false, taken: 0 }
    }

    /// How many bytes were consumed since the last call.
    pub(super) fn taken(&mut self) -> usize {
        core::mem::take(&mut self.taken)
    }

    /// The next line without its ending. An error once more than `limit` bytes are [`taken`](Self::taken).
    pub(super) fn line(&mut self, limit: usize) -> Result<Line<'_>, Broken> {
        loop {
            let ending = self.unread().iter().position(|byte| *byte == b'\n');
            let is_cut = ending.is_none();
            if self.taken > limit {
                return Err(Broken);
            } else if is_cut && self.unread().len() < BUFFER_BYTES {
                self.fill()?.then_some(()).ok_or(Broken)?;
                continue;
            }
            let length = ending.map_or(BUFFER_BYTES, |at| at + 1);
            if core::mem::replace(&mut self.in_long_line, is_cut) {
                self.take(length);
            } else {
                let ([text @ .., b'\r', b'\n'] | [text @ .., b'\n'] | text) = self.take(length);
                return Ok(Line { text, is_cut });
            }
        }
    }

    /// Up to `most` bytes; none at the end of the stream.
    pub(super) fn piece(&mut self, most: u64) -> Result<&[u8], Broken> {
        if self.unread().is_empty() {
            self.fill()?;
        }
        Ok(self.take(most.min(self.unread().len() as u64) as usize))
    }

    fn unread(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).unwrap_or_default()
    }

    fn take(&mut self, length: usize) -> &[u8] {
        self.taken += length;
        self.start += length;
        self.buffer.get(self.start - length..self.start).unwrap_or_default()
    }

    /// False at the end of the stream.
    fn fill(&mut self) -> Result<bool, Broken> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let room = self.buffer.get_mut(self.end..).ok_or(Broken)?;
        let count = (self.source)(room)?.min(room.len());
        self.end += count;
        Ok(count > 0)
    }
}
