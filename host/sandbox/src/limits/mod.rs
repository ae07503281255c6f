//! The limits of a whole sandbox. The supervisor holds memory and processes; the host holds the rest.

pub(crate) mod descriptors;
mod disk;

use std::{sync::Arc, time::Duration};

use disk::DiskMeter;
use tokio::time::Instant;

use crate::{Code, Error, Options, Result, dispatch::blocking, view::View};

/// A limit that can end a run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Limit {
    Time(Duration),
    Memory,
    Processes,
    Disk,
    Lifetime,
    ReadOnly,
}

impl Limit {
    /// Its name in an outcome, if it is one that the user sets.
    pub fn name(self) -> Option<&'static str> {
        Some(match self {
            Self::Time(_) => "time",
            Self::Memory => "memory",
            Self::Processes => "processes",
            Self::Disk => "disk",
            Self::Lifetime => "lifetime",
            Self::ReadOnly => return None,
        })
    }
}

impl From<runyard_jail::Limit> for Limit {
    fn from(limit: runyard_jail::Limit) -> Self {
        match limit {
            runyard_jail::Limit::Memory => Self::Memory,
            runyard_jail::Limit::Processes => Self::Processes,
            runyard_jail::Limit::ReadOnly => Self::ReadOnly,
        }
    }
}

/// The limits of one enclosure.
pub(crate) struct Limits {
    pub memory: Option<u64>,
    pub processes: Option<u64>,
    /// When the lifetime ends.
    pub expiry: Option<Instant>,
    pub disk: Option<DiskMeter>,
}

impl Limits {
    pub fn new(options: &Options, view: &View) -> Self {
        Self {
            memory: options.memory_limit(),
            processes: options.process_limit(),
            expiry: options.lifetime().and_then(|lifetime| Instant::now().checked_add(lifetime)),
            disk: options.disk_limit().map(|limit| DiskMeter::new(limit, view)),
        }
    }

    /// Refuses a new run once the lifetime or the disk is used up.
    pub async fn admit(self: &Arc<Self>) -> Result<()> {
        if self.expiry.is_some_and(|end| end <= Instant::now()) {
            return Err(Error::new(Code::TimedOut, self.explain(Limit::Lifetime)));
        }
        if self.disk.is_some() {
            let limits = Arc::clone(self);
            blocking(move || limits.reserve_disk(0)).await?;
        }
        Ok(())
    }

    /// Refuses a write of `bytes` more that would pass the disk limit. Blocks.
    pub fn reserve_disk(&self, bytes: u64) -> Result<()> {
        match &self.disk {
            Some(disk) if !disk.reserve(bytes) => {
                Err(Error::new(Code::NoSpace, self.explain(Limit::Disk)))
            }
            _ => Ok(()),
        }
    }

    /// What to tell a caller who met `limit`.
    pub fn explain(&self, limit: Limit) -> String {
        match limit {
            Limit::Time(timeout) => {
                format!(
                    "timed out after {} s. Raise the timeout, or start it in the background",
                    timeout.as_secs_f64()
                )
            }
            Limit::Memory => format!(
                "out of memory: the sandbox's limit is {}. Use less, or raise --max-memory",
                size(self.memory)
            ),
            Limit::Processes => {
                let limit = self.processes.unwrap_or_default();
                format!(
                    "too many processes: the sandbox's limit is {limit}. Start fewer, or raise --max-processes"
                )
            }
            Limit::Disk => {
                let limit = size(self.disk.as_ref().map(|disk| disk.limit));
                format!(
                    "out of disk space: the sandbox's limit is {limit}. Delete files with the file tools, or raise --max-disk"
                )
            }
            Limit::ReadOnly => "a read-only path was replaced or removed on the host, and this run could have written it. Start it again".into(),
            Limit::Lifetime => {
                "the sandbox's lifetime is over. Open it again, or raise --lifetime".into()
            }
        }
    }
}

fn size(bytes: Option<u64>) -> String {
    let bytes = bytes.unwrap_or_default();
    let unit = [(30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes.trailing_zeros() >= *shift);
    unit.map_or_else(
        || format!("{bytes} bytes"),
        |(shift, unit)| format!("{} {unit}", bytes >> shift),
    )
}
