//! What marks an act as begun, so that one that is interrupted is not taken for whole.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use super::store::record::Records;
use crate::{
    Result,
    error::About,
    state::{BOXES, Lock, State, make_private, remove_tree},
    view::name,
};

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
        File::create(self.path(state)).map(drop).about(state.folder().display())
    }

    pub fn clear(self, state: &State) -> Result<()> {
        remove_tree(&self.path(state)).about(state.folder().display())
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

    fn path(self, state: &State) -> PathBuf {
        state.folder().join(match self {
            Self::Fork => "forking",
            Self::Discard => "discarding",
        })
    }
}

/// The place where a sandbox keeps the state folder of a fork whose work could not be saved.
pub(super) struct ReviewSlot {
    fork: PathBuf,
    slot: PathBuf,
}

impl ReviewSlot {
    /// Makes the place now, so that a move into it needs no free space.
    pub fn reserve(parent: &State, fork: &State) -> Result<Self> {
        let slot = reviews(parent.folder()).join(fork.id());
        make_private(&slot)?;
        symlink(&slot, fork.folder().join(KEEP_AT)).about(fork.folder().display())?;
        Ok(Self { fork: fork.folder().into(), slot })
    }

    /// Moves the fork's state here, and returns the new path of its workspace.
    pub fn keep(&self) -> io::Result<PathBuf> {
        fs::rename(&self.fork, &self.slot).map(|()| self.slot.join(WORKSPACE))
    }

    /// Gives the place up, once the work is in a snapshot.
    pub fn release(&self) {
        let _ = fs::remove_file(self.fork.join(KEEP_AT));
        let _ = fs::remove_dir(&self.slot);
    }
}

/// Moves a state folder that no program has open to its [`ReviewSlot`], if it has one. Says whether
/// the folder holds such work, and so must not be removed.
pub(crate) fn keep_if_under_review(folder: &Path) -> bool {
    let Ok(slot) = fs::read_link(folder.join(KEEP_AT)) else { return false };
    // The slot is gone if the user has deleted the parent's snapshots.
    !fs::rename(folder, slot).is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Whether the state folder keeps, or has a place for, the work of a review.
pub(super) fn has_reviews(folder: &Path) -> bool {
    fs::read_dir(reviews(folder)).is_ok_and(|mut slots| slots.next().is_some())
}

/// Names the work of each review that did not finish, after keeping that of any that was killed.
pub(super) fn review_notices(state: &State) -> Vec<String> {
    let mut notices = Vec::new();
    for slot in fs::read_dir(reviews(state.folder())).into_iter().flatten().flatten() {
        let fork = state.home().state().join(BOXES).join(slot.file_name());
        if fork.exists() {
            let Ok(Some(_unused)) = Lock::attempt(&fork.join("open.lock")) else { continue };
            keep_if_under_review(&fork);
        }
        let work = slot.path().join(WORKSPACE);
        match work.try_exists() {
            Ok(false) if !fork.exists() => _ = remove_tree(&slot.path()),
            Ok(false) => {}
            _ => notices.push(format!(
                "a review did not finish, and its work is in {}. Move or delete that folder when \
                 you have what you need",
                name::encode(work)
            )),
        }
    }
    notices
}

fn reviews(folder: &Path) -> PathBuf {
    Records::of(folder).home().join("reviews")
}
