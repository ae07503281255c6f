//! The `process` interface.

mod capture;
mod child;
mod handles;
mod launch;
mod streams;
mod warm;

use std::{sync::Arc, time::Duration};

pub(crate) use capture::Capture;
pub(crate) use child::{Child, Shared};
pub(crate) use launch::{Input, Launch, variables};

use crate::{
    Result, Sandbox,
    call::{ByteOutput, Bytes, Outcome, Program, RunOptions, TextOutput},
};

/// What an open sandbox keeps for this interface.
#[derive(Default)]
pub(crate) struct Session {
    background: handles::Handles,
    pub warm: warm::Slot,
}

pub(crate) async fn run(
    sandbox: &Sandbox,
    program: Program,
    options: RunOptions,
) -> Result<Outcome> {
    let core = &sandbox.core;
    let is_python = matches!(program, Program::File(_) | Program::Module(_) | Program::Source(_));
    let launch = Launch::of(core, program, options)?;
    if is_python {
        core.process.warm.run(core, launch).await
    } else {
        core.enclosure.run(launch).await
    }
}

pub(crate) async fn spawn(
    sandbox: &Sandbox,
    program: Program,
    mut options: RunOptions,
) -> Result<u32> {
    let core = &sandbox.core;
    let (lossless, keeps_input) = (options.lossless.unwrap_or(false), options.input.is_none());
    options.timeout_ms.get_or_insert(0);
    let mut launch = Launch { lossless, background: true, ..Launch::of(core, program, options)? };
    if keeps_input {
        launch.input = Input::Open;
    }
    let place = core.process.background.reserve()?;
    Ok(place.fill(core.enclosure.spawn(launch).await?))
}

pub(crate) async fn read_text(sandbox: &Sandbox, handle: u32, wait_ms: u64) -> Result<TextOutput> {
    Ok(child(sandbox, handle)?.read_text(Duration::from_millis(wait_ms)).await)
}

pub(crate) async fn read_bytes(sandbox: &Sandbox, handle: u32, wait_ms: u64) -> Result<ByteOutput> {
    Ok(child(sandbox, handle)?.read_bytes(Duration::from_millis(wait_ms)).await)
}

pub(crate) async fn write(sandbox: &Sandbox, handle: u32, data: Bytes) -> Result<()> {
    child(sandbox, handle)?.write(&data).await
}

pub(crate) async fn close_input(sandbox: &Sandbox, handle: u32) -> Result<()> {
    child(sandbox, handle)?.close_input().await;
    Ok(())
}

pub(crate) async fn wait(
    sandbox: &Sandbox,
    handle: u32,
    wait_ms: Option<u64>,
) -> Result<Option<Outcome>> {
    let patience = wait_ms.map_or(Duration::MAX, Duration::from_millis);
    Ok(tokio::time::timeout(patience, child(sandbox, handle)?.wait()).await.ok())
}

pub(crate) async fn kill(sandbox: &Sandbox, handle: u32) -> Result<Outcome> {
    let child = child(sandbox, handle)?;
    child.kill().await;
    Ok(child.wait().await)
}

fn child(sandbox: &Sandbox, handle: u32) -> Result<Arc<Child>> {
    sandbox.core.process.background.get(handle)
}
