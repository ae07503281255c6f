//! The `files` interface. Each call does its work on a blocking thread.

use std::sync::Arc;

use runyard_contract::{
    Result,
    call::{
        Bytes, Edit, Entry, File, Found, Hits, ListOptions, Listing, Page, PageOptions,
        SearchOptions, Text, Transfer,
    },
    name,
};
use runyard_patterns::Cancellation;
use runyard_state::{Lock, State, blocking};

use super::{
    edit, entries, grep,
    limits::check_batch,
    page, read, relocate, remove, search,
    write::{self, Existing},
    writer::Writer,
};
use crate::{disk::DiskMeter, view::View};

/// The file tools over one view. Each method is the WIT's function of the same name.
#[derive(Clone)]
pub struct Files {
    view: Arc<View>,
    state: Arc<State>,
    disk: Option<Arc<DiskMeter>>,
}

#[expect(missing_docs, reason = "the WIT describes each operation")]
impl Files {
    /// Tools that keep their locks in `state`, and count what they write on `disk`.
    pub fn new(view: Arc<View>, state: Arc<State>, disk: Option<Arc<DiskMeter>>) -> Self {
        Self { view, state, disk }
    }

    pub async fn workdir(&self) -> Result<String> {
        Ok(name::encode(&self.view.workdir))
    }

    pub async fn stat(&self, path: String) -> Result<Entry> {
        self.look(move |view| entries::stat(view, &path)).await
    }

    pub async fn read_text(&self, path: String) -> Result<Text> {
        self.look(move |view| read::text(view, &path)).await
    }

    pub async fn read_bytes(&self, path: String) -> Result<Bytes> {
        self.look(move |view| read::bytes(view, &path).map(Bytes)).await
    }

    pub async fn read_range(&self, path: String, offset: u64, length: u64) -> Result<Bytes> {
        self.look(move |view| read::range(view, &path, offset, length).map(Bytes)).await
    }

    pub async fn read_page(&self, path: String, options: PageOptions) -> Result<Page> {
        let (cancellation, _guard) = Cancellation::guarded();
        self.look(move |view| page::read(view, &path, &options, &cancellation)).await
    }

    pub async fn write_text(&self, path: String, content: String) -> Result<()> {
        self.write_bytes(path, Bytes(content.into())).await
    }

    pub async fn write_bytes(&self, path: String, content: Bytes) -> Result<()> {
        self.change(move |writer| write::file(writer, &path, &content, Existing::Replace)).await
    }

    pub async fn create(&self, path: String, content: String) -> Result<()> {
        self.change(move |writer| write::file(writer, &path, content.as_bytes(), Existing::Refuse))
            .await
    }

    pub async fn make_directory(&self, path: String) -> Result<()> {
        self.change(move |writer| write::folder(writer, &path)).await
    }

    pub async fn replace(&self, path: String, edits: Vec<Edit>) -> Result<u64> {
        self.change(move |writer| edit::file(writer, &path, &edits)).await
    }

    pub async fn r#move(&self, source: String, destination: String, overwrite: bool) -> Result<()> {
        let existing = if overwrite { Existing::Replace } else { Existing::Refuse };
        self.change(move |writer| relocate::path(writer, &source, &destination, existing)).await
    }

    pub async fn delete(&self, path: String, recursive: bool) -> Result<()> {
        self.change(move |writer| remove::path(writer, &path, recursive)).await
    }

    pub async fn list(&self, path: String) -> Result<Vec<Entry>> {
        self.look(move |view| Ok(entries::list(view, &path, None)?.entries)).await
    }

    pub async fn list_entries(&self, path: String, options: ListOptions) -> Result<Listing> {
        self.look(move |view| entries::list(view, &path, options.max_results)).await
    }

    pub async fn find(&self, pattern: String, options: SearchOptions) -> Result<Found> {
        self.scan(move |view, cancellation| search::find(view, &pattern, &options, cancellation))
            .await
    }

    pub async fn glob(&self, pattern: String, options: SearchOptions) -> Result<Found> {
        self.scan(move |view, cancellation| search::glob(view, &pattern, &options, cancellation))
            .await
    }

    pub async fn grep(&self, pattern: String, options: SearchOptions) -> Result<Hits> {
        self.scan(move |view, cancellation| grep::search(view, &pattern, &options, cancellation))
            .await
    }

    pub async fn upload(&self, files: Vec<File>) -> Result<Vec<Transfer>> {
        check_batch(files.len())?;
        self.change(move |writer| {
            let upload = |File { path, content }| {
                let error = write::file(writer, &path, &content, Existing::Replace).err();
                Transfer { path, content: None, error }
            };
            Ok(files.into_iter().map(upload).collect())
        })
        .await
    }

    pub async fn download(&self, paths: Vec<String>) -> Result<Vec<Transfer>> {
        check_batch(paths.len())?;
        self.with_view(move |view| Ok(read::batch(view, paths))).await
    }

    async fn with_view<T: Send + 'static>(
        &self,
        work: impl FnOnce(&View) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let files = self.clone();
        blocking(move || work(&files.view)).await
    }

    /// Does work that changes files. It goes on if the caller is cancelled, so that none is half done.
    async fn change<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Writer<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let files = self.clone();
        blocking(move || {
            files.state.before_write()?;
            let _undisturbed = files.state.between_restores();
            work(&Writer {
                view: &files.view,
                lock: &|name| Lock::wait(&files.state.lock_path(name)),
                reserve_disk: &|bytes| files.disk.iter().try_for_each(|disk| disk.reserve(bytes)),
            })
        })
        .await
    }

    /// Does a search, which stops if the caller is cancelled.
    async fn scan<T: Send + 'static>(
        &self,
        work: impl FnOnce(&View, &Cancellation) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (cancellation, _guard) = Cancellation::guarded();
        self.with_view(move |view| work(view, &cancellation)).await
    }

    /// Does work that only reads one path and waits for no lock. A caller that is not a task has a
    /// thread of its own to block, and a small read takes less time than waking another.
    async fn look<T: Send + 'static>(
        &self,
        work: impl FnOnce(&View) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        if tokio::task::try_id().is_none() {
            // A loop of such calls must still let the caller's time limits and signals be seen.
            tokio::task::coop::consume_budget().await;
            return work(&self.view);
        }
        self.with_view(work).await
    }
}
