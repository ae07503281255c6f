//! Where Runyard keeps state and caches.

use std::path::Path;

use runyard_contract::Result;
use runyard_state::HomeFolders;

/// Runyard's own two folders, which no sandbox may see whole.
#[derive(Debug, Clone)]
pub struct Home(pub(crate) HomeFolders);

impl Home {
    /// The folders under `given`, else under `RUNYARD_HOME`, else the XDG ones. They are made if missing.
    pub fn locate(given: Option<&Path>) -> Result<Self> {
        HomeFolders::locate(given).map(Self)
    }

    /// The folder of what cannot be made again: venvs, scratch space and snapshots.
    pub fn state(&self) -> &Path {
        self.0.state()
    }

    /// The folder of what can be made again.
    pub fn cache(&self) -> &Path {
        self.0.cache()
    }

    /// For the crates above this one, to keep their own caches.
    #[doc(hidden)]
    pub fn folders(&self) -> &HomeFolders {
        &self.0
    }
}
