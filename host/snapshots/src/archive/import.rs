//! Reading an archive that anyone may have made.
//!
//! No path in it is ever given to the kernel. Its entries go into a tree in memory, and its files
//! into the store under their hashes.

use std::{
    cell::Cell,
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io::{self, BufReader, Read},
    os::unix::ffi::OsStrExt,
};

use runyard_contract::{Context, Error, Result};
use rustix::fs::FileType;
use tar::{Archive, Entry, EntryType};

use super::format::{MANIFEST, Manifest, VENV, VERSION, WORKSPACE};
use crate::{
    capture::{MAX_FILE, WITHOUT_SET_ID},
    git::GIT,
    objects::Store,
    record::{self, Content, Record, check_label},
    tree::{self, Hash, MAX_DEPTH, Node, Tree},
};

const MAX_ENTRIES: usize = 2_000_000;
const MAX_MANIFEST: u64 = 4 << 20;
/// For all that comes before one entry's data: long names, pax records and sparse maps. The tar
/// library reads those into memory, at whatever length they declare.
const MAX_HEADERS: u64 = 1 << 20;
/// For the targets of all links together. A hard link repeats one at almost no cost to the archive.
const MAX_TARGETS: usize = 256 << 20;

/// The kernel's own bounds.
const MAX_NAME: usize = 255;
const MAX_TARGET: usize = 4095;

/// Adds the snapshot in an archive to the store. `subject` is the archive's name in errors.
pub fn read(store: &mut Store, source: impl Read, subject: &str) -> Result<Record> {
    let mut reader =
        Reader { store, manifest: None, top: Folder::default(), entries: 0, targets: 0 };
    let failure = reader.archive(BufReader::new(source)).err();
    // A newer format is the likelier cause of any other trouble.
    let manifest =
        reader.manifest.map(|bytes| record::parse(&bytes, subject, VERSION)).transpose()?;
    let Manifest { label, packages, .. } = match (manifest, failure) {
        (_, Some(error)) if error.raw_os_error().is_some() => return Err(error).context(subject),
        (Some(manifest), None) => manifest,
        (Some(_), Some(error)) => return Err(Error::invalid(format!("{subject}: {error}"))),
        (None, Some(error)) if error.kind() == io::ErrorKind::FileTooLarge => {
            return Err(Error::invalid(format!("{subject}: {error}")));
        }
        (None, _) => {
            return Err(Error::invalid(format!(
                "{subject} is not an exported snapshot: that is an uncompressed tar file that \
                 starts with {MANIFEST}"
            )));
        }
    };
    check_label(label.as_deref())?;
    let [mut workspace, venv] =
        [WORKSPACE, VENV].map(|top| reader.top.folders.remove(OsStr::new(top)).unwrap_or_default());
    if !workspace.folders.contains_key(OsStr::new(GIT)) {
        // That the archive has no repository is no reason for a restore to delete one.
        workspace.others.entry(GIT.into()).or_insert(Node::Unsaved);
    }
    let (workspace, venv) =
        (workspace.save(store).context(subject)?, venv.save(store).context(subject)?);
    store.commit(label, Content { workspace, venv, packages, git: None })
}

/// A reader that fails once it has given as many bytes as are `left`.
struct Rationed<'a, R> {
    source: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left.get() == 0 {
            return Err(too_large("an entry's headers", MAX_HEADERS));
        }
        let count = self.source.by_ref().take(self.left.get()).read(buffer)?;
        self.left.set(self.left.get() - count as u64);
        Ok(count)
    }
}

/// A folder that entries are still being added to.
#[derive(Default)]
struct Folder {
    mode: Option<u32>,
    folders: BTreeMap<OsString, Folder>,
    others: Tree,
}

impl Folder {
    fn save(self, store: &mut Store) -> io::Result<Hash> {
        let mut tree = self.others;
        for (name, folder) in self.folders {
            let mode = folder.mode.unwrap_or(0o755);
            tree.insert(name, Node::Folder { mode, listing: folder.save(store)? });
        }
        store.put_tree(&tree)
    }
}

struct Reader<'a> {
    store: &'a mut Store,
    manifest: Option<Vec<u8>>,
    top: Folder,
    entries: usize,
    /// The bytes of all links' targets.
    targets: usize,
}

impl Reader<'_> {
    fn archive(&mut self, source: impl Read) -> io::Result<()> {
        let left = Cell::new(MAX_HEADERS);
        let mut archive = Archive::new(Rationed { source, left: &left });
        for entry in archive.entries()? {
            let mut entry = entry?;
            let path = entry.path_bytes().into_owned();
            left.set(u64::MAX);
            self.entry(&mut entry, &path).map_err(|error| match error.raw_os_error() {
                Some(_) => error,
                None => {
                    let path = path[..path.len().min(200)].escape_ascii();
                    io::Error::new(error.kind(), format!("`{path}`: {error}"))
                }
            })?;
            left.set(MAX_HEADERS);
        }
        // Two empty blocks end an archive, and the first has been read.
        archive.into_inner().read_exact(&mut [0; 512]).map_err(|_| cut_short())
    }

    fn entry(&mut self, entry: &mut Entry<'_, impl Read>, path: &[u8]) -> io::Result<()> {
        let kind = entry.header().entry_type();
        let names = names(path)?;
        let (name, parents) = match names.as_slice() {
            _ if kind == EntryType::XGlobalHeader => return Ok(()),
            [] => return Ok(()),
            [name] if *name == MANIFEST => {
                if entry.size() > MAX_MANIFEST {
                    return Err(too_large("the manifest", MAX_MANIFEST));
                }
                return entry.read_to_end(self.manifest.insert(Vec::new())).map(drop);
            }
            [top, ..] if *top != WORKSPACE && *top != VENV => {
                return Err(fault(format!("it is outside `{WORKSPACE}` and `{VENV}`")));
            }
            [_] if kind != EntryType::Directory => return Err(fault("it is not a folder")),
            [parents @ .., name] => (*name, parents),
        };
        let mode = entry.header().mode()? & WITHOUT_SET_ID;
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let node = match kind {
            EntryType::Directory => {
                return self.folder(&names).map(|folder| folder.mode = Some(mode));
            }
            EntryType::Regular => self.file(entry, mode)?,
            EntryType::Symlink
                if (1..=MAX_TARGET).contains(&target.len()) && !target.contains(&0) =>
            {
                Node::Link { target: OsStr::from_bytes(&target).into() }
            }
            EntryType::Link => self.earlier(&target)?,
            EntryType::Fifo => Node::Special { mode: FileType::Fifo.as_raw_mode() | mode },
            _ => return Err(fault("a snapshot cannot hold such an entry")),
        };
        count(&mut self.entries)?;
        if let Node::Link { target } = &node {
            self.targets += target.len();
            if self.targets > MAX_TARGETS {
                return Err(too_large("the targets of all links", MAX_TARGETS as u64));
            }
        }
        let folder = self.folder(parents)?;
        if folder.folders.contains_key(name) || folder.others.insert(name.into(), node).is_some() {
            return Err(fault("it is there twice"));
        }
        Ok(())
    }

    fn file(&mut self, entry: &mut Entry<'_, impl Read>, mode: u32) -> io::Result<Node> {
        let (size, seconds) = (entry.size(), entry.header().mtime()?.try_into().unwrap_or(0));
        if size > MAX_FILE {
            return Err(fault(format!("a file may have {} GiB at most", MAX_FILE >> 30)));
        }
        match self.store.put_stream(entry, size)? {
            (content, read) if read == size => {
                Ok(Node::File { mode, size, modified: (seconds, 0), content })
            }
            _ => Err(cut_short()),
        }
    }

    /// The entry that a hard link repeats.
    fn earlier(&self, path: &[u8]) -> io::Result<Node> {
        let find = |names: Vec<&OsStr>| {
            let (name, parents) = names.split_last()?;
            let folder = parents.iter().try_fold(&self.top, |it, name| it.folders.get(*name))?;
            folder.others.get(*name).cloned()
        };
        names(path).ok().and_then(find).ok_or_else(|| fault("it links to no file of the archive"))
    }

    /// The folder at a path, made if it is missing.
    fn folder(&mut self, names: &[&OsStr]) -> io::Result<&mut Folder> {
        let mut folder = &mut self.top;
        for &name in names {
            if folder.others.contains_key(name) {
                return Err(fault("its path leads through a link or a file"));
            }
            if !folder.folders.contains_key(name) {
                count(&mut self.entries)?;
            }
            folder = folder.folders.entry(name.into()).or_default();
        }
        Ok(folder)
    }
}

fn count(entries: &mut usize) -> io::Result<()> {
    *entries += 1;
    if *entries > MAX_ENTRIES {
        return Err(fault(format!("an archive may have {MAX_ENTRIES} entries at most")));
    }
    Ok(())
}

/// The names in a relative path that only leads down.
fn names(path: &[u8]) -> io::Result<Vec<&OsStr>> {
    let names = path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."));
    let names: Vec<_> = names.take(MAX_DEPTH + 3).collect();
    if path.starts_with(b"/") || !names.iter().all(|name| tree::is_name(name)) {
        return Err(fault("its path leads out of the archive"));
    }
    if names.len() > MAX_DEPTH + 2 || names.iter().any(|name| name.len() > MAX_NAME) {
        return Err(fault("its path is too long"));
    }
    Ok(names.into_iter().map(OsStr::from_bytes).collect())
}

fn too_large(what: &str, limit: u64) -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("{what} may have {} MiB at most", limit >> 20),
    )
}

fn cut_short() -> io::Error {
    fault("the archive is cut short. Copy or export it again")
}

fn fault(message: impl Into<String>) -> io::Error {
    io::Error::other(message.into())
}
