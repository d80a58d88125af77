//! QEMU emulates no flash controller for this board. Its PSRAM stands in, which `run` backs with a file.

use mannerly_embedded::Flash;

const START: usize = 0x2100_0000;
const SITES_BYTES: usize = 64 * 1024;
/// Each half holds 64 values of the largest size, and one to spare.
const PRICES_BYTES: usize = 56 * 1024;

pub struct Partition(&'static mut [u8]);

/// The partitions for the state of sites and for prices.
pub fn partitions() -> Option<[Partition; 2]> {
    cortex_m::singleton!(: () = ())?;
    // SAFETY: the line above passes once, and nothing else uses this memory.
    let both = unsafe { core::slice::from_raw_parts_mut(START as *mut u8, SITES_BYTES + PRICES_BYTES) };
    let (sites, prices) = both.split_at_mut(SITES_BYTES);
    Some([Partition(sites), Partition(prices)])
}

impl Partition {
    fn part(&mut self, offset: u32, length: usize) -> Result<&mut [u8], ()> {
        self.0.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..length)).ok_or(())
    }
}

impl Flash for Partition {
    type Error = ();

    const READ_SIZE: usize = 1;
    const WRITE_SIZE: usize = 8;
    const ERASE_SIZE: usize = 4096;

    fn capacity(&self) -> usize {
        self.0.len()
    }

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), ()> {
        self.part(offset, bytes.len()).map(|part| bytes.copy_from_slice(part))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), ()> {
        // As in NOR flash, a write only clears bits.
        self.part(offset, bytes.len())?.iter_mut().zip(bytes).for_each(|(cell, byte)| *cell &= byte);
        cortex_m::asm::dsb();
        Ok(())
    }

    fn erase(&mut self, from: u32, to: u32) -> Result<(), ()> {
        self.part(from, (to - from) as usize)?.fill(0xff);
        cortex_m::asm::dsb();
        Ok(())
    }
}
