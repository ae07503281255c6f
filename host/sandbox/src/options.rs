//! What a sandbox is opened with. Nothing here is stored: each open states its own grants.
//!
//! After a change here, run `cargo xtask generate` for Python, Node and the reference page.

use std::{collections::BTreeMap, path::PathBuf};

use runyard_contract::{Installer, Isolation, Network, call::Interface, options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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

/// Each crate's share of the options.
impl Options {
    pub(crate) fn paths(&self) -> runyard_state::Paths<'_> {
        runyard_state::Paths {
            home: self.home.as_deref(),
            workspace: self.workspace.as_deref(),
            venv: self.venv.as_deref(),
            mounts: self.mounts.iter().flatten().map(|it| (&*it.source, it.writable)).collect(),
        }
    }

    pub(crate) fn system(&self) -> runyard_exec::system::Needs {
        runyard_exec::system::Needs {
            paths: Vec::new(),
            host_network: self.network == Some(Network::Host),
            nix_packages: self.nix_packages.clone().unwrap_or_default(),
        }
    }

    pub(crate) fn limits(&self) -> runyard_exec::LimitSettings {
        runyard_exec::LimitSettings {
            timeout_ms: self.timeout_ms,
            max_output: self.max_output,
            max_memory: self.max_memory,
            max_processes: self.max_processes,
            max_disk: self.max_disk,
            lifetime_ms: self.lifetime_ms,
        }
    }

    pub(crate) fn venv_settings(&self) -> runyard_venv::Settings {
        runyard_venv::Settings {
            python: self.python.clone(),
            requirements: self.packages.clone().unwrap_or_default(),
            installer: self.installer,
            is_external: self.venv.is_some(),
            starts_cold: self.warm_start == Some(false),
            preload: self.preload.clone().unwrap_or_default(),
        }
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
