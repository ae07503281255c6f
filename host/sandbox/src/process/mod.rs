//! The `process` interface.
#![allow(unused_variables)]

use crate::{Code, Error, Result, Sandbox, call::*};

pub(crate) async fn run(
    sandbox: &Sandbox,
    program: Program,
    options: RunOptions,
) -> Result<Outcome> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn spawn(sandbox: &Sandbox, program: Program, options: RunOptions) -> Result<u32> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_text(sandbox: &Sandbox, handle: u32, wait_ms: u64) -> Result<TextOutput> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn read_bytes(sandbox: &Sandbox, handle: u32, wait_ms: u64) -> Result<ByteOutput> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn write(sandbox: &Sandbox, handle: u32, data: Bytes) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn close_input(sandbox: &Sandbox, handle: u32) -> Result<()> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn wait(
    sandbox: &Sandbox,
    handle: u32,
    wait_ms: Option<u64>,
) -> Result<Option<Outcome>> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

pub(crate) async fn kill(sandbox: &Sandbox, handle: u32) -> Result<Outcome> {
    Err(Error::new(Code::Unavailable, "not built yet"))
}

/// What an open sandbox keeps for this interface.
#[derive(Default)]
pub(crate) struct Session {}

/// A command to start in an enclosure.
#[derive(Debug, Default)]
pub(crate) struct Launch {
    /// The executable, by path or by its name on `PATH`, and its arguments.
    pub argv: Vec<std::ffi::OsString>,
    /// Variables beside the enclosure's own.
    pub env: crate::system::Environment,
    /// The working folder, if not the view's.
    pub cwd: Option<std::path::PathBuf>,
    pub timeout: Option<std::time::Duration>,
    pub merge_output: bool,
}

impl Launch {
    pub fn new(argv: impl IntoIterator<Item = impl Into<std::ffi::OsString>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}
