//! A file in place of flash.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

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

impl ErrorType for FileFlash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for FileFlash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(offset).and_then(|file| file.read_exact(bytes)).map_err(|_| NorFlashErrorKind::Other)
    }

    fn capacity(&self) -> usize {
        BYTES
    }
}

impl NorFlash for FileFlash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.write(from, &vec![0xff; (to - from) as usize])
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let written = self.at(offset).and_then(|file| file.write_all(bytes));
        written.and_then(|()| self.0.sync_data()).map_err(|_| NorFlashErrorKind::Other)
    }
}
