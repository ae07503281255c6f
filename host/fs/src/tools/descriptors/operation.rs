//! The operations and their answers, in the form that a trace holds.

use runyard_contract::call::{Bytes, Kind};
use rustix::fs::{Stat, Timespec, UTIME_NOW, UTIME_OMIT};
use serde::{Deserialize, Serialize};

use crate::view::folder::{kind_of, length_of};

/// One operation. Paths are spelled as for the file tools, and a `file` is an open file's number.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
#[expect(missing_docs, reason = "each is the system call of the same meaning")]
pub enum Operation {
    Preopens {},
    Open { path: String, options: OpenOptions },
    Stat { subject: Subject },
    List { path: String },
    ReadLink { path: String },
    MakeDirectory { path: String },
    RemoveDirectory { path: String },
    Unlink { path: String },
    Rename { path: String, destination: String },
    Link { path: String, follow: bool, destination: String },
    Symlink { path: String, target: String },
    SetTimes { subject: Subject, accessed: NewTime, modified: NewTime },
    Sync { subject: Subject },
    SetSize { file: u64, size: u64 },
    Read { file: u64, offset: u64, length: u64 },
    Write { file: u64, offset: u64, data: Bytes },
    Append { file: u64, data: Bytes },
}

impl Operation {
    /// The most bytes that one read returns, or that one write may be given.
    pub const MAX_TRANSFER: usize = 1 << 20;

    /// What traces and events call it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Preopens {} => "preopens",
            Self::Open { .. } => "open",
            Self::Stat { .. } => "stat",
            Self::List { .. } => "list",
            Self::ReadLink { .. } => "read_link",
            Self::MakeDirectory { .. } => "make_directory",
            Self::RemoveDirectory { .. } => "remove_directory",
            Self::Unlink { .. } => "unlink",
            Self::Rename { .. } => "rename",
            Self::Link { .. } => "link",
            Self::Symlink { .. } => "symlink",
            Self::SetTimes { .. } => "set_times",
            Self::Sync { .. } => "sync",
            Self::SetSize { .. } => "set_size",
            Self::Read { .. } => "read",
            Self::Write { .. } => "write",
            Self::Append { .. } => "append",
        }
    }

    /// Whether it changes something, or opens a file so that it can.
    pub fn writes(&self) -> bool {
        match self {
            Self::Open { options, .. } => options.write || options.truncate || options.create,
            Self::Preopens {}
            | Self::Stat { .. }
            | Self::List { .. }
            | Self::ReadLink { .. }
            | Self::Sync { .. }
            | Self::Read { .. } => false,
            _ => true,
        }
    }
}

/// How to open a path.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[expect(missing_docs, reason = "each is the flag of `open` with the same meaning")]
pub struct OpenOptions {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub directory: bool,
    pub follow: bool,
}

/// What an operation is done to.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// An open file.
    File(u64),
    /// What a path leads to.
    Path(String),
    /// The same, but a link in the last place means itself.
    Entry(String),
}

/// Seconds and nanoseconds since 1970.
pub type Time = (i64, u32);

/// What one of a file's times becomes.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NewTime {
    /// It stays.
    Unchanged,
    /// The present.
    Now,
    /// This time, whose nanoseconds are less than a second.
    At(Time),
}

impl From<NewTime> for Timespec {
    fn from(time: NewTime) -> Self {
        match time {
            NewTime::Unchanged => Self { tv_sec: 0, tv_nsec: UTIME_OMIT },
            NewTime::Now => Self { tv_sec: 0, tv_nsec: UTIME_NOW },
            NewTime::At((tv_sec, nanoseconds)) => Self { tv_sec, tv_nsec: nanoseconds.into() },
        }
    }
}

/// What an operation returns.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// Nothing.
    Done,
    /// Where a program starts from.
    Preopens {
        /// The paths, each of which is also its own name.
        paths: Vec<String>,
        /// Whether it may change files.
        writable: bool,
    },
    /// The number of the file that was opened.
    File(u64),
    /// The absolute path of the folder that was opened, or a link's target.
    Path(String),
    /// What a file is like.
    Status(Status),
    /// A folder's entries, by name.
    Entries(Vec<Entry>),
    /// What was read. It is shorter than asked only at the end, or at the cap for one read.
    Data(Bytes),
}

/// A name in a folder, what it is, and which file it is.
pub type Entry = (String, Kind, Identity);

/// A hash of a file's device and inode.
pub type Identity = (u64, u64);

pub(super) fn identity(stat: &Stat) -> Identity {
    let hash = blake3::hash([stat.st_dev, stat.st_ino].map(u64::to_le_bytes).as_flattened());
    let (words, _) = hash.as_bytes().as_chunks();
    (u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]))
}

/// What a file is like.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is the field of `stat` with the same meaning")]
pub struct Status {
    pub kind: Kind,
    pub links: u64,
    pub size: u64,
    pub accessed: Time,
    pub modified: Time,
    pub changed: Time,
    pub identity: Identity,
}

impl From<Stat> for Answer {
    #[allow(clippy::useless_conversion, reason = "the width of a link count differs by processor")]
    fn from(stat: Stat) -> Self {
        Self::Status(Status {
            kind: kind_of(&stat),
            links: stat.st_nlink.into(),
            size: length_of(&stat),
            accessed: (stat.st_atime, stat.st_atime_nsec as u32),
            modified: (stat.st_mtime, stat.st_mtime_nsec as u32),
            changed: (stat.st_ctime, stat.st_ctime_nsec as u32),
            identity: identity(&stat),
        })
    }
}
