//! The `interpreter` interface.
#![allow(unused_variables)]

use crate::{Code, Error, Result, Sandbox, call::*};

pub(crate) async fn run(sandbox: &Sandbox, code: String, options: CellOptions) -> Result<Cell> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn restart(sandbox: &Sandbox) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

/// What an open sandbox keeps for this interface.
#[derive(Default)]
pub(crate) struct Session {}
