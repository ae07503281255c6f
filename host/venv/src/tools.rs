//! One uv and one pip for all sandboxes, in a folder of the cache that runs may only read.

use std::{
    fs::Permissions,
    io::{self, Cursor, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use runyard_contract::{Context, Result};
use runyard_fs::{Access, Layout, View};
use runyard_state::{Held, HomeFolders, OwnPath, Trust};
use zip::ZipArchive;

use super::python::{self, BasePython, release};

/// A program that compiles the modules in a folder.
pub(super) const BYTECODE: &str = include_str!("helpers/bytecode.py");

/// Older ones may write a wheel's script wherever its name leads, as into the shared cache.
pub(super) const OLDEST_UV: &[u32] = &[0, 11, 15];
const PROGRAMS: &str = "bin";
const PREPARING_PIP: &str = "preparing pip";

/// The folder of tools on the host.
#[derive(Clone)]
pub(super) struct Tools(OwnPath);

/// The folder of tools, at the path that runs know.
pub(super) struct SeenTools(PathBuf);

impl SeenTools {
    pub fn programs(&self) -> PathBuf {
        self.0.join(PROGRAMS)
    }

    pub fn uv(&self) -> PathBuf {
        self.programs().join("uv")
    }

    /// The folder that holds the package `pip` for this Python.
    pub fn pip(&self, python: &BasePython) -> PathBuf {
        self.0.join(pip_name(python))
    }
}

fn pip_name(python: &BasePython) -> String {
    format!("pip-{}", python.id())
}

impl Tools {
    pub fn of(home: &HomeFolders) -> Self {
        Self(home.cache().join("tools"))
    }

    /// Lets runs read the folder, and so whatever is put there later.
    pub fn mount(&self, layout: &mut Layout) -> Result<SeenTools> {
        self.0.make_folder()?;
        layout.mount(&self.0.hold()?, "/.runyard/tools", Access::Read).map(SeenTools)
    }

    pub fn seen_in(&self, view: &View) -> SeenTools {
        SeenTools(seen_in(view, &self.0))
    }

    fn uv(&self) -> OwnPath {
        self.0.join(PROGRAMS).join("uv")
    }

    pub fn pip(&self, python: &BasePython) -> OwnPath {
        self.0.join(pip_name(python))
    }

    pub fn has_pip(&self, python: &BasePython) -> bool {
        self.pip(python).join("pip/__main__.py").exists()
    }

    /// Takes the pip that came with a Python, if one did. Blocks.
    pub fn adopt_pip(&self, python: &BasePython, trust: &Trust) -> Result<()> {
        if self.has_pip(python) {
            return Ok(());
        }
        for source in &python.pips {
            let Ok(found) = trust.trusted(source) else { continue };
            // Some distributions take pip's own dependencies out of it.
            if source.join("_vendor/packaging").is_dir() {
                return self.put_pip(python, |draft| {
                    draft.join("pip").link_to(source).context(PREPARING_PIP)
                });
            }
            if let Ok(wheel) = found.read() {
                return self.put_pip_wheel(wheel, python, trust);
            }
        }
        Ok(())
    }

    /// Unpacks a wheel of pip for this Python. Blocks.
    pub fn put_pip_wheel(&self, wheel: Vec<u8>, python: &BasePython, trust: &Trust) -> Result<()> {
        self.put_pip(python, |draft| unpack_pip(wheel, python, trust, draft))
    }

    fn put_pip(
        &self,
        python: &BasePython,
        fill: impl FnOnce(&OwnPath) -> Result<()>,
    ) -> Result<()> {
        let folder = self.pip(python);
        self.0.make_folder()?;
        let (draft, _guard) = self.0.draft_folder().context(self.0.display())?;
        fill(&draft)?;
        if draft.rename(&folder).is_err() && !self.has_pip(python) {
            folder.remove_all()?;
            draft.rename(&folder).context(folder.display())?;
        }
        Ok(())
    }

    /// Copies the user's own uv if it is newer than the one here, and says whether there is one here.
    pub fn adopt_uv(&self, trust: &Trust) -> Result<bool> {
        let age = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        let own = age(&self.uv());
        for found in trust.programs("uv") {
            let (_, uv) = found?;
            if age(uv.path()) > own && is_usable_uv(&uv, trust) {
                return self.put_uv(uv.open().context(uv.path().display())?).map(|()| true);
            }
        }
        Ok(own.is_some())
    }

    pub fn put_uv(&self, mut content: impl Read) -> Result<()> {
        let programs = self.0.join(PROGRAMS);
        programs.make_folder()?;
        let mut write = || {
            let mut draft = programs.draft_file()?;
            io::copy(&mut content, draft.as_file_mut())?;
            draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
            // Closed first: a file that is open for writing cannot be run.
            draft.into_temp_path().persist(self.uv()).map_err(io::Error::from)
        };
        write().context(self.uv().display())
    }
}

fn unpack_pip(wheel: Vec<u8>, python: &BasePython, trust: &Trust, folder: &OwnPath) -> Result<()> {
    ZipArchive::new(Cursor::new(wheel))
        .and_then(|mut it| it.extract(folder))
        .context(PREPARING_PIP)?;
    // Without its metadata it is no package of the venv's, for pip or uv to list or to uninstall.
    for entry in folder.entries()?.iter().filter(|entry| !entry.ends_with("pip")) {
        entry.remove_all()?;
    }
    // Should this fail, pip only starts more slowly.
    let mut compile = python::command(&python.executable, trust)?;
    compile.args(["-c", BYTECODE]).arg(&**folder).output().map(drop).context(PREPARING_PIP)
}

/// Whether a program is uv itself and new enough. A shim or wrapper would not work in a jail.
fn is_usable_uv(program: &Held, trust: &Trust) -> bool {
    let mut magic = [0; 4];
    let is_binary = program.open().and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
        && program.path().ends_with("uv");
    let version = || {
        let output = trust.command(program.path()).ok()?.arg("--version").output().ok()?;
        String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(release)
    };
    is_binary && version().is_some_and(|version| &version[..] >= OLDEST_UV)
}

/// Where the runs of a view see a path in one of Runyard's own mounted folders.
pub(super) fn seen_in(view: &View, path: &Path) -> PathBuf {
    let mut mounts = view.mounts.iter().rev();
    let seen = mounts.find_map(|it| Some((&it.path, path.strip_prefix(&it.source).ok()?)));
    seen.map_or_else(|| path.into(), |(place, below)| place.iter().chain(below).collect())
}
