//! Opening a new sandbox as a copy of another.

use std::{path::Path, sync::Arc};

use runyard_contract::{Code, Context, Error, Result, name};
use runyard_fs::Folder;
use runyard_snapshots::{
    Store, apply,
    capture::Capture,
    git::{self, GIT},
    record::{Content, Records},
    sweep,
    tree::{Hash, Node},
};
use runyard_state::{OwnPath, State, blocking};
use runyard_venv::base;
use serde_json::Value;

use super::{
    orphans,
    present::Source,
    scope,
    unfinished::Marker,
    venv::{other_python, pythons, with_own_base},
};
use crate::{Options, Sandbox, dispatch::Action, mounts::below_workspace, sandbox::Core};

/// What a fork is filled with.
pub(crate) struct ForkContent {
    parent: Arc<Core>,
    /// The state folder that has the snapshot: the parent's, or that of a workspace that is gone.
    source: OwnPath,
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
        let action = Action::Fork { snapshot: id.clone() };
        let fork = async {
            let (parent, wanted) = (Arc::clone(&self.core), id.clone());
            let own = parent.state.folder().clone();
            let folder = match wanted.filter(|id| !Records::of(&own).has(id)) {
                Some(id) => {
                    let home = parent.state.home().clone();
                    blocking(move || orphans::holding(&home, &id)).await?.unwrap_or(own)
                }
                None => own,
            };
            let source = Source::new(self, id).await?;
            let store = Store::acquire(&folder).await?;
            let (content, options) =
                blocking(move || ForkContent::new(parent, folder, store, source, given)).await?;
            Ok(Sandbox::open_with(options, Some(content)).await?.inheriting(self))
        };
        self.act(action, fork).await
    }
}

impl ForkContent {
    /// Readies the fork's content in the store, and returns it with the fork's options.
    fn new(
        parent: Arc<Core>,
        folder: OwnPath,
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
        content.workspace =
            with_git(&parent, folder == *parent.state.folder(), &mut capture, &content)?;
        if !shares_base {
            let shared = base::packages_of(parent.state.home(), &folder);
            content.venv = with_own_base(&mut capture, content.venv, shared.as_ref())?;
        }
        // The next fork then finds all in place, and no more than one such state is ever kept.
        if is_present && capture.keep() {
            // The fork does not depend on it, and the next delete reports what is wrong.
            let _ = sweep::sweep(&store, Some(&content));
        }
        if options.python.is_none() {
            let own = || parent.venv.python().executable.to_string_lossy().into();
            options.python = Some(other_python(&parent, &store, content.venv)?.unwrap_or_else(own));
        }
        Ok((Self { parent, source: folder, store, content, shares_base }, options))
    }

    /// The sandbox that is being forked.
    pub(crate) fn parent(&self) -> &Core {
        &self.parent
    }

    /// Fills the workspace and venv of the sandbox that is being opened, before anything is mounted.
    pub(crate) fn write(mut self, state: &State) -> Result<()> {
        let folders = scope::unmounted(state, Vec::new(), Vec::new());
        // An empty folder that was opened before has a venv already.
        let venv = Capture::new(&mut self.store).tree(&folders.venv, "the venv", Vec::new())?;
        if !pythons(&self.store, venv).context("the venv")?.is_empty() {
            let message = format!(
                "{} has packages already. Fork into a new folder",
                state.workspace().path().display()
            );
            return Err(Error::new(Code::NotEmpty, message));
        }
        if self.shares_base {
            base::share_with(state.home(), &self.source, state.folder())?;
        }
        let workspace = self.store.put_tree(&Default::default()).context("the snapshots")?;
        let present = Content { workspace, venv, packages: Default::default(), git: None };
        state.before_write()?;
        Marker::Fork.set(state)?;
        apply::apply(&self.store, &folders, &present, &self.content)?;
        Marker::Fork.clear(state)
    }
}

fn check_empty(folder: &Path, parent: &State) -> Result<()> {
    let held = match parent.trust().hold(folder) {
        Err(error) if error.code() == Code::NotFound => return Ok(()),
        held => held?,
    };
    if held.path() == parent.workspace().path() || held.names().is_ok_and(|names| !names.is_empty())
    {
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
    // A venv in the workspace is not copied as a part of it.
    let (workspace, venv) = (parent.state.workspace().path(), parent.state.venv().path());
    let is_in_venv = |path: &String| {
        venv != workspace
            && venv.starts_with(workspace)
            && below_workspace(path, workspace).is_ok_and(|it| workspace.join(it).starts_with(venv))
    };
    own.read_only.iter_mut().for_each(|paths| paths.retain(|path| !is_in_venv(path)));
    for path in own.read_only.iter_mut().flatten() {
        if let Ok(below) =
            Path::new(&name::decode(path)).strip_prefix(parent.state.workspace().path())
        {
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
        if let Value::Object(set) = serde_json::to_value(options).context("the options")? {
            fields.extend(set);
        }
    }
    let mut options: Options = serde_json::from_value(fields.into()).context("the options")?;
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
    let has_its_own = match git::get(capture.store, content.workspace).context("the snapshots")? {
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
    git::set(capture.store, content.workspace, node).context("the snapshots")
}
