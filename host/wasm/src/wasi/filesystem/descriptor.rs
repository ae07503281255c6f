//! The functions of `wasi:filesystem`'s two interfaces.

use std::{sync::Arc, vec};

use runyard_fs::descriptors::{Answer, Entry, OpenOptions, Operation, Status, Subject};
use wasmtime::component::{Resource, ResourceTable};
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, FsError, FsResult,
    bindings::filesystem::{
        preopens,
        types::{
            self, Advice, DescriptorFlags as Flags, DescriptorStat, DescriptorType, DirectoryEntry,
            ErrorCode, MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
        },
    },
};

use super::{
    channel::{File, State, misfit},
    convert,
    streams::Stream,
};

/// Longer than any spelling of a path that the view takes. It keeps events and traces small.
const MAX_PATH: usize = 16 << 10;

type Fd = Resource<types::Descriptor>;
type Entries = Resource<types::DirectoryEntryStream>;

pub(super) struct Filesystem<'a> {
    pub state: &'a mut State,
    pub table: &'a mut ResourceTable,
}

struct Descriptor {
    object: Object,
    flags: Flags,
}

enum Object {
    File(Arc<File>),
    Folder(String),
}

struct Listing {
    folder: String,
    entries: vec::IntoIter<Entry>,
    size: usize,
}

/// The same handle, for the type that the table or the bindings have for it.
fn cast<A: 'static, B: 'static>(handle: &Resource<A>) -> Resource<B> {
    Resource::new_own(handle.rep())
}

/// WASI refuses an absolute path.
fn relative(path: String) -> FsResult<String> {
    match path.as_bytes() {
        [] => Err(ErrorCode::NoEntry.into()),
        [b'/', ..] => Err(ErrorCode::NotPermitted.into()),
        long if long.len() > MAX_PATH => Err(ErrorCode::NameTooLong.into()),
        _ => Ok(path),
    }
}

fn join(folder: &str, path: &str) -> String {
    match (folder, path) {
        // A mount of one file is a preopen too, and wasi-libc opens that as `.`.
        (".", other) | (other, ".") => other.into(),
        _ => format!("{}/{path}", folder.trim_end_matches('/')),
    }
}

impl Filesystem<'_> {
    fn get(&self, fd: &Fd) -> FsResult<&Descriptor> {
        Ok(self.table.get(&cast::<_, Descriptor>(fd))?)
    }

    /// The file behind `fd`, which must be open for what is `wanted`.
    fn file(&self, fd: &Fd, wanted: Flags) -> FsResult<Arc<File>> {
        match self.get(fd)? {
            Descriptor { object: Object::Folder(_), .. } => Err(ErrorCode::IsDirectory.into()),
            Descriptor { flags, .. } if !flags.contains(wanted) => {
                Err(ErrorCode::BadDescriptor.into())
            }
            Descriptor { object: Object::File(file), .. } => Ok(Arc::clone(file)),
        }
    }

    /// The sandbox's path for `path` in the folder behind `fd`.
    fn join(&self, fd: &Fd, path: String) -> FsResult<String> {
        let Object::Folder(folder) = &self.get(fd)?.object else {
            return Err(ErrorCode::NotDirectory.into());
        };
        Ok(join(folder, &relative(path)?))
    }

    fn subject(&self, fd: &Fd) -> FsResult<Subject> {
        Ok(match &self.get(fd)?.object {
            Object::File(file) => Subject::File(file.number),
            Object::Folder(path) => Subject::Path(path.clone()),
        })
    }

    fn subject_at(&self, fd: &Fd, flags: PathFlags, path: String) -> FsResult<Subject> {
        let follows = flags.contains(PathFlags::SYMLINK_FOLLOW);
        self.join(fd, path).map(if follows { Subject::Path } else { Subject::Entry })
    }

    async fn ask(&mut self, operation: Operation) -> FsResult<Answer> {
        self.state.listed = None;
        self.state.channel.ask(operation).await
    }

    async fn act(&mut self, operation: Operation) -> FsResult<()> {
        self.ask(operation).await.map(drop)
    }

    async fn status(&mut self, subject: Subject) -> FsResult<Status> {
        match self.ask(Operation::Stat { subject }).await? {
            Answer::Status(status) => Ok(status),
            _ => Err(misfit()),
        }
    }

    async fn hash(&mut self, subject: Subject) -> FsResult<MetadataHashValue> {
        let (lower, upper) = match (self.state.listed.take(), &subject) {
            (Some((listed, identity)), Subject::Entry(path)) if listed == *path => identity,
            _ => self.status(subject).await?.identity,
        };
        Ok(MetadataHashValue { lower, upper })
    }

    async fn touch(&mut self, subject: Subject, times: [NewTimestamp; 2]) -> FsResult<()> {
        let [accessed, modified] = times.map(convert::new_time);
        self.act(Operation::SetTimes { subject, accessed: accessed?, modified: modified? }).await
    }

    fn output(&mut self, fd: &Fd, offset: Option<u64>) -> FsResult<Resource<DynOutputStream>> {
        let stream = Stream { file: self.file(fd, Flags::WRITE)?, offset };
        Ok(self.table.push::<DynOutputStream>(Box::new(stream))?)
    }
}

impl preopens::Host for Filesystem<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        let (paths, writable) = match self.state.channel.ask_at_once(Operation::Preopens {}) {
            Ok(Answer::Preopens { paths, writable }) => (paths, writable),
            // This function has no error to return, so a closed sandbox has no folders.
            other => other.err().unwrap_or_else(misfit).downcast().map(|_| (vec![], false))?,
        };
        let flags = if writable { Flags::READ | Flags::MUTATE_DIRECTORY } else { Flags::READ };
        let open = |path: String| {
            let descriptor = Descriptor { object: Object::Folder(path.clone()), flags };
            Ok((cast(&self.table.push(descriptor)?), path))
        };
        paths.into_iter().map(open).collect()
    }
}

impl types::Host for Filesystem<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<ErrorCode> {
        error.downcast()
    }

    fn filesystem_error_code(
        &mut self,
        error: Resource<wasmtime::Error>,
    ) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

impl types::HostDescriptor for Filesystem<'_> {
    async fn open_at(
        &mut self,
        fd: Fd,
        path_flags: PathFlags,
        path: String,
        open_flags: OpenFlags,
        flags: Flags,
    ) -> FsResult<Fd> {
        let syncing =
            Flags::FILE_INTEGRITY_SYNC | Flags::DATA_INTEGRITY_SYNC | Flags::REQUESTED_WRITE_SYNC;
        if flags.intersects(syncing) {
            return Err(ErrorCode::Unsupported.into());
        }
        let options = OpenOptions {
            read: flags.contains(Flags::READ),
            write: flags.contains(Flags::WRITE),
            create: open_flags.contains(OpenFlags::CREATE),
            exclusive: open_flags.contains(OpenFlags::EXCLUSIVE),
            truncate: open_flags.contains(OpenFlags::TRUNCATE),
            directory: open_flags.contains(OpenFlags::DIRECTORY),
            follow: path_flags.contains(PathFlags::SYMLINK_FOLLOW),
        };
        let (path, channel) = (self.join(&fd, path)?, Arc::clone(&self.state.channel));
        let descriptor = match self.ask(Operation::Open { path, options }).await? {
            Answer::File(number) => {
                Descriptor { object: Object::File(Arc::new(File { channel, number })), flags }
            }
            // No libc asks for `mutate-directory`, so a folder has the rights of the one above it.
            Answer::Path(path) => {
                Descriptor { object: Object::Folder(path), flags: self.get(&fd)?.flags }
            }
            _ => return Err(misfit()),
        };
        Ok(cast(&self.table.push(descriptor)?))
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        Ok(self.table.delete(cast::<_, Descriptor>(&fd)).map(drop)?)
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream = Stream { file: self.file(&fd, Flags::READ)?, offset };
        Ok(self.table.push::<DynInputStream>(Box::new(stream))?)
    }

    fn write_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, Some(offset))
    }

    fn append_via_stream(&mut self, fd: Fd) -> FsResult<Resource<DynOutputStream>> {
        self.output(&fd, None)
    }

    async fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let data = self.file(&fd, Flags::READ)?.read(offset, length)?;
        let is_at_end = data.is_empty() && length > 0;
        Ok((data, is_at_end))
    }

    async fn write(&mut self, fd: Fd, mut data: Vec<u8>, offset: u64) -> FsResult<u64> {
        data.truncate(Operation::MAX_TRANSFER);
        let length = data.len() as u64;
        self.file(&fd, Flags::WRITE)?.write(Some(offset), data).map(|()| length)
    }

    async fn set_size(&mut self, fd: Fd, size: u64) -> FsResult<()> {
        self.act(Operation::SetSize { file: self.file(&fd, Flags::WRITE)?.number, size }).await
    }

    async fn advise(&mut self, fd: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        self.file(&fd, Flags::empty()).map(drop)
    }

    async fn sync(&mut self, fd: Fd) -> FsResult<()> {
        self.act(Operation::Sync { subject: self.subject(&fd)? }).await
    }

    async fn sync_data(&mut self, fd: Fd) -> FsResult<()> {
        self.sync(fd).await
    }

    async fn get_flags(&mut self, fd: Fd) -> FsResult<Flags> {
        Ok(self.get(&fd)?.flags)
    }

    async fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(match self.get(&fd)?.object {
            Object::File(_) => DescriptorType::RegularFile,
            Object::Folder(_) => DescriptorType::Directory,
        })
    }

    async fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        self.status(self.subject(&fd)?).await.map(convert::stat)
    }

    async fn stat_at(&mut self, fd: Fd, how: PathFlags, path: String) -> FsResult<DescriptorStat> {
        self.status(self.subject_at(&fd, how, path)?).await.map(convert::stat)
    }

    async fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        self.hash(self.subject(&fd)?).await
    }

    async fn metadata_hash_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
    ) -> FsResult<MetadataHashValue> {
        self.hash(self.subject_at(&fd, how, path)?).await
    }

    async fn is_same_object(&mut self, fd: Fd, other: Fd) -> wasmtime::Result<bool> {
        let compared: FsResult<bool> = async {
            let one = self.status(self.subject(&fd)?).await?.identity;
            Ok(one == self.status(self.subject(&other)?).await?.identity)
        }
        .await;
        compared.or_else(|error| error.downcast().map(|_| false))
    }

    async fn set_times(&mut self, fd: Fd, read: NewTimestamp, write: NewTimestamp) -> FsResult<()> {
        self.touch(self.subject(&fd)?, [read, write]).await
    }

    async fn set_times_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        read: NewTimestamp,
        write: NewTimestamp,
    ) -> FsResult<()> {
        self.touch(self.subject_at(&fd, how, path)?, [read, write]).await
    }

    async fn read_directory(&mut self, fd: Fd) -> FsResult<Entries> {
        let folder = self.join(&fd, ".".into())?;
        let operation = Operation::List { path: folder.clone() };
        let Answer::Entries(entries) = self.ask(operation).await? else {
            return Err(misfit());
        };
        let size = entries.iter().map(|entry| size_of_val(entry) + entry.0.len()).sum();
        self.state.listings.take(size).map_err(FsError::trap)?;
        Ok(cast(&self.table.push(Listing { folder, entries: entries.into_iter(), size })?))
    }

    async fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        let operation = Operation::ReadLink { path: self.join(&fd, path)? };
        match self.ask(operation).await? {
            Answer::Path(target) => Ok(target),
            _ => Err(misfit()),
        }
    }

    async fn create_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.act(Operation::MakeDirectory { path: self.join(&fd, path)? }).await
    }

    async fn remove_directory_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.act(Operation::RemoveDirectory { path: self.join(&fd, path)? }).await
    }

    async fn unlink_file_at(&mut self, fd: Fd, path: String) -> FsResult<()> {
        self.act(Operation::Unlink { path: self.join(&fd, path)? }).await
    }

    async fn rename_at(&mut self, fd: Fd, path: String, to: Fd, new: String) -> FsResult<()> {
        let (path, destination) = (self.join(&fd, path)?, self.join(&to, new)?);
        self.act(Operation::Rename { path, destination }).await
    }

    async fn link_at(
        &mut self,
        fd: Fd,
        how: PathFlags,
        path: String,
        to: Fd,
        new: String,
    ) -> FsResult<()> {
        let (path, destination) = (self.join(&fd, path)?, self.join(&to, new)?);
        let follow = how.contains(PathFlags::SYMLINK_FOLLOW);
        self.act(Operation::Link { path, follow, destination }).await
    }

    async fn symlink_at(&mut self, fd: Fd, target: String, path: String) -> FsResult<()> {
        self.act(Operation::Symlink { path: self.join(&fd, path)?, target: relative(target)? })
            .await
    }
}

impl types::HostDirectoryEntryStream for Filesystem<'_> {
    async fn read_directory_entry(&mut self, stream: Entries) -> FsResult<Option<DirectoryEntry>> {
        let listing = self.table.get_mut(&cast::<_, Listing>(&stream))?;
        let Some((name, kind, identity)) = listing.entries.next() else { return Ok(None) };
        self.state.listed = Some((join(&listing.folder, &name), identity));
        Ok(Some(DirectoryEntry { type_: convert::descriptor_type(kind), name }))
    }

    fn drop(&mut self, stream: Entries) -> wasmtime::Result<()> {
        self.state.listings.give_back(self.table.delete(cast::<_, Listing>(&stream))?.size);
        Ok(())
    }
}
