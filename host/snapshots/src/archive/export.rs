//! Writing an archive.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, BufWriter, Read, Seek, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use rustix::fs::FileType;
use tar::{Builder, EntryType, Header};

use super::format::{MANIFEST, Manifest, VENV, VERSION, WORKSPACE};
use crate::{
    objects::Store,
    record::Record,
    tree::{Hash, Node, PERMISSIONS},
};

/// A tar file pads each entry to a multiple of this.
const BLOCK: u64 = 512;

/// Writes a snapshot to an empty file. The holes of its files are holes of the archive.
pub fn write(store: &Store, record: Record, file: &File) -> io::Result<()> {
    let time = u64::try_from(record.describe().created_ms / 1000).unwrap_or(0);
    let Record { label, content, .. } = record;
    let manifest = Manifest { version: VERSION, label, packages: content.packages };
    let manifest = serde_json::to_vec(&manifest)?;
    let mut writer = Writer { store, tar: Builder::new(BufWriter::new(file)), time };
    let mut header = writer.header(EntryType::Regular, 0o644, manifest.len() as u64);
    writer.tar.append_data(&mut header, MANIFEST, manifest.as_slice())?;
    for (top, listing) in [(WORKSPACE, content.workspace), (VENV, content.venv)] {
        writer.node(top.as_ref(), &Node::Folder { mode: 0o755, listing })?;
    }
    writer.tar.into_inner()?.flush()
}

struct Writer<'a> {
    store: &'a Store,
    tar: Builder<BufWriter<&'a File>>,
    /// The time of entries that have none of their own.
    time: u64,
}

impl Writer<'_> {
    fn node(&mut self, path: &Path, node: &Node) -> io::Result<()> {
        match *node {
            Node::File { mode, size, modified, content } => {
                let mut header = self.header(EntryType::Regular, mode, size);
                header.set_mtime(modified.0.try_into().unwrap_or(0));
                self.empty(header, path)?;
                self.bytes(content, size)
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

    /// Writes a file's bytes after its header.
    fn bytes(&mut self, content: Hash, size: u64) -> io::Result<()> {
        let (out, mut written) = (self.tar.get_mut(), 0);
        self.store.scan(content, size, |offset, piece| {
            skip(out, offset - written)?;
            written = offset + piece.len() as u64;
            out.write_all(piece)
        })?;
        skip(out, size.next_multiple_of(BLOCK) - written)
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

/// Leaves `count` zeros. A seek empties the buffer, so a few are written.
fn skip(out: &mut BufWriter<&File>, count: u64) -> io::Result<()> {
    match [0; BLOCK as usize].get(..count as usize) {
        Some(zeros) => out.write_all(zeros),
        None => out.seek_relative(count.cast_signed()),
    }
}
