//! The files and folders that a sandbox is opened with.

use std::path::{Path, PathBuf};

use super::{Held, Home, Trust};
use crate::{Error, Options, Result};

/// What the user named, vetted and held.
pub(super) struct Named {
    pub workspace: Option<Held>,
    pub venv: Option<Held>,
    pub mounts: Vec<Held>,
}

impl Named {
    /// Holds each of them, and has `trust` count the writable ones.
    pub fn hold(options: &Options, home: &Home, trust: &mut Trust) -> Result<Self> {
        let mut folder = |path: &PathBuf| {
            let folder = trust.make_folder(path)?;
            home.check_apart(folder.path())?;
            trust.expose(&folder).map(|()| folder)
        };
        let workspace = options.workspace.as_ref().map(&mut folder).transpose()?;
        let venv = options.venv.as_ref().map(&mut folder).transpose()?;
        let mut mounts = Vec::new();
        for mount in options.mounts.iter().flatten() {
            let source = trust
                .hold(&mount.source)
                .map_err(|error| Error::new(error.code(), format!("cannot mount {error}")))?;
            home.check_apart(source.path())?;
            if mount.writable {
                trust.expose(&source)?;
            }
            mounts.push(source);
        }

        // One path may lead through a link in a tree that was named after it. A run could turn that
        // link, so it is refused now and not only at the next open.
        let sources = options.mounts.iter().flatten().map(|mount| &mount.source);
        let all = options.workspace.iter().chain(&options.venv).chain(sources).chain(home.named());
        all.map(Path::new).try_for_each(|path| trust.hold(path).map(drop))?;
        Ok(Self { workspace, venv, mounts })
    }
}
