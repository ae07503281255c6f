//! Reading folders into the store, while runs may be changing them.

use std::{
    ffi::OsStr,
    io,
    os::{fd::AsFd, unix::ffi::OsStrExt},
    path::PathBuf,
    time::SystemTime,
};

use runyard_contract::{Code, Error, Result, name};
use runyard_fs::{Folder, length_of};
use rustix::{
    fs::{self, FileType, Stat},
    io::Errno,
    process::{getegid, geteuid},
};

use super::{
    folders::Folders,
    index::Index,
    objects::Store,
    record::{Content, GitOwner, Packages},
    tree::{Hash, MAX_DEPTH, Node, PERMISSIONS, Time, Tree},
    unlock::{self, TO_READ, Unlocked},
};

/// A sparse file can be as large as a run likes at no cost, and an archive holds all of it.
pub const MAX_FILE: u64 = 64 << 30;

/// The permission bits without those that would lend a file's owner to whoever runs it.
pub const WITHOUT_SET_ID: u32 = 0o1777;

/// One reading of folders into a store.
pub struct Capture<'a> {
    /// The store that is being filled.
    pub store: &'a mut Store,
    /// Whether to make sure that the store has each file that the index knows. A power cut can keep
    /// the index and lose an object.
    pub distrusts_index: bool,
    known: Option<Index>,
    seen: Index,
    started: SystemTime,
    /// The user and group that the host's files have.
    owner: (u32, u32),
    /// The entry at hand. After a failure it is still the one that failed.
    path: PathBuf,
    unsaved: Vec<PathBuf>,
}

impl<'a> Capture<'a> {
    /// Begins a reading.
    pub fn new(store: &'a mut Store) -> Self {
        Self {
            store,
            distrusts_index: false,
            known: None,
            seen: Index::default(),
            started: SystemTime::now(),
            owner: (geteuid().as_raw(), getegid().as_raw()),
            path: PathBuf::new(),
            unsaved: Vec::new(),
        }
    }

    /// Reads the workspace and the venv.
    pub fn folders(&mut self, folders: &Folders, packages: Packages) -> Result<Content> {
        let workspace = self.tree(&folders.workspace, "", folders.unsaved.clone())?;
        let venv = self.tree(&folders.venv, "the venv", Vec::new())?;
        Ok(Content { workspace, venv, packages, git: folders.watches_git.then_some(GitOwner::Own) })
    }

    /// Reads the folder behind `handle`, but for `unsaved`. Paths in it begin with `top`.
    pub fn tree(&mut self, handle: impl AsFd, top: &str, unsaved: Vec<PathBuf>) -> Result<Hash> {
        (self.path, self.unsaved) = (top.into(), unsaved);
        let listing = Unlocked::new(handle, TO_READ).and_then(|top| self.folder(&top.folder, 0));
        listing.map_err(|error| self.explain(error))
    }

    /// Keeps what was read, so that the next capture need not read it again. Says whether any of it
    /// was new.
    pub fn keep(self) -> bool {
        let is_new = self.store.keep();
        // An older index is still true.
        let _ = self.seen.save(self.store.records().home());
        is_new
    }

    fn folder(&mut self, folder: &Folder, depth: usize) -> io::Result<Hash> {
        if depth > MAX_DEPTH {
            return Err(Errno::MLINK.into());
        }
        let unsaved = self.unsaved.iter().filter(|path| path.parent() == Some(&self.path));
        let mut tree: Tree =
            unsaved.filter_map(|path| Some((path.file_name()?.into(), Node::Unsaved))).collect();
        for (name, _) in folder.entries()? {
            if tree.contains_key(&name) {
                continue;
            }
            self.path.push(&name);
            tree.extend(self.entry(folder, &name, depth)?.map(|node| (name, node)));
            self.path.pop();
        }
        self.store.put_tree(&tree)
    }

    fn entry(&mut self, folder: &Folder, name: &OsStr, depth: usize) -> io::Result<Option<Node>> {
        let Some(stat) = folder.stat(name)? else { return Ok(None) };
        match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => self.file(folder, name, &stat),
            FileType::Directory => match Unlocked::enter(folder, name, TO_READ) {
                Ok(inner) if inner.folder.check_readable().is_err() => Ok(Some(Node::Unsaved)),
                Ok(inner) => {
                    let listing = self.folder(&inner.folder, depth + 1)?;
                    Ok(Some(Node::Folder { mode: stat.st_mode & PERMISSIONS, listing }))
                }
                Err(error) => unopened(error),
            },
            FileType::Symlink => match fs::readlinkat(folder, name, Vec::new()) {
                Ok(target) => {
                    Ok(Some(Node::Link { target: OsStr::from_bytes(target.as_bytes()).into() }))
                }
                Err(error) => unopened(error.into()),
            },
            FileType::Fifo | FileType::Socket => Ok(Some(Node::Special { mode: stat.st_mode })),
            _ => Ok(Some(Node::Unsaved)),
        }
    }

    fn file(&mut self, folder: &Folder, name: &OsStr, stat: &Stat) -> io::Result<Option<Node>> {
        let index = self.known.get_or_insert_with(|| Index::load(self.store.records().home()));
        let known = index.get(stat);
        let known =
            known.filter(|&it| !self.distrusts_index || self.store.has(it, length_of(stat)));
        let (stat, (content, size)) = match known {
            Some(content) => (*stat, (content, length_of(stat))),
            None => match unlock::read(folder, name) {
                Ok(opened) if opened.size() > MAX_FILE => return Err(Errno::FBIG.into()),
                Ok(opened) => (opened.stat, self.store.put_file(&opened.file, opened.size())?),
                Err(error) => return unopened(error),
            },
        };
        self.store.note_file(size);
        self.seen.insert(&stat, content, self.started);
        // A restored file is the host's, so another's set-id bits would come to mean the host.
        let is_ours = (stat.st_uid, stat.st_gid) == self.owner;
        let mode = stat.st_mode & if is_ours { PERMISSIONS } else { WITHOUT_SET_ID };
        Ok(Some(Node::File { mode, size, modified: modified(&stat), content }))
    }

    fn explain(&self, error: io::Error) -> Error {
        let path = name::encode(&self.path);
        let limit = match Errno::from_io_error(&error) {
            Some(Errno::MLINK) => format!("{MAX_DEPTH} levels of folders"),
            Some(Errno::FBIG) => format!("{} GiB for a file", MAX_FILE >> 30),
            _ if path.is_empty() => return Error::io("cannot save the workspace", error),
            _ => return Error::io(format_args!("cannot save {path}"), error),
        };
        let path = &path[..path.floor_char_boundary(200)];
        let message =
            format!("cannot save {path}: the limit is {limit}. Delete it, or move it out");
        Error::new(Code::TooLarge, message)
    }
}

/// The time of a file's last change.
pub fn modified(stat: &Stat) -> Time {
    (stat.st_mtime, stat.st_mtime_nsec as u32)
}

/// What stands in a snapshot for an entry that could not be opened.
fn unopened(error: io::Error) -> io::Result<Option<Node>> {
    match Errno::from_io_error(&error) {
        Some(Errno::NOENT) => Ok(None),
        // It is another user's, or a run has just put something else in its place.
        Some(Errno::ACCESS | Errno::PERM) => Ok(Some(Node::Unsaved)),
        Some(Errno::NOTDIR | Errno::ISDIR | Errno::LOOP | Errno::NXIO | Errno::INVAL) => {
            Ok(Some(Node::Unsaved))
        }
        _ => Err(error),
    }
}
