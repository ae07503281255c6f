//! This program's standard streams, as confined code gets them.

use std::io::{self, IsTerminal};

use rustix::fs::FileType;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use crate::terminal::Colours;

/// Whether standard input is worth reading. Reading a terminal from the background would stop this program.
pub fn has_input() -> bool {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return rustix::termios::tcgetpgrp(&stdin)
            .is_ok_and(|group| group == rustix::process::getpgrp());
    }
    let identity = |stat: rustix::fs::Stat| (FileType::from_raw_mode(stat.st_mode), stat.st_rdev);
    rustix::fs::fstat(&stdin).map(identity) != rustix::fs::stat("/dev/null").map(identity)
}

/// One of this program's streams. A terminal gets text and colours; anything else gets every byte.
pub struct Relay<W> {
    writer: W,
    filter: Option<Colours>,
}

impl<W: AsyncWrite + Unpin> Relay<W> {
    pub fn new(writer: W, is_terminal: bool) -> Self {
        Self { writer, filter: is_terminal.then(Colours::default) }
    }

    pub async fn pass(&mut self, bytes: &[u8], is_last: bool) -> io::Result<()> {
        match &mut self.filter {
            Some(filter) => self.writer.write_all(filter.pass(bytes, is_last).as_bytes()).await?,
            None => self.writer.write_all(bytes).await?,
        }
        self.writer.flush().await
    }
}
