//! A command that was started, with all that it starts.

use std::os::fd::{BorrowedFd, OwnedFd};

use crate::{
    channel::Channel,
    wire::{self, Exit},
};

/// The descriptors that a command starts with.
#[derive(Debug)]
pub struct Streams {
    /// Its standard input.
    pub stdin: OwnedFd,
    /// Its standard output.
    pub stdout: OwnedFd,
    /// Its standard error.
    pub stderr: OwnedFd,
    /// Its descriptor 3.
    pub extra: Option<OwnedFd>,
}

/// A process tree. Dropping this ends it.
#[derive(Debug)]
pub struct Run(Channel);

impl Run {
    pub(crate) fn new(channel: Channel) -> Self {
        Self(channel)
    }

    /// Waits for the first process to exit. It may be cancelled and called again until it has returned.
    pub async fn exit(&self) -> Exit {
        // A reaper that says nothing was killed, and its tree with it.
        let killed = Exit { code: -libc::SIGKILL, limit: None, has_survivors: false };
        self.0.message().await.ok().flatten().map_or(killed, |(exit, _)| exit)
    }

    /// After [`Run::exit`], waits until no process of the tree is left, or the run is released.
    pub async fn gone(&self) {
        self.0.closed().await;
    }

    /// After [`Run::exit`], leaves the rest of the tree to the supervisor, which discards what comes
    /// from the pipes `outputs`. From then on only a limit or the [`Jail`](crate::Jail) ends it.
    pub fn release(&self, outputs: [BorrowedFd<'_>; 2]) {
        // If this fails, the tree has ended or stays with this handle.
        let _ = self.0.try_send(&[wire::RELEASE], &outputs);
    }

    /// Sends SIGINT to the first process's group, as Ctrl-C would.
    pub fn interrupt(&self) {
        // This fails if the run has ended, or has more interrupts waiting than could matter.
        let _ = self.0.try_send(&[wire::INTERRUPT], &[]);
    }

    /// Begins to end the whole tree. If the first process is alive, its exit comes when all are gone.
    pub fn kill(&self) {
        self.0.hang_up();
    }
}
