//! The variables that runs are given.

use std::{collections::BTreeMap, ffi::OsString, path::Path};

/// The variables of a run.
pub type Environment = BTreeMap<OsString, OsString>;

/// Puts `folder` first in the colon-separated variable `name`.
pub fn prepend(env: &mut Environment, name: &str, folder: &Path) {
    let mut value = OsString::from(folder);
    if let Some(rest) = env.get(std::ffi::OsStr::new(name)) {
        value.push(":");
        value.push(rest);
    }
    env.insert(name.into(), value);
}
