//! `wasi:filesystem`.

use wasmtime::component::Linker;

use super::Reach;
use crate::{backend::Backend, limits::Limits, store::Guest};

/// What one instance keeps for it.
pub(crate) struct State;

impl State {
    pub fn new(_: &Backend, _: Reach, _: &Limits) -> Self {
        Self
    }
}

pub(crate) fn add_to_linker(_: &mut Linker<Guest>) -> wasmtime::Result<()> {
    Ok(())
}
