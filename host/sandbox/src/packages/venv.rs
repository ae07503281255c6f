//! Making the venv, and keeping it working where it is.

use std::{
    io,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;
use rustix::io::Errno;

use super::{LOCK, base, change, dist, python::BasePython, scripts, tools::Tools, tree};
use crate::{
    Error, Options, Result,
    net::Policy,
    sandbox::Core,
    state::{Lock, State},
    system::{Environment, prepend},
    view::{Access, Layout},
};

const CONFIG: &str = "pyvenv.cfg";
/// Puts the shared pip on the path, after any that the venv has of its own.
const PIP_PATH: &str = "_runyard_pip.pth";

/// A venv's Python, and where runs see the things that the venv refers to.
pub(super) struct Frame<'a> {
    pub python: &'a BasePython,
    pub venv: PathBuf,
    /// The folder that holds the shared pip.
    pub pip: PathBuf,
    pub base: Option<PathBuf>,
}

/// Mounts the venv with whatever it needs, and sets its variables. Returns where runs see it. It
/// writes nothing in the venv, since the tier may yet be refused. Blocks.
pub(crate) fn lay_out(
    layout: &mut Layout,
    env: &mut Environment,
    state: &State,
    python: &BasePython,
    policy: &Policy,
    options: &Options,
) -> Result<PathBuf> {
    let tools = Tools::of(state.home());
    tools.adopt_pip(python, state.trust())?;
    prepend(env, "PATH", &tools.mount(layout)?.programs());
    base::lay_out(layout, state, python, policy, options)?;
    let place = layout.mount(state.held_venv(), "/venv", Access::Write)?;
    prepend(env, "PATH", &place.join("bin"));
    env.insert("VIRTUAL_ENV".into(), place.clone().into());
    Ok(place)
}

/// Makes the venv, or mends one that was copied, restored or damaged: its links, its scripts and
/// `pyvenv.cfg`. Fails if its packages need another Python. Each open does this. Blocks.
pub(crate) fn repair(core: &Core) -> Result<()> {
    let about = |error: io::Error| {
        // A shortage is no reason to throw the venv away.
        let is_shortage = matches!(
            Errno::from_io_error(&error),
            Some(Errno::MFILE | Errno::NOSPC | Errno::DQUOT)
        );
        let advice = if is_shortage { "" } else { ". `runyard reset` makes a new one" };
        let error = Error::io("the venv", error);
        Error::new(error.code(), format!("{error}{advice}"))
    };
    let venv = open(core)?;
    // With the lock taken, the change is one that another program is making now.
    if tree::has(&venv, change::FOLDER)
        && let Some(_lock) = Lock::attempt(&core.state.lock_path(LOCK))?
    {
        change::recover(&venv).map_err(about)?;
    }
    let frame = Frame {
        python: &core.python,
        venv: core.venv.clone(),
        pip: Tools::of(core.state.home()).seen_in(&core.enclosure.view).pip(&core.python),
        base: base::place(core),
    };
    if frame.fits(&venv) {
        return Ok(());
    }
    // Not the lock on packages, which an install may hold for minutes.
    let _mending = Lock::wait(&core.state.lock_path("venv"))?;
    if !frame.fits(&venv) {
        check_series(&venv, &core.python)?;
        frame.mend(&venv).map_err(about)?;
    }
    Ok(())
}

/// The venv of an open sandbox, by the handle that its runs have.
pub(super) fn open(core: &Core) -> Result<Dir> {
    tree::open(core.state.held_venv())
}

pub(super) fn site(series: &str) -> PathBuf {
    ["lib", series, "site-packages"].iter().collect()
}

/// The series of Python, such as `python3.12`, for which the venv holds packages.
pub(super) fn series_in_use(venv: &Dir) -> Vec<String> {
    let names = venv.open_dir("lib").and_then(|lib| tree::names(&lib)).unwrap_or_default();
    let names = names.into_iter().filter_map(|name| name.into_string().ok());
    names
        .filter(|name| is_series(name))
        .filter(|name| dist::installed(venv, &site(name)).is_ok_and(|dists| !dists.is_empty()))
        .collect()
}

/// Whether a name is like `python3.12`. It is a run's to choose, and the host may start a program by it.
pub(crate) fn is_series(name: &str) -> bool {
    let minor = name.strip_prefix("python3.").or_else(|| name.strip_prefix("pypy3."));
    minor.is_some_and(|minor| minor.strip_suffix('t').unwrap_or(minor).parse::<u8>().is_ok())
}

/// Refuses a Python under which the venv's packages would seem to be gone.
pub(super) fn check_series(venv: &Dir, python: &BasePython) -> Result<()> {
    let in_use = series_in_use(venv);
    match in_use.first() {
        Some(other) if !in_use.contains(&python.series) => Err(Error::invalid(format!(
            "this sandbox's packages are for {other}, not Python {}. Open it with --python \
                 {other}, or start afresh with `runyard reset`",
            python.version
        ))),
        _ => Ok(()),
    }
}

/// Takes out of a staging venv all that is not a package's.
pub(super) fn strip(venv: &Dir, python: &BasePython) -> io::Result<()> {
    // uv leaves `.lock`. A wheel's data files could take any of these names.
    for name in [CONFIG, "lib64", ".lock", change::FOLDER, base::LINK] {
        tree::remove(venv, name)?;
    }
    let bin = tree::make_folder(venv, "bin")?;
    python_names(python).into_iter().try_for_each(|name| tree::remove(&bin, name))?;
    tree::remove(&tree::make_folder(venv, python.site())?, PIP_PATH)
}

fn python_names(python: &BasePython) -> [&str; 3] {
    ["python", "python3", &python.series]
}

impl Frame<'_> {
    /// Writes the least that makes a folder a venv with pip.
    pub fn write(&self, venv: &Dir) -> io::Result<()> {
        let bin = tree::make_folder(venv, "bin")?;
        for name in python_names(self.python) {
            tree::link(&bin, name, &self.python.executable)?;
        }
        if self.python.lib64 {
            tree::link(venv, "lib64", "lib")?;
        }
        let site = tree::make_folder(venv, self.python.site())?;
        tree::write(&site, PIP_PATH, self.pip.as_os_str().as_encoded_bytes(), 0o644)?;
        // Last, since it stands for all the rest being right.
        tree::write(venv, CONFIG, self.config(), 0o644)
    }

    fn fits(&self, venv: &Dir) -> bool {
        let config = self.config();
        tree::read(venv, CONFIG, config.len() as u64 + 1).is_ok_and(|it| it == config.as_bytes())
            && venv.read_link_contents("bin/python").is_ok_and(|it| it == self.python.executable)
            && tree::has(venv, "bin/pip")
            && tree::has(venv, self.python.site().join(PIP_PATH))
    }

    fn mend(&self, venv: &Dir) -> io::Result<()> {
        let bin = tree::make_folder(venv, "bin")?;
        // Such as `python3.11`, after a move to 3.12.
        for name in tree::names(&bin)? {
            if name.as_encoded_bytes().starts_with(b"python3.")
                && bin.read_link_contents(&name).is_ok()
            {
                bin.remove_file(name)?;
            }
        }
        scripts::point_at(&bin, &self.venv)?;
        let pip = scripts::header(&self.venv) + include_str!("helpers/pip_script.py");
        tree::write(&bin, "pip", pip, 0o755)?;
        tree::link(&bin, "pip3", "pip")?;
        if !tree::has(&bin, "activate") {
            tree::write(&bin, "activate", include_str!("helpers/activate.sh"), 0o644)?;
        }
        if let Some(base) = &self.base
            && venv.read_link_contents(base::LINK).is_ok()
        {
            tree::link(venv, base::LINK, base)?;
        }
        self.write(venv)
    }

    fn config(&self) -> String {
        let BasePython { executable, version, .. } = self.python;
        // Any change of place must change this text, which is how a moved venv is noticed.
        let places = [Some(&self.venv), Some(&self.pip), self.base.as_ref()].into_iter().flatten();
        format!(
            "home = {}\ninclude-system-site-packages = false\nversion = {version}\n\
             executable = {}\nrunyard = {}\n",
            executable.parent().unwrap_or(Path::new("/")).display(),
            executable.display(),
            super::digest(places.map(|place| place.as_os_str().as_encoded_bytes()))
        )
    }
}
