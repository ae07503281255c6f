//! Opening a new sandbox as a copy of another.

use std::{ffi::OsStr, fs, path::Path, sync::Arc};

use serde_json::Value;

use super::{
    Source, apply,
    capture::Capture,
    record::Content,
    restore::{other_python, pythons},
    site::{GIT, Site},
    store::Store,
    tree::{Hash, Node},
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
    store: Store,
    content: Content,
    /// Whether the fork links to the parent's shared base, and has no copy of it.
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

    /// Like [`Sandbox::fork`], with the state that a snapshot saved.
    pub async fn fork_snapshot(&self, id: &str, options: Options) -> Result<Sandbox> {
        self.fork_from(Some(id.into()), options).await
    }

    async fn fork_from(&self, id: Option<String>, given: Options) -> Result<Sandbox> {
        self.core.check_open()?;
        let (parent, source) = (Arc::clone(&self.core), Source::new(self, id).await?);
        let store = Store::acquire(&parent.state).await?;
        let (seed, options) = blocking(move || Seed::new(parent, store, source, given)).await?;
        let fork = Sandbox::open_with(options, Some(seed)).await?;
        // What was denied to this handle alone stays denied.
        let by_option = self.core.options.deny.as_ref().map_or(0, Vec::len);
        let mut fork = fork.denying(self.caller.denied.iter().skip(by_option).copied());
        fork.caller.model = self.caller.model.clone();
        Ok(fork)
    }
}

impl Seed {
    /// Readies the fork's content in the parent's store, and returns it with the fork's options.
    fn new(
        parent: Arc<Core>,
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
        let mut capture = Capture::new(&parent.state, &mut store);
        let mut content = source.content(&parent, &mut capture)?;
        content.workspace = with_git(&parent, &mut capture, content.workspace)?;
        if !shares_base {
            content.venv = capture.with_own_base(content.venv)?;
        }
        // The next fork then finds all in place, and no more than one such state is ever kept.
        if is_present && capture.keep() {
            store.sweep(&parent.state, Some(&content))?;
        }
        if options.python.is_none() {
            let own = || parent.python.executable.to_string_lossy().into();
            options.python = Some(other_python(&parent, &store, content.venv)?.unwrap_or_else(own));
        }
        Ok((Self { parent, store, content, shares_base }, options))
    }

    /// Fills the workspace and venv of the sandbox that is being opened, before anything is mounted.
    pub(crate) fn plant(mut self, state: &State) -> Result<()> {
        let site = Site::unmounted(state, Vec::new(), Vec::new())?;
        // An empty folder that was opened before has a venv already.
        let venv = Capture::new(&self.parent.state, &mut self.store).tree(
            &site.venv,
            "the venv",
            Vec::new(),
        )?;
        if !pythons(&self.store, venv).about("the venv")?.is_empty() {
            let message = format!(
                "{} has packages already. Fork into a new folder",
                state.workspace().display()
            );
            return Err(Error::new(Code::NotEmpty, message));
        }
        if self.shares_base {
            base::share_with(&self.parent.state, state.own())?;
        }
        let workspace = self.store.put_tree(&Default::default()).about("the snapshots")?;
        let present = Content { workspace, venv, packages: Default::default() };
        apply::site(&self.store, &site, &present, &self.content)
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

/// Gives a saved workspace the parent's present `.git` folder, where a restore would leave that in
/// place. A `.git` that is a file or link names the parent's own repository, so it is left out.
fn with_git(parent: &Core, capture: &mut Capture<'_>, workspace: Hash) -> Result<Hash> {
    let mut tree = capture.store.tree(workspace).about("the snapshots")?;
    let site = Site::of(parent)?;
    let is_protected = site.unsaved.iter().any(|path| path == GIT);
    if !is_protected && tree.get(OsStr::new(GIT)) != Some(&Node::Unsaved) {
        return Ok(workspace);
    }
    tree.remove(OsStr::new(GIT));
    if let Ok(git) = Folder::of(&site.workspace).and_then(|top| top.enter(GIT.as_ref())) {
        let listing = capture.tree(git, GIT, Vec::new())?;
        tree.insert(GIT.into(), Node::Folder { mode: 0o755, listing });
    }
    capture.store.put_tree(&tree).about("the snapshots")
}
