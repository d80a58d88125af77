//! What the gate needs to know about an IP address.

use core::net::{IpAddr, Ipv4Addr};

/// A key that is equal for addresses in one IPv4 /24 or IPv6 /48.
#[doc(hidden)]
#[inline]
pub fn block_of(address: IpAddr) -> u64 {
    match address.to_canonical() {
        IpAddr::V4(v4) => 1 << 63 | u64::from(v4.to_bits() >> 8),
        IpAddr::V6(v6) => (v6.to_bits() >> 80) as u64,
    }
}

#[inline]
pub(crate) fn is_public(address: IpAddr) -> bool {
    let v6 = match address.to_canonical() {
        IpAddr::V4(v4) => return is_public_v4(v4),
        IpAddr::V6(v6) => v6,
    };
    match v6.segments() {
        // NAT64 (RFC 6052) and 6to4 (RFC 3056) lead to the IPv4 address inside them.
        [0x64, 0xff9b, 0, 0, 0, 0, ..] => is_public_v4(Ipv4Addr::from_bits(v6.to_bits() as u32)),
        [0x2002, ..] => is_public_v4(Ipv4Addr::from_bits((v6.to_bits() >> 80) as u32)),
        // Teredo hides its IPv4 address.
        [0x2001, 0, ..] => false,
        [first, ..] => first & 0xe000 == 0x2000,
    }
}

#[inline]
fn is_public_v4(address: Ipv4Addr) -> bool {
    !matches!(
        address.octets(),
        [0 | 10 | 127 | 224..=255, ..]
            | [100, 64..=127, ..]
            | [169, 254, ..]
            | [172, 16..=31, ..]
            | [192, 168, ..]
            | [192, 0, 0, _]
            | [198, 18..=19, ..]
    )
}
