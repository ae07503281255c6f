//! The `packages` interface.
//!
//! An installer never touches the sandbox's venv. It fills a [`stage`], in an enclosure that
//! [`job`] sets up, and a [`change`] then moves the result in, all of it or none.

pub(crate) mod base;
mod cache;
mod change;
mod dist;
mod job;
pub(crate) mod python;
mod request;
mod scripts;
mod stage;
mod tools;
mod tree;
pub(crate) mod venv;

use std::{
    collections::HashSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use self::{
    cache::Cache,
    change::Change,
    job::Job,
    request::{Needs, Request},
    stage::Stage,
};
use crate::{
    Code, Error, Result, Sandbox,
    call::{InstallOptions, Interface, Package},
    dispatch::blocking,
    error::About,
    sandbox::Core,
    state::{Home, Lock},
    view::View,
};

/// The name of the lock that every change to a sandbox's packages holds.
const LOCK: &str = "packages";
/// The file in the state folder that tells what [`preinstall`] last left.
const PREINSTALLED: &str = "preinstalled";
const BYTECODE: &str = include_str!("helpers/bytecode.py");

pub(crate) async fn add(
    sandbox: &Sandbox,
    requirements: Vec<String>,
    options: InstallOptions,
) -> Result<Vec<Package>> {
    let work = async {
        let request = Request::read(sandbox, &requirements, &options).await?;
        if request.is_empty() {
            return Ok(Vec::new());
        }
        let lock = lock(sandbox).await?;
        install(sandbox, &request, options.wheels_only.unwrap_or_default(), lock).await
    };
    let Some(limit) = options.timeout_ms.filter(|&limit| limit > 0) else { return work.await };
    tokio::time::timeout(Duration::from_millis(limit), work).await.unwrap_or_else(|_| {
        let message = format!(
            "the install passed its limit of {limit} ms, and the venv is unchanged. Allow it longer"
        );
        Err(Error::new(Code::TimedOut, message))
    })
}

pub(crate) async fn remove(sandbox: &Sandbox, names: Vec<String>) -> Result<Vec<Package>> {
    if let Some(odd) = names.iter().find(|name| !dist::is_name(name.trim())) {
        let message =
            format!("{odd:?} is not a package's name. Give the name alone, as in `pandas`");
        return Err(Error::invalid(message));
    }
    let names = names.iter().map(|name| dist::normalize(name.trim())).collect();
    let lock = lock(sandbox).await?;
    Ok(commit(sandbox, lock, names, |_, _| Ok(())).await?.gone)
}

pub(crate) async fn list(sandbox: &Sandbox) -> Result<Vec<Package>> {
    let core = Arc::clone(&sandbox.core);
    blocking(move || installed(&core)).await
}

/// Readies the venv of a sandbox that has just opened.
pub(crate) async fn prepare(sandbox: &Sandbox) -> Result<()> {
    let core = Arc::clone(&sandbox.core);
    blocking(move || venv::repair(&core)).await?;
    tools::provide_pip(sandbox).await;
    Ok(())
}

/// Installs the `packages` option, which no grant to the agent restricts. Where that was done
/// before and no package has changed since, it starts no process.
pub(crate) async fn preinstall(sandbox: &Sandbox, requirements: &[String]) -> Result<()> {
    let request = Request::of(requirements)?;
    let core = &sandbox.core;
    let stamp = async || -> Result<String> {
        let packages = list(sandbox).await?;
        let packages = packages.iter().flat_map(|package| [&package.name, &package.version]);
        Ok(digest(requirements.iter().chain(packages)))
    };
    let path = core.state.own().join(PREINSTALLED);
    if request.is_empty() {
        return Ok(());
    }
    if let Ok(stamped) = path.read()
        && stamped == stamp().await?.as_bytes()
    {
        return Ok(());
    }
    let lock = lock(sandbox).await?;
    if !base::layer(sandbox, &request, &lock).await? {
        install(sandbox, &request, false, Arc::clone(&lock)).await?;
    }
    if core.options.workspace.is_some() {
        path.write(stamp().await?).about(path.display())?;
    }
    Ok(())
}

/// Frees the installers' cache and the bases that no sandbox uses, and returns the bytes freed.
/// What is in use stays. Blocks.
pub(crate) fn collect_garbage(home: &Home) -> Result<u64> {
    Ok(Cache::clear(home)? + base::collect_garbage(home)?)
}

fn installed(core: &Core) -> Result<Vec<Package>> {
    let dists = dist::installed(&venv::open(core)?, &core.python.site()).about("the venv")?;
    Ok(dists.into_iter().map(|dist| dist.package).collect())
}

async fn lock(sandbox: &Sandbox) -> Result<Arc<Lock>> {
    let path = sandbox.core.state.lock_path(LOCK);
    let lock = match Lock::attempt(&path)? {
        Some(lock) => lock,
        None => {
            sandbox.progress("Waiting for another install");
            Lock::acquire(&path).await?
        }
    };
    // Its last holder may have been killed.
    change::recover(&venv::open(&sandbox.core)?).about("the venv")?;
    Ok(Arc::new(lock))
}

async fn install(
    sandbox: &Sandbox,
    request: &Request,
    wheels_only: bool,
    lock: Arc<Lock>,
) -> Result<Vec<Package>> {
    let may_run = sandbox.grants(Interface::Process);
    let builds = may_run && !wheels_only;
    let line = &request.neediest;
    if !may_run && request.needs > Needs::Wheel {
        let message = format!(
            "`{line}` could run a package's code, and `process` is not granted. Ask for wheels, by \
             name or path"
        );
        return Err(Error::new(Code::Denied, message));
    }
    if !builds && request.needs == Needs::Build {
        let message = format!("`{line}` must be built from source, but only wheels were asked for");
        return Err(Error::new(Code::InstallFailed, message));
    }

    let job = Job { sandbox, request, installer: tools::installer(sandbox).await?, lock };
    let stage = if may_run && request.needs > Needs::Index {
        job.within(builds).await?
    } else {
        match job.apart().await {
            Err(error) if builds && error.code() == Code::InstallFailed => {
                sandbox.progress("Wheels alone will not do; trying with source builds");
                job.within(builds).await?
            }
            staged => staged?,
        }
    };
    Ok(commit(sandbox, job.lock, HashSet::new(), |core, change| bring(stage, core, change))
        .await?
        .new)
}

/// Hands what an installer staged to a change.
fn bring(stage: Stage, core: &Core, change: &Change<'_>) -> Result<()> {
    stage.finish(core).about(stage::ABOUT)?;
    // A stage in the scratch space already counts.
    if core.options.disk_limit().is_some() && !stage.path.starts_with(core.state.scratch()) {
        let size = stage.venv().and_then(|venv| tree::size(&venv, tree::MAX_DEPTH));
        core.reserve_disk(size.about(stage::ABOUT)?)?;
    }
    change.take(&stage.folder, stage::VENV).about(stage::ABOUT)
}

struct Changed {
    new: Vec<Package>,
    gone: Vec<Package>,
}

/// Moves in what `fill` brings, in place of the packages of the same names and of `names`. If the
/// caller is cancelled before the last step, the change is undone.
async fn commit(
    sandbox: &Sandbox,
    lock: Arc<Lock>,
    mut names: HashSet<String>,
    fill: impl FnOnce(&Core, &Change<'_>) -> Result<()> + Send + 'static,
) -> Result<Changed> {
    let core = Arc::clone(&sandbox.core);
    let waiting = Arc::new(());
    let caller = Arc::downgrade(&waiting);
    blocking(move || {
        let _held = lock;
        core.check_open()?;
        let (venv, site) = (venv::open(&core)?, core.python.site());
        let change = Change::begin(&venv).about("the venv")?;
        fill(&core, &change)?;
        let apply = || -> io::Result<Changed> {
            let incoming = change.incoming()?;
            let new = dist::installed(&incoming, &site)?;
            names.extend(new.iter().map(dist::Dist::key));
            let present = dist::installed(&venv, &site)?.into_iter();
            let (mut gone, staying): (Vec<_>, _) =
                present.partition(|it| names.contains(&it.key()));
            gone.extend(base::unshare_overlaid(&core, &venv, &incoming, staying)?);
            scripts::point_at(&tree::make_folder(&incoming, "bin")?, &core.venv)?;
            change.commit(&gone, || caller.strong_count() > 0)?;
            let packages =
                |dists: Vec<dist::Dist>| dists.into_iter().map(|it| it.package).collect();
            Ok(Changed { new: packages(new), gone: packages(gone) })
        };
        let changed = apply().about("the venv is unchanged")?;
        if !changed.gone.is_empty() {
            // Such as `bin/pip`, which goes with a pip that the venv had of its own.
            venv::repair(&core)?;
        }
        Ok(changed)
    })
    .await
}

/// Where the runs of a view see a path in one of Runyard's own mounted folders.
fn seen_in(view: &View, path: &Path) -> PathBuf {
    let mut mounts = view.mounts.iter().rev();
    let seen = mounts.find_map(|it| Some((&it.path, path.strip_prefix(&it.source).ok()?)));
    seen.map_or_else(|| path.into(), |(place, below)| place.iter().chain(below).collect())
}

/// A short name for a list of values.
fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes()).update(part.as_ref());
    }
    hasher.finalize().to_hex()[..24].into()
}
