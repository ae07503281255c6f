//! The files and folders that a sandbox is opened with.

use std::path::{Path, PathBuf};

use runyard_contract::Result;

use crate::{held::Held, home::HomeFolders, trust::Trust};

/// The host's paths that a sandbox is opened with, as the user gave them.
#[derive(Debug, Default)]
pub struct Paths<'a> {
    /// Where state and caches live, in place of the usual folders.
    pub home: Option<&'a Path>,
    /// The workspace. Without one the sandbox is temporary.
    pub workspace: Option<&'a Path>,
    /// The venv, in place of one in the state folder.
    pub venv: Option<&'a Path>,
    /// The source of each mount, and whether runs may change it.
    pub mounts: Vec<(&'a Path, bool)>,
}

/// The same, vetted and held.
pub(crate) struct Named {
    pub workspace: Option<Held>,
    pub venv: Option<Held>,
    pub mounts: Vec<Held>,
}

impl Named {
    /// Holds each of them, and has `trust` count the writable ones.
    pub fn hold(paths: &Paths<'_>, home: &HomeFolders, trust: &mut Trust) -> Result<Self> {
        let mut folder = |path| {
            let folder = trust.make_folder(path)?;
            home.check_apart(folder.path())?;
            trust.expose(&folder).map(|()| folder)
        };
        let workspace = paths.workspace.map(&mut folder).transpose()?;
        let venv = paths.venv.map(&mut folder).transpose()?;
        let mut mounts = Vec::new();
        for &(source, is_writable) in &paths.mounts {
            let source = trust.hold(source).map_err(|it| it.cannot("mount", source.display()))?;
            home.check_apart(source.path())?;
            if is_writable {
                trust.expose(&source)?;
            }
            mounts.push(source);
        }

        // One path may lead through a link in a tree that was named after it. A run could turn that
        // link, so it is refused now and not only at the next open.
        let sources = paths.mounts.iter().map(|mount| mount.0);
        let own = home.named().iter().map(PathBuf::as_path);
        let mut all = paths.workspace.into_iter().chain(paths.venv).chain(sources).chain(own);
        all.try_for_each(|path| trust.hold(path).map(drop))?;
        Ok(Self { workspace, venv, mounts })
    }
}
