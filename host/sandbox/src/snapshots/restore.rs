//! Putting another state in place of the present one, so that nothing is lost at any moment.

use std::{collections::HashSet, ffi::OsStr, fs, io, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{
    Present, apply,
    capture::Capture,
    compare,
    record::{self, Content, Record, VERSION},
    site::Site,
    store::Store,
    tree::{Hash, Node},
    with_store,
};
use crate::{
    Code, Error, Result, Sandbox, call::Snapshot, dispatch::blocking, error::About, packages::venv,
    sandbox::Core, state::State, view::name,
};

/// All that the next open needs to finish a restore. Paths are spelled as [`name::encode`] does.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    before: Content,
    target: Content,
    venv: String,
    unsaved: Vec<String>,
    fixed: Vec<String>,
}

/// Saves the present state under `label`, and replaces it with what `plan` makes of it. Returns the
/// snapshot of the old state, and whatever else `plan` had to say.
pub(super) async fn replace<T: Send + 'static>(
    sandbox: &Sandbox,
    label: String,
    plan: impl Fn(&Core, &mut Store, &Content) -> Result<(Content, T)> + Clone + Send + 'static,
) -> Result<(Snapshot, T)> {
    let site = Site::of(&sandbox.core)?;
    if !site.is_writable {
        let message = "the workspace is read-only, so it cannot be restored. Fork it instead";
        return Err(Error::new(Code::PermissionDenied, message));
    }
    let present = Present::hold(sandbox).await?;
    // A trial, so that a restore that cannot be done ends no run.
    let (trial, packages) = (plan.clone(), present.packages.clone());
    with_store(sandbox, move |core, store| {
        super::check_room(core, store)?;
        let nothing = store.put_tree(&Default::default()).about("the snapshots")?;
        let (target, _) =
            trial(core, store, &Content { workspace: nothing, venv: nothing, packages })?;
        check_python(core, store, target.venv)
    })
    .await?;
    let state = Arc::clone(&sandbox.core.state);
    let alone = blocking(move || state.alone()).await?;
    sandbox.core.enclosure.end_runs().await;

    with_store(sandbox, move |core, store| {
        let before = present.save(core, store, Some(label))?;
        let (target, more) = plan(core, store, &before.content)?;
        store.keep();
        let journal = Journal {
            version: VERSION,
            before: before.content.clone(),
            target,
            venv: name::encode(core.state.venv()),
            unsaved: site.unsaved.iter().map(name::encode).collect(),
            fixed: site.fixed.iter().map(name::encode).collect(),
        };
        record::write_json(&journal_path(&core.state), &journal)?;
        let applied = finish(&core.state, store, &site, &before.content, &journal.target);
        let repaired = venv::repair(core);
        drop((alone, present));
        applied.and(repaired).map_err(|error| {
            let message = format!("{error}. Snapshot {} has the state before", before.id);
            Error::new(error.code(), message)
        })?;
        Ok((before.describe(), more))
    })
    .await
}

/// Completes a restore that was killed halfway. Runs at each open, before anything is mounted.
/// Returns what the user must be told.
pub(crate) fn recover(state: &State, _: &crate::Options) -> Result<Vec<String>> {
    let Some(journal) = record::read_json(&journal_path(state))? else { return Ok(Vec::new()) };
    let Journal { before, mut target, venv, unsaved, fixed, .. } = journal;
    let paths = |paths: Vec<String>| paths.iter().map(|path| name::decode(path).into()).collect();
    let site = Site::unmounted(state, paths(unsaved), paths(fixed))?;
    let mut store = Store::open(state)?;
    let mut capture = Capture::new(state, &mut store);
    let present = capture.site(&site, before.packages.clone())?;
    if name::decode(&venv) != state.venv() {
        // This open names another venv, which the restore was not meant for.
        target.venv = present.venv;
    }
    let versions = [before.workspace, target.workspace];
    if has_more(capture.store, present.workspace, versions).about("the snapshots")? {
        capture.keep();
        Record::create(state, Some("before completing a restore".into()), present.clone())?;
    }
    finish(state, &store, &site, &present, &target).map(|()| Vec::new())
}

/// Applies the change and closes the journal, also after a failure: one that would come again must
/// not keep the sandbox from ever opening.
fn finish(state: &State, store: &Store, site: &Site, from: &Content, to: &Content) -> Result<()> {
    let applied = apply::site(store, site, from, to);
    let path = journal_path(state);
    fs::remove_file(&path).about(path.display())?;
    applied.map_err(|error| Error::new(error.code(), format!("restored all but {error}")))
}

/// Whether a tree has a file or link that neither version has, as when the user went on working.
fn has_more(store: &Store, tree: Hash, versions: [Hash; 2]) -> io::Result<bool> {
    let [one, other] = versions.map(|version| {
        let changes = compare::changes(store, version, tree)?.into_iter();
        let new =
            changes.filter(|it| matches!(it.new, Some(Node::File { .. } | Node::Link { .. })));
        io::Result::Ok(new.map(|change| change.path).collect::<HashSet<_>>())
    });
    Ok(!one?.is_disjoint(&other?))
}

fn journal_path(state: &State) -> PathBuf {
    record::home(state.folder()).join("restoring.json")
}

fn check_python(core: &Core, store: &Store, venv: Hash) -> Result<()> {
    match other_python(core, store, venv)? {
        Some(series) => Err(Error::new(
            Code::Unavailable,
            format!(
                "the snapshot's packages are for {series}, and this sandbox has Python {}. \
                 Fork the snapshot instead",
                core.python.version
            ),
        )),
        None => Ok(()),
    }
}

/// The series, such as `python3.12`, that a saved venv's packages need if it is not this sandbox's.
pub(super) fn other_python(core: &Core, store: &Store, venv: Hash) -> Result<Option<String>> {
    let mut needed = pythons(store, venv).about("the saved venv")?;
    let is_ours = |series: &String| core.python.site().iter().any(|part| part == series.as_str());
    Ok(if needed.iter().any(is_ours) { None } else { needed.pop() })
}

/// The series for which a saved venv has packages.
pub(super) fn pythons(store: &Store, venv: Hash) -> io::Result<Vec<String>> {
    let below = |listing: Option<Hash>, name: &str| {
        store.tree(store.tree(listing)?.get(OsStr::new(name)).and_then(Node::listing))
    };
    let mut found = Vec::new();
    for (name, node) in below(Some(venv), "lib")? {
        // The name is a run's or an archive's to choose, and the host may start a program by it.
        let Some(series) = name.to_str().filter(|name| is_series(name)) else { continue };
        let site = below(node.listing(), "site-packages")?;
        if site.keys().any(|name| name.as_encoded_bytes().ends_with(b"-info")) {
            found.push(series.into());
        }
    }
    Ok(found)
}

fn is_series(name: &str) -> bool {
    let minor = name.strip_prefix("python3.").or_else(|| name.strip_prefix("pypy3."));
    minor.is_some_and(|minor| minor.strip_suffix('t').unwrap_or(minor).parse::<u8>().is_ok())
}
