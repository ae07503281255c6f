//! The limits of a whole sandbox. The supervisor holds memory and processes; the host holds the rest.

use std::{sync::Arc, time::Duration};

use runyard_contract::{Code, Error, Hint, Result};
use runyard_fs::{DiskMeter, View, describe_size};
use runyard_state::blocking;
use tokio::time::Instant;

/// A limit that can end a run.
#[derive(Debug, Clone, Copy)]
pub enum Limit {
    /// The run's own time limit.
    Time(Duration),
    /// The memory of all runs together.
    Memory,
    /// The number of processes.
    Processes,
    /// The disk space.
    Disk,
    /// The sandbox's lifetime.
    Lifetime,
    /// A read-only path that the run could have written.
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

const DEFAULT_TIMEOUT_MS: u64 = 120_000;
pub(crate) const DEFAULT_OUTPUT: usize = 500 << 10;
const DEFAULT_MEMORY: u64 = 4 << 30;
const DEFAULT_PROCESSES: u64 = 512;

/// The limits as the user gave them. `None` is the default, and 0 is no limit.
#[derive(Debug, Clone, Default)]
pub struct LimitSettings {
    /// The time of a run that names none.
    pub timeout_ms: Option<u64>,
    /// The bytes kept of each stream of a run that names no cap.
    pub max_output: Option<u64>,
    /// The bytes of memory of all runs together.
    pub max_memory: Option<u64>,
    /// The processes that may live at once.
    pub max_processes: Option<u64>,
    /// The bytes in all writable mounts together.
    pub max_disk: Option<u64>,
    /// The time from the start after which runs are ended and refused.
    pub lifetime_ms: Option<u64>,
}

/// The limits of one executor.
pub struct Limits {
    given: LimitSettings,
    pub(crate) memory: Option<u64>,
    pub(crate) processes: Option<u64>,
    /// When the lifetime ends.
    pub(crate) expiry: Option<Instant>,
    /// The meter of the disk limit, if there is one.
    pub disk: Option<Arc<DiskMeter>>,
}

/// A limit as given, or its default, where 0 means none.
fn limit(given: Option<u64>, default: u64) -> Option<u64> {
    Some(given.unwrap_or(default)).filter(|&limit| limit > 0)
}

impl Limits {
    pub(crate) fn new(given: &LimitSettings, view: &View) -> Self {
        let lifetime = limit(given.lifetime_ms, 0).map(Duration::from_millis);
        Self {
            given: given.clone(),
            memory: limit(given.max_memory, DEFAULT_MEMORY),
            processes: limit(given.max_processes, DEFAULT_PROCESSES),
            expiry: lifetime.and_then(|lifetime| Instant::now().checked_add(lifetime)),
            disk: limit(given.max_disk, 0).map(|limit| Arc::new(DiskMeter::new(limit, view))),
        }
    }

    /// The time limit of a run or cell that asked for `given`.
    pub fn timeout(&self, given: Option<u64>) -> Option<Duration> {
        limit(given.or(self.given.timeout_ms), DEFAULT_TIMEOUT_MS).map(Duration::from_millis)
    }

    /// The cap on each stream of a run or cell that asked for `given`.
    pub fn output_cap(&self, given: Option<u64>) -> usize {
        let cap = limit(given.or(self.given.max_output), DEFAULT_OUTPUT as u64);
        cap.and_then(|cap| cap.try_into().ok()).unwrap_or(usize::MAX)
    }

    /// Refuses a new run once the lifetime or the disk is used up.
    pub async fn admit(&self) -> Result<()> {
        if self.expiry.is_some_and(|end| end <= Instant::now()) {
            return Err(Error::new(Code::TimedOut, self.explain(Limit::Lifetime)));
        }
        match self.disk.clone() {
            Some(disk) => blocking(move || disk.reserve(0)).await,
            None => Ok(()),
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
                "out of memory: the sandbox's limit is {}. Use less, or raise {}",
                describe_size(self.memory.unwrap_or_default()),
                Hint::sandbox("max_memory")
            ),
            Limit::Processes => format!(
                "too many processes: the sandbox's limit is {}. Start fewer, or raise {}",
                self.processes.unwrap_or_default(),
                Hint::sandbox("max_processes")
            ),
            Limit::Disk => self.disk.as_ref().map(|disk| disk.explain()).unwrap_or_default(),
            Limit::ReadOnly => {
                "a read-only path was replaced or removed on the host, and this run could \
                                have written it. Start it again"
                    .into()
            }
            Limit::Lifetime => {
                format!(
                    "the sandbox's lifetime is over. Open it again, or raise {}",
                    Hint::sandbox("lifetime_ms")
                )
            }
        }
    }
}
