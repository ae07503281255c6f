//! Connecting the host to a run's server.

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
};

use crate::{
    sys,
    wire::{self, Dial},
};

/// Answers a [`wire::DIAL`] with the socket that `connect` makes.
pub fn answer(
    channel: OwnedFd,
    connect: impl FnOnce(SocketAddr) -> io::Result<OwnedFd>,
) -> io::Result<()> {
    let channel = UnixStream::from(channel);
    let Dial { port, ipv6 } = wire::read(&channel)?;
    let ip: IpAddr = if ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
    sys::send(&channel, &[wire::DIAL], Some(connect(SocketAddr::new(ip, port))?.as_fd()))
}
