//! Sockets, and passing descriptors over them.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::net::UnixStream,
    },
};

use super::{
    call::{own, syscall},
    constants::*,
};

pub fn socket(family: i32, kind: i32, protocol: i32) -> io::Result<OwnedFd> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_socket, family, kind | O_CLOEXEC, protocol) }.map(own)
}

/// Connects to an address in the kernel's own form.
pub fn connect(socket: impl AsFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the length is the slice's own.
    unsafe { syscall!(SYS_connect, socket.as_fd().as_raw_fd(), address.as_ptr(), address.len()) }
        .map(drop)
}

/// A socket that has begun to connect to `address`.
pub fn begin_connection(address: SocketAddr) -> io::Result<OwnedFd> {
    let family = if address.is_ipv4() { AF_INET } else { AF_INET6 };
    let mut raw = [0; 28];
    raw[..2].copy_from_slice(&(family as u16).to_ne_bytes());
    raw[2..4].copy_from_slice(&address.port().to_be_bytes());
    match address.ip() {
        IpAddr::V4(ip) => raw[4..8].copy_from_slice(&ip.octets()),
        IpAddr::V6(ip) => raw[8..24].copy_from_slice(&ip.octets()),
    }
    let socket = socket(family, SOCK_STREAM | O_NONBLOCK, 0)?;
    match connect(&socket, &raw) {
        Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
        _ => Ok(socket),
    }
}

/// Ties a socket to the loopback device. Undoing that takes a capability.
pub fn tie_to_loopback(socket: &OwnedFd) -> io::Result<()> {
    // SAFETY: the name has three bytes.
    unsafe {
        syscall!(SYS_setsockopt, socket.as_raw_fd(), SOL_SOCKET, SO_BINDTODEVICE, c"lo".as_ptr(), 3)
    }
    .map(drop)
}

pub fn raise_loopback() -> io::Result<()> {
    const UP: u16 = 1;
    let mut request = [0u8; 40];
    request[..2].copy_from_slice(b"lo");
    request[16..18].copy_from_slice(&UP.to_ne_bytes());
    let socket = socket(AF_INET, SOCK_DGRAM, 0)?;
    // SAFETY: `struct ifreq` has 40 bytes.
    unsafe { syscall!(SYS_ioctl, socket.as_raw_fd(), SIOCSIFFLAGS, request.as_ptr()) }.map(drop)
}

pub fn set_hostname(name: &str) -> io::Result<()> {
    // SAFETY: the length is the name's own.
    unsafe { syscall!(SYS_sethostname, name.as_ptr(), name.len()) }.map(drop)
}

/// `struct cmsghdr` with room for descriptors.
#[repr(C)]
struct Rights {
    length: usize,
    level: i32,
    kind: i32,
    fds: [i32; 6],
}

const RIGHTS_HEADER: usize = std::mem::offset_of!(Rights, fds);

/// Sends a short message, perhaps with a descriptor.
pub fn send(socket: &UnixStream, bytes: &[u8], fd: Option<BorrowedFd<'_>>) -> io::Result<()> {
    let fds = [fd.map_or(-1, |fd| fd.as_raw_fd()); 6];
    let rights = Rights { length: RIGHTS_HEADER + 4, level: SOL_SOCKET, kind: SCM_RIGHTS, fds };
    let data = [bytes.as_ptr() as usize, bytes.len()];
    let (control, length) =
        if fd.is_some() { (&raw const rights as usize, RIGHTS_HEADER + 8) } else { (0, 0) };
    let header = [0, 0, data.as_ptr() as usize, 1, control, length, 0];
    // SAFETY: `header` is a `struct msghdr` that points to `data` and `rights` with their lengths.
    unsafe { syscall!(SYS_sendmsg, socket.as_raw_fd(), header.as_ptr(), MSG_NOSIGNAL) }.map(drop)
}

/// Receives one byte with its descriptors, or nothing once the other end is closed.
pub fn receive(socket: &UnixStream) -> Option<(u8, Vec<OwnedFd>)> {
    let mut byte = 0u8;
    let mut rights = Rights { length: 0, level: 0, kind: 0, fds: [-1; 6] };
    let data = [&raw mut byte as usize, 1];
    let mut header =
        [0, 0, data.as_ptr() as usize, 1, &raw mut rights as usize, size_of::<Rights>(), 0];
    // SAFETY: `header` is a `struct msghdr` that points to `byte` and `rights` with their lengths.
    let received =
        unsafe { syscall!(SYS_recvmsg, socket.as_raw_fd(), header.as_mut_ptr(), MSG_CMSG_CLOEXEC) };
    let count = rights.length.saturating_sub(RIGHTS_HEADER) / 4;
    matches!(received, Ok(1))
        .then(|| (byte, rights.fds[..count].iter().map(|&fd| own(fd.into())).collect()))
}
