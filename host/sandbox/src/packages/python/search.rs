//! Looking for programs on the host, without trusting anything that a sandbox can write.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::{BasePython, OLDEST, probe, release};
use crate::{Code, Error, Options, Result, error::About, state::State};

/// The newest minor version that is looked for by name when `python3` will not do.
const NEWEST_MINOR: u32 = 19;

pub(in crate::packages) struct Search {
    /// The canonical folders that runs can write.
    untrusted: Vec<PathBuf>,
    cache: PathBuf,
}

impl Search {
    pub fn new(state: &State, options: &Options) -> Self {
        let mounts = options.mounts.iter().flatten().filter(|mount| mount.writable);
        let mut untrusted: Vec<_> =
            mounts.filter_map(|mount| mount.source.canonicalize().ok()).collect();
        untrusted.extend([state.workspace(), state.venv(), state.home().state()].map(Into::into));
        Self { untrusted, cache: state.home().cache().join("pythons") }
    }

    /// The programs of this name on `PATH`, but for those that a run could have put there.
    pub fn on_path(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        path_folders()
            .map(move |folder| folder.join(name))
            .filter(|path| path.is_file() && path.parent().is_some_and(|it| self.trusts(it)))
            .filter(|path| self.trusts(path))
    }

    /// The first Python that is new enough.
    pub(super) fn default(&self) -> Result<BasePython> {
        let minors = (OLDEST[1]..=NEWEST_MINOR).rev();
        let names = ["python3".into(), "python".into()].into_iter();
        let names = names.chain(minors.map(|minor| format!("python3.{minor}")));
        let found = names.into_iter().find_map(|name| self.first(self.on_path(&name), &[]));
        found.or_else(|| self.first(managed(), &[])).ok_or_else(|| {
            let message = "found no Python 3.10 or later. Install one, or name it with --python";
            Error::new(Code::Unavailable, message)
        })
    }

    /// The Python at a path, of a name on `PATH`, or of a version.
    pub(super) fn wanted(&self, wanted: &str) -> Result<BasePython> {
        if wanted.contains('/') {
            let path = Path::new(wanted);
            let inside = ["bin/python3", "bin/python"].map(|name| path.join(name));
            return self.at(inside.iter().find(|inside| inside.exists()).map_or(path, |it| it));
        }
        let missing = || {
            let message = format!("found no Python `{wanted}`. Install it, or give its full path");
            Error::new(Code::Unavailable, message)
        };
        match release(wanted.strip_prefix("python").unwrap_or(wanted)).as_deref() {
            Some([3]) => self.default(),
            Some(version) if version < &OLDEST[..] => Err(too_old(wanted)),
            Some(version @ [major, minor, ..]) => {
                let name = format!("python{major}.{minor}");
                // A shim fails slowly unless its version is the active one, so shims come late.
                let (shims, plain): (Vec<_>, Vec<_>) = self
                    .on_path(&name)
                    .partition(|path| path.parent().is_some_and(|it| it.ends_with("shims")));
                let managed = managed().map(|path| path.with_file_name(&name));
                let candidates = plain.into_iter().chain(managed).chain(shims);
                self.first(candidates.chain(self.on_path("python3")), version).ok_or_else(missing)
            }
            _ => self.at(&self.on_path(wanted).next().ok_or_else(missing)?),
        }
    }

    /// The base Python behind the program at `path`.
    pub(super) fn at(&self, path: &Path) -> Result<BasePython> {
        let program = path.canonicalize().about(format_args!("the Python {}", path.display()))?;
        // The path may be a link that a run made, to any program of the host.
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if !program.is_file() || !(name.contains("python") || name.starts_with("pypy")) {
            return Err(Error::invalid(format!("{} is not a Python", program.display())));
        }
        self.check_trusted(&program)?;
        let python = probe::describe(&program, &self.cache, || {
            env::join_paths(path_folders().filter(|it| self.trusts(it))).unwrap_or_default()
        })?;
        python.roots.iter().try_for_each(|root| self.check_trusted(root))?;
        if release(&python.version).is_none_or(|version| version[..] < OLDEST[..]) {
            return Err(too_old(&format!("{} at {}", python.version, path.display())));
        }
        Ok(python)
    }

    fn first(&self, paths: impl Iterator<Item = PathBuf>, version: &[u32]) -> Option<BasePython> {
        paths
            .filter_map(|path| self.at(&path).ok())
            .find(|python| release(&python.version).is_some_and(|it| it.starts_with(version)))
    }

    fn trusts(&self, path: &Path) -> bool {
        self.check_trusted(path).is_ok()
            && path.canonicalize().is_ok_and(|real| self.check_trusted(&real).is_ok())
    }

    fn check_trusted(&self, path: &Path) -> Result<()> {
        match self.untrusted.iter().find(|folder| path.starts_with(folder)) {
            Some(folder) => Err(Error::invalid(format!(
                "{} is in {}, which the sandbox can write. Choose a Python outside it",
                path.display(),
                folder.display()
            ))),
            None => Ok(()),
        }
    }
}

fn too_old(python: &str) -> Error {
    Error::invalid(format!("Python {python} is too old. Choose 3.10 or later"))
}

fn path_folders() -> impl Iterator<Item = PathBuf> {
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let folders: Vec<_> = env::split_paths(&path).filter(|folder| folder.is_absolute()).collect();
    folders.into_iter()
}

/// The Pythons that pyenv and uv have installed, the newest first.
fn managed() -> impl Iterator<Item = PathBuf> {
    let variable = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let home = env::home_dir().unwrap_or_else(|| "/".into());
    let data = variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
    let stores = [
        variable("PYENV_ROOT").unwrap_or_else(|| home.join(".pyenv")).join("versions"),
        variable("UV_PYTHON_INSTALL_DIR").unwrap_or_else(|| data.join("uv/python")),
    ];
    stores.into_iter().flat_map(|store| {
        let mut found: Vec<_> = (fs::read_dir(store).into_iter().flatten().flatten())
            .filter_map(|entry| {
                let version = entry.file_name().to_str()?.split('-').find_map(release)?;
                Some((version, entry.path().join("bin/python3")))
            })
            .collect();
        found.sort();
        found.into_iter().rev().map(|(_, path)| path)
    })
}
