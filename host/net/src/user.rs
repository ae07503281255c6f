//! The user's own variables and files, kept apart from whatever a sandbox can write.

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use runyard_contract::{Error, Result};
use runyard_state::{Held, Trust, descriptors::is_shortage};

/// Where settings may be taken from.
pub(super) struct User<'a> {
    pub trust: &'a Trust,
    variables: BTreeMap<String, String>,
    home: Option<PathBuf>,
    /// A notice for each file that was left unread.
    ignored: RefCell<Vec<String>>,
    /// Set if a file could not be judged for lack of descriptors.
    shortage: OnceCell<Error>,
}

impl<'a> User<'a> {
    pub fn new(trust: &'a Trust) -> Self {
        let (variables, home) = (Trust::settings(), Trust::user_home());
        Self { trust, variables, home, ignored: RefCell::default(), shortage: OnceCell::new() }
    }

    /// A variable that is set and not empty.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// `path` with a leading `~` replaced by the user's home.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(below), Some(home)) => home.join(below),
            _ => path.into(),
        }
    }

    /// A file or folder that a setting names, unless it is missing or a sandbox has a say in it.
    pub fn trusted(&self, path: &Path) -> Option<Held> {
        let path = Some(self.expand(path)).filter(|path| path.exists())?;
        let held = self.trust.trusted(&path).inspect_err(|error| {
            let (notice, mut ignored) =
                (format!("a setting is ignored: {error}"), self.ignored.borrow_mut());
            if !ignored.contains(&notice) {
                ignored.push(notice);
            }
        });
        self.usable(held)
    }

    /// Passes over a file that failed.
    pub fn usable<T>(&self, file: Result<T>) -> Option<T> {
        file.map_err(|error| is_shortage(&error).then(|| self.shortage.set(error))).ok()
    }

    /// A notice for each setting that [`User::trusted`] refused. It fails if one could not be
    /// judged, since going on without it could mean installing from another index.
    pub fn into_ignored(self) -> Result<Vec<String>> {
        self.shortage.into_inner().map_or_else(|| Ok(self.ignored.into_inner()), Err)
    }
}
