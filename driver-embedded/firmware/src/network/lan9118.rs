//! The board's LAN9118 Ethernet controller, as far as QEMU's model needs: no reset and no PHY set-up.

use smoltcp::phy::{self, Device, DeviceCapabilities};
use smoltcp::time::Instant;

use crate::board::Register;

/// The largest frame with its checksum, in whole words.
pub const FRAME_BYTES: usize = 1520;
const CHECKSUM_BYTES: usize = 4;

const fn register(offset: u8) -> Register {
    // SAFETY: the controller's registers fill these 256 bytes, and it has no DMA.
    unsafe { Register::at(0x4020_0000 + offset as usize) }
}

const RX_DATA: Register = register(0x00);
const TX_DATA: Register = register(0x20);
const RX_STATUS: Register = register(0x40);
const TX_CONFIG: Register = register(0x70);
const RX_FIFO: Register = register(0x7c);
const TX_FIFO: Register = register(0x80);
const MAC_COMMAND: Register = register(0xa4);
const MAC_DATA: Register = register(0xa8);

const MAC_BUSY: u32 = 1 << 31;
const MAC_CONTROL: u32 = 1;
const MAC_ADDRESS_HIGH: u32 = 2;
const MAC_ADDRESS_LOW: u32 = 3;
const RECEIVE_AND_TRANSMIT: u32 = 0b1100;
/// Transmit statuses are never read, so their queue may overrun.
const TX_ON_WITHOUT_STATUS: u32 = 0b110;
const FIRST_AND_LAST_SEGMENT: u32 = 0b11 << 12;
const RX_ERROR: u32 = 1 << 15;

pub struct Lan9118(&'static mut [[u8; FRAME_BYTES]; 2]);

impl Lan9118 {
    pub fn start([a, b, c, d, e, f]: [u8; 6], frames: &'static mut [[u8; FRAME_BYTES]; 2]) -> Self {
        write_mac(MAC_ADDRESS_LOW, u32::from_le_bytes([a, b, c, d]));
        write_mac(MAC_ADDRESS_HIGH, u32::from_le_bytes([e, f, 0, 0]));
        TX_CONFIG.write(TX_ON_WITHOUT_STATUS);
        write_mac(MAC_CONTROL, RECEIVE_AND_TRANSMIT);
        Self(frames)
    }
}

fn write_mac(index: u32, value: u32) {
    MAC_DATA.write(value);
    MAC_COMMAND.write(MAC_BUSY | index);
    while MAC_COMMAND.read() & MAC_BUSY != 0 {}
}

/// Whether the largest frame and its two command words fit.
fn can_transmit() -> bool {
    (TX_FIFO.read() & 0xffff) as usize >= FRAME_BYTES + 8
}

impl Device for Lan9118 {
    type RxToken<'a> = Received<'a>;
    type TxToken<'a> = ToSend<'a>;

    fn receive(&mut self, _: Instant) -> Option<(Received<'_>, ToSend<'_>)> {
        let frames_waiting = RX_FIFO.read() >> 16 & 0xff;
        if frames_waiting == 0 || !can_transmit() {
            return None;
        }
        let [frame, reply] = &mut *self.0;
        let status = RX_STATUS.read();
        let length = (status >> 16 & 0x3fff) as usize;
        for at in 0..length.div_ceil(4) {
            // A frame that is too long must still be taken from the queue.
            let word = RX_DATA.read().to_le_bytes();
            if let Some(place) = frame.as_chunks_mut().0.get_mut(at) {
                *place = word;
            }
        }
        let frame = frame.get(..length.checked_sub(CHECKSUM_BYTES)?).filter(|_| status & RX_ERROR == 0)?;
        Some((Received(frame), ToSend(reply)))
    }

    fn transmit(&mut self, _: Instant) -> Option<ToSend<'_>> {
        can_transmit().then_some(ToSend(&mut self.0[1]))
    }

    fn capabilities(&self) -> DeviceCapabilities {
        let mut capabilities = DeviceCapabilities::default();
        capabilities.max_transmission_unit = 1514;
        capabilities
    }
}

pub struct Received<'a>(&'a [u8]);

impl phy::RxToken for Received<'_> {
    fn consume<R, F: FnOnce(&[u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

pub struct ToSend<'a>(&'a mut [u8; FRAME_BYTES]);

impl phy::TxToken for ToSend<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, length: usize, fill: F) -> R {
        let result = fill(&mut self.0[..length]);
        TX_DATA.write(FIRST_AND_LAST_SEGMENT | length as u32);
        TX_DATA.write(length as u32);
        for word in self.0.as_chunks().0.iter().take(length.div_ceil(4)) {
            TX_DATA.write(u32::from_le_bytes(*word));
        }
        result
    }
}
