//! The `packages` interface, and the requirements that a sandbox is opened with.

use std::{collections::HashSet, sync::Arc, time::Duration};

use runyard_contract::{
    Code, Context, Error, Result,
    call::{InstallOptions, Package},
};
use runyard_fs::Files;
use runyard_state::{Lock, blocking};

use super::{
    base,
    change::{self, Change},
    commit::commit,
    digest::digest,
    dist,
    job::Job,
    provide,
    request::{Needs, Request},
    stage::{self, Stage},
    tree,
    venv::{Progress, Venv},
};

/// The file in the state folder that tells what [`Packages::prepare_venv`] last left.
const PREINSTALLED: &str = "preinstalled";

/// A venv's packages, for one caller.
pub struct Packages<'a> {
    /// The venv.
    pub venv: &'a Arc<Venv>,
    /// Whether the caller may run code, as a source build does.
    pub may_run: bool,
    /// The sandbox's files, if the caller may have their content.
    pub files: Option<&'a Files>,
    /// Receives the installer's lines.
    pub progress: Box<dyn Fn(&str) + Send + Sync + 'a>,
}

impl Packages<'_> {
    /// Installs packages, and returns those that are new or changed.
    pub async fn add(
        &self,
        requirements: Vec<String>,
        options: InstallOptions,
    ) -> Result<Vec<Package>> {
        let work = async {
            let request = Request::read(&requirements, &options, self.files).await?;
            if request.is_empty() {
                return Ok(Vec::new());
            }
            self.venv.check_writable()?;
            let lock = self.lock().await?;
            self.install(&request, options.wheels_only.unwrap_or_default(), lock).await
        };
        let Some(limit) = options.timeout_ms.filter(|&limit| limit > 0) else { return work.await };
        tokio::time::timeout(Duration::from_millis(limit), work).await.unwrap_or_else(|_| {
            let message = format!(
                "the install passed its limit of {limit} ms, and the venv is unchanged. Allow it longer"
            );
            Err(Error::new(Code::TimedOut, message))
        })
    }

    /// Removes packages, and returns those that were there.
    pub async fn remove(&self, names: Vec<String>) -> Result<Vec<Package>> {
        if let Some(odd) = names.iter().find(|name| !dist::is_name(name.trim())) {
            let message =
                format!("{odd:?} is not a package's name. Give the name alone, as in `pandas`");
            return Err(Error::invalid(message));
        }
        self.venv.check_writable()?;
        let names = names.iter().map(|name| dist::normalize(name.trim())).collect();
        Ok(commit(self.venv, self.lock().await?, names, |_, _| Ok(())).await?.gone)
    }

    /// The installed packages.
    pub async fn list(&self) -> Result<Vec<Package>> {
        let venv = Arc::clone(self.venv);
        blocking(move || venv.installed()).await
    }

    /// Readies the venv of a sandbox that has just opened, and installs the requirements that it was
    /// opened with. Where that was done before and no package has changed since, it starts no process.
    pub async fn prepare_venv(&self) -> Result<()> {
        let venv = Arc::clone(self.venv);
        blocking(move || venv.repair()).await?;
        provide::pip(self.venv, self.progress()).await;

        let requirements = &self.venv.recipe.settings.requirements;
        let request = Request::of(requirements)?;
        if request.is_empty() {
            return Ok(());
        }
        let stamp = async || -> Result<String> {
            let packages = self.list().await?;
            let packages = packages.iter().flat_map(|package| [&package.name, &package.version]);
            Ok(digest(requirements.iter().chain(packages)))
        };
        let path = self.venv.state().folder().join(PREINSTALLED);
        if let Ok(stamped) = path.read()
            && stamped == stamp().await?.as_bytes()
        {
            return Ok(());
        }
        let lock = self.lock().await?;
        if !base::install(self.venv, &request, &lock, self.progress()).await? {
            self.install(&request, false, Arc::clone(&lock)).await?;
        }
        if !self.venv.state().is_temporary() {
            path.write(stamp().await?).context(path.display())?;
        }
        Ok(())
    }

    fn progress(&self) -> Progress<'_> {
        &*self.progress
    }

    async fn lock(&self) -> Result<Arc<Lock>> {
        self.venv.state().before_write()?;
        let path = self.venv.lock_path();
        let lock = match Lock::attempt(&path)? {
            Some(lock) => lock,
            None => {
                (self.progress)("Waiting for another install");
                Lock::acquire(&path).await?
            }
        };
        // Its last holder may have been killed.
        change::recover(&self.venv.folder()?).context("the venv")?;
        Ok(Arc::new(lock))
    }

    async fn install(
        &self,
        request: &Request,
        wheels_only: bool,
        lock: Arc<Lock>,
    ) -> Result<Vec<Package>> {
        let (venv, progress) = (self.venv, self.progress());
        let builds = self.may_run && !wheels_only;
        let line = &request.neediest;
        if !self.may_run && request.needs > Needs::Wheel {
            let message = format!(
                "`{line}` could run a package's code, and `process` is not granted. Ask for wheels, \
                 by name or path"
            );
            return Err(Error::new(Code::Denied, message));
        }
        if !builds && request.needs == Needs::Build {
            let message =
                format!("`{line}` must be built from source, but only wheels were asked for");
            return Err(Error::new(Code::InstallFailed, message));
        }

        let installer = provide::installer(venv, progress).await?;
        let job = Job { venv, request, installer, progress, lock };
        let stage = if self.may_run && request.needs > Needs::Index {
            job.within(builds).await?
        } else {
            match job.apart().await {
                Err(error) if builds && error.code() == Code::InstallFailed => {
                    progress("Wheels alone will not do; trying with source builds");
                    job.within(builds).await?
                }
                staged => staged?,
            }
        };
        Ok(commit(venv, job.lock, HashSet::new(), |venv, change| bring(stage, venv, change))
            .await?
            .new)
    }
}

/// Hands what an installer staged to a change.
fn bring(stage: Stage, venv: &Venv, change: &Change<'_>) -> Result<()> {
    stage.finish(venv.python()).context(stage::SUBJECT)?;
    // A stage in the scratch space already counts.
    let is_counted = stage.path.starts_with(venv.state().scratch());
    if let Some(disk) = venv.executor.limits().disk.as_ref().filter(|_| !is_counted) {
        let size = stage.venv().and_then(|venv| tree::size(&venv, tree::MAX_DEPTH));
        disk.reserve(size.context(stage::SUBJECT)?)?;
    }
    change.take(&stage.folder, stage::VENV).context(stage::SUBJECT)
}
