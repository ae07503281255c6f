//! A throwaway venv that an installer fills in place of the real one.
//!
//! It holds a shadow of each installed package, which is its metadata and no code. So the installer
//! resolves against what is there, but cannot harm it, and its Python meets no `.pth` file.

use std::{io, path::Path, sync::Arc};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use runyard_contract::{Context, Result};
use runyard_state::{Held, Lock, OwnPath, random_id};

use super::{
    dist::{self, MAX_METADATA},
    frame::{self, Frame},
    python::BasePython,
    tree,
};

const STAGES: &str = ".install";
/// The file that marks a shadow. An installer that replaces the shadow removes it with the rest.
const SHADOW: &str = "RUNYARD-SHADOW";
pub(super) const VENV: &str = "venv";
pub(super) const SUBJECT: &str = "the staging venv";

/// A folder for one run of an installer, deleted when it is dropped.
pub(super) struct Stage {
    parent: Dir,
    /// Its path on the host. The name is new each time, since a cancelled run dies slowly.
    pub path: OwnPath,
    pub folder: Dir,
    _lock: Arc<Lock>,
}

impl Stage {
    /// Makes one in the folder `place`, clearing away any that a killed install left.
    pub fn new(place: &OwnPath, lock: &Arc<Lock>) -> Result<Self> {
        let parent = tree::open(&place.hold()?)?;
        let _ = tree::remove(&parent, STAGES);
        let below = Path::new(STAGES).join(random_id()?);
        let folder = tree::make_folder(&parent, &below).context(SUBJECT)?;
        Ok(Self { parent, path: place.join(below), folder, _lock: Arc::clone(lock) })
    }

    /// Holds a stage that lies out of the reach of the sandbox's runs.
    pub fn hold(&self) -> Result<Held> {
        self.path.hold()
    }

    pub fn venv(&self) -> io::Result<Dir> {
        self.folder.open_dir_nofollow(VENV)
    }

    /// Writes the venv, with a shadow of each package in `real`.
    pub fn prepare(&self, frame: &Frame<'_>, real: &Dir) -> Result<()> {
        let staged = tree::make_folder(&self.folder, VENV).context(SUBJECT)?;
        frame
            .write(&staged)
            .and_then(|()| shadow(real, &staged, &frame.python.site()))
            .context(SUBJECT)
    }

    /// Leaves in the venv only what the installer added.
    pub fn finish(&self, python: &BasePython) -> io::Result<()> {
        let staged = self.venv()?;
        frame::strip(&staged, python)?;
        let site = staged.open_dir(python.site())?;
        for name in tree::names(&site)? {
            if tree::has(&site, Path::new(&name).join(SHADOW)) {
                tree::remove(&site, name)?;
            }
        }
        Ok(())
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = tree::remove(&self.parent, STAGES);
    }
}

fn shadow(real: &Dir, staged: &Dir, site: &Path) -> io::Result<()> {
    let staged_site = staged.open_dir(site)?;
    for dist in dist::installed(real, site)? {
        let Ok(metadata) = tree::read(real, dist.info.join("METADATA"), MAX_METADATA) else {
            continue;
        };
        let name = dist.info.strip_prefix(site).unwrap_or(&dist.info);
        let info = tree::make_folder(&staged_site, name)?;
        let record = ["METADATA", "RECORD", SHADOW].map(|file| dist::record_row(&name.join(file)));
        // A cut in the middle of a character would spoil the whole.
        tree::write(&info, "METADATA", String::from_utf8_lossy(&metadata).as_bytes(), 0o644)?;
        tree::write(&info, "RECORD", record.concat(), 0o644)?;
        tree::write(&info, SHADOW, "", 0o644)?;
    }
    Ok(())
}
