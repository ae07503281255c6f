//! The versioned record of which workspace a state folder belongs to.

use std::{io, path::Path};

use runyard_contract::{Code, Context, Error, Result, name};
use serde::{Deserialize, Serialize};

use crate::own::OwnPath;

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Manifest {
    version: u32,
    /// The workspace's path, spelled as [`name::encode`] does. A temporary sandbox has none.
    pub workspace: Option<String>,
}

impl Manifest {
    pub const FILE: &str = "manifest.json";

    pub fn new(workspace: Option<&Path>) -> Self {
        Self { version: VERSION, workspace: workspace.map(name::encode) }
    }

    pub fn read(folder: &OwnPath) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }

        let path = folder.join(Self::FILE);
        let bytes = match path.read() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.context(path.display())?,
        };
        // Power lost just after the first open can leave it empty, and it holds nothing else.
        if bytes.is_empty() {
            return Ok(None);
        }
        let damaged = |error| {
            Error::new(
                Code::Io,
                format!(
                    "{} is damaged ({error}). Delete it, and it is written again",
                    path.display()
                ),
            )
        };
        let Head { version } = serde_json::from_slice(&bytes).map_err(damaged)?;
        if version > VERSION {
            let message = format!(
                "this sandbox's state has format {version}, from a newer Runyard. Upgrade to open it"
            );
            return Err(Error::new(Code::Unavailable, message));
        }
        serde_json::from_slice(&bytes).map(Some).map_err(damaged)
    }

    /// Writes the manifest. One that replaces another is on disk before it does; the first has
    /// nothing to lose, and is written at each new sandbox's open. The caller holds the folder's gate.
    pub fn write(&self, folder: &OwnPath) -> Result<()> {
        let path = folder.join(Self::FILE);
        let bytes = serde_json::to_vec(self).context(path.display())?;
        path.replace("manifest.new", &bytes, path.exists()).context(path.display())
    }
}
