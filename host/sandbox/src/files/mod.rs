//! The `files` interface.
//!
//! Every path goes through [`crate::view`], and each call does its work on a blocking thread.

mod chunks;
pub(crate) mod draft;
mod edit;
pub(crate) mod encoding;
mod entries;
mod glob;
mod grep;
mod lines;
mod lock;
mod nearest;
mod page;
mod read;
mod relocate;
mod remove;
mod search;
mod write;

use std::sync::Arc;

use crate::{
    Code, Error, Result, Sandbox,
    call::{
        Bytes, Edit, Entry, File, Found, Hits, Page, PageOptions, SearchOptions, Text, Transfer,
    },
    dispatch::blocking,
    sandbox::Core,
    view::{View, name},
};
use write::Existing;

/// The most bytes that one call reads, writes or edits whole.
const MAX_WHOLE: u64 = 128 << 20;

/// The most files in a batch.
const MAX_BATCH: usize = 10_000;

pub(crate) async fn workdir(sandbox: &Sandbox) -> Result<String> {
    Ok(name::encode(&sandbox.core.enclosure.view.workdir))
}

pub(crate) async fn stat(sandbox: &Sandbox, path: String) -> Result<Entry> {
    look(sandbox, move |view| entries::stat(view, &path)).await
}

pub(crate) async fn read_text(sandbox: &Sandbox, path: String) -> Result<Text> {
    look(sandbox, move |view| read::text(view, &path)).await
}

pub(crate) async fn read_bytes(sandbox: &Sandbox, path: String) -> Result<Bytes> {
    look(sandbox, move |view| read::bytes(view, &path).map(Bytes)).await
}

pub(crate) async fn read_range(
    sandbox: &Sandbox,
    path: String,
    offset: u64,
    length: u64,
) -> Result<Bytes> {
    look(sandbox, move |view| read::range(view, &path, offset, length).map(Bytes)).await
}

pub(crate) async fn read_page(
    sandbox: &Sandbox,
    path: String,
    options: PageOptions,
) -> Result<Page> {
    look(sandbox, move |view| page::read(view, &path, &options)).await
}

pub(crate) async fn write_text(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    write_bytes(sandbox, path, Bytes(content.into())).await
}

pub(crate) async fn write_bytes(sandbox: &Sandbox, path: String, content: Bytes) -> Result<()> {
    with_core(sandbox, move |core| write::file(core, &path, &content, Existing::Replace)).await
}

pub(crate) async fn create(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    with_core(sandbox, move |core| write::file(core, &path, content.as_bytes(), Existing::Refuse))
        .await
}

pub(crate) async fn make_directory(sandbox: &Sandbox, path: String) -> Result<()> {
    with_core(sandbox, move |core| write::folder(core, &path)).await
}

pub(crate) async fn replace(sandbox: &Sandbox, path: String, edits: Vec<Edit>) -> Result<u64> {
    with_core(sandbox, move |core| edit::file(core, &path, &edits)).await
}

pub(crate) async fn r#move(
    sandbox: &Sandbox,
    source: String,
    destination: String,
    overwrite: bool,
) -> Result<()> {
    let existing = if overwrite { Existing::Replace } else { Existing::Refuse };
    with_core(sandbox, move |core| relocate::path(core, &source, &destination, existing)).await
}

pub(crate) async fn delete(sandbox: &Sandbox, path: String, recursive: bool) -> Result<()> {
    with_core(sandbox, move |core| remove::path(core, &path, recursive)).await
}

pub(crate) async fn list(sandbox: &Sandbox, path: String) -> Result<Vec<Entry>> {
    look(sandbox, move |view| entries::list(view, &path)).await
}

pub(crate) async fn find(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    with_core(sandbox, move |core| search::find(&core.enclosure.view, &pattern, &options)).await
}

pub(crate) async fn glob(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    with_core(sandbox, move |core| search::glob(&core.enclosure.view, &pattern, &options)).await
}

pub(crate) async fn grep(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Hits> {
    with_core(sandbox, move |core| grep::search(&core.enclosure.view, &pattern, &options)).await
}

pub(crate) async fn upload(sandbox: &Sandbox, files: Vec<File>) -> Result<Vec<Transfer>> {
    check_batch(files.len())?;
    with_core(sandbox, move |core| {
        let upload = |File { path, content }| {
            let error = write::file(core, &path, &content, Existing::Replace).err();
            Transfer { path, content: None, error }
        };
        Ok(files.into_iter().map(upload).collect())
    })
    .await
}

pub(crate) async fn download(sandbox: &Sandbox, paths: Vec<String>) -> Result<Vec<Transfer>> {
    check_batch(paths.len())?;
    with_core(sandbox, move |core| Ok(read::batch(&core.enclosure.view, paths))).await
}

async fn with_core<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&Core) -> Result<T> + Send + 'static,
) -> Result<T> {
    let core = Arc::clone(&sandbox.core);
    blocking(move || work(&core)).await
}

/// Does work that only reads one path and waits for no lock. A caller that is not a task has a
/// thread of its own to block, and a small read takes less time than waking another.
async fn look<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&View) -> Result<T> + Send + 'static,
) -> Result<T> {
    if tokio::task::try_id().is_none() {
        // A loop of such calls must still let the caller's time limits and signals be seen.
        tokio::task::coop::consume_budget().await;
        return work(&sandbox.core.enclosure.view);
    }
    with_core(sandbox, move |core| work(&core.enclosure.view)).await
}

fn check_batch(files: usize) -> Result<()> {
    if files > MAX_BATCH {
        return Err(too_large(format!("a batch may have {MAX_BATCH} files at most. Split it")));
    }
    Ok(())
}

/// Refuses to handle more than [`MAX_WHOLE`] bytes at once. `instead` is the way out.
fn check_whole(path: &str, bytes: u64, instead: &str) -> Result<()> {
    if bytes > MAX_WHOLE {
        let limit = MAX_WHOLE >> 20;
        return Err(too_large(format!(
            "{path}: {bytes} bytes is past the limit of {limit} MiB for one call. {instead}"
        )));
    }
    Ok(())
}

fn too_large(message: String) -> Error {
    Error::new(Code::TooLarge, message)
}
