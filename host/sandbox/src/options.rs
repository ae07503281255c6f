//! What a sandbox is opened with. Nothing here is stored: each open states its own grants.
//!
//! After a change here, run `cargo xtask generate` for Python, Node and the reference page.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use runyard_contract::{named, options};
use runyard_jail::Tier;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::Interface;

options! {
    /// How to open a sandbox. For every limit, 0 means none.
    #[derive(JsonSchema)]
    Options {
        /// The workspace, made if missing. By default a temporary one that goes on close.
        workspace: PathBuf,
        /// The base Python: a path, a name on `PATH`, or a version such as `3.12`.
        python: String,
        /// Where the venv lives, in place of the state folder.
        venv: PathBuf,
        /// Requirements that are installed when the sandbox opens.
        packages: Vec<String>,
        /// Which installer to use. By default uv if it can be had, else pip.
        installer: Installer,
        /// The confinement tier. By default the strongest that works.
        isolation: Isolation,
        /// What runs may reach. By default the package index alone.
        network: Network,
        /// More that runs may reach: `host[:port]` or `*.domain`.
        allow: Vec<String>,
        /// Servers of the sandbox to offer on the host's loopback: `PORT` or `HOST_PORT:PORT`.
        expose: Vec<String>,
        /// More files and folders that runs and the file tools may use.
        mounts: Vec<Mount>,
        /// Paths in the workspace that may only be read. `.` is all of it.
        read_only: Vec<String>,
        /// Whether the workspace's `.git` may be changed.
        writable_git: bool,
        /// Environment variables for every run. None of the host's are passed otherwise.
        env: BTreeMap<String, String>,
        /// Interfaces that answer `denied`.
        deny: Vec<Interface>,
        /// The default time limit of a run or cell, in milliseconds: 120 s.
        timeout_ms: u64,
        /// How many bytes of each output stream are kept by default: 500 KiB.
        max_output: u64,
        /// The memory that all runs may hold together, in bytes: 4 GiB.
        max_memory: u64,
        /// How many processes may live at once: 512.
        max_processes: u64,
        /// How many bytes the workspace, venv and scratch space may take together: no limit.
        max_disk: u64,
        /// How long after opening runs are ended and refused, in milliseconds: no limit.
        lifetime_ms: u64,
        /// Whether a Python is started ahead of the next run of a file, module or source: yes.
        warm_start: bool,
        /// Modules that this Python imports while it waits.
        preload: Vec<String>,
        /// On NixOS, more nixpkgs attributes whose libraries and programs runs get.
        nix_packages: Vec<String>,
        /// Where state and caches live, in place of `RUNYARD_HOME` or the XDG folders.
        home: PathBuf,
    }
}

/// A limit as given, or its default, where 0 means none.
fn limit(given: Option<u64>, default: u64) -> Option<u64> {
    Some(given.unwrap_or(default)).filter(|&limit| limit > 0)
}

impl Options {
    /// The time limit of a run or cell that asked for `given`.
    pub(crate) fn run_timeout(&self, given: Option<u64>) -> Option<Duration> {
        limit(given.or(self.timeout_ms), 120_000).map(Duration::from_millis)
    }

    /// The cap on each stream of a run or cell that asked for `given`.
    pub(crate) fn output_cap(&self, given: Option<u64>) -> usize {
        let cap = limit(given.or(self.max_output), 500 << 10);
        cap.and_then(|cap| cap.try_into().ok()).unwrap_or(usize::MAX)
    }

    pub(crate) fn memory_limit(&self) -> Option<u64> {
        limit(self.max_memory, 4 << 30)
    }

    pub(crate) fn process_limit(&self) -> Option<u64> {
        limit(self.max_processes, 512)
    }

    pub(crate) fn disk_limit(&self) -> Option<u64> {
        limit(self.max_disk, 0)
    }

    pub(crate) fn lifetime(&self) -> Option<Duration> {
        limit(self.lifetime_ms, 0).map(Duration::from_millis)
    }
}

/// A file or folder of the host that the sandbox may use.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Mount {
    /// Where the host has it.
    pub source: PathBuf,
    /// Where the sandbox sees it. By default the same place; another needs the namespaces tier.
    pub path: Option<PathBuf>,
    /// Whether the sandbox may change it.
    #[serde(default)]
    pub writable: bool,
}

impl Mount {
    /// A mount that may only be read.
    pub fn read_only(source: impl Into<PathBuf>) -> Self {
        Self { source: source.into(), path: None, writable: false }
    }

    /// A mount that may be changed.
    pub fn writable(source: impl Into<PathBuf>) -> Self {
        Self { writable: true, ..Self::read_only(source) }
    }

    /// The same mount, seen at `path`.
    #[must_use]
    pub fn at(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}

/// How processes are confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Isolation {
    /// Own namespaces and root, with seccomp and Landlock.
    Namespaces,
    /// Landlock and seccomp alone, for machines that refuse user namespaces.
    Landlock,
    /// No confinement at all.
    None,
}

impl Isolation {
    pub(crate) fn tier(self) -> Tier {
        match self {
            Self::Namespaces => Tier::Namespaces,
            Self::Landlock => Tier::Landlock,
            Self::None => Tier::None,
        }
    }
}

/// What runs may reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Network {
    /// Only the sandbox's own servers.
    None,
    /// Downloads from the user's package index.
    #[default]
    Packages,
    /// That, and any public address.
    Public,
    /// The host's network, unfiltered.
    Host,
}

/// The program that installs packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Installer {
    /// uv.
    Uv,
    /// pip.
    Pip,
}

named!(Isolation, Network, Installer);
