//! Replacing some of a venv's packages by others.

use std::{collections::HashSet, io, sync::Arc};

use runyard_contract::{Context, Result, call::Package};
use runyard_state::{Lock, blocking};

use super::{base, change::Change, dist, scripts, tree, venv::Venv};

/// The packages that a change brought, and those that it took away.
pub(super) struct Changed {
    pub new: Vec<Package>,
    pub gone: Vec<Package>,
}

/// Moves in what `fill` brings, in place of the packages of the same names and of `names`. If the
/// caller is cancelled before the last step, the change is undone.
pub(super) async fn commit(
    venv: &Arc<Venv>,
    lock: Arc<Lock>,
    mut names: HashSet<String>,
    fill: impl FnOnce(&Venv, &Change<'_>) -> Result<()> + Send + 'static,
) -> Result<Changed> {
    let venv = Arc::clone(venv);
    let waiting = Arc::new(());
    let caller = Arc::downgrade(&waiting);
    blocking(move || {
        let _held = lock;
        venv.state().check_open()?;
        let (folder, site) = (venv.folder()?, venv.python().site());
        let change = Change::begin(&folder).context("the venv")?;
        fill(&venv, &change)?;
        let apply = || -> io::Result<Changed> {
            let incoming = change.incoming()?;
            let new = dist::installed(&incoming, &site)?;
            names.extend(new.iter().map(dist::Dist::key));
            let present = dist::installed(&folder, &site)?.into_iter();
            let (mut gone, staying): (Vec<_>, _) =
                present.partition(|it| names.contains(&it.key()));
            gone.extend(base::unshare_overlaid(venv.state(), &folder, &incoming, staying)?);
            scripts::point_at(&tree::make_folder(&incoming, "bin")?, venv.place())?;
            change.commit(&gone, || caller.strong_count() > 0)?;
            let packages =
                |dists: Vec<dist::Dist>| dists.into_iter().map(|it| it.package).collect();
            Ok(Changed { new: packages(new), gone: packages(gone) })
        };
        let changed = apply().context("the venv is unchanged")?;
        if !changed.gone.is_empty() {
            // Such as `bin/pip`, which goes with a pip that the venv had of its own.
            venv.repair()?;
        }
        Ok(changed)
    })
    .await
}
