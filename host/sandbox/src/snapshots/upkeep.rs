//! What `reset` and `gc` need of snapshots.

use runyard_snapshots::{Store, record::Records, sweep};
use runyard_state::OwnPath;

use super::unfinished;

/// Whether the state folder holds a snapshot, or the work of a review.
pub(crate) fn exist(folder: &OwnPath) -> bool {
    // What cannot be listed must not be taken for nothing.
    !Records::of(folder).ids().is_ok_and(|ids| ids.is_empty()) || unfinished::has_reviews(folder)
}

/// Frees what the state folder's store holds for no snapshot, unless the store is in use. Blocks.
pub(crate) fn collect_garbage(folder: &OwnPath) {
    if Records::of(folder).home().exists()
        && let Ok(Some(store)) = Store::attempt(folder)
    {
        // A store that cannot be read may be a newer release's, and is not this one's to judge.
        let _ = sweep::sweep(&store, None);
    }
}
