//! The venv of an open sandbox.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use cap_std::fs::Dir;
use runyard_contract::{Code, Context, Error, Installer, Result, call::Package, name};
use runyard_exec::{Environment, Executor, Launch, prepend, system};
use runyard_fs::{Access, Layout};
use runyard_net::Policy;
use runyard_state::{Lock, OwnPath, State};
use rustix::io::Errno;

use super::{
    base, change, dist,
    frame::Frame,
    python::{self, BasePython},
    request::{Needs, Request},
    tools::Tools,
    tree,
};

/// What the user chose for a venv.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The base Python: a path, a name or a version.
    pub python: Option<String>,
    /// What is installed when the sandbox opens.
    pub requirements: Vec<String>,
    /// The installer. By default uv if it can be had, else pip.
    pub installer: Option<Installer>,
    /// Whether the venv is in a folder of the user's, not in the state folder.
    pub is_external: bool,
    /// Whether every run starts its own Python, and none is started ahead.
    pub starts_cold: bool,
    /// The modules that a Python imports while it waits for its run.
    pub preload: Vec<String>,
}

/// What a venv is made from. It is the same in every tier.
#[derive(Clone)]
pub struct Recipe {
    pub(super) state: Arc<State>,
    pub(super) python: BasePython,
    pub(super) policy: Arc<Policy>,
    pub(super) system: system::Needs,
    pub(super) settings: Settings,
}

/// A venv that runs can use.
pub struct Venv {
    pub(super) recipe: Recipe,
    pub(super) executor: Arc<Executor>,
    place: PathBuf,
}

impl Recipe {
    /// Finds the base Python. Blocks.
    pub fn new(
        state: Arc<State>,
        policy: Arc<Policy>,
        mut system: system::Needs,
        settings: Settings,
    ) -> Result<Self> {
        let python = python::find(&state, settings.python.as_deref())?;
        system.paths.extend(python.roots.iter().cloned());
        Ok(Self { state, python, policy, system, settings })
    }

    /// The base Python.
    pub fn python(&self) -> &BasePython {
        &self.python
    }

    /// What runs need of the host, the base Python included.
    pub fn system(&self) -> &system::Needs {
        &self.system
    }

    /// Mounts the venv with whatever it needs, and sets its variables. Returns where runs see it. It
    /// writes nothing in the venv, since the tier may yet be refused. Blocks.
    pub fn lay_out(&self, layout: &mut Layout, env: &mut Environment) -> Result<PathBuf> {
        let tools = Tools::of(self.state.home());
        tools.adopt_pip(&self.python, self.state.trust())?;
        prepend(env, "PATH", &tools.mount(layout)?.programs());
        base::lay_out(layout, &self.state, || self.wanted_base())?;
        let place = layout.mount(self.state.venv(), "/venv", Access::Write)?;
        prepend(env, "PATH", &place.join("bin"));
        env.insert("VIRTUAL_ENV".into(), place.clone().into());
        Ok(place)
    }

    /// The shared base that would serve the requirements, if one could.
    pub(super) fn wanted_base(&self) -> Option<OwnPath> {
        let mut request = Request::of(&self.settings.requirements).ok()?;
        // A venv of the user's own outlives the state folder, and with it the pin.
        if request.is_empty() || request.needs != Needs::Index || self.settings.is_external {
            return None;
        }
        request.direct.sort();
        let scope = [self.python.id(), self.policy.index_fingerprint()];
        Some(base::named_for(self.state.home(), scope.iter().chain(&request.direct)))
    }
}

impl Venv {
    /// The venv that [`Recipe::lay_out`] put at `place` in the view of `executor`.
    pub fn new(recipe: Recipe, executor: Arc<Executor>, place: PathBuf) -> Self {
        Self { recipe, executor, place }
    }

    /// The base Python.
    pub fn python(&self) -> &BasePython {
        &self.recipe.python
    }

    /// Where runs see the venv.
    pub fn place(&self) -> &Path {
        &self.place
    }

    /// Refuses a change to a venv that is, or has, one of the workspace's read-only paths.
    pub fn check_writable(&self) -> Result<()> {
        let (view, venv) = (self.executor.view(), self.state().venv().path());
        let mut inner = view.mounts.iter().filter(|mount| mount.path.starts_with(&self.place));
        match inner.find(|mount| !mount.writable && mount.source.starts_with(venv)) {
            Some(mount) => Err(Error::new(
                Code::PermissionDenied,
                format!(
                    "the packages cannot change, since {} is read-only in this sandbox",
                    mount.path.display()
                ),
            )),
            None => Ok(()),
        }
    }

    /// Where runs find the venv's Python.
    pub(crate) fn interpreter_path(&self) -> PathBuf {
        self.place.join("bin/python")
    }

    /// The command that runs a script.
    pub fn run_file(&self, path: &str) -> Launch {
        let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
        Launch::new([self.interpreter_path().into(), name::decode(&path)])
    }

    /// The command that runs a module.
    pub fn run_module(&self, module: &str) -> Launch {
        Launch::new([self.interpreter_path().as_os_str(), "-m".as_ref(), module.as_ref()])
    }

    /// The command that runs source code.
    pub fn run_source(&self, code: &str) -> Result<Launch> {
        let python = Launch::new([self.interpreter_path().as_os_str(), "-c".as_ref()]);
        python.with_code(code, "exec(open(3, 'rb').read())")
    }

    /// The installed packages. Blocks.
    pub fn installed(&self) -> Result<Vec<Package>> {
        let dists = dist::installed(&self.folder()?, &self.python().site()).context("the venv")?;
        Ok(dists.into_iter().map(|dist| dist.package).collect())
    }

    /// The lock that every change to the packages holds.
    pub fn lock_path(&self) -> OwnPath {
        self.state().lock_path("packages")
    }

    /// Makes the venv, or mends one that was copied, restored or damaged: its links, its scripts and
    /// `pyvenv.cfg`. Fails if its packages need another Python. Each open does this. Blocks.
    pub fn repair(&self) -> Result<()> {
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
        let folder = self.folder()?;
        // With the lock taken, the change is one that another program is making now.
        if tree::has(&folder, change::FOLDER)
            && let Some(_lock) = Lock::attempt(&self.lock_path())?
        {
            change::recover(&folder).map_err(about)?;
        }
        let frame = Frame {
            python: self.python(),
            venv: self.place.clone(),
            pip: self.tools().seen_in(self.executor.view()).pip(self.python()),
            base: base::place(self.state(), self.executor.view()),
        };
        if frame.fits(&folder) {
            return Ok(());
        }
        // Not the lock on packages, which an install may hold for minutes.
        let _mending = Lock::wait(&self.state().lock_path("venv"))?;
        if !frame.fits(&folder) {
            python::check_series(&folder, self.python())?;
            frame.mend(&folder).map_err(about)?;
        }
        Ok(())
    }

    pub(super) fn state(&self) -> &State {
        &self.recipe.state
    }

    pub(super) fn tools(&self) -> Tools {
        Tools::of(self.state().home())
    }

    /// The venv's folder, by the handle that its runs have.
    pub(super) fn folder(&self) -> Result<Dir> {
        tree::open(self.state().venv())
    }
}

/// Receives the lines that a long operation has to show.
pub(crate) type Progress<'a> = &'a (dyn Fn(&str) + Sync);
