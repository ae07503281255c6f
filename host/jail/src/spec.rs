//! What a jail is built from.

use std::{os::fd::OwnedFd, path::PathBuf, sync::Arc};

use crate::wire::Guard;

/// How processes are confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    /// Own namespaces and root, with seccomp, and Landlock where the kernel has it.
    Namespaces,
    /// Landlock and seccomp, with the supervisor answering the calls that they cannot judge.
    Landlock,
    /// No confinement. Processes are still tracked, limited and reaped.
    None,
}

/// A file or folder that runs may use.
#[derive(Debug, Clone)]
pub struct Mount {
    /// Where runs see it. Only the namespaces tier can make this differ from `source`.
    pub path: PathBuf,
    /// Where the host sees it.
    pub source: PathBuf,
    /// The file or folder itself, opened with `O_PATH`. Set-up fails if `source` names another.
    pub handle: Arc<OwnedFd>,
    /// Whether it is a folder.
    pub is_dir: bool,
    /// Whether runs may change it.
    pub writable: bool,
}

/// Everything that is fixed for the life of a jail.
#[derive(Debug, Clone)]
pub struct Spec {
    /// How to confine.
    pub tier: Tier,
    /// The mounts, parents before children, starting with `/`. In the namespaces tier each mount
    /// point must exist, as must `/proc` and `/dev`.
    pub mounts: Vec<Mount>,
    /// The mounts that the namespaces tier makes again when the host replaces a file, in their order.
    pub guards: Vec<Guard>,
    /// Whether runs use the host's network, unfiltered.
    pub host_network: bool,
    /// Whether the namespaces tier fails, not does without, where `/proc` cannot be mounted.
    pub require_proc: bool,
    /// The most memory that all runs may hold together, in bytes.
    pub max_memory: Option<u64>,
    /// The most processes that may live at once.
    pub max_processes: Option<u64>,
    /// A folder for the supervisor's executable, where it cannot run from memory.
    pub cache: PathBuf,
}
