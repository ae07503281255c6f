//! Asking the kernel which sockets listen.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
};

use crate::sys::*;

const HEADER: usize = 16;

/// The inodes of the TCP sockets that listen on `port`, on any address.
pub fn on_port(port: u16) -> io::Result<Vec<u64>> {
    let mut netlink = File::from(socket(AF_NETLINK, SOCK_DGRAM, NETLINK_SOCK_DIAG)?);
    let mut inodes = Vec::new();
    for family in [AF_INET, AF_INET6] {
        netlink.write_all(&request(family, port))?;
        read_dump(&mut netlink, &mut inodes)?;
    }
    Ok(inodes)
}

/// Whether the Unix socket with this inode still exists.
pub fn is_alive(inode: u64) -> io::Result<bool> {
    let (table, inode) = (fs::read("/proc/net/unix")?, inode.to_string());
    Ok(String::from_utf8_lossy(&table)
        .lines()
        .any(|line| line.split_whitespace().nth(6) == Some(&inode)))
}

/// A `struct nlmsghdr` and a `struct inet_diag_req_v2`.
fn request(family: i32, port: u16) -> [u8; 72] {
    const BY_FAMILY: u16 = 20;
    const DUMP: u16 = 0x301;
    const LISTENING: u32 = 1 << 10;
    let mut request = [0; 72];
    request[..4].copy_from_slice(&72u32.to_ne_bytes());
    request[4..6].copy_from_slice(&BY_FAMILY.to_ne_bytes());
    request[6..8].copy_from_slice(&DUMP.to_ne_bytes());
    request[16..18].copy_from_slice(&[family as u8, IPPROTO_TCP as u8]);
    request[20..24].copy_from_slice(&LISTENING.to_ne_bytes());
    request[24..26].copy_from_slice(&port.to_be_bytes());
    request
}

fn read_dump(netlink: &mut File, inodes: &mut Vec<u64>) -> io::Result<()> {
    const ERROR: u32 = 2;
    const DONE: u32 = 3;
    const INODE: usize = HEADER + 68;
    let word = |bytes: &[u8], at: usize| {
        let word = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(|| errno(EINVAL));
        word.map(|word| u32::from_ne_bytes(*word))
    };
    let mut buffer = [0; 8192];
    loop {
        let length = netlink.read(&mut buffer)?;
        let mut rest = &buffer[..length];
        while !rest.is_empty() {
            match word(rest, 4)? & 0xffff {
                DONE | ERROR => {
                    return match word(rest, HEADER)? as i32 {
                        0 => Ok(()),
                        code => Err(errno(-code)),
                    };
                }
                _ => inodes.push(word(rest, INODE)?.into()),
            }
            rest = rest
                .get((word(rest, 0)? as usize).next_multiple_of(4).max(HEADER)..)
                .unwrap_or_default();
        }
    }
}
