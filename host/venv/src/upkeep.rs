//! What `gc` does for venvs.

use runyard_contract::Result;
use runyard_state::HomeFolders;

use crate::{base, cache::Cache};

/// Frees the installers' cache and the bases that no sandbox uses, and returns the bytes freed.
/// What is in use stays. Blocks.
pub fn collect_garbage(home: &HomeFolders) -> Result<u64> {
    Ok(Cache::clear(home)? + base::collect_garbage(home)?)
}
