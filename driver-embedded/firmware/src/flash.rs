//! QEMU emulates no flash controller for this board, so a file on the host stands in for the flash.

use mannerly_embedded::Flash;
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};

const BYTES: u32 = 64 * 1024;

pub struct FileFlash(File);

impl FileFlash {
    /// Opens state.flash, or makes an erased one.
    pub fn open() -> Option<Self> {
        let open = || File::options().read(true).write(true).open(c"state.flash").ok();
        if let Some(file) = open() {
            return Some(Self(file));
        }
        Self(File::create(c"state.flash").ok()?).erase(0, BYTES).ok()?;
        open().map(Self)
    }

    fn at(&mut self, offset: u32, action: &mut dyn FnMut(&mut File) -> io::Result<()>) -> Result<(), ()> {
        let sought = self.0.seek(SeekFrom::Start(offset.into()));
        sought.and_then(|_| action(&mut self.0)).map_err(drop)
    }
}

impl Flash for FileFlash {
    type Error = ();

    const READ_SIZE: usize = 1;
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 4096;

    fn capacity(&self) -> usize {
        BYTES as usize
    }

    #[inline(never)]
    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(offset, &mut |file| file.read_exact(bytes))
    }

    #[inline(never)]
    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        self.at(from, &mut |file| (0..(to - from) / 64).try_for_each(|_| file.write_all(&[0xff; 64])))
    }

    #[inline(never)]
    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.at(offset, &mut |file| file.write_all(bytes))
    }
}
