//! The pipes of a run. A run gets only pipes, never a descriptor of the host's own.

use std::{
    io,
    os::fd::OwnedFd,
    sync::{Arc, Mutex},
};

use runyard_state::lock;
use tokio::{net::unix::pipe, sync::Notify};

use super::capture::Capture;

/// One output stream: its pipe, and what has been read from it.
pub(super) struct Output {
    /// Taken when nothing can write any more, since a handle may be kept long after.
    pipe: Mutex<Option<Arc<pipe::Receiver>>>,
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
            Self {
                pipe: Some(Arc::new(pipe)).into(),
                capture: Mutex::new(Capture::new(cap)),
                pause_at,
                taken: Notify::new(),
            },
            write.into_blocking_fd()?,
        ))
    }

    /// The end that the host reads, unless it is closed.
    pub fn pipe(&self) -> Option<Arc<pipe::Receiver>> {
        lock(&self.pipe).clone()
    }

    /// Reads what is left, and closes the pipe.
    pub fn close(&self) {
        self.flush();
        lock(&self.pipe).take();
    }

    /// Reads until the pipe ends, telling `arrived` of each piece.
    pub async fn pump(&self, arrived: &Notify) {
        let Some(pipe) = self.pipe() else { return };
        loop {
            while lock(&self.capture).len() >= self.pause_at {
                self.taken.notified().await;
            }
            match pipe.readable().await.and_then(|()| pipe.try_io(|| self.read(&pipe))) {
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
        let Some(pipe) = self.pipe() else { return };
        let mut waiting = rustix::io::ioctl_fionread(&pipe).unwrap_or(0);
        while waiting > 0 {
            let Ok(read @ 1..) = self.read(&pipe) else { return };
            waiting = waiting.saturating_sub(read as u64);
        }
    }

    fn read(&self, pipe: &pipe::Receiver) -> io::Result<usize> {
        // The lock comes first, so that two readers keep the order of the bytes.
        let mut capture = lock(&self.capture);
        let mut buffer = [std::mem::MaybeUninit::uninit(); 1 << 16];
        let (bytes, _) = rustix::io::read(pipe, &mut buffer)?;
        capture.push(bytes);
        Ok(bytes.len())
    }
}
