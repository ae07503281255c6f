//! Opening a new sandbox as a copy of another.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::Value;

use super::{
    orphans::Orphan,
    present::Source,
    scope,
    store::{
        Store, apply,
        capture::Capture,
        git::{self, GIT},
        record::{Content, Records},
        sweep,
        tree::{Hash, Node},
    },
    unfinished::Marker,
    venv::{other_python, pythons, with_own_base},
};
use crate::{
    Code, Error, Options, Result, Sandbox,
    dispatch::blocking,
    error::About,
    packages::base,
    sandbox::Core,
    state::State,
    view::{Folder, name},
};

/// What a fork is filled with.
pub(crate) struct Seed {
    parent: Arc<Core>,
    /// The sandbox that has the snapshot, if it is not the parent.
    orphan: Option<Orphan>,
    store: Store,
    content: Content,
    /// Whether the fork links to the snapshot's shared base, and has no copy of it.
    shares_base: bool,
}

impl Sandbox {
    /// Opens a new sandbox with a copy of this one's workspace and packages.
    ///
    /// It has this sandbox's options, but for those that `options` set. It is temporary unless they
    /// name a workspace, which must be empty. `venv`, `packages` and fixed host ports in `expose`
    /// are not passed on, nor are snapshots, scratch space and runs.
    pub async fn fork(&self, options: Options) -> Result<Sandbox> {
        self.fork_from(None, options).await
    }

    /// Like [`Sandbox::fork`], with the state that a snapshot saved. The snapshot is this sandbox's,
    /// or one of [`Home::orphaned_snapshots`](crate::Home::orphaned_snapshots).
    pub async fn fork_snapshot(&self, id: &str, options: Options) -> Result<Sandbox> {
        self.fork_from(Some(id.into()), options).await
    }

    async fn fork_from(&self, id: Option<String>, given: Options) -> Result<Sandbox> {
        self.core.check_open()?;
        let (parent, wanted) = (Arc::clone(&self.core), id.clone());
        let orphan = match wanted.filter(|id| !Records::of(parent.state.folder()).has(id)) {
            Some(id) => {
                let home = self.home().clone();
                blocking(move || Orphan::holding(&home, &id)).await?
            }
            None => None,
        };
        let source = Source::new(self, id).await?;
        let store =
            Store::acquire(orphan.as_ref().map_or(parent.state.folder(), Orphan::folder)).await?;
        let (seed, options) =
            blocking(move || Seed::new(parent, orphan, store, source, given)).await?;
        let fork = Sandbox::open_with(options, Some(seed)).await?;
        // What was denied to this handle alone stays denied.
        let by_option = self.core.options.deny.as_ref().map_or(0, Vec::len);
        let mut fork = fork.denying(self.caller.denied.iter().skip(by_option).copied());
        fork.caller.model = self.caller.model.clone();
        Ok(fork)
    }
}

impl Seed {
    /// Readies the fork's content in the store, and returns it with the fork's options.
    fn new(
        parent: Arc<Core>,
        orphan: Option<Orphan>,
        mut store: Store,
        source: Source,
        given: Options,
    ) -> Result<(Self, Options)> {
        for folder in [&given.workspace, &given.venv].into_iter().flatten() {
            check_empty(folder, &parent.state)?;
        }
        let shares_base = given.venv.is_none() && given.home.is_none();
        let mut options = inherit(&parent, given)?;
        let is_present = matches!(source, Source::Present(_));
        let mut capture = Capture::new(&mut store);
        let mut content = source.content(&parent, &mut capture)?;
        content.workspace = with_git(&parent, orphan.is_none(), &mut capture, &content)?;
        if !shares_base {
            let shared: Option<PathBuf> = match &orphan {
                Some(orphan) => orphan.base_packages(parent.state.home()),
                None => base::packages_of(&parent.state).map(|it| it.to_path_buf()),
            };
            content.venv = with_own_base(&mut capture, content.venv, shared.as_deref())?;
        }
        // The next fork then finds all in place, and no more than one such state is ever kept.
        if is_present && capture.keep() {
            // The fork does not depend on it, and the next delete reports what is wrong.
            let _ = sweep::sweep(&store, Some(&content));
        }
        if options.python.is_none() {
            let own = || parent.python.executable.to_string_lossy().into();
            options.python = Some(other_python(&parent, &store, content.venv)?.unwrap_or_else(own));
        }
        Ok((Self { parent, orphan, store, content, shares_base }, options))
    }

    /// Fills the workspace and venv of the sandbox that is being opened, before anything is mounted.
    pub(crate) fn plant(mut self, state: &State) -> Result<()> {
        let folders = scope::unmounted(state, Vec::new(), Vec::new());
        // An empty folder that was opened before has a venv already.
        let venv = Capture::new(&mut self.store).tree(&folders.venv, "the venv", Vec::new())?;
        if !pythons(&self.store, venv).about("the venv")?.is_empty() {
            let message = format!(
                "{} has packages already. Fork into a new folder",
                state.workspace().display()
            );
            return Err(Error::new(Code::NotEmpty, message));
        }
        match &self.orphan {
            _ if !self.shares_base => {}
            Some(orphan) => orphan.share_base(state.folder())?,
            None => base::share_with(&self.parent.state, state.own())?,
        }
        let workspace = self.store.put_tree(&Default::default()).about("the snapshots")?;
        let present = Content { workspace, venv, packages: Default::default(), git: None };
        Marker::Fork.set(state)?;
        apply::apply(&self.store, &folders, &present, &self.content)?;
        Marker::Fork.clear(state)
    }
}

fn check_empty(folder: &Path, parent: &State) -> Result<()> {
    let is_parents = folder.canonicalize().is_ok_and(|folder| folder == parent.workspace());
    if is_parents || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let message = format!("{} is in use. Fork into a new or empty folder", folder.display());
        return Err(Error::new(Code::NotEmpty, message));
    }
    Ok(())
}

/// The parent's options that make sense for a fork, with `given` over them.
fn inherit(parent: &Core, mut given: Options) -> Result<Options> {
    let mut own = parent.options.clone();
    (own.workspace, own.venv, own.packages, own.python) = (None, None, None, None);
    own.expose.iter_mut().for_each(|ports| ports.retain(|port| !port.contains(':')));
    for path in own.read_only.iter_mut().flatten() {
        if let Ok(below) = Path::new(&name::decode(path)).strip_prefix(parent.state.workspace()) {
            *path = name::encode(Path::new(".").join(below));
        }
    }
    // Merged as JSON, so that an option added later needs no line here. JSON holds only UTF-8 paths.
    let paths = (
        given.workspace.take(),
        given.venv.take(),
        given.home.take().or(own.home.take()),
        given.mounts.take().or(own.mounts.take()),
    );
    let mut fields = serde_json::Map::new();
    for options in [own, given] {
        if let Value::Object(set) = serde_json::to_value(options).about("the options")? {
            fields.extend(set);
        }
    }
    let mut options: Options = serde_json::from_value(fields.into()).about("the options")?;
    (options.workspace, options.venv, options.home, options.mounts) = paths;
    Ok(options)
}

/// The saved workspace with the `.git` that a restore would leave it with: its own, or else the
/// parent's present one, if it `is_parents` workspace. A `.git` that is a file or link names the
/// parent's own repository, so it is left out.
fn with_git(
    parent: &Core,
    is_parents: bool,
    capture: &mut Capture<'_>,
    content: &Content,
) -> Result<Hash> {
    let has_its_own = match git::get(capture.store, content.workspace).about("the snapshots")? {
        Some(Node::Unsaved) => false,
        saved if content.git.is_some() => matches!(saved, Some(Node::Folder { .. })),
        _ => scope::grants_git(parent),
    };
    if has_its_own {
        return Ok(content.workspace);
    }
    let present = Folder::of(&scope::of(parent)?.workspace).and_then(|top| top.enter(GIT.as_ref()));
    let present = present.ok().filter(|_| is_parents);
    let listing = present.map(|git| capture.tree(git, GIT, Vec::new())).transpose()?;
    let node = listing.map(|listing| Node::Folder { mode: 0o755, listing });
    git::set(capture.store, content.workspace, node).about("the snapshots")
}
