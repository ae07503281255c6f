//! Content, kept once under its hash.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    os::{fd::AsFd, unix::fs::MetadataExt},
};

use runyard_contract::{Context, Result};
use runyard_fs::{Draft, length_of};
use runyard_state::{Lock, OwnPath};
use rustix::{
    fs::{AtFlags, Mode, OFlags},
    io::Errno,
};

use super::{
    record::{self, Content, Record, Records},
    sparse::{self, Bounded, MAX_HASHED_ZEROS, PIECE, Source, Stream},
    tree::{self, Hash, Node, Tree},
};

const LOCK: &str = "snapshots.lock";

/// A state folder's objects, for one user at a time. What is added goes again on drop, unless it is
/// kept.
pub struct Store {
    records: Records,
    path: OwnPath,
    folder: File,
    added: Vec<Hash>,
    /// The oldest format that can hold the files met so far.
    version: u32,
    _turn: Lock,
}

impl Store {
    /// Waits for the store, blocking the thread.
    pub fn open(state_folder: &OwnPath) -> Result<Self> {
        Self::with(state_folder, Lock::wait(&state_folder.join(LOCK))?)
    }

    /// Waits for the store without a thread. Whoever holds it across an await must get it so, or
    /// those who wait could take every thread that it needs in order to finish.
    pub async fn acquire(state_folder: &OwnPath) -> Result<Self> {
        Self::with(state_folder, Lock::acquire(&state_folder.join(LOCK)).await?)
    }

    /// Takes the store if nobody is using it.
    pub fn attempt(state_folder: &OwnPath) -> Result<Option<Self>> {
        let turn = Lock::attempt(&state_folder.join(LOCK))?;
        turn.map(|turn| Self::with(state_folder, turn)).transpose()
    }

    fn with(state_folder: &OwnPath, turn: Lock) -> Result<Self> {
        let records = Records::of(state_folder);
        let path = records.home().join("objects");
        path.make_folder()?;
        let folder = path.open().context(path.display())?;
        Ok(Self { records, path, folder, added: Vec::new(), version: 1, _turn: turn })
    }

    /// The records that name these objects.
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// Makes a snapshot of `content`, and keeps what was added for it.
    pub fn commit(&mut self, label: Option<String>, content: Content) -> Result<Record> {
        self.records.create(self.version, label, content).inspect(|_| self.added.clear())
    }

    /// Keeps what was added so far, and says whether that was anything.
    pub fn keep(&mut self) -> bool {
        !std::mem::take(&mut self.added).is_empty()
    }

    /// Waits until every object and record is on disk. Earlier snapshots were left unsynced and
    /// share their objects with later ones, so this syncs the file system, not a list of files.
    pub fn sync(&self) -> Result<()> {
        rustix::fs::syncfs(&self.folder).context(self.path.display())
    }

    /// Notes that the next snapshot has a file of this size.
    pub fn note_file(&mut self, size: u64) {
        if size > MAX_HASHED_ZEROS {
            self.version = record::VERSION;
        }
    }

    /// Adds at most `size` bytes of a file, and returns their hash and number.
    pub fn put_file(&mut self, mut file: &File, size: u64) -> io::Result<(Hash, u64)> {
        match self.put(Bounded { file, size }, size) {
            // The store may have these bytes already, and then needs no room for them.
            Err(full)
                if matches!(Errno::from_io_error(&full), Some(Errno::NOSPC | Errno::DQUOT)) =>
            {
                file.rewind()?;
                let (hash, size) = sparse::hash(Bounded { file, size })?;
                if self.has(hash, size) { Ok((hash, size)) } else { Err(full) }
            }
            put => put,
        }
    }

    /// The same for a reader.
    pub fn put_stream(&mut self, source: impl Read, size: u64) -> io::Result<(Hash, u64)> {
        self.put(Stream(source.take(size)), size)
    }

    /// Adds a folder of another store, with all that is in it.
    pub fn copy_from(&mut self, other: &Self, listing: Hash) -> io::Result<()> {
        let tree = other.tree(listing)?;
        for node in tree.values() {
            match *node {
                Node::File { content, size, .. } => {
                    self.note_file(size);
                    if !self.has(content, size) {
                        let draft = Draft::new(self.folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
                        other.copy_out(content, size, &draft.file)?;
                        self.added.extend(publish(draft, content)?);
                    }
                }
                Node::Folder { listing, .. } => self.copy_from(other, listing)?,
                _ => {}
            }
        }
        self.put_tree(&tree).map(drop)
    }

    /// Adds a folder's listing.
    pub fn put_tree(&mut self, tree: &Tree) -> io::Result<Hash> {
        self.put_bytes(&tree::encode(tree))
    }

    /// Whether a whole copy of this content is stored.
    pub fn has(&self, hash: Hash, size: u64) -> bool {
        // A power cut can leave an object short.
        rustix::fs::statat(&self.folder, hash.to_hex().as_str(), AtFlags::empty())
            .is_ok_and(|stat| length_of(&stat) == size)
    }

    fn object(&self, hash: Hash) -> io::Result<File> {
        let name = hash.to_hex();
        match rustix::fs::openat(&self.folder, name.as_str(), OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::NOENT) => Err(self.damaged(hash)),
            file => Ok(file?.into()),
        }
    }

    /// An object's bytes, checked against its hash.
    pub fn read(&self, hash: Hash) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.object(hash)?.read_to_end(&mut bytes)?;
        if blake3::hash(&bytes) == hash { Ok(bytes) } else { Err(self.damaged(hash)) }
    }

    /// The folder with this listing. No listing stands for an empty folder.
    pub fn tree(&self, listing: impl Into<Option<Hash>>) -> io::Result<Tree> {
        let Some(hash) = listing.into() else { return Ok(Tree::new()) };
        tree::decode(&self.read(hash)?).ok_or_else(|| self.damaged(hash))
    }

    /// Writes a saved file to an empty one.
    pub fn copy_out(&self, hash: Hash, size: u64, file: &File) -> io::Result<()> {
        self.check(hash, size, sparse::copy(Bounded { file: &self.object(hash)?, size }, file)?)
    }

    /// Hands each piece of a saved file that is not a hole to `each`, with its offset.
    pub fn scan(
        &self,
        hash: Hash,
        size: u64,
        each: impl FnMut(u64, &[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.check(hash, size, sparse::scan(Bounded { file: &self.object(hash)?, size }, each)?)
    }

    /// Whether two saved files of one size have the same bytes. A sparse file has another hash in
    /// format 1, so those are read.
    pub fn is_same(&self, one: Hash, other: Hash, size: u64) -> io::Result<bool> {
        if one == other || size <= MAX_HASHED_ZEROS {
            return Ok(one == other);
        }
        let (file, other) = (self.object(one)?, self.object(other)?);
        let hash = |file| sparse::hash(Bounded { file, size });
        Ok(file.metadata()?.blocks() * 512 < size && hash(&file)? == hash(&other)?)
    }

    /// The disk space that the objects take.
    pub fn size(&self) -> Result<u64> {
        let size = |entry: &OwnPath| Ok(entry.symlink_metadata()?.blocks() * 512);
        let total: io::Result<u64> = self.path.entries()?.iter().map(size).sum();
        total.context(self.path.display())
    }

    /// Deletes an object, if it is there.
    pub fn remove(&self, hash: Hash) -> io::Result<()> {
        match rustix::fs::unlinkat(&self.folder, hash.to_hex().as_str(), AtFlags::empty()) {
            Err(Errno::NOENT) => Ok(()),
            removed => Ok(removed?),
        }
    }

    /// Removes all but the objects that are needed.
    pub fn retain(&self, is_needed: impl Fn(&Hash) -> bool) -> io::Result<()> {
        for entry in self.path.entries().map_err(io::Error::other)? {
            let hash = Hash::from_hex(entry.file_name().unwrap_or_default().as_encoded_bytes());
            if !hash.is_ok_and(|hash| is_needed(&hash)) {
                entry.remove_file()?;
            }
        }
        Ok(())
    }

    fn put(&mut self, mut source: impl Source, size: u64) -> io::Result<(Hash, u64)> {
        self.note_file(size);
        if size < PIECE {
            let mut bytes = Vec::with_capacity(size as usize);
            source.read_piece(0, &mut bytes)?;
            return Ok((self.put_bytes(&bytes)?, bytes.len() as u64));
        }
        let draft = Draft::new(self.folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
        let (hash, size) = sparse::copy(source, &draft.file)?;
        if !self.has(hash, size) {
            self.added.extend(publish(draft, hash)?);
        }
        Ok((hash, size))
    }

    /// Refuses a saved file that turned out to have another hash or size.
    fn check(&self, hash: Hash, size: u64, found: (Hash, u64)) -> io::Result<()> {
        // Format 1 hashed every byte of a sparse file.
        let plain =
            || io::Result::Ok(blake3::Hasher::new().update_reader(self.object(hash)?)?.finalize());
        let is_whole =
            found.1 == size && (found.0 == hash || size > MAX_HASHED_ZEROS && plain()? == hash);
        if is_whole { Ok(()) } else { Err(self.damaged(hash)) }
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
        let message = format!("the saved copy {} is damaged or missing", path.display());
        io::Error::new(io::ErrorKind::InvalidData, message)
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        for &hash in &self.added {
            let _ = self.remove(hash);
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
