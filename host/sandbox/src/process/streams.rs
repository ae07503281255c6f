//! The pipes of a run. A run gets only pipes, never a descriptor of the host's own.

use std::{io, os::fd::OwnedFd, sync::Mutex};

use tokio::{net::unix::pipe, sync::Notify};

use super::capture::Capture;
use crate::sync::lock;

/// One output stream: its pipe, and what has been read from it.
pub(super) struct Output {
    pipe: pipe::Receiver,
    pub capture: Mutex<Capture>,
    /// The amount of unread output at which the pipe is left to fill.
    pause_at: usize,
    /// Told when output is taken.
    pub taken: Notify,
}

impl Output {
    /// A stream, and the end that the run writes.
    pub fn new(cap: usize, lossless: bool) -> io::Result<(Self, OwnedFd)> {
        let (write, pipe) = pipe::pipe()?;
        // A pause must leave room for one whole character.
        let (cap, pause_at) = if lossless { (usize::MAX, cap.max(4)) } else { (cap, usize::MAX) };
        Ok((
            Self { pipe, capture: Mutex::new(Capture::new(cap)), pause_at, taken: Notify::new() },
            write.into_blocking_fd()?,
        ))
    }

    /// Reads until the pipe ends, telling `arrived` of each piece.
    pub async fn pump(&self, arrived: &Notify) {
        loop {
            while lock(&self.capture).len() >= self.pause_at {
                self.taken.notified().await;
            }
            match self.pipe.readable().await.and_then(|()| self.pipe.try_io(|| self.read())) {
                Ok(1..) => arrived.notify_waiters(),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                _ => return,
            }
            // A flood keeps the pipe ready, and must not keep the time limit from being seen.
            tokio::task::yield_now().await;
        }
    }

    /// Reads what the pipe holds now, but not what a child in the background goes on writing.
    pub fn flush(&self) {
        let mut waiting = rustix::io::ioctl_fionread(&self.pipe).unwrap_or(0);
        while waiting > 0 {
            let Ok(read @ 1..) = self.read() else { return };
            waiting = waiting.saturating_sub(read as u64);
        }
    }

    fn read(&self) -> io::Result<usize> {
        // The lock comes first, so that two readers keep the order of the bytes.
        let mut capture = lock(&self.capture);
        let mut buffer = [std::mem::MaybeUninit::uninit(); 1 << 16];
        let (bytes, _) = rustix::io::read(&self.pipe, &mut buffer)?;
        capture.push(bytes);
        Ok(bytes.len())
    }
}
