//! NOR flash in memory that enforces its rules and can lose power.

use std::cell::RefCell;
use std::rc::Rc;

use mannerly_embedded::Flash;

/// Clones share one chip. It reads and writes in units of `UNIT` bytes.
#[derive(Clone)]
pub struct MockFlash<const UNIT: usize = 4>(pub Rc<RefCell<Chip>>);

#[derive(Clone, Default)]
pub struct Chip {
    pub bytes: Vec<u8>,
    /// If set, it gets what the chip would hold if the power failed at each byte written or row erased.
    pub cuts: Option<Vec<Vec<u8>>>,
    /// Writes fail once `written` reaches this.
    pub fails_at: Option<usize>,
    pub written: usize,
    pub erases: usize,
}

impl<const UNIT: usize> MockFlash<UNIT> {
    pub fn erased(size: usize) -> Self {
        Self::holding(vec![0xff; size])
    }

    pub fn holding(bytes: Vec<u8>) -> Self {
        Self(Rc::new(RefCell::new(Chip { bytes, ..Chip::default() })))
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.borrow().bytes.clone()
    }
}

impl Chip {
    fn note_cut(&mut self) {
        self.cuts.iter_mut().for_each(|cuts| cuts.push(self.bytes.clone()));
    }
}

fn assert_whole_units(unit: usize, offset: u32, length: usize) {
    assert!(
        (offset as usize).is_multiple_of(unit) && length.is_multiple_of(unit),
        "{length} bytes at {offset}"
    );
}

impl<const UNIT: usize> Flash for MockFlash<UNIT> {
    type Error = ();

    const READ_SIZE: usize = UNIT;
    const WRITE_SIZE: usize = UNIT;
    const ERASE_SIZE: usize = 256;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        assert_whole_units(UNIT, offset, bytes.len());
        bytes.copy_from_slice(&self.0.borrow().bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.borrow().bytes.len()
    }

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        assert_whole_units(Self::ERASE_SIZE, from, (to - from) as usize);
        let chip = &mut *self.0.borrow_mut();
        chip.erases += 1;
        // From the end, so that an erase cut short leaves a stale label in front of missing items.
        for row in (from as usize..to as usize).step_by(16).rev() {
            chip.bytes[row..row + 16].fill(0xff);
            chip.note_cut();
        }
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        assert_whole_units(UNIT, offset, bytes.len());
        let chip = &mut *self.0.borrow_mut();
        for (at, byte) in (offset as usize..).zip(bytes) {
            assert_eq!(chip.bytes[at], 0xff, "byte {at} is written twice");
            if chip.fails_at == Some(chip.written) {
                return Err(());
            }
            // The byte at the cut has some of its bits. Wide words test a byte that has none.
            chip.bytes[at] = byte | if UNIT < 32 { 0x5a } else { 0xff };
            chip.note_cut();
            chip.bytes[at] = *byte;
            chip.written += 1;
        }
        chip.note_cut();
        Ok(())
    }
}
