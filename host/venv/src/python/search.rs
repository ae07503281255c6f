//! Looking for a Python on the host.

use std::{
    cell::OnceCell,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use runyard_contract::{Code, Context, Error, Hint, Result};
use runyard_state::{Held, OwnPath, State, Trust, descriptors::is_shortage};

use super::{
    description::{BasePython, release},
    probe,
};

const OLDEST: [u32; 2] = [3, 10];
/// The newest minor version that is looked for by name when `python3` will not do.
const NEWEST_MINOR: u32 = 19;

pub(super) struct Search<'a> {
    trust: &'a Trust,
    cache: OwnPath,
    /// The Python that the sandbox was last opened with.
    last: Option<PathBuf>,
    /// Set if a Python was passed over for lack of descriptors.
    shortage: OnceCell<Error>,
}

impl<'a> Search<'a> {
    pub fn new(state: &'a State, last: Option<PathBuf>) -> Self {
        let cache = state.home().cache().join("pythons");
        Self { trust: state.trust(), cache, last, shortage: OnceCell::new() }
    }

    /// What the search came to, unless it could not look at every Python on the way.
    pub(super) fn conclude(self, found: Result<BasePython>) -> Result<BasePython> {
        self.shortage.into_inner().map_or(found, Err)
    }

    /// Passes over a candidate that failed.
    pub(super) fn usable<T>(&self, candidate: Result<T>) -> Option<T> {
        candidate.map_err(|error| is_shortage(&error).then(|| self.shortage.set(error))).ok()
    }

    fn on_path(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        self.trust.programs(name).filter_map(|found| Some(self.usable(found)?.0))
    }

    /// The first Python that is new enough.
    pub(super) fn default(&self) -> Result<BasePython> {
        let found = usual_names().find_map(|name| self.first(self.on_path(&name), &[]));
        found.or_else(|| self.first(self.managed(), &[])).ok_or_else(|| {
            let option = Hint::sandbox("python");
            let message =
                format!("found no Python 3.10 or later. Install one, or name it with {option}");
            Error::new(Code::Unavailable, message)
        })
    }

    /// The Python at a path, of a name on `PATH`, or of a version.
    pub(super) fn wanted(&self, wanted: &str) -> Result<BasePython> {
        let path = Path::new(wanted);
        let by_path = || {
            let inside = ["bin/python3", "bin/python"].map(|name| path.join(name));
            self.at(inside.iter().find(|inside| inside.exists()).map_or(path, |it| it))
        };
        if wanted.contains('/') {
            return by_path();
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
                let managed = self.managed().map(|path| path.with_file_name(&name));
                let candidates = plain.into_iter().chain(managed).chain(shims);
                self.first(candidates.chain(self.on_path("python3")), version).ok_or_else(missing)
            }
            _ => match self.on_path(wanted).next() {
                Some(program) => self.at(&program),
                None if path.is_dir() => by_path(),
                None => Err(missing()),
            },
        }
    }

    /// The base Python behind the program at `path`.
    pub(super) fn at(&self, path: &Path) -> Result<BasePython> {
        let program = self.trust.trusted(path).or_else(|error| {
            let error = Error::new(error.code(), format!("the Python {error}"));
            self.known_behind(path).ok_or(error)
        })?;
        let name = program.path().file_name().unwrap_or_default().to_string_lossy();
        if !program.is_file() || !(name.contains("python") || name.starts_with("pypy")) {
            return Err(Error::invalid(format!("{} is not a Python", program.path().display())));
        }
        let python = probe::describe(program.path(), &self.cache, self.trust)?;
        python.roots.iter().try_for_each(|root| self.trust.trusted(root).map(drop))?;
        if release(&python.version).is_none_or(|version| version[..] < OLDEST[..]) {
            return Err(too_old(&format!("{} at {}", python.version, path.display())));
        }
        Ok(python)
    }

    fn first(&self, paths: impl Iterator<Item = PathBuf>, version: &[u32]) -> Option<BasePython> {
        paths
            .filter_map(|path| self.usable(self.at(&path)))
            .find(|python| release(&python.version).is_some_and(|it| it.starts_with(version)))
    }

    /// The Python that a link in a writable tree stands for, as that of a workspace's `.venv` does.
    /// A run may have made the link, so it only chooses among those that a search finds by itself.
    fn known_behind(&self, link: &Path) -> Option<Held> {
        let identity = |path: &Path| path.metadata().map(|it| (it.dev(), it.ino())).ok();
        let wanted = identity(link)?;
        let names: Vec<_> = usual_names().chain(["pypy3".into()]).collect();
        let folders =
            Trust::path_folders().chain(["/usr/local/bin", "/usr/bin"].map(PathBuf::from));
        let on_path = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
        let own = self.last.iter().cloned().chain(std::env::current_exe());
        let known = own.chain(on_path).chain(self.managed());
        known
            .filter(|it| identity(it) == Some(wanted))
            .find_map(|it| self.usable(self.trust.trusted(&it)))
    }

    /// The Pythons that pyenv and uv have installed, the newest first.
    fn managed(&self) -> impl Iterator<Item = PathBuf> {
        let settings = Trust::settings();
        let variable = |name| settings.get(name).map(PathBuf::from).filter(|it| it.is_absolute());
        let home = Trust::user_home().unwrap_or_else(|| "/".into());
        let data = variable("XDG_DATA_HOME").unwrap_or_else(|| home.join(".local/share"));
        let stores = [
            variable("PYENV_ROOT").unwrap_or_else(|| home.join(".pyenv")).join("versions"),
            variable("UV_PYTHON_INSTALL_DIR").unwrap_or_else(|| data.join("uv/python")),
        ];
        stores.into_iter().flat_map(|store| {
            let names =
                self.trust.trusted(&store).and_then(|it| it.names().context(store.display()));
            let names = self.usable(names);
            let mut found: Vec<_> = (names.into_iter().flatten())
                .filter_map(|name| {
                    let version = name.to_str()?.split('-').find_map(release)?;
                    Some((version, store.join(name).join("bin/python3")))
                })
                .collect();
            found.sort();
            found.into_iter().rev().map(|(_, path)| path)
        })
    }
}

/// The names that Pythons have on `PATH`, the likeliest first.
fn usual_names() -> impl Iterator<Item = String> {
    let minors = (OLDEST[1]..=NEWEST_MINOR).rev().map(|minor| format!("python3.{minor}"));
    ["python3".into(), "python".into()].into_iter().chain(minors)
}

fn too_old(python: &str) -> Error {
    Error::invalid(format!("Python {python} is too old. Choose 3.10 or later"))
}
