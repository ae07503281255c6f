//! What the tools that change files need beside the view.

use runyard_contract::Result;
use runyard_state::Lock;

use crate::view::View;

/// The right to change the files of a view.
pub(super) struct Writer<'a> {
    pub view: &'a View,
    /// Waits for the lock of this name, which all programs with this view share.
    pub lock: &'a dyn Fn(&str) -> Result<Lock>,
    /// Counts more bytes against the limit on disk space, or fails if they do not fit.
    pub reserve_disk: &'a dyn Fn(u64) -> Result<()>,
}
