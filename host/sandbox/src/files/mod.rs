//! The `files` interface.
//!
//! Every path goes through [`crate::view`], and each call does its work on a blocking thread.
//! Only this file knows the sandbox: the tools take a `View`, or a `Writer` if they change files.

mod bookmarks;
mod chunks;
mod deadline;
pub(crate) mod draft;
mod edit;
pub(crate) mod encoding;
mod entries;
mod glob;
mod grep;
mod limits;
mod lines;
mod lock;
mod nearest;
mod page;
mod pattern;
mod read;
mod relocate;
mod remove;
mod search;
mod write;
mod writer;

use std::sync::Arc;

use crate::{
    Result, Sandbox,
    call::{
        Bytes, Edit, Entry, File, Found, Hits, Page, PageOptions, SearchOptions, Text, Transfer,
    },
    dispatch::blocking,
    state::Lock,
    view::{View, name},
};
use deadline::Cancellation;
use limits::check_batch;
use write::Existing;
use writer::Writer;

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
    let (cancellation, _guard) = Cancellation::guarded();
    look(sandbox, move |view| page::read(view, &path, &options, &cancellation)).await
}

pub(crate) async fn write_text(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    write_bytes(sandbox, path, Bytes(content.into())).await
}

pub(crate) async fn write_bytes(sandbox: &Sandbox, path: String, content: Bytes) -> Result<()> {
    change(sandbox, move |writer| write::file(writer, &path, &content, Existing::Replace)).await
}

pub(crate) async fn create(sandbox: &Sandbox, path: String, content: String) -> Result<()> {
    change(sandbox, move |writer| write::file(writer, &path, content.as_bytes(), Existing::Refuse))
        .await
}

pub(crate) async fn make_directory(sandbox: &Sandbox, path: String) -> Result<()> {
    change(sandbox, move |writer| write::folder(writer, &path)).await
}

pub(crate) async fn replace(sandbox: &Sandbox, path: String, edits: Vec<Edit>) -> Result<u64> {
    change(sandbox, move |writer| edit::file(writer, &path, &edits)).await
}

pub(crate) async fn r#move(
    sandbox: &Sandbox,
    source: String,
    destination: String,
    overwrite: bool,
) -> Result<()> {
    let existing = if overwrite { Existing::Replace } else { Existing::Refuse };
    change(sandbox, move |writer| relocate::path(writer, &source, &destination, existing)).await
}

pub(crate) async fn delete(sandbox: &Sandbox, path: String, recursive: bool) -> Result<()> {
    change(sandbox, move |writer| remove::path(writer, &path, recursive)).await
}

pub(crate) async fn list(sandbox: &Sandbox, path: String) -> Result<Vec<Entry>> {
    look(sandbox, move |view| entries::list(view, &path)).await
}

pub(crate) async fn find(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    scan(sandbox, move |view, cancellation| search::find(view, &pattern, &options, cancellation))
        .await
}

pub(crate) async fn glob(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Found> {
    scan(sandbox, move |view, cancellation| search::glob(view, &pattern, &options, cancellation))
        .await
}

pub(crate) async fn grep(
    sandbox: &Sandbox,
    pattern: String,
    options: SearchOptions,
) -> Result<Hits> {
    scan(sandbox, move |view, cancellation| grep::search(view, &pattern, &options, cancellation))
        .await
}

pub(crate) async fn upload(sandbox: &Sandbox, files: Vec<File>) -> Result<Vec<Transfer>> {
    check_batch(files.len())?;
    change(sandbox, move |writer| {
        let upload = |File { path, content }| {
            let error = write::file(writer, &path, &content, Existing::Replace).err();
            Transfer { path, content: None, error }
        };
        Ok(files.into_iter().map(upload).collect())
    })
    .await
}

pub(crate) async fn download(sandbox: &Sandbox, paths: Vec<String>) -> Result<Vec<Transfer>> {
    check_batch(paths.len())?;
    with_view(sandbox, move |view| Ok(read::batch(view, paths))).await
}

async fn with_view<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&View) -> Result<T> + Send + 'static,
) -> Result<T> {
    let core = Arc::clone(&sandbox.core);
    blocking(move || work(&core.enclosure.view)).await
}

/// Does work that changes files. It goes on if the caller is cancelled, so that none is half done.
async fn change<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&Writer<'_>) -> Result<T> + Send + 'static,
) -> Result<T> {
    let core = Arc::clone(&sandbox.core);
    blocking(move || {
        work(&Writer {
            view: &core.enclosure.view,
            lock: &|name| Lock::wait(&core.state.lock_path(name)),
            reserve_disk: &|bytes| core.reserve_disk(bytes),
        })
    })
    .await
}

/// Does a search, which stops if the caller is cancelled.
async fn scan<T: Send + 'static>(
    sandbox: &Sandbox,
    work: impl FnOnce(&View, &Cancellation) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (cancellation, _guard) = Cancellation::guarded();
    with_view(sandbox, move |view| work(view, &cancellation)).await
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
    with_view(sandbox, work).await
}
