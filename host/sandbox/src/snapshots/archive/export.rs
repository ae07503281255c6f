//! Writing an archive.

use std::{
    ffi::OsStr,
    io::{self, BufWriter, Read, Write},
    os::{fd::AsFd, unix::ffi::OsStrExt},
    path::Path,
};

use rustix::fs::{FileType, Mode};
use tar::{Builder, EntryType, Header};

use super::{MANIFEST, Manifest, VENV, WORKSPACE};
use crate::{
    Code, Error, Result,
    error::About,
    files::draft::Draft,
    snapshots::{
        capture::Capture,
        record::{Record, VERSION},
        site::open_ambient,
        store::Store,
        tree::{Node, PERMISSIONS},
    },
    state::State,
};

pub(super) fn write(state: &State, store: &mut Store, id: &str, path: &Path) -> Result<()> {
    let record = Record::read(state, id)?;
    let time = u64::try_from(record.describe().created_ms / 1000).unwrap_or(0);
    let Record { label, content, .. } = record;
    let is_free = path.symlink_metadata().ok().is_none_or(|found| found.is_file());
    let Some(name) = path.file_name().filter(|_| is_free) else {
        let message = format!("{} is not a regular file. Name the archive itself", path.display());
        return Err(Error::new(Code::NotAFile, message));
    };
    let folder = open_ambient(&Path::new(".").join(path.parent().unwrap_or(path)))?;
    let venv = Capture::new(state, store).with_own_base(content.venv)?;
    let manifest = Manifest { version: VERSION, label, packages: content.packages };
    let write = || {
        // It holds files that may have been private.
        let draft = Draft::new(folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
        let mut writer = Writer { store, tar: Builder::new(BufWriter::new(&draft.file)), time };
        let manifest = serde_json::to_vec(&manifest)?;
        let mut header = writer.header(EntryType::Regular, 0o644, manifest.len() as u64);
        writer.tar.append_data(&mut header, MANIFEST, manifest.as_slice())?;
        for (top, listing) in [(WORKSPACE, content.workspace), (VENV, venv)] {
            writer.node(top.as_ref(), &Node::Folder { mode: 0o755, listing })?;
        }
        writer.finish()?;
        draft.replace(name)
    };
    write().about(path.display())
}

struct Writer<'a, W: Write> {
    store: &'a Store,
    tar: Builder<W>,
    /// The time of entries that have none of their own.
    time: u64,
}

impl<W: Write> Writer<'_, W> {
    fn node(&mut self, path: &Path, node: &Node) -> io::Result<()> {
        match *node {
            Node::File { mode, size, modified, content } => {
                let mut header = self.header(EntryType::Regular, mode, size);
                header.set_mtime(modified.0.try_into().unwrap_or(0));
                let mut source = Hashing(self.store.object(content)?, Box::default());
                self.tar.append_data(&mut header, path, &mut source)?;
                self.store.check(content, source.1.finalize())
            }
            Node::Folder { mode, listing } => {
                self.empty(self.header(EntryType::Directory, mode, 0), path)?;
                let tree = self.store.tree(listing)?;
                tree.iter().try_for_each(|(name, node)| self.node(&path.join(name), node))
            }
            Node::Link { ref target } => self.link(path, target),
            Node::Special { mode } if FileType::from_raw_mode(mode) == FileType::Fifo => {
                self.empty(self.header(EntryType::Fifo, mode & PERMISSIONS, 0), path)
            }
            Node::Special { .. } | Node::Unsaved => Ok(()),
        }
    }

    fn finish(self) -> io::Result<()> {
        self.tar.into_inner()?.flush()
    }

    /// `Builder::append_link` would tidy the target, which must stay as it is.
    fn link(&mut self, path: &Path, target: &OsStr) -> io::Result<()> {
        let mut header = self.header(EntryType::Symlink, 0o777, 0);
        let (target, room) = (target.as_bytes(), header.as_old().linkname.len());
        if target.len() > room {
            let mut long = self.header(EntryType::GNULongLink, 0o644, target.len() as u64 + 1);
            self.tar.append_data(&mut long, "@LongLink", target.chain(&[0][..]))?;
        }
        header.set_link_name_literal(&target[..target.len().min(room)])?;
        self.empty(header, path)
    }

    fn empty(&mut self, mut header: Header, path: &Path) -> io::Result<()> {
        self.tar.append_data(&mut header, path, io::empty())
    }

    fn header(&self, kind: EntryType, mode: u32, size: u64) -> Header {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_size(size);
        header.set_mtime(self.time);
        header.set_uid(0);
        header.set_gid(0);
        header
    }
}

/// Hashes what is read through it.
struct Hashing<R>(R, Box<blake3::Hasher>);

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.update(&buffer[..count]);
        Ok(count)
    }
}
