//! `runyard plugin document`.

use std::{io::Write, os::fd::AsFd, path::Path};

use anyhow::{Context as _, ensure};
use runyard_fs::Draft;
use runyard_state::Trust;
use runyard_wasm::Description;
use rustix::fs::{Mode, fchmod, fstat};
use serde_json::json;

use crate::commands::Context;

pub fn run(context: &Context, file: &Path, wit: &Path) -> anyhow::Result<()> {
    let (component, shown) = (runyard_wasm::document(file, wit)?, file.display().to_string());
    let description = runyard_wasm::inspect_bytes(&component)?;
    let (documented, functions) = (count_documented(&description), description.tools.len());
    ensure!(
        documented > 0 || count_documented(&runyard_wasm::inspect(file)?) == 0,
        "{} has docs for no function of {shown}, which keeps its own. Give its package to --wit",
        wit.display()
    );
    replace(file, &component).context(shown.clone())?;
    context.show(&json!({"path": shown, "documented": documented, "functions": functions}), |_| {
        format!("{shown} has docs for {documented} of its {functions} functions.\n")
    })
}

fn count_documented(description: &Description) -> usize {
    description.tools.iter().filter(|tool| !tool.description.is_empty()).count()
}

/// Gives a file new content, whole or not at all.
fn replace(file: &Path, content: &[u8]) -> anyhow::Result<()> {
    let trust = Trust::of_user()?;
    let old = trust.hold(file)?;
    let (folder, name) = trust.parent(old.path())?;
    let mode = Mode::from_raw_mode(fstat(&old)?.st_mode) - Mode::SUID - Mode::SGID;
    let mut draft = Draft::new(folder.as_fd(), mode)?;
    draft.file.write_all(content)?;
    fchmod(&draft.file, mode)?;
    draft.file.sync_all()?;
    Ok(draft.replace(&name)?)
}
