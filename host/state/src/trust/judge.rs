//! Which trees are writable, and resolving paths by that.

use std::{
    ffi::OsString,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use runyard_contract::{Code, Context, Error, Result};
use rustix::{
    fs::{self, FileType, Mode, OFlags},
    io::Errno,
};

use super::{
    registry::Registry,
    walk::{self, Missing, Stop, Walked},
};
use crate::{Held, HomeFolders, OwnPath, identity::Identity};

/// Knows every tree that a sandbox can write, and those that the user's others can or could.
#[derive(Debug, Clone, Default)]
pub struct Trust {
    /// What this sandbox and those that it was forked from were opened with, outside the state folder.
    trees: Vec<Tree>,
    /// The state folder, which holds venvs and scratch spaces, with its registry. A fork that was
    /// given another has its parent's too.
    homes: Vec<(OwnPath, Registry)>,
}

#[derive(Debug, Clone)]
struct Tree {
    path: PathBuf,
    identity: Identity,
    /// Whether this sandbox can write it, so that others must be told.
    is_writable: bool,
}

/// The tree that makes a path untrusted.
struct Exposure {
    tree: PathBuf,
    /// The file that says so, for a tree that is not this sandbox's.
    record: Option<OwnPath>,
}

impl Exposure {
    fn describe(&self) -> String {
        let who = if self.record.is_some() { "a sandbox can or could" } else { "the sandbox can" };
        format!("{}, which {who} write", self.tree.display())
    }

    fn refusal(&self, link: &Path, target: &Path) -> String {
        format!(
            "{} is a link in {}, so it is not followed. It leads to {target:?}: if that is what you \
             mean, give the real path. Otherwise remove the link{}",
            link.display(),
            self.describe(),
            self.way_to_forget(),
        )
    }

    fn way_to_forget(&self) -> String {
        let advice =
            |file: &OwnPath| format!(". To trust all of it again, delete {}", file.display());
        self.record.as_ref().map(advice).unwrap_or_default()
    }
}

impl Trust {
    /// What the state folder knows.
    pub fn of(home: &HomeFolders) -> Result<Self> {
        Ok(Self { trees: Vec::new(), homes: vec![(home.state().clone(), Registry::open(home)?)] })
    }

    /// What the user's usual state folder knows. A user who cannot have one has had no sandbox there.
    pub fn of_user() -> Result<Self> {
        HomeFolders::locate(None).map_or_else(|_| Ok(Self::default()), |home| Self::of(&home))
    }

    /// Also distrusts all that `other` does.
    pub(crate) fn inherit(&mut self, other: &Self) {
        let is_new = |home: &&(OwnPath, _)| self.homes.iter().all(|own| own.0 != home.0);
        self.homes.extend(other.homes.iter().filter(is_new).cloned().collect::<Vec<_>>());
        self.trees.extend(other.trees.iter().map(|it| Tree { is_writable: false, ..it.clone() }));
    }

    /// Counts a file or folder as one that this sandbox can write.
    pub(crate) fn expose(&mut self, tree: &Held) -> Result<()> {
        let identity = Identity::of(tree).context(tree.path().display())?;
        self.trees.push(Tree { path: tree.path().into(), identity, is_writable: true });
        Ok(())
    }

    /// Leaves a tree that turns out to be read-only out of [`Trust::record`].
    pub(crate) fn spare(&mut self, tree: &Held) {
        let same = self.trees.iter_mut().filter(|it| it.path == tree.path());
        same.for_each(|it| it.is_writable = false);
    }

    /// Tells all other sandboxes, and all later ones, what this one can write.
    pub(crate) fn record(&self) -> Result<()> {
        let mut registries = self.homes.iter().map(|(_, registry)| registry);
        let trees = || self.trees.iter().filter(|tree| tree.is_writable);
        registries.try_for_each(|it| trees().try_for_each(|tree| it.add(&tree.path, tree.identity)))
    }

    /// Forgets the trees that are gone.
    pub fn collect_garbage(&self) -> Result<()> {
        self.homes.iter().try_for_each(|(_, registry)| registry.collect_garbage())
    }

    /// Holds a file or folder that no run has had a say in, nor in the way to it.
    pub fn trusted(&self, path: &Path) -> Result<Held> {
        let walked = self.resolve(path, Missing::Fail)?;
        match self.exposure(&walked).context(path.display())? {
            Some(exposure) => Err(Error::invalid(format!(
                "{} is in {}. Use one outside it{}",
                path.display(),
                exposure.describe(),
                exposure.way_to_forget()
            ))),
            None => Ok(walked.end),
        }
    }

    /// Whether a run has a say in what is at `path`, or in what will be once it is made.
    pub fn is_exposed(&self, path: &Path) -> bool {
        let judge = |path: &Path| match self.walk(path, Missing::Fail) {
            Ok(walked) => Some(!matches!(self.exposure(&walked), Ok(None))),
            // Then the folder above decides. What else cannot be examined is not trusted.
            Err(Stop::Io(error))
                if matches!(
                    Errno::from_io_error(&error),
                    Some(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS | Errno::NAMETOOLONG)
                ) =>
            {
                None
            }
            Err(_) => Some(true),
        };
        std::path::absolute(path).is_ok_and(|path| path.ancestors().find_map(judge).unwrap_or(true))
    }

    /// Holds a file or folder, reached by no link that a run could have made.
    pub fn hold(&self, path: &Path) -> Result<Held> {
        Ok(self.resolve(path, Missing::Fail)?.end)
    }

    /// The same for a folder, which is made if it is missing.
    pub fn make_folder(&self, path: &Path) -> Result<Held> {
        let folder = Some(self.resolve(path, Missing::MakeFolder)?.end).filter(Held::is_dir);
        folder.ok_or_else(|| Error::io(path.display(), Errno::NOTDIR))
    }

    /// The same for the folder in which the file at `path` is to be made, with the file's name.
    pub fn parent(&self, path: &Path) -> Result<(Held, OsString)> {
        let name = path.file_name().ok_or_else(|| Error::io(path.display(), Errno::ISDIR))?;
        Ok((self.hold(&folder_of(path))?, name.into()))
    }

    /// Opens a file that the user named, to read.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.hold_stream(path)?.open()
    }

    /// Opens a file that the user named, to write. It is emptied, or made with `mode`.
    pub fn create(&self, path: &Path, mode: u32) -> io::Result<File> {
        let flags = OFlags::WRONLY | OFlags::TRUNC;
        match (self.hold_stream(path), path.file_name()) {
            (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
                let folder = self.hold_stream(&folder_of(path))?;
                let flags = flags | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                Ok(fs::openat(folder, name, flags, Mode::from(mode))?.into())
            }
            (held, _) => held?.reopen(flags),
        }
    }

    /// Opens a regular file that no run has had a say in, to read and to add to. If it is missing,
    /// it is made with `mode`.
    pub fn open_trusted(&self, path: &Path, mode: u32) -> Result<File> {
        let flags = OFlags::RDWR | OFlags::APPEND;
        match (self.trusted(path), path.file_name()) {
            (Err(error), Some(name)) if error.code() == Code::NotFound => {
                let folder = self.trusted(&folder_of(path))?;
                let flags = flags | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                Ok(fs::openat(folder, name, flags, Mode::from(mode))
                    .context(path.display())?
                    .into())
            }
            (Ok(held), _) if !held.is_file() => Err(Error::io(path.display(), Errno::NXIO)),
            (held, _) => held?.reopen(flags).context(path.display()),
        }
    }

    /// Holds a file to open. A FIFO that a run left would make the host wait for ever.
    fn hold_stream(&self, path: &Path) -> io::Result<Held> {
        let walked = self.walk(path, Missing::Fail).map_err(|stop| match stop {
            Stop::Io(error) => error,
            Stop::Link(link, target, exposure) => {
                io::Error::other(exposure.refusal(&link, &target))
            }
        })?;
        let is_fifo = walked.end.file_type() == FileType::Fifo;
        match is_fifo.then(|| self.exposure(&walked)).transpose()?.flatten() {
            Some(exposure) => Err(io::Error::other(format!(
                "it is a pipe in {}. Give another path",
                exposure.describe()
            ))),
            None => Ok(walked.end),
        }
    }

    fn resolve(&self, path: &Path, missing: Missing) -> Result<Walked> {
        self.walk(path, missing).map_err(|stop| match stop {
            Stop::Io(error) => Error::io(path.display(), error),
            Stop::Link(link, target, exposure) => Error::invalid(exposure.refusal(&link, &target)),
        })
    }

    fn walk(&self, path: &Path, missing: Missing) -> Result<Walked, Stop<Exposure>> {
        walk::walk(path, missing, |walked| self.exposure(walked))
    }

    /// The first step of a walk that is the top of a writable tree.
    fn exposure(&self, walked: &Walked) -> io::Result<Option<Exposure>> {
        for step in walked.steps() {
            let found = |record| Ok(Some(Exposure { tree: step.path().into(), record }));
            let identity = Identity::of(step)?;
            let is_own = |Tree { identity: own, .. }: &Tree| {
                (own.device, own.inode) == (identity.device, identity.inode)
            };
            if self.trees.iter().any(is_own) || self.homes.iter().any(|it| *it.0 == *step.path()) {
                return found(None);
            }
            for (_, registry) in &self.homes {
                if let Some(record) = registry.find(step.path(), identity)? {
                    return found(Some(record));
                }
            }
        }
        Ok(None)
    }
}

fn folder_of(path: &Path) -> PathBuf {
    Path::new(".").join(path.parent().unwrap_or(path))
}
