//! The host's variables and programs, without what a run could have put there.
#![expect(clippy::disallowed_methods, reason = "this is where variables and programs are vetted")]

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use runyard_contract::Result;

use super::Trust;
use crate::{Held, descriptors::is_shortage};

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Where distributions keep the authorities that the system trusts.
const SYSTEM_CERTIFICATES: [&str; 4] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

impl Trust {
    /// The folders on `PATH`, trusted or not. A relative one could be a workspace, and is left out.
    pub fn path_folders() -> impl Iterator<Item = PathBuf> {
        let path = env::var_os("PATH").unwrap_or_else(|| DEFAULT_PATH.into());
        let folders: Vec<_> = env::split_paths(&path).filter(|it| it.is_absolute()).collect();
        folders.into_iter()
    }

    /// The trusted programs of this name on `PATH`, each with the path by which it was found. One
    /// that cannot be judged for lack of descriptors is an error.
    pub fn programs(
        &self,
        name: impl AsRef<Path>,
    ) -> impl Iterator<Item = Result<(PathBuf, Held)>> {
        Self::path_folders()
            .map(move |folder| folder.join(&name))
            .filter(|path| path.is_file())
            .map(|path| self.trusted(&path).map(|program| (path, program)))
            .filter(|judged| judged.as_ref().err().is_none_or(is_shortage))
    }

    /// A command for a trusted program, with no input and no variables. It starts in `/`, since
    /// version managers take settings from the working folder.
    pub fn command(&self, program: &Path) -> Result<Command> {
        // By its path, which a script needs and which no run can change.
        self.trusted(program)?;
        let mut command = Command::new(program);
        command.current_dir("/").env_clear().stdin(Stdio::null());
        Ok(command)
    }

    /// The host's variables that `wanted` picks, to pass to a program. Each loses those of its
    /// colon-separated entries that are, or after a `=` name, a path that a run has a say in.
    pub fn variables(&self, wanted: impl Fn(&OsStr) -> bool) -> BTreeMap<OsString, OsString> {
        let vetted = |(name, value): (OsString, OsString)| {
            let is_search_path = name == "PATH" || name.as_encoded_bytes().starts_with(b"LD_");
            let is_kept = |entry: &PathBuf| {
                let named = entry.to_str().and_then(|entry| entry.split_once('='));
                let path = named.map_or(entry.as_path(), |(_, path)| path.as_ref());
                if path.is_absolute() { !self.is_exposed(path) } else { !is_search_path }
            };
            let kept: Vec<_> = env::split_paths(&value).filter(is_kept).collect();
            Some((name, env::join_paths(&kept).ok().filter(|_| !kept.is_empty())?))
        };
        env::vars_os().filter(|(name, _)| wanted(name)).filter_map(vetted).collect()
    }

    /// The host's variables that are text and not empty. Any path in one is yet to be vetted.
    pub fn settings() -> BTreeMap<String, String> {
        env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(_, value)| !value.is_empty())
            .collect()
    }

    /// The user's home folder. It is yet to be vetted.
    pub fn user_home() -> Option<PathBuf> {
        env::home_dir()
    }

    /// The system's authorities as PEM, if the variables by which the TLS library would find others
    /// name files that a run can write. A client must then trust these alone.
    pub fn certificates_in_place_of_variables(&self) -> Option<Vec<u8>> {
        let values = ["SSL_CERT_FILE", "SSL_CERT_DIR"].map(env::var_os);
        let mut named = values.iter().flatten().flat_map(env::split_paths);
        named.any(|path| self.is_exposed(&path)).then(|| {
            let read = |path: &&str| self.trusted(path.as_ref()).ok()?.read().ok();
            SYSTEM_CERTIFICATES.iter().find_map(read).unwrap_or_default()
        })
    }
}
