//! One program's open files, and the way from an operation to its work.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use runyard_contract::{Code, Error, Hint, Result};
use runyard_state::{Held, Lock, State, descriptors::check_spare, lock};
use rustix::{
    fs::{AtFlags, Timestamps},
    io::Errno,
};

use super::{
    failure::{At, Failure, Outcome},
    file::OpenFile,
    operation::{Answer, OpenOptions, Operation, Subject},
    paths::{self, Found},
    preopens,
};
use crate::{
    disk::DiskMeter,
    tools::{limits::too_large, writer::Writer},
    view::{Last, View},
};

/// The most files that one program has open. Each takes a descriptor of the host's.
const MAX_OPEN: usize = 256;

/// The files that one program has open in a view. A folder is known by its path, and takes nothing.
pub struct Descriptors {
    view: Arc<View>,
    state: Arc<State>,
    disk: Option<Arc<DiskMeter>>,
    writable: bool,
    open: Mutex<HashMap<u64, Arc<OpenFile>>>,
    next_number: AtomicU64,
}

impl Descriptors {
    /// An empty table, for a program that may change files if `writable`.
    pub fn new(
        view: Arc<View>,
        state: Arc<State>,
        disk: Option<Arc<DiskMeter>>,
        writable: bool,
    ) -> Self {
        Self { view, state, disk, writable, open: Mutex::default(), next_number: 1.into() }
    }

    /// Refuses an operation that is not granted, and any once the sandbox is closed.
    pub fn admit(&self, operation: &Operation) -> Result<()> {
        if operation.writes() && !self.writable {
            let hint = Hint::plugin("grants");
            let message = format!("the plugin may only read files. Add `wasi-write` to {hint}");
            return Err(Error::new(Code::Denied, message));
        }
        self.state.check_open()
    }

    /// The path that an operation concerns, and any second one. It has none if it does only what
    /// a file was opened for.
    pub fn paths(&self, operation: &Operation) -> Option<(String, Option<String>)> {
        use Operation::*;
        match operation {
            Open { path, .. }
            | List { path }
            | ReadLink { path }
            | MakeDirectory { path }
            | RemoveDirectory { path }
            | Unlink { path }
            | Stat { subject: Subject::Path(path) | Subject::Entry(path) }
            | SetTimes { subject: Subject::Path(path) | Subject::Entry(path), .. } => {
                Some((path.clone(), None))
            }
            SetTimes { subject: Subject::File(file), .. } => {
                Some((self.file(*file).ok()?.path.clone(), None))
            }
            Rename { path, destination: to }
            | Link { path, destination: to, .. }
            | Symlink { path, target: to } => Some((path.clone(), Some(to.clone()))),
            Preopens {} | Stat { .. } | Sync { .. } => None,
            SetSize { .. } | Read { .. } | Write { .. } | Append { .. } => None,
        }
    }

    /// Carries an operation out. Blocks.
    pub fn perform(&self, operation: &Operation) -> Result<Answer, Failure> {
        self.admit(operation)?;
        let restores = operation.writes().then(|| self.state.between_restores());
        if restores.is_some() {
            self.state.before_write()?;
        }
        let changed = |file: u64| -> Outcome<_> {
            let open = self.file(file)?;
            restores.iter().try_for_each(|count| open.check_not_replaced(**count))?;
            Ok(open)
        };
        let view = &*self.view;
        let writer = &Writer {
            view,
            lock: &|name| Lock::wait(&self.state.lock_path(name)),
            reserve_disk: &|bytes| self.disk.iter().try_for_each(|disk| disk.reserve(bytes)),
        };
        let done = match operation {
            Operation::Preopens {} => {
                let paths = preopens::paths(view, self.state.mounts().iter().map(Held::path));
                return Ok(Answer::Preopens { paths, writable: self.writable });
            }
            Operation::Open { path, options } => {
                return self.open(writer, path, *options, restores.as_deref().copied());
            }
            Operation::Stat { subject } => {
                return Ok(Answer::from(match subject {
                    Subject::File(file) => self.file(*file)?.stat()?,
                    Subject::Path(path) => view.resolve(path, Last::Follow)?.stat().at(path)?,
                    Subject::Entry(path) => view.resolve(path, Last::Keep)?.stat().at(path)?,
                }));
            }
            Operation::List { path } => return paths::list(view, path).map(Answer::Entries),
            Operation::ReadLink { path } => return paths::read_link(view, path).map(Answer::Path),
            Operation::Read { file, offset, length } => {
                return Ok(Answer::Data(self.file(*file)?.read(*offset, *length)?.into()));
            }
            Operation::MakeDirectory { path } => paths::make_directory(writer, path),
            Operation::RemoveDirectory { path } => paths::remove(view, path, AtFlags::REMOVEDIR),
            Operation::Unlink { path } => paths::remove(view, path, AtFlags::empty()),
            Operation::Rename { path, destination } => paths::rename(writer, path, destination),
            Operation::Link { path, follow, destination } => {
                paths::link(writer, path, paths::last(*follow), destination)
            }
            Operation::Symlink { path, target } => paths::symlink(writer, path, target),
            Operation::SetTimes { subject, accessed, modified } => {
                let (last_access, last_modification) = ((*accessed).into(), (*modified).into());
                let times = &Timestamps { last_access, last_modification };
                match subject {
                    Subject::File(file) => self.file(*file)?.set_times(view, times),
                    Subject::Path(path) => paths::set_times(view, path, Last::Follow, times),
                    Subject::Entry(path) => paths::set_times(view, path, Last::Keep, times),
                }
            }
            Operation::Sync { subject: Subject::File(file) } => {
                let open = self.file(*file)?;
                open.file.sync_all().at(&open.path)
            }
            Operation::Sync { subject: Subject::Path(path) | Subject::Entry(path) } => {
                paths::sync_folder(view, path)
            }
            Operation::SetSize { file, size } => changed(*file)?.set_size(writer, *size),
            Operation::Write { file, offset, data } => {
                changed(*file)?.write(writer, Some(*offset), data)
            }
            Operation::Append { file, data } => changed(*file)?.write(writer, None, data),
        };
        done.map(|()| Answer::Done)
    }

    /// Closes a file.
    pub fn close(&self, file: u64) {
        lock(&self.open).remove(&file);
    }

    fn open(
        &self,
        writer: &Writer<'_>,
        path: &str,
        options: OpenOptions,
        restores: Option<u64>,
    ) -> Outcome<Answer> {
        if lock(&self.open).len() >= MAX_OPEN {
            let message = format!("{path}: a plugin may have {MAX_OPEN} files open. Close some");
            return Err(too_large(message).into());
        }
        check_spare()?;
        let open = match paths::open(writer, path, options)? {
            Found::Folder(path) => return Ok(Answer::Path(path)),
            Found::File(file) => OpenFile::new(file, path, options, restores)?,
        };
        if let Some(disk) = &self.disk {
            disk.count_while_open(&open.file);
        }
        let number = self.next_number.fetch_add(1, Ordering::Relaxed);
        lock(&self.open).insert(number, Arc::new(open));
        Ok(Answer::File(number))
    }

    fn file(&self, number: u64) -> Outcome<Arc<OpenFile>> {
        lock(&self.open).get(&number).cloned().ok_or(Errno::BADF).at(format_args!("file {number}"))
    }
}
