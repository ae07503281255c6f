//! Where Runyard keeps state and caches.

use std::{
    env,
    path::{Path, PathBuf},
};

use runyard_contract::{Code, Error, Result};

use super::OwnPath;

/// Runyard's own two folders, which no sandbox may see whole.
#[derive(Debug, Clone)]
pub struct HomeFolders {
    state: OwnPath,
    cache: OwnPath,
    /// Both as they were named, perhaps through links.
    named: [PathBuf; 2],
}

impl HomeFolders {
    /// The folders under `given`, else under `RUNYARD_HOME`, else the XDG ones. They are made if missing.
    #[expect(
        clippy::disallowed_methods,
        reason = "an open vets these paths once it knows its trees"
    )]
    pub fn locate(given: Option<&Path>) -> Result<Self> {
        let variable =
            |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let xdg = |name, fallback| {
            let base = variable(name).filter(|path| path.is_absolute());
            let base = base.or_else(|| Some(env::home_dir()?.join(fallback)));
            base.map(|base| base.join("runyard")).ok_or_else(|| {
                Error::new(Code::Unavailable, "there is no home folder. Set RUNYARD_HOME")
            })
        };
        let (state, cache) = match given.map(PathBuf::from).or_else(|| variable("RUNYARD_HOME")) {
            Some(home) => (home.join("state"), home.join("cache")),
            None => (xdg("XDG_STATE_HOME", ".local/state")?, xdg("XDG_CACHE_HOME", ".cache")?),
        };
        let prepare = |path: &PathBuf| {
            OwnPath::root(path.clone()).map_err(|error| {
                let message = format!("{error}. Set RUNYARD_HOME to a folder you can write");
                Error::new(error.code(), message)
            })
        };
        Ok(Self { state: prepare(&state)?, cache: prepare(&cache)?, named: [state, cache] })
    }

    /// The folder of what cannot be made again: venvs, scratch space and snapshots.
    pub fn state(&self) -> &OwnPath {
        &self.state
    }

    /// The folder of what can be made again.
    pub fn cache(&self) -> &OwnPath {
        &self.cache
    }

    pub(super) fn named(&self) -> &[PathBuf] {
        &self.named
    }

    /// Refuses a canonical path that holds either folder or lies in one: through it a sandbox could
    /// read other sandboxes, or change what they and the host trust.
    pub fn check_apart(&self, path: &Path) -> Result<()> {
        match [&self.state, &self.cache]
            .into_iter()
            .find(|own| own.starts_with(path) || path.starts_with(own))
        {
            Some(own) => Err(Error::invalid(format!(
                "{} overlaps Runyard's own folder {}. Choose a narrower folder, or move RUNYARD_HOME",
                path.display(),
                own.display()
            ))),
            None => Ok(()),
        }
    }
}
