//! A file in place of flash.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use mannerly_embedded::Flash;

const BYTES: usize = 64 * 1024;

pub struct FileFlash(File);

impl FileFlash {
    pub fn open(path: &str) -> io::Result<Self> {
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Two processes on one state would double the rate.
        file.try_lock()?;
        if file.metadata()?.len() == 0 {
            file.write_all(&vec![0xff; BYTES])?;
        }
        Ok(Self(file))
    }

    fn at(&mut self, offset: u32) -> io::Result<&mut File> {
        self.0.seek(SeekFrom::Start(offset.into())).map(|_| &mut self.0)
    }
}

impl Flash for FileFlash {
    type Error = io::Error;

    const READ_SIZE: usize = 1;
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 4096;

    fn capacity(&self) -> usize {
        BYTES
    }

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> io::Result<()> {
        self.at(offset)?.read_exact(bytes)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> io::Result<()> {
        self.at(offset)?.write_all(bytes)?;
        self.0.sync_data()
    }

    fn erase(&mut self, from: u32, to: u32) -> io::Result<()> {
        self.write(from, &vec![0xff; (to - from) as usize])
    }
}
