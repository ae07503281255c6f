//! What marks an act as begun, so that one that is interrupted is not taken for whole.

use std::{io, path::PathBuf};

use runyard_contract::{Context, Result, name};
use runyard_snapshots::record::Records;
use runyard_state::{HomeFolders, Lock, OwnPath, State, presence_lock};

/// In the state folder of a fork under review, a link to where that folder goes if it is to be kept.
const KEEP_AT: &str = "review";
/// Where the state folder of a temporary sandbox has its workspace.
const WORKSPACE: &str = "workspace";

/// An empty file in the state folder, for an act that no later open can finish.
#[derive(Clone, Copy)]
pub(super) enum Marker {
    /// The workspace is being filled as a fork.
    Fork,
    /// Changes are being discarded, ahead of a restore.
    Discard,
}

impl Marker {
    pub fn set(self, state: &State) -> Result<()> {
        self.path(state).write("").context(state.folder().display())
    }

    pub fn clear(self, state: &State) -> Result<()> {
        self.path(state).remove_all()
    }

    pub fn notices(state: &State) -> Vec<String> {
        let notices = [
            (
                Self::Fork,
                "this workspace is a fork that was not finished. Delete it and fork again",
            ),
            (Self::Discard, "a restore stopped after it began to discard changes. Restore again"),
        ];
        let set = notices.into_iter().filter(|(marker, _)| marker.path(state).exists());
        set.map(|(_, notice)| notice.into()).collect()
    }

    fn path(self, state: &State) -> OwnPath {
        state.folder().join(match self {
            Self::Fork => "forking",
            Self::Discard => "discarding",
        })
    }
}

/// The place where a sandbox keeps the state folder of a fork whose work could not be saved.
pub(super) struct ReviewSlot {
    fork: OwnPath,
    slot: OwnPath,
}

impl ReviewSlot {
    /// Makes the place now, so that a move into it needs no free space.
    pub fn reserve(parent: &State, fork: &State) -> Result<Self> {
        let slot = reviews(parent.folder()).join(fork.id());
        slot.make_folder()?;
        fork.folder().join(KEEP_AT).link_to(&slot).context(fork.folder().display())?;
        Ok(Self { fork: fork.folder().clone(), slot })
    }

    /// Moves the fork's state here, and returns the new path of its workspace.
    pub fn keep(&self) -> io::Result<PathBuf> {
        self.fork.rename(&self.slot).map(|()| self.slot.join(WORKSPACE).to_path_buf())
    }

    /// Gives the place up, once the work is in a snapshot.
    pub fn release(&self) {
        let _ = self.fork.join(KEEP_AT).remove_file();
        let _ = self.slot.remove_empty_folder();
    }
}

/// Moves a state folder that no program has open to its [`ReviewSlot`], if it has one. Says whether
/// the folder holds such work, and so must not be removed.
pub(crate) fn keep_if_under_review(folder: &OwnPath) -> bool {
    let Ok(slot) = folder.join(KEEP_AT).link_target() else { return false };
    // The slot is gone if the user has deleted the parent's snapshots.
    !folder.rename(&slot).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Whether the state folder keeps, or has a place for, the work of a review.
pub(crate) fn has_reviews(folder: &OwnPath) -> bool {
    reviews(folder).entries().is_ok_and(|slots| !slots.is_empty())
}

/// Names the work of each review that did not finish.
pub(super) fn review_notices(state: &State) -> impl Iterator<Item = String> {
    kept_work(state.home(), state.folder()).into_iter().map(|work| {
        format!(
            "a review did not finish, and its work is in {work}. Move or delete that folder when \
             you have what you need"
        )
    })
}

/// The folders in which a state folder has such work, after keeping that of any review that was killed.
pub(super) fn kept_work(home: &HomeFolders, folder: &OwnPath) -> Vec<String> {
    let mut kept = Vec::new();
    for slot in reviews(folder).entries().into_iter().flatten() {
        let fork = home.sandbox(slot.file_name().unwrap_or_default());
        if fork.exists() {
            let Ok(Some(_unused)) = Lock::attempt(&presence_lock(&fork)) else { continue };
            keep_if_under_review(&fork);
        }
        let work = slot.join(WORKSPACE);
        match work.try_exists() {
            Ok(false) if !fork.exists() => _ = slot.remove_all(),
            Ok(false) => {}
            _ => kept.push(name::encode(&*work)),
        }
    }
    kept
}

fn reviews(folder: &OwnPath) -> OwnPath {
    Records::of(folder).home().join("reviews")
}
