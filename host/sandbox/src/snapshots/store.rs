//! Content, kept once under its hash.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, Read, Write},
    os::{
        fd::AsFd,
        unix::fs::{FileExt, MetadataExt},
    },
    path::PathBuf,
};

use rustix::fs::{AtFlags, Mode, OFlags};

use super::{
    index::Index,
    record::{self, Content, Record},
    tree::{self, Hash, Node, Tree},
};
use crate::{
    Result,
    error::About,
    files::draft::Draft,
    state::{Lock, State, make_private},
    view::folder::length_of,
};

const LOCK: &str = "snapshots";

/// Files are copied in pieces of this size, and a piece of zeros becomes a hole.
const PIECE: u64 = 256 << 10;

/// A sandbox's objects, for one user at a time. What is added goes again on drop, unless it is kept.
pub(super) struct Store {
    path: PathBuf,
    folder: File,
    added: Vec<Hash>,
    _turn: Lock,
}

impl Store {
    /// Waits for the store, blocking the thread.
    pub fn open(state: &State) -> Result<Self> {
        Self::with(state, Lock::wait(&state.lock_path(LOCK))?)
    }

    /// Waits for the store without a thread. Whoever holds it across an await must get it so, or
    /// those who wait could take every thread that it needs in order to finish.
    pub async fn acquire(state: &State) -> Result<Self> {
        Self::with(state, Lock::acquire(&state.lock_path(LOCK)).await?)
    }

    fn with(state: &State, turn: Lock) -> Result<Self> {
        let path = record::home(state.folder()).join("objects");
        make_private(&path)?;
        let folder = File::open(&path).about(path.display())?;
        Ok(Self { path, folder, added: Vec::new(), _turn: turn })
    }

    /// Keeps what was added so far, and says whether that was anything.
    pub fn keep(&mut self) -> bool {
        !std::mem::take(&mut self.added).is_empty()
    }

    /// Adds all that `source` gives, and returns its hash and size.
    pub fn put(&mut self, mut source: impl Read) -> io::Result<(Hash, u64)> {
        let mut start = Vec::with_capacity(16 << 10);
        let size = source.by_ref().take(PIECE).read_to_end(&mut start)? as u64;
        if size < PIECE {
            return Ok((self.put_bytes(&start)?, size));
        }
        let draft = Draft::new(self.folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
        let (hash, size) = copy(start.chain(source), &draft.file)?;
        if !self.has(hash, size) {
            self.added.extend(publish(draft, hash)?);
        }
        Ok((hash, size))
    }

    pub fn put_tree(&mut self, tree: &Tree) -> io::Result<Hash> {
        self.put_bytes(&tree::encode(tree))
    }

    pub fn has(&self, hash: Hash, size: u64) -> bool {
        // A power cut can leave an object short.
        rustix::fs::statat(&self.folder, hash.to_hex().as_str(), AtFlags::empty())
            .is_ok_and(|stat| length_of(&stat) == size)
    }

    pub fn object(&self, hash: Hash) -> io::Result<File> {
        let name = hash.to_hex();
        match rustix::fs::openat(&self.folder, name.as_str(), OFlags::CLOEXEC, Mode::empty()) {
            Err(rustix::io::Errno::NOENT) => Err(self.damaged(hash)),
            file => Ok(file?.into()),
        }
    }

    pub fn read(&self, hash: Hash) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.object(hash)?.read_to_end(&mut bytes)?;
        self.check(hash, blake3::hash(&bytes)).map(|()| bytes)
    }

    /// The folder with this listing. No listing stands for an empty folder.
    pub fn tree(&self, listing: impl Into<Option<Hash>>) -> io::Result<Tree> {
        let Some(hash) = listing.into() else { return Ok(Tree::new()) };
        tree::decode(&self.read(hash)?).ok_or_else(|| self.damaged(hash))
    }

    /// Writes an object to an empty file.
    pub fn copy_out(&self, hash: Hash, file: &File) -> io::Result<()> {
        self.check(hash, copy(self.object(hash)?, file)?.0)
    }

    /// Refuses an object whose bytes turned out to have another hash.
    pub fn check(&self, hash: Hash, found: Hash) -> io::Result<()> {
        if found == hash { Ok(()) } else { Err(self.damaged(hash)) }
    }

    /// The disk space that the objects take.
    pub fn size(&self) -> Result<u64> {
        let size = |entry: io::Result<fs::DirEntry>| Ok(entry?.metadata()?.blocks() * 512);
        let total: io::Result<u64> = fs::read_dir(&self.path).and_then(|all| all.map(size).sum());
        total.about(self.path.display())
    }

    /// Removes the objects that no snapshot needs, nor `spared`.
    pub fn sweep(&self, state: &State, spared: Option<&Content>) -> Result<()> {
        let records = Record::all(state)?;
        let contents = records.iter().map(|record| &record.content).chain(spared);
        let roots = contents.flat_map(|content| [content.workspace, content.venv]).collect();
        let sweep = || {
            let live = self.reachable(roots)?;
            // First, so that the index never names what is gone.
            Index::load(state).only(|hash| live.contains(hash)).save(state)?;
            for entry in fs::read_dir(&self.path)? {
                let entry = entry?;
                let hash = Hash::from_hex(entry.file_name().as_encoded_bytes());
                if !hash.is_ok_and(|hash| live.contains(&hash)) {
                    fs::remove_file(entry.path())?;
                }
            }
            io::Result::Ok(())
        };
        sweep().about("freeing the space of snapshots")
    }

    fn reachable(&self, mut pending: Vec<Hash>) -> io::Result<HashSet<Hash>> {
        // Apart, since a file may hold the very bytes of a listing.
        let (mut listings, mut contents) = (HashSet::new(), HashSet::new());
        while let Some(listing) = pending.pop() {
            if !listings.insert(listing) {
                continue;
            }
            for node in self.tree(listing)?.into_values() {
                pending.extend(node.listing());
                if let Node::File { content, .. } = node {
                    contents.insert(content);
                }
            }
        }
        contents.extend(listings);
        Ok(contents)
    }

    fn put_bytes(&mut self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = blake3::hash(bytes);
        if !self.has(hash, bytes.len() as u64) {
            let mut draft = Draft::new(self.folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
            draft.file.write_all(bytes)?;
            self.added.extend(publish(draft, hash)?);
        }
        Ok(hash)
    }

    fn damaged(&self, hash: Hash) -> io::Error {
        let path = self.path.join(hash.to_hex().as_str());
        io::Error::other(format!("the saved copy {} is damaged or missing", path.display()))
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        for hash in &self.added {
            let _ = rustix::fs::unlinkat(&self.folder, hash.to_hex().as_str(), AtFlags::empty());
        }
    }
}

/// Names a finished object, and returns its hash if it is new and did not mend a damaged one.
fn publish(mut draft: Draft<'_>, hash: Hash) -> io::Result<Option<Hash>> {
    let name = hash.to_hex();
    match draft.create(name.as_str().as_ref()) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            draft.replace(name.as_str().as_ref()).map(|()| None)
        }
        created => created.map(|()| Some(hash)),
    }
}

/// Copies `source` to an empty file, and returns its hash and size.
fn copy(mut source: impl Read, file: &File) -> io::Result<(Hash, u64)> {
    static ZEROS: [u8; PIECE as usize] = [0; PIECE as usize];
    let (mut hasher, mut piece) = (blake3::Hasher::new(), Vec::with_capacity(16 << 10));
    let mut written = 0;
    loop {
        piece.clear();
        source.by_ref().take(PIECE).read_to_end(&mut piece)?;
        if piece != ZEROS {
            file.write_all_at(&piece, hasher.count())?;
            written = if piece.is_empty() { written } else { hasher.count() + piece.len() as u64 };
        }
        hasher.update(&piece);
        if (piece.len() as u64) < PIECE {
            break;
        }
    }
    if written < hasher.count() {
        file.set_len(hasher.count())?;
    }
    Ok((hasher.finalize(), hasher.count()))
}
