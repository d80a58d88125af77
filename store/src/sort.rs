//! Sorts more records than fit in memory. Rows that reach a database in the order of its index fill one
//! page after another, while scrambled ones rewrite each page many times.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The records in memory are sorted and written out as one run when they reach this size.
const RUN_BYTES: usize = 4 << 20;
/// A run is compressed in blocks, and merging keeps one block of each run in memory.
const BLOCK_BYTES: usize = 16 << 10;

/// Gives records back in the order of their keys. Equal keys keep their order.
pub(crate) struct Sorter<T> {
    run_bytes: usize,
    /// Each record is its key and then its value, and each of those follows its length.
    records: Vec<u8>,
    starts: Vec<usize>,
    file: Option<File>,
    runs: Vec<Range<u64>>,
    value: PhantomData<T>,
}

impl<T> Default for Sorter<T> {
    fn default() -> Self {
        let (records, starts, runs) = Default::default();
        Self { run_bytes: RUN_BYTES, records, starts, file: None, runs, value: PhantomData }
    }
}

impl<T: Serialize + DeserializeOwned> Sorter<T> {
    pub fn push(&mut self, key: &str, value: &T) -> io::Result<()> {
        let value = postcard::to_extend(value, Vec::with_capacity(512)).map_err(io::Error::other)?;
        self.starts.push(self.records.len());
        put_field(&mut self.records, key.as_bytes())?;
        put_field(&mut self.records, &value)?;
        if self.records.len() >= self.run_bytes { self.spill() } else { Ok(()) }
    }

    pub fn finish(mut self) -> io::Result<Sorted<T>> {
        let mut runs = Vec::new();
        if self.file.is_some() {
            self.spill()?;
            runs.extend(self.runs.into_iter().map(|rest| Run { block: Vec::new(), at: 0, rest }));
        } else {
            self.sort();
            let records = self.starts.iter().map(|start| record(&self.records[*start..]));
            runs.push(Run { block: records.collect::<Vec<_>>().concat(), at: 0, rest: 0..0 });
        }
        let mut sorted = Sorted { file: self.file, runs, heads: BinaryHeap::new(), value: PhantomData };
        (0..sorted.runs.len()).try_for_each(|run| sorted.queue(run, Vec::new()))?;
        Ok(sorted)
    }

    fn sort(&mut self) {
        self.starts.sort_by_key(|start| field(&self.records[*start..]).0);
    }

    fn spill(&mut self) -> io::Result<()> {
        self.sort();
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let (first, mut block, mut packed) = (file.stream_position()?, Vec::new(), Vec::new());
        for (count, start) in (1..).zip(&self.starts) {
            block.extend_from_slice(record(&self.records[*start..]));
            if block.len() >= BLOCK_BYTES || count == self.starts.len() {
                put_field(&mut packed, &lz4_flex::block::compress_prepend_size(&block))?;
                file.write_all(&packed)?;
                block.clear();
                packed.clear();
            }
        }
        self.runs.push(first..file.stream_position()?);
        self.records.clear();
        self.starts.clear();
        Ok(())
    }
}

pub(crate) struct Sorted<T> {
    file: Option<File>,
    runs: Vec<Run>,
    /// The next key of each run that has one.
    heads: BinaryHeap<Reverse<(Vec<u8>, usize)>>,
    value: PhantomData<T>,
}

struct Run {
    block: Vec<u8>,
    at: usize,
    /// Its unread blocks in the file.
    rest: Range<u64>,
}

impl<T: DeserializeOwned> Sorted<T> {
    /// The next records, at most `count` of them; none at the end.
    pub fn take(&mut self, count: usize) -> io::Result<Vec<(String, T)>> {
        let mut batch = Vec::new();
        while batch.len() < count
            && let Some(Reverse((key, number))) = self.heads.pop()
        {
            let run = &mut self.runs[number];
            let record = record(&run.block[run.at..]);
            let value = postcard::from_bytes(field(field(record).1).0).map_err(io::Error::other)?;
            batch.push((String::from_utf8_lossy(&key).into_owned(), value));
            run.at += record.len();
            self.queue(number, key)?;
        }
        Ok(batch)
    }

    /// Puts a run's next key among the heads. `key` is a buffer to use again.
    fn queue(&mut self, number: usize, mut key: Vec<u8>) -> io::Result<()> {
        let run = &mut self.runs[number];
        if run.at == run.block.len() {
            let Some(file) = self.file.as_mut().filter(|_| !run.rest.is_empty()) else { return Ok(()) };
            let mut length = [0; 4];
            file.seek(SeekFrom::Start(run.rest.start))?;
            file.read_exact(&mut length)?;
            let mut packed = vec![0; u32::from_le_bytes(length) as usize];
            file.read_exact(&mut packed)?;
            run.rest.start += 4 + packed.len() as u64;
            (run.block, run.at) =
                (lz4_flex::block::decompress_size_prepended(&packed).map_err(io::Error::other)?, 0);
        }
        key.clear();
        key.extend_from_slice(field(&run.block[run.at..]).0);
        self.heads.push(Reverse((key, number)));
        Ok(())
    }
}

fn put_field(out: &mut Vec<u8>, bytes: &[u8]) -> io::Result<()> {
    out.extend(u32::try_from(bytes.len()).map_err(io::Error::other)?.to_le_bytes());
    out.extend_from_slice(bytes);
    Ok(())
}

/// The first field, and what follows it.
fn field(bytes: &[u8]) -> (&[u8], &[u8]) {
    let length = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]);
    bytes[4..].split_at(length as usize)
}

/// The first record.
fn record(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len() - field(field(bytes).1).1.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorts_stably_in_memory_and_on_disk() {
        for (count, run_bytes) in [(0, 100), (1, 1), (500, RUN_BYTES), (500, 100), (9000, 40_000)] {
            let mut expected: Vec<(String, u32)> =
                (0..count).map(|n: u32| ((n.wrapping_mul(2_654_435_761) % 300).to_string(), n)).collect();
            let mut sorter = Sorter { run_bytes, ..Sorter::default() };
            expected.iter().for_each(|(key, value)| sorter.push(key, value).unwrap());
            let mut sorted = sorter.finish().unwrap();
            expected.sort();
            assert_eq!([sorted.take(7).unwrap(), sorted.take(usize::MAX).unwrap()].concat(), expected);
        }
    }
}
