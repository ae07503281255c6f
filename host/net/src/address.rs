//! How near to the host an IP address is.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};

use rustix::io::Errno;

/// The kinds of address, from the least guarded to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Public,
    /// Other machines that the internet cannot reach.
    Private,
    /// The host's own interfaces, its link, and the services by which clouds hand it credentials.
    Local,
    /// The host's loopback, under any of its spellings.
    Loopback,
}

/// The first row that matches counts. Any other address is public.
const V4: &[([u8; 4], u32, Scope)] = &[
    ([0, 0, 0, 0], 8, Scope::Loopback), // Linux takes 0.0.0.0 to mean this host
    ([127, 0, 0, 0], 8, Scope::Loopback),
    ([169, 254, 0, 0], 16, Scope::Local),
    ([100, 100, 100, 200], 32, Scope::Local), // Alibaba's metadata service
    ([168, 63, 129, 16], 32, Scope::Local),   // Azure's platform service
    ([192, 0, 0, 0], 24, Scope::Local),       // protocol assignments
    ([224, 0, 0, 0], 4, Scope::Local),        // multicast
    ([10, 0, 0, 0], 8, Scope::Private),
    ([100, 64, 0, 0], 10, Scope::Private), // carrier-grade NAT
    ([172, 16, 0, 0], 12, Scope::Private),
    ([192, 168, 0, 0], 16, Scope::Private),
    ([192, 0, 2, 0], 24, Scope::Private),    // documentation
    ([198, 51, 100, 0], 24, Scope::Private), // documentation
    ([203, 0, 113, 0], 24, Scope::Private),  // documentation
    ([192, 88, 99, 0], 24, Scope::Private),  // 6to4 relays
    ([198, 18, 0, 0], 15, Scope::Private),   // benchmarking
    ([240, 0, 0, 0], 4, Scope::Private),     // reserved
];

impl Scope {
    /// The scope that an address has on any machine.
    pub fn of(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => of_v4(address),
            IpAddr::V6(address) => carried_v4(address).map_or_else(|| of_v6(address), of_v4),
        }
    }

    /// The scope that an address has on this machine, whose own addresses may look public.
    pub fn here(address: IpAddr) -> Self {
        let carried = match address {
            IpAddr::V6(address) => carried_v4(address).map(IpAddr::V4),
            IpAddr::V4(_) => None,
        };
        match Self::of(address) {
            Self::Public | Self::Private if is_own(address) || carried.is_some_and(is_own) => {
                Self::Local
            }
            scope => scope,
        }
    }
}

fn of_v4(address: Ipv4Addr) -> Scope {
    let holds = |start, bits| (address.to_bits() ^ u32::from_be_bytes(start)) >> (32 - bits) == 0;
    V4.iter().find(|&&(start, bits, _)| holds(start, bits)).map_or(Scope::Public, |row| row.2)
}

fn of_v6(address: Ipv6Addr) -> Scope {
    match address.segments() {
        [0xfe80..=0xfebf | 0xff00..=0xffff, ..] => Scope::Local, // link-local, multicast
        [0xfd00, 0xec2, ..] | [0xfd20, 0xce, ..] => Scope::Local, // Amazon's and Google's metadata
        // Teredo and a site's own NAT64 lead to IPv4 addresses that cannot be told from here.
        [0x2001, 0, ..] | [0x64, 0xff9b, ..] => Scope::Local,
        [0x2001, ..0x200, ..] => Scope::Private, // protocol assignments
        [0x2001, 0xdb8, ..] | [0x3fff, ..0x1000, ..] => Scope::Private, // documentation
        [0x2000..0x4000, ..] => Scope::Public,
        _ => Scope::Private,
    }
}

/// The IPv4 address that an IPv6 address stands for.
fn carried_v4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        // Mapped, and the older "compatible" form, which takes in `::` and `::1`.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low] // translated
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low] // NAT64
        | [0x2002, high, low, ..] => Some((u32::from(high) << 16 | u32::from(low)).into()), // 6to4
        _ => None,
    }
}

/// Whether this machine has the address, as it stands now. No packet is sent, and doubt means yes.
fn is_own(address: IpAddr) -> bool {
    // With `ip_nonlocal_bind` any address binds, but only an own one can be routed from.
    let routed = UdpSocket::bind((address, 0)).and_then(|own| own.connect(own.local_addr()?));
    !matches!(
        routed.err().as_ref().and_then(Errno::from_io_error),
        Some(Errno::ADDRNOTAVAIL | Errno::AFNOSUPPORT | Errno::NETUNREACH)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_have_their_scope() {
        for (scope, addresses) in [
            (Scope::Loopback, "127.0.0.1 127.255.0.9 0.0.0.0 0.1.2.3 :: ::1"),
            (Scope::Local, "169.254.169.254 168.63.129.16 224.0.0.1 fe80::1 ff02::1"),
            (Scope::Local, "fd00:ec2::254 2001::1 64:ff9b:1::a00:1"),
            (Scope::Private, "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.1"),
            (Scope::Private, "198.19.0.1 255.255.255.255 fc00::1 fec0::1 2001:db8::1"),
            (Scope::Public, "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.128.0.0"),
            (Scope::Public, "2001:200::1 2a00::1"),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(Scope::of(address.parse().unwrap()), scope, "{address}");
            }
        }
    }

    #[test]
    fn wrapping_an_address_in_ipv6_keeps_its_scope() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = V4.iter().map(|row| u32::from_be_bytes(row.0));
        for bits in edges.chain((0..2000).map(|_| random.u32(..))) {
            let (plain, high, low) = (Ipv4Addr::from(bits), bits >> 16, bits & 0xffff);
            for wrapped in [
                format!("::ffff:{plain}"),
                format!("::{plain}"),
                format!("::ffff:0:{plain}"),
                format!("64:ff9b::{plain}"),
                format!("2002:{high:x}:{low:x}::1"),
            ] {
                assert_eq!(Scope::of(wrapped.parse().unwrap()), of_v4(plain), "{wrapped}");
            }
        }
    }
}
