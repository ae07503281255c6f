//! What binary wheels need on NixOS.

use crate::{Options, Result, state::Home, system::Environment, view::Layout};

/// On NixOS, adds the store and the libraries that wheels expect. Blocks.
pub(super) fn extend(
    _layout: &mut Layout,
    _env: &mut Environment,
    _home: &Home,
    _options: &Options,
) -> Result<()> {
    Ok(())
}
