//! Building a base, and having a venv use it.

use std::{collections::HashSet, sync::Arc};

use runyard_contract::{Code, Context, Result};
use runyard_state::{Lock, OwnPath, blocking};

use super::{
    layer,
    pin::{self, ENV, LAYER, LINK, is_built},
};
use crate::{
    commit::commit,
    job::Job,
    provide,
    python::BasePython,
    request::Request,
    stage::{self, Stage},
    tree,
    venv::{Progress, Venv},
};

/// Serves the `packages` option from a base, building it if need be. Says whether that could be done.
pub(crate) async fn install(
    venv: &Arc<Venv>,
    request: &Request,
    lock: &Arc<Lock>,
    progress: Progress<'_>,
) -> Result<bool> {
    let state = venv.state();
    let pinned = pin::pinned(state.home(), state.folder());
    let base = venv.recipe.wanted_base().filter(|base| pinned.as_ref() == Some(base));
    let (Some(base), Some(place)) = (base, pin::place(state, venv.executor.view())) else {
        return Ok(false);
    };
    if !venv.installed()?.is_empty() {
        return Ok(false);
    }
    if !is_built(&base) {
        let building = Lock::acquire(&base.with_extension("lock")).await?;
        if !is_built(&base) {
            let installer = provide::installer(venv, progress).await?;
            let job = Job { venv, request, installer, progress, lock: Arc::clone(lock) };
            let stage = match job.apart().await {
                Err(error) if error.code() == Code::InstallFailed => return Ok(false),
                stage => stage?,
            };
            let (python, base) = (venv.python().clone(), base.clone());
            blocking(move || publish(&stage, &python, &base, building)).await?;
        }
    }
    commit(venv, Arc::clone(lock), HashSet::new(), move |_, change| {
        let template = tree::open(&base.join(LAYER).hold()?)?;
        let copy = change.incoming().and_then(|incoming| {
            tree::copy(&template, &incoming, tree::MAX_DEPTH)?;
            tree::link(&incoming, LINK, place)
        });
        copy.context("the venv")
    })
    .await
    .map(|_| true)
}

fn publish(stage: &Stage, python: &BasePython, base: &OwnPath, _building: Lock) -> Result<()> {
    base.join(ENV).remove_all()?;
    let write = || {
        stage.finish(python)?;
        let template = tree::make_folder(&stage.folder, LAYER)?;
        layer::write(&stage.venv()?, &template, &python.site())?;
        stage.path.join(stage::VENV).rename(&base.join(ENV))?;
        // Last, since it says that the base is built.
        stage.path.join(LAYER).rename(&base.join(LAYER))
    };
    write().context(base.display())
}
