//! The [`Sandbox`] handle and what stands behind it.

mod grants;
mod open;

use std::{path::PathBuf, sync::Arc};

use serde::Serialize;

use crate::{
    Home, Isolation, Network, Options, Result,
    call::Interface,
    dispatch::{Caller, ProxyAudience},
    enclosure::Enclosure,
    interpreter,
    net::Exposure,
    packages::{Packages, python::BasePython, venv::Venv},
    process,
    state::State,
    view::name,
};

/// An open sandbox. Clones are cheap and share it; it closes with the last of them.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) core: Arc<Core>,
    pub(crate) caller: Caller,
}

/// What all handles of one open sandbox share.
pub(crate) struct Core {
    /// As given, but naming the tier in force.
    pub options: Options,
    pub state: Arc<State>,
    pub python: BasePython,
    pub enclosure: Arc<Enclosure>,
    pub packages: Arc<Venv>,
    /// Where runs see the venv.
    pub venv: PathBuf,
    pub proxy_audience: Arc<ProxyAudience>,
    pub process: process::Session,
    pub interpreter: interpreter::Session,
    exposure: Exposure,
    notices: Vec<String>,
}

/// What holds for an open sandbox.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// A name that stays the same each time this workspace is opened.
    pub id: String,
    /// The workspace's path on the host.
    pub workspace: String,
    /// The workspace's path inside the sandbox.
    pub workdir: String,
    /// The tier in force.
    pub isolation: Isolation,
    /// The network policy in force.
    pub network: Network,
    /// The base Python's path.
    pub python: String,
    /// The base Python's version.
    pub python_version: String,
    /// Each exposed port of the sandbox, with the host's port for it.
    pub exposed: Vec<(u16, u16)>,
    /// Why a stronger tier was not taken, and the defaults that this one cannot enforce.
    pub notices: Vec<String>,
}

impl Sandbox {
    /// What holds for this sandbox.
    pub fn info(&self) -> Info {
        let core = &self.core;
        Info {
            id: core.state.id().into(),
            workspace: name::encode(core.state.workspace()),
            workdir: name::encode(&core.enclosure.view.workdir),
            isolation: core.enclosure.isolation,
            network: core.options.network.unwrap_or_default(),
            python: name::encode(&core.python.executable),
            python_version: core.python.version.clone(),
            exposed: core.exposure.ports(),
            notices: core.notices.clone(),
        }
    }

    /// Where this sandbox's state and Runyard's caches live.
    pub fn home(&self) -> &Home {
        self.core.state.home()
    }

    #[doc(hidden)]
    pub fn trust(&self) -> &crate::state::Trust {
        self.core.state.trust()
    }

    pub(crate) fn serve_packages(&self) -> Packages<'_> {
        Packages {
            venv: &self.core.packages,
            may_run: self.caller.grants.has(Interface::Process),
            may_read_files: self.caller.grants.reach_files(),
            progress: Box::new(|line| self.caller.progress(line)),
            sandbox: self,
        }
    }

    /// Ends every process, and deletes a temporary sandbox. Later calls through any handle fail.
    pub async fn close(&self) {
        self.core.state.begin_closing();
        self.core.exposure.close().await;
        self.core.enclosure.jail.close().await;
        self.core.state.close();
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.info().fmt(f)
    }
}

impl Core {
    pub fn check_open(&self) -> Result<()> {
        self.state.check_open()
    }

    /// Where runs find the venv's Python.
    pub fn venv_python(&self) -> PathBuf {
        self.packages.interpreter_path()
    }

    /// Refuses a write of `bytes` more that would pass the disk limit. Blocks.
    pub fn reserve_disk(&self, bytes: u64) -> Result<()> {
        self.enclosure.limits.reserve_disk(bytes)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.enclosure.jail.close_blocking();
        self.state.close();
    }
}
