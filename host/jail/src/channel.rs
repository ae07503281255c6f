//! Messages and descriptors over a socket to the supervisor.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::net,
    },
};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, Shutdown, recv, recvmsg, sendmsg, shutdown,
};
use tokio::{io::Interest, net::UnixStream};

use crate::wire::{self, Wire};

/// The host's end of a socket.
#[derive(Debug)]
pub(crate) struct Channel {
    socket: UnixStream,
    /// The process that made it. A fork of that process must leave it alone.
    owner: u32,
}

impl Channel {
    /// A channel, and the end to give away.
    pub fn new() -> io::Result<(Self, OwnedFd)> {
        let (near, far) = net::UnixStream::pair()?;
        near.set_nonblocking(true)?;
        Ok((Self { socket: UnixStream::from_std(near)?, owner: std::process::id() }, far.into()))
    }

    pub fn is_owned(&self) -> bool {
        self.owner == std::process::id()
    }

    /// Sends bytes, with `fds` attached to the first.
    pub async fn send(&self, mut bytes: &[u8], mut fds: &[BorrowedFd<'_>]) -> io::Result<()> {
        while !bytes.is_empty() {
            let sent = match self.try_send(bytes, fds) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.socket.async_io(Interest::WRITABLE, || self.try_send(bytes, fds)).await
                }
                sent => sent,
            };
            (bytes, fds) = (&bytes[sent?..], &[]);
        }
        Ok(())
    }

    pub fn try_send(&self, bytes: &[u8], fds: &[BorrowedFd<'_>]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(5))];
        let mut control = SendAncillaryBuffer::new(&mut space);
        if !fds.is_empty() {
            control.push(SendAncillaryMessage::ScmRights(fds));
        }
        Ok(sendmsg(&self.socket, &[IoSlice::new(bytes)], &mut control, SendFlags::NOSIGNAL)?)
    }

    /// Receives what the other end sent in one piece, which is empty once that end is closed.
    pub async fn receive(&self) -> io::Result<(Vec<u8>, Option<OwnedFd>)> {
        let receive = || {
            let (mut bytes, mut space) =
                ([0; 8192], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
            let mut control = RecvAncillaryBuffer::new(&mut space);
            let received = recvmsg(
                &self.socket,
                &mut [IoSliceMut::new(&mut bytes)],
                &mut control,
                RecvFlags::CMSG_CLOEXEC,
            )?;
            let fd = control.drain().find_map(|message| match message {
                RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
                _ => None,
            });
            Ok((bytes[..received.bytes].to_vec(), fd))
        };
        match self.socket.async_io(Interest::READABLE, receive).await {
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => Ok((Vec::new(), None)),
            received => received,
        }
    }

    /// Receives a message, or nothing if the other end closed first.
    pub async fn message<T: Wire>(&self) -> io::Result<Option<(T, Option<OwnedFd>)>> {
        let (bytes, fd) = self.receive().await?;
        if bytes.is_empty() { Ok(None) } else { Ok(Some((wire::read(bytes.as_slice())?, fd))) }
    }

    /// Tells the other end that no more will come, though a fork of the host may hold this one open.
    pub fn hang_up(&self) {
        if self.is_owned() {
            let _ = shutdown(&self.socket, Shutdown::Write);
        }
    }

    /// Waits until there is something to receive, or the other end is closed.
    pub async fn readable(&self) {
        let peek = || Ok(recv(&self.socket, &mut [0], RecvFlags::PEEK)?);
        let _ = self.socket.async_io(Interest::READABLE, peek).await;
    }

    /// Waits until the other end is closed.
    pub async fn closed(&self) {
        while self.receive().await.is_ok_and(|(bytes, _)| !bytes.is_empty()) {}
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        self.hang_up();
    }
}
