//! One opening of a sandbox's state folder.

use std::sync::{
    Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
    atomic::{AtomicBool, Ordering},
};

use runyard_contract::{Context, Error, Result};

use crate::{
    boxes::{busy, gate_lock, pass_gate, presence_lock, sandbox_id},
    held::Held,
    home::HomeFolders,
    lock::Lock,
    manifest::Manifest,
    named::{Named, Paths},
    own::OwnPath,
    random::random_id,
    threads::lock,
    trust::Trust,
};

const SCRATCH: &str = "fs";

/// One opening of a state folder.
#[derive(Debug)]
pub struct State {
    home: HomeFolders,
    id: String,
    folder: OwnPath,
    workspace: Held,
    venv: Held,
    mounts: Vec<Held>,
    trust: Trust,
    temporary: bool,
    closing: AtomicBool,
    /// Whether [`State::before_write`] has succeeded.
    is_recorded: AtomicBool,
    /// How many restores have begun. Each holds this alone, and changes to files share it.
    restores: RwLock<u64>,
    /// Shared by all who have the sandbox open.
    presence: Lock,
    /// Held until the open is complete, so that no two programs set the folder up at once.
    gate: Mutex<Option<Lock>>,
}

impl State {
    /// Finds or makes the state of a workspace. A fork distrusts all that its `parent` does. Blocks
    /// while another program opens or restores the sandbox.
    pub fn open(paths: &Paths<'_>, parent: Option<&Trust>) -> Result<Self> {
        let home = HomeFolders::locate(paths.home)?;
        let mut trust = Trust::of(&home)?;
        parent.into_iter().for_each(|parent| trust.inherit(parent));
        let Named { workspace, venv, mounts } = Named::hold(paths, &home, &mut trust)?;
        let id = workspace.as_ref().map_or_else(random_id, sandbox_id)?;
        let folder = home.sandbox(&id);
        let gate = pass_gate(&folder)?;
        let presence = Lock::share(&presence_lock(&folder))?;
        if Manifest::read(&folder)?.is_none() {
            Manifest::new(workspace.as_ref().map(Held::path)).write(&folder)?;
        }
        let make = |name| {
            let path = folder.join(name);
            path.make_ordinary_folder().and_then(|()| path.hold())
        };
        folder.join(SCRATCH).make_ordinary_folder()?;
        Ok(Self {
            temporary: workspace.is_none(),
            workspace: workspace.map_or_else(|| make("workspace"), Ok)?,
            venv: venv.map_or_else(|| make("venv"), Ok)?,
            closing: false.into(),
            is_recorded: false.into(),
            restores: RwLock::default(),
            gate: Mutex::new(Some(gate)),
            mounts,
            trust,
            home,
            id,
            folder,
            presence,
        })
    }

    /// Lets other programs open the sandbox.
    pub fn opened(&self) {
        lock(&self.gate).take();
    }

    /// Says that nothing will write the workspace, so that other sandboxes may go on trusting it.
    pub fn spare_workspace(&mut self) {
        self.trust.spare(&self.workspace);
    }

    /// Tells other sandboxes what this one can write. This comes before every run, and before any
    /// change that an agent has a say in. Only the first call does work, and may block briefly.
    pub fn before_write(&self) -> Result<()> {
        if !self.is_recorded.load(Ordering::Acquire) {
            self.trust.record()?;
            self.is_recorded.store(true, Ordering::Release);
        }
        Ok(())
    }

    /// Keeps a restore from starting while the result lives, which says how many there have been.
    /// A change made in the midst of one would be neither saved nor kept. Blocks.
    pub fn between_restores(&self) -> RwLockReadGuard<'_, u64> {
        self.restores.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the changes that are under way, and holds others back while the result lives.
    pub fn begin_restore(&self) -> RwLockWriteGuard<'_, u64> {
        let mut count = self.restores.write().unwrap_or_else(PoisonError::into_inner);
        *count += 1;
        count
    }

    /// What this sandbox and the user's others can write.
    pub fn trust(&self) -> &Trust {
        &self.trust
    }

    /// Where all sandboxes' state and the caches live.
    pub fn home(&self) -> &HomeFolders {
        &self.home
    }

    /// A name that stays the same each time this workspace is opened.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// This sandbox's state folder.
    pub fn folder(&self) -> &OwnPath {
        &self.folder
    }

    /// The workspace on the host.
    pub fn workspace(&self) -> &Held {
        &self.workspace
    }

    /// The venv on the host.
    pub fn venv(&self) -> &Held {
        &self.venv
    }

    /// The sources of the mounts, in the order in which they were named.
    pub fn mounts(&self) -> &[Held] {
        &self.mounts
    }

    /// The scratch space, which runs can write.
    pub fn scratch(&self) -> OwnPath {
        self.folder.join(SCRATCH)
    }

    /// The file behind the sandbox's lock of this name, to take with [`Lock`].
    pub fn lock_path(&self, name: &str) -> OwnPath {
        self.folder.join(format!("{name}.lock"))
    }

    /// Keeps other programs from opening the sandbox while the result lives, or fails with `busy`
    /// if one has it open. Blocks, and may not be called before [`State::opened`].
    pub fn alone(&self) -> Result<Lock> {
        let gate = Lock::wait(&gate_lock(&self.folder))?;
        self.check_alone().map(|()| gate)
    }

    /// Fails with `busy` if another program has the sandbox open. The caller holds the gate, as an
    /// open does until [`State::opened`].
    pub fn check_alone(&self) -> Result<()> {
        let alone = self.presence.try_alone();
        self.presence.back_to_shared().context(self.folder.display())?;
        if alone.context(self.folder.display())? { Ok(()) } else { Err(busy()) }
    }

    /// Whether the sandbox goes on close.
    pub fn is_temporary(&self) -> bool {
        self.temporary
    }

    /// Has [`State::check_open`] fail from now on.
    pub fn begin_closing(&self) {
        self.closing.store(true, Ordering::Relaxed);
    }

    /// Fails if the sandbox is closed, or is being closed.
    pub fn check_open(&self) -> Result<()> {
        if self.closing.load(Ordering::Relaxed) { Err(Error::closed()) } else { Ok(()) }
    }

    /// Gives the state up, and deletes it if it is temporary. No run may be left.
    pub fn close(&self) {
        if self.temporary && self.presence.is_owned() {
            self.home.discard(&self.folder);
        }
        self.presence.release();
    }
}

impl Drop for State {
    fn drop(&mut self) {
        self.close();
    }
}
