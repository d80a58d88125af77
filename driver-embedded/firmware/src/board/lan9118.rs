//! The board's LAN9118 Ethernet controller, as far as QEMU's model needs: no reset and no PHY set-up.

use core::task::Context;

use embassy_net::driver::{Capabilities, Driver, HardwareAddress, LinkState, RxToken, TxToken};

use super::Register;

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
const IRQ_CONFIG: Register = register(0x54);
const IRQ_STATUS: Register = register(0x58);
const IRQ_ENABLE: Register = register(0x5c);
const TX_CONFIG: Register = register(0x70);
const RX_FIFO: Register = register(0x7c);
const TX_FIFO: Register = register(0x80);
const MAC_COMMAND: Register = register(0xa4);
const MAC_DATA: Register = register(0xa8);

const MAC_BUSY: u32 = 1 << 31;
const MAC_READ: u32 = 1 << 30;
const MAC_CONTROL: u32 = 1;
const MAC_ADDRESS_HIGH: u32 = 2;
const MAC_ADDRESS_LOW: u32 = 3;
const RECEIVE_AND_TRANSMIT: u32 = 0b1100;
/// Transmit statuses are never read, so their queue may overrun.
const TX_ON_WITHOUT_STATUS: u32 = 0b110;
const FIRST_AND_LAST_SEGMENT: u32 = 0b11 << 12;
const RX_ERROR: u32 = 1 << 15;
const IRQ_ON_AND_ACTIVE_HIGH: u32 = 0x111;
const FRAME_RECEIVED: u32 = 1 << 3;

pub struct Lan9118 {
    address: [u8; 6],
    frames: &'static mut [[u8; FRAME_BYTES]; 2],
}

impl Lan9118 {
    /// The controller has loaded its address from its EEPROM.
    pub fn start(frames: &'static mut [[u8; FRAME_BYTES]; 2]) -> Self {
        let [[a, b, c, d], [e, f, ..]] = [MAC_ADDRESS_LOW, MAC_ADDRESS_HIGH].map(read_mac);
        TX_CONFIG.write(TX_ON_WITHOUT_STATUS);
        IRQ_ENABLE.write(FRAME_RECEIVED);
        IRQ_CONFIG.write(IRQ_ON_AND_ACTIVE_HIGH);
        write_mac(MAC_CONTROL, RECEIVE_AND_TRANSMIT);
        Self { address: [a, b, c, d, e, f], frames }
    }
}

fn read_mac(index: u32) -> [u8; 4] {
    MAC_COMMAND.write(MAC_BUSY | MAC_READ | index);
    while MAC_COMMAND.read() & MAC_BUSY != 0 {}
    MAC_DATA.read().to_le_bytes()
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

// No waker is kept, because the executor polls the network after every interrupt.
impl Driver for Lan9118 {
    type RxToken<'a> = Received<'a>;
    type TxToken<'a> = ToSend<'a>;

    fn receive(&mut self, _: &mut Context<'_>) -> Option<(Received<'_>, ToSend<'_>)> {
        IRQ_STATUS.write(FRAME_RECEIVED);
        let frames_waiting = RX_FIFO.read() >> 16 & 0xff;
        if frames_waiting == 0 || !can_transmit() {
            return None;
        }
        let [frame, reply] = &mut *self.frames;
        let status = RX_STATUS.read();
        let length = (status >> 16 & 0x3fff) as usize;
        for at in 0..length.div_ceil(4) {
            // A frame that is too long must still be taken from the queue.
            let word = RX_DATA.read().to_le_bytes();
            if let Some(place) = frame.as_chunks_mut().0.get_mut(at) {
                *place = word;
            }
        }
        // A bad frame is given as an empty one, so that the stack goes on to the next.
        let frame = frame.get_mut(..length.saturating_sub(CHECKSUM_BYTES)).filter(|_| status & RX_ERROR == 0);
        Some((Received(frame.unwrap_or_default()), ToSend(reply)))
    }

    fn transmit(&mut self, _: &mut Context<'_>) -> Option<ToSend<'_>> {
        can_transmit().then_some(ToSend(&mut self.frames[1]))
    }

    fn link_state(&mut self, _: &mut Context<'_>) -> LinkState {
        LinkState::Up
    }

    fn hardware_address(&self) -> HardwareAddress {
        HardwareAddress::Ethernet(self.address)
    }

    fn capabilities(&self) -> Capabilities {
        let mut capabilities = Capabilities::default();
        capabilities.max_transmission_unit = 1514;
        capabilities
    }
}

pub struct Received<'a>(&'a mut [u8]);

impl RxToken for Received<'_> {
    fn consume<R, F: FnOnce(&mut [u8]) -> R>(self, read: F) -> R {
        read(self.0)
    }
}

pub struct ToSend<'a>(&'a mut [u8; FRAME_BYTES]);

impl TxToken for ToSend<'_> {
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
