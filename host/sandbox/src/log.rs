//! The `log` interface.

use crate::{Result, Sandbox};

/// Observers see the call itself, so nothing is left to do.
pub(crate) async fn info(_: &Sandbox, _message: String) -> Result<()> {
    Ok(())
}
