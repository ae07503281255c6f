//! Paths in Runyard's own folders, which no run can redirect.
#![expect(clippy::disallowed_methods, reason = "these paths need no vetting")]

use std::{
    ffi::OsStr,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    ops::Deref,
    os::unix::fs::{DirBuilderExt, symlink},
    path::{Path, PathBuf},
};

use runyard_contract::{Context, Result};
use rustix::fs::{Mode, OFlags};
use tempfile::{NamedTempFile, TempDir};

use super::{Held, remove::remove_tree};

/// A path in the state or cache folder. It can only be made from another, so a function that takes
/// one cannot be given a user's path.
///
/// Runs can write below a venv, a scratch space and a stage. [`OwnPath::hold`] such a folder and go
/// on from its handle: never `join` past it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OwnPath(PathBuf);

impl OwnPath {
    /// Makes the state or the cache folder itself.
    pub(super) fn root(path: PathBuf) -> Result<Self> {
        let path = Self(path);
        path.make_folder()?;
        path.canonicalize().map(Self).context(path.display())
    }

    /// The path of an entry, whose name Runyard chose.
    #[must_use]
    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self(self.0.join(name))
    }

    /// The path of a neighbour that differs in its extension.
    #[must_use]
    pub fn with_extension(&self, extension: impl AsRef<OsStr>) -> Self {
        Self(self.0.with_extension(extension))
    }

    /// Makes the folder, and its parents, so that only this user can enter.
    pub fn make_folder(&self) -> Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(self).context(self.display())
    }

    /// Makes a folder that runs will see, with the mode that any other folder would get.
    pub fn make_ordinary_folder(&self) -> Result<()> {
        fs::create_dir_all(self).context(self.display())
    }

    /// Makes a symbolic link here.
    pub fn link_to(&self, target: &Path) -> io::Result<()> {
        symlink(target, self)
    }

    /// Where a link that [`OwnPath::link_to`] made to another such path leads.
    pub fn link_target(&self) -> io::Result<Self> {
        self.read_link().map(Self)
    }

    /// Holds the file or folder by a descriptor.
    pub fn hold(&self) -> Result<Held> {
        let handle = rustix::fs::open(&self.0, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        Ok(Held::new(self.0.clone(), handle.context(self.display())?))
    }

    /// Opens the file or folder to read.
    pub fn open(&self) -> io::Result<File> {
        File::open(self)
    }

    /// Opens the file to read and write, and makes it if it is missing.
    pub fn open_or_create(&self) -> io::Result<File> {
        File::options().read(true).write(true).create(true).truncate(false).open(self)
    }

    /// The file's content.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        fs::read(self)
    }

    /// Writes a file that nobody reads yet.
    pub fn write(&self, content: impl AsRef<[u8]>) -> io::Result<()> {
        fs::write(self, content)
    }

    /// Replaces the file so that no reader sees half of it.
    pub fn publish(&self, content: impl AsRef<[u8]>) -> Result<()> {
        let publish = || {
            let mut draft = NamedTempFile::new_in(self.parent().unwrap_or(self))?;
            draft.write_all(content.as_ref())?;
            io::Result::Ok(draft.into_temp_path().persist(self)?)
        };
        publish().context(self.display())
    }

    /// The same for a writer that has the folder to itself, by way of a neighbour called `draft`.
    /// With `is_durable` the content is on disk before it has the name, and the name on return.
    pub fn replace(&self, draft: &str, content: &[u8], is_durable: bool) -> io::Result<()> {
        let draft = self.with_file_name(draft);
        let sync = |file: File| if is_durable { file.sync_all() } else { Ok(()) };
        let written = File::create(&draft).and_then(|mut file| {
            file.write_all(content)?;
            sync(file)?;
            fs::rename(&draft, self)
        });
        written.inspect_err(|_| _ = fs::remove_file(&draft))?;
        self.parent().filter(|_| is_durable).map_or(Ok(()), |folder| File::open(folder)?.sync_all())
    }

    /// A new file in this folder, which goes on drop unless it is given a name.
    pub fn draft_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self)
    }

    /// A new folder in this one, which goes when the guard is dropped unless it was renamed.
    pub fn draft_folder(&self) -> io::Result<(Self, TempDir)> {
        TempDir::new_in(self).map(|guard| (Self(guard.path().into()), guard))
    }

    /// The folder's entries, in no order. A folder that is missing has none.
    pub fn entries(&self) -> Result<Vec<Self>> {
        match fs::read_dir(self) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            entries => entries
                .and_then(|entries| entries.map(|entry| Ok(Self(entry?.path()))).collect())
                .context(self.display()),
        }
    }

    /// The bytes in the files below the folder.
    pub fn size(&self) -> u64 {
        let files = walkdir::WalkDir::new(self).into_iter().flatten();
        files.filter_map(|file| file.metadata().ok()).map(|found| found.len()).sum()
    }

    /// Renames the entry.
    pub fn rename(&self, to: &Self) -> io::Result<()> {
        fs::rename(self, to)
    }

    /// Deletes a file, which must exist.
    pub fn remove_file(&self) -> io::Result<()> {
        fs::remove_file(self)
    }

    /// Deletes a folder if it is empty.
    pub fn remove_empty_folder(&self) -> io::Result<()> {
        fs::remove_dir(self)
    }

    /// Deletes whatever is here, if anything.
    pub fn remove_all(&self) -> Result<()> {
        remove_tree(self).context(self.display())
    }
}

impl Deref for OwnPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for OwnPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}
