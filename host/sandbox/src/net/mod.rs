//! The network policies, enforced in the host by a proxy and an index gateway.
#![allow(unused_variables)]

use std::sync::Arc;

use runyard_jail::Jail;

use crate::{Code, Error, Options, Result, state::Home, system::Environment, view::Layout};

/// What one open sandbox may reach, with the user's index and proxy settings.
pub(crate) struct Policy {}

/// A file that the user's index offers.
pub(crate) struct IndexFile {
    pub filename: String,
    pub url: String,
    pub sha256: Option<String>,
    pub requires_python: Option<String>,
    pub yanked: bool,
}

impl Policy {
    /// Checks the network options and reads the user's settings. Blocks, and makes no request.
    pub fn new(options: &Options, home: &Home) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {}))
    }

    /// Adds what clients need to a layout, such as the user's certificates. Blocks.
    pub fn lay_out(&self, layout: &mut Layout, env: &mut Environment) -> Result<()> {
        Ok(())
    }

    /// The files of a project on the user's indexes and find-links, fetched by the host.
    pub async fn project_files(&self, project: &str) -> Result<Vec<IndexFile>> {
        Err(Error::new(Code::Unavailable, "not built yet"))
    }

    /// Downloads one of them, and checks its hash.
    pub async fn download(&self, file: &IndexFile) -> Result<Vec<u8>> {
        Err(Error::new(Code::Unavailable, "not built yet"))
    }
}

/// Serves one jail's door until it is dropped.
pub(crate) struct Door {}

impl Door {
    /// Starts serving, and sets the variables that lead pip, uv and HTTP clients here.
    pub fn open(policy: &Arc<Policy>, jail: &Jail, env: &mut Environment) -> Result<Self> {
        Ok(Self {})
    }

    /// A position in the record of refusals.
    pub fn mark(&self) -> u64 {
        0
    }

    /// A notice for each host refused since `mark`, which names it and says how to allow it.
    pub fn refusals_since(&self, mark: u64) -> Vec<String> {
        Vec::new()
    }
}

/// Offers the sandbox's servers on the host's loopback until it is dropped.
pub(crate) struct Exposure {}

impl Exposure {
    /// Starts listening as the `expose` option says.
    pub fn open(options: &Options, jail: &Arc<Jail>) -> Result<Self> {
        Ok(Self {})
    }

    /// Each exposed port of the sandbox, with the host's port for it.
    pub fn ports(&self) -> Vec<(u16, u16)> {
        Vec::new()
    }
}
