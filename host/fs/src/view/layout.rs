//! Building a view: choosing the mounts, and making their mount points.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::{Component, Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use runyard_contract::{Context, Error, Isolation, Result};
use runyard_state::{Held, Trust, random_id};
use rustix::{
    fs::{self, FileType, Mode, OFlags},
    io::Errno,
};

use super::{Mount, View, table::Alias};

mod twice;

pub use twice::Protections;

/// What a sandbox may do with a mount.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only read it.
    Read,
    /// Read and change it.
    Write,
}

/// A view in the making.
pub struct Layout {
    isolation: Isolation,
    mounts: Vec<Mount>,
    /// The mounts that are Runyard's own folders, where mount points may be made.
    own: Vec<PathBuf>,
    protected: Vec<PathBuf>,
    /// The read-only paths that were not asked for, so that the host may delete them.
    optional: Vec<PathBuf>,
    /// The folders made in the scratch space for runs to use, such as `/tmp`.
    scratch_folders: Vec<PathBuf>,
    aliases: Vec<Alias>,
}

impl Layout {
    /// A layout of nothing but the scratch space at `scratch`.
    pub fn new(isolation: Isolation, scratch: &Held) -> Result<Self> {
        let mut layout = Self {
            isolation,
            mounts: Vec::new(),
            own: vec!["/".into()],
            protected: Vec::new(),
            optional: Vec::new(),
            scratch_folders: Vec::new(),
            aliases: Vec::new(),
        };
        layout.add(scratch, "/".into(), Access::Write)?;
        if !layout.has_own_root() {
            layout.add(scratch, scratch.path().into(), Access::Write)?;
        }
        Ok(layout)
    }

    /// The tier that the view is for.
    pub fn isolation(&self) -> Isolation {
        self.isolation
    }

    /// Whether runs see mounts where the table puts them, not at their real paths.
    pub fn has_own_root(&self) -> bool {
        self.isolation == Isolation::Namespaces
    }

    /// Mounts `source` at `path` if the tier can, else where it is, and returns the path that runs see.
    pub fn mount(
        &mut self,
        source: &Held,
        path: impl AsRef<Path>,
        access: Access,
    ) -> Result<PathBuf> {
        let path = if self.has_own_root() { path.as_ref() } else { source.path() };
        self.add(source, path.into(), access)?;
        Ok(path.into())
    }

    /// Lets runs read `path` where it is, unless a read-only mount already shows it there.
    pub fn show(&mut self, path: &Path, trust: &Trust) -> Result<()> {
        let holder = self.holder(path);
        if holder.writable || holder.source != holder.path {
            let handle = share(path, trust.hold(path)?.handle());
            self.insert(path.into(), path.into(), handle, Access::Read)?;
        }
        Ok(())
    }

    /// Mounts one of Runyard's own folders read-only, so that more can be mounted inside it.
    pub fn mount_frame(&mut self, source: &Held, path: &str) -> Result<()> {
        let path = self.mount(source, path, Access::Read)?;
        self.own.push(path);
        Ok(())
    }

    /// Makes `below`, a path in the mount at `base`, read-only, and says whether it exists. One that
    /// does not is kept from the file tools alone. A link is refused with `link-loop`: what it
    /// leads to is the sandbox's to choose.
    pub fn protect(&mut self, base: &Path, below: &Path) -> Result<bool> {
        let holder = self.holder(base).clone();
        let path: PathBuf = base.iter().chain(below).collect();
        let mut handle = holder.handle;
        for part in below {
            handle = match open_entry(handle.as_fd(), part) {
                Ok((_, FileType::Symlink)) => return Err(Error::io(below.display(), Errno::LOOP)),
                Ok((entry, _)) => Arc::new(entry),
                Err(Errno::NOENT) => {
                    self.protected.push(path);
                    return Ok(false);
                }
                Err(error) => return Err(Error::io(below.display(), error)),
            };
        }
        self.insert(path, holder.source.join(below), handle, Access::Read).map(|()| true)
    }

    /// The same for a path that is read-only by default. Runs go on if the host deletes it.
    pub fn protect_by_default(&mut self, base: &Path, below: &Path) -> Result<bool> {
        let path = base.join(below);
        if self.holder(&path).path != path {
            self.optional.push(path);
        }
        self.protect(base, below)
    }

    /// Has `host`, a path of the host's that would be scratch space, mean the mount at `path`.
    pub fn alias(&mut self, host: &Path, path: &Path) {
        self.aliases.push(Alias { host: host.into(), path: path.into() });
    }

    /// Makes sure that the scratch space has a folder at `path`, and returns where runs see it.
    pub fn scratch_folder(&mut self, path: &str) -> Result<PathBuf> {
        self.scratch_folders.push(path.into());
        let (root, below) = (&self.mounts[0], Path::new(path.trim_start_matches('/')));
        make_path(root, below, true).context(path)?;
        Ok(if self.has_own_root() { path.into() } else { root.source.join(below) })
    }

    /// Makes the entry `name` of the scratch space's top a link to `target`.
    pub fn link(&self, name: &str, target: &Path) -> Result<()> {
        let root = self.mounts[0].handle.as_fd();
        match fs::readlinkat(root, name, Vec::new()) {
            Ok(found) if found.as_bytes() == target.as_os_str().as_encoded_bytes() => return Ok(()),
            Err(Errno::NOENT) => {}
            _ => set_aside(root, name.as_ref()).context(name)?,
        }
        fs::symlinkat(target, root, name).context(name)
    }

    /// Makes the mount points, and returns the view with `workdir` as its working folder.
    pub fn finish(mut self, workdir: PathBuf) -> Result<View> {
        let reserved = ["/proc", "/dev"];
        if self.has_own_root() {
            for path in reserved {
                self.scratch_folder(path)?;
            }
        }
        let used = &self.scratch_folders;
        self.aliases.retain(|alias| !used.iter().any(|used| used.starts_with(&alias.host)));
        if self.has_own_root() {
            self.settle_aliases()?;
            for mount in &self.mounts[1..] {
                let holder = self.holder(mount.path.parent().unwrap_or(&mount.path));
                let below = mount.path.strip_prefix(&holder.path).unwrap_or(&mount.path);
                if self.own.contains(&holder.path) {
                    make_path(holder, below, mount.is_dir).context(mount.path.display())?;
                } else if fs::statat(&*holder.handle, below, fs::AtFlags::SYMLINK_NOFOLLOW).is_err()
                {
                    return Err(Error::invalid(format!(
                        "cannot mount at {}: {} has no such entry. Make it first, or mount elsewhere",
                        mount.path.display(),
                        holder.source.display()
                    )));
                }
            }
        }
        let reserved = reserved.map(PathBuf::from).into();
        let Self { mounts, own, protected, optional, aliases, .. } = self;
        let mut view = View { mounts, workdir, protected, reserved, guards: Vec::new(), aliases };
        view.guards = view.find_guards(&own, &optional);
        Ok(view)
    }

    /// The deepest mount that holds `path`.
    fn holder(&self, path: &Path) -> &Mount {
        self.mounts.iter().rfind(|mount| path.starts_with(&mount.path)).unwrap_or(&self.mounts[0])
    }

    fn add(&mut self, source: &Held, path: PathBuf, access: Access) -> Result<()> {
        if !path.is_absolute() || path.components().any(|part| part == Component::ParentDir) {
            return Err(Error::invalid(format!(
                "cannot mount at {}: give an absolute path without `..`",
                path.display()
            )));
        }
        let (source, handle) = (source.path(), source.handle());
        let handle = if access == Access::Read { share(source, handle) } else { handle.clone() };
        self.insert(path, source.into(), handle, access)
    }

    fn insert(
        &mut self,
        path: PathBuf,
        source: PathBuf,
        handle: Arc<OwnedFd>,
        access: Access,
    ) -> Result<()> {
        let is_dir =
            FileType::from_raw_mode(fs::fstat(&*handle).context(source.display())?.st_mode)
                .is_dir();
        let mount = Mount { path, source, handle, is_dir, writable: access == Access::Write };
        match self.mounts.binary_search_by(|other| other.path.cmp(&mount.path)) {
            Ok(same) if self.mounts[same].source == mount.source => {
                self.mounts[same].writable &= mount.writable
            }
            Ok(_) => {
                return Err(Error::invalid(format!(
                    "{} is already mounted. Choose another path",
                    mount.path.display()
                )));
            }
            Err(place) => self.mounts.insert(place, mount),
        }
        Ok(())
    }
}

/// The handle that another sandbox of this program holds on the same file, or else `handle`. Most
/// mounts are the system's, and a program may have few descriptors.
fn share(source: &Path, handle: &Arc<OwnedFd>) -> Arc<OwnedFd> {
    static HELD: Mutex<BTreeMap<PathBuf, Weak<OwnedFd>>> = Mutex::new(BTreeMap::new());
    // In a fork of this program, a lock that another thread held is never released.
    let Ok(mut held) = HELD.try_lock() else { return Arc::clone(handle) };
    let identity = |handle: &OwnedFd| fs::fstat(handle).map(|stat| (stat.st_dev, stat.st_ino));
    let same = held
        .get(source)
        .and_then(Weak::upgrade)
        .filter(|other| identity(other) == identity(handle));
    same.unwrap_or_else(|| {
        held.retain(|_, other| other.strong_count() > 0);
        held.insert(source.into(), Arc::downgrade(handle));
        Arc::clone(handle)
    })
}

fn open_entry(folder: BorrowedFd<'_>, name: &OsStr) -> rustix::io::Result<(OwnedFd, FileType)> {
    let entry =
        fs::openat(folder, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    let kind = FileType::from_raw_mode(fs::fstat(&entry)?.st_mode);
    Ok((entry, kind))
}

/// Makes a folder or an empty file below a mount, whatever an earlier run left in the way.
fn make_path(mount: &Mount, below: &Path, is_dir: bool) -> std::io::Result<()> {
    let mut folder = Arc::clone(&mount.handle);
    let mut parts = below.iter().peekable();
    while let Some(part) = parts.next() {
        let wanted = if is_dir || parts.peek().is_some() {
            FileType::Directory
        } else {
            FileType::RegularFile
        };
        folder = Arc::new(match open_entry(folder.as_fd(), part) {
            Ok((entry, kind)) if kind == wanted => entry,
            found => {
                if found.is_ok() {
                    set_aside(folder.as_fd(), part)?;
                }
                let made = match wanted {
                    FileType::Directory => fs::mkdirat(&*folder, part, Mode::from(0o755)),
                    _ => fs::mknodat(&*folder, part, wanted, Mode::from(0o644), 0),
                };
                made.or_else(|error| if error == Errno::EXIST { Ok(()) } else { Err(error) })?;
                open_entry(folder.as_fd(), part)?.0
            }
        });
    }
    Ok(())
}

/// Renames an entry out of the way, so that nothing is lost.
fn set_aside(folder: BorrowedFd<'_>, name: &OsStr) -> std::io::Result<()> {
    let mut aside = name.to_owned();
    aside.push(format!(".{}", random_id().map_err(std::io::Error::other)?));
    Ok(fs::renameat(folder, name, folder, aside)?)
}
