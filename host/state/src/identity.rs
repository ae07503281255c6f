//! Telling one file or folder from all others, also after a rename or a reboot.

use std::{
    fs::File,
    io,
    os::{fd::AsFd, unix::fs::MetadataExt},
    time::{Duration, UNIX_EPOCH},
};

/// File systems reuse inode numbers at once, so the birth time is part of an identity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    /// This can change at a reboot.
    pub device: u64,
    pub inode: u64,
    /// Zero where the file system keeps no such time.
    pub born: Duration,
}

impl Identity {
    pub fn of(handle: impl AsFd) -> io::Result<Self> {
        File::from(handle.as_fd().try_clone_to_owned()?).metadata().map(|found| Self::from(&found))
    }
}

impl From<&std::fs::Metadata> for Identity {
    fn from(metadata: &std::fs::Metadata) -> Self {
        let born = metadata.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Self { device: metadata.dev(), inode: metadata.ino(), born: born.unwrap_or_default() }
    }
}
