//! Which series of Python, such as `python3.12`, a venv's packages are for.

use cap_std::fs::Dir;
use runyard_contract::{Error, Hint, Result};

use super::description::{BasePython, site};
use crate::{dist, tree};

/// The series of Python, such as `python3.12`, for which the venv holds packages.
pub(crate) fn series_in_use(venv: &Dir) -> Vec<String> {
    let names = venv.open_dir("lib").and_then(|lib| tree::names(&lib)).unwrap_or_default();
    let names = names.into_iter().filter_map(|name| name.into_string().ok());
    names
        .filter(|name| is_series(name))
        .filter(|name| dist::installed(venv, &site(name)).is_ok_and(|dists| !dists.is_empty()))
        .collect()
}

/// Whether a name is like `python3.12`. It is a run's to choose, and the host may start a program by it.
pub fn is_series(name: &str) -> bool {
    let minor = name.strip_prefix("python3.").or_else(|| name.strip_prefix("pypy3."));
    minor.is_some_and(|minor| minor.strip_suffix('t').unwrap_or(minor).parse::<u8>().is_ok())
}

/// Refuses a Python under which the venv's packages would seem to be gone.
pub(crate) fn check_series(venv: &Dir, python: &BasePython) -> Result<()> {
    let in_use = series_in_use(venv);
    match in_use.first() {
        Some(other) if !in_use.contains(&python.series) => Err(Error::invalid(format!(
            "this sandbox's packages are for {other}, not Python {}. Open it with {}, or start \
             afresh with `runyard reset`",
            python.version,
            Hint::sandbox("python").set_to(other)
        ))),
        _ => Ok(()),
    }
}
