//! The envelope of every stored format: a version byte, a postcard body and a CRC-32.

use crc::{CRC_32_ISCSI, Crc};

/// A microcontroller goes without the table, which would take 1 KiB of flash.
#[cfg(target_os = "none")]
type Table = crc::NoTable;
#[cfg(not(target_os = "none"))]
type Table = crc::Table<1>;

static CRC: Crc<u32, Table> = Crc::<u32, Table>::new(&CRC_32_ISCSI);

/// A checksum of `bytes` that goes on from `earlier`, however the bytes were divided.
pub(crate) fn checksum(earlier: u32, bytes: &[u8]) -> u32 {
    let mut digest = CRC.digest_with_initial((!earlier).reverse_bits());
    digest.update(bytes);
    digest.finalize()
}

/// Wraps the body that `write` puts into the slice it is given. `name` is checked but not stored,
/// so that one site's record never opens as another's.
pub(crate) fn close<'a>(
    buffer: &'a mut [u8],
    version: u8,
    name: &str,
    write: impl FnOnce(&mut [u8]) -> Option<usize>,
) -> Option<&'a [u8]> {
    let (first, rest) = buffer.split_first_mut()?;
    *first = version;
    let end = 1 + write(rest)?;
    let sum = checksum(checksum(0, name.as_bytes()), buffer.get(..end)?);
    buffer.get_mut(end..end + 4)?.copy_from_slice(&sum.to_le_bytes());
    buffer.get(..end + 4)
}

/// The version and body, if the checksum holds.
pub(crate) fn open<'a>(bytes: &'a [u8], name: &str) -> Option<(u8, &'a [u8])> {
    let (checked, sum) = bytes.split_last_chunk::<4>()?;
    let (version, body) = checked.split_first()?;
    (checksum(checksum(0, name.as_bytes()), checked) == u32::from_le_bytes(*sum)).then_some((*version, body))
}

#[cfg(test)]
mod tests {
    use super::checksum;

    #[test]
    fn checksum_is_crc32c_in_any_number_of_pieces() {
        assert_eq!(checksum(0, b"123456789"), 0xe306_9283);
        assert_eq!(checksum(checksum(0, b"1234"), b"56789"), 0xe306_9283);
    }
}
