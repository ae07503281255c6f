//! The user's own variables and files, kept apart from whatever a sandbox can write.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use crate::Options;

/// Where settings may be taken from.
pub(super) struct User {
    variables: BTreeMap<String, String>,
    home: Option<PathBuf>,
    /// The folders that the sandbox can write.
    untrusted: Vec<PathBuf>,
}

impl User {
    pub fn new(options: &Options) -> Self {
        let variables = env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(_, value)| !value.is_empty())
            .collect();
        let mounts = options.mounts.iter().flatten().filter(|mount| mount.writable);
        let writable = options.workspace.iter().chain(&options.venv);
        let untrusted = writable
            .chain(mounts.map(|mount| &mount.source))
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        Self { variables, home: env::home_dir(), untrusted }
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

    /// The real path of a file or folder, unless it is missing or the sandbox has a say in it.
    pub fn trusted(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(self.expand(path)).ok()?;
        path.metadata().ok()?;
        let real = path.canonicalize().ok()?;
        // A link in the workspace may lead out of it, so every step on the way counts.
        let steps = path.ancestors().skip(1).filter_map(|step| step.canonicalize().ok());
        let is_untrusted = |step: PathBuf| self.untrusted.iter().any(|top| step.starts_with(top));
        if steps.chain([real.clone()]).any(is_untrusted) {
            tracing::warn!("ignoring {}, which the sandbox can write", path.display());
            return None;
        }
        Some(real)
    }
}
