//! The [`Sandbox`] handle and what stands behind it.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use runyard_contract::{Isolation, Network, name};
use runyard_exec::{Executor, Handles};
use runyard_fs::Files;
use runyard_net::{Exposure, client::Client};
use runyard_snapshots::sweep::Usage;
use runyard_state::{State, Trust};
use runyard_venv::{Interpreter, Venv, WarmStarts};
use serde::Serialize;

use crate::{
    dispatch::{Caller, ProxyAudience},
    home::Home,
    options::Options,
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
    pub home: Home,
    pub state: Arc<State>,
    pub executor: Arc<Executor>,
    pub files: Files,
    pub background: Handles,
    /// The background processes of recorded runs, each with its trace's device and inode.
    pub recorded_processes: Mutex<BTreeMap<u32, (u64, u64)>>,
    pub venv: Arc<Venv>,
    pub warm_starts: Arc<WarmStarts>,
    pub interpreter: Interpreter,
    /// What the last delete of a snapshot counted, so that the next need not read them all.
    pub snapshot_usage: Mutex<Option<Usage>>,
    pub proxy_audience: Arc<ProxyAudience>,
    pub exposure: Exposure,
    pub http: Arc<Client>,
    /// The host's paths of the workspaces that this one was forked from.
    pub ancestors: Vec<PathBuf>,
    pub notices: Vec<String>,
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
            workspace: name::encode(core.state.workspace().path()),
            workdir: name::encode(&core.executor.view().workdir),
            isolation: core.executor.settings().isolation,
            network: core.options.network.unwrap_or_default(),
            python: name::encode(&core.venv.python().executable),
            python_version: core.venv.python().version.clone(),
            exposed: core.exposure.ports(),
            notices: core.notices.clone(),
        }
    }

    /// Where this sandbox's state and Runyard's caches live.
    pub fn home(&self) -> &Home {
        &self.core.home
    }

    /// For the crates above this one, to open the files that their users name.
    #[doc(hidden)]
    pub fn trust(&self) -> &Trust {
        self.core.state.trust()
    }

    /// Ends every process, and deletes a temporary sandbox. Later calls through any handle fail.
    pub async fn close(&self) {
        self.core.state.begin_closing();
        self.caller.requests.clear();
        self.core.http.close();
        self.core.exposure.close().await;
        self.core.executor.close().await;
        self.core.state.close();
    }
}

impl std::fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.info().fmt(f)
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        self.executor.close_blocking();
        self.state.close();
    }
}
