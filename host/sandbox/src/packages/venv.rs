//! Making the venv, and keeping it working where it is.

use std::path::{Path, PathBuf};

use super::python::BasePython;
use crate::{
    Options, Result,
    state::State,
    system::{Environment, prepend},
    view::{Access, Layout},
};

/// Makes or mends the venv, mounts it with whatever it needs, and sets its variables. Returns where
/// runs see it. Runs at each open, while no other program is opening the sandbox. Blocks.
pub(crate) fn lay_out(
    layout: &mut Layout,
    env: &mut Environment,
    state: &State,
    python: &BasePython,
    _options: &Options,
) -> Result<PathBuf> {
    let venv: &Path = state.venv();
    let _ = std::fs::create_dir_all(venv.join("bin"));
    let _ = std::fs::write(
        venv.join("pyvenv.cfg"),
        "home = /usr/bin\ninclude-system-site-packages = false\n",
    );
    let _ = std::os::unix::fs::symlink(&python.executable, venv.join("bin/python"));
    let path = layout.mount(venv, "/venv", Access::Write)?;
    prepend(env, "PATH", &path.join("bin"));
    env.insert("VIRTUAL_ENV".into(), path.clone().into());
    Ok(path)
}
