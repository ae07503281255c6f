//! Resolving a path of the host one name at a time, so that each link can be judged by where it lies.

use std::{
    ffi::{OsStr, OsString},
    io,
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

use rustix::{
    fs::{self, FileType, Mode, OFlags},
    io::Errno,
};

use crate::Held;

/// The kernel's own bound.
const MAX_LINKS: u32 = 40;
const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);

/// What to do where a name on the way is missing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Missing {
    Fail,
    MakeFolder,
}

/// Why a walk ended early.
pub(super) enum Stop<Objection> {
    Io(io::Error),
    /// A link at the first path, to the second, that was not to be followed.
    Link(PathBuf, PathBuf, Objection),
}

impl<Objection, E: Into<io::Error>> From<E> for Stop<Objection> {
    fn from(error: E) -> Self {
        Self::Io(error.into())
    }
}

/// Where a walk has got to, and the folders above that.
pub(super) struct Walked {
    above: Vec<Held>,
    pub end: Held,
}

impl Walked {
    /// Each of them, from the root down.
    pub fn steps(&self) -> impl Iterator<Item = &Held> {
        self.above.iter().chain([&self.end])
    }

    fn down(&mut self, entry: Held) {
        self.above.push(std::mem::replace(&mut self.end, entry));
    }

    /// Goes up one folder, and says whether there was one.
    fn up(&mut self) -> bool {
        self.above.pop().map(|folder| self.end = folder).is_some()
    }
}

/// Resolves `path`. `object` is asked about the folder of each link.
pub(super) fn walk<Objection>(
    path: &Path,
    missing: Missing,
    object: impl Fn(&Walked) -> io::Result<Option<Objection>>,
) -> Result<Walked, Stop<Objection>> {
    if path.as_os_str().is_empty() {
        return Err(Errno::NOENT.into());
    }
    let root = fs::openat(fs::CWD, c"/", HANDLE, Mode::empty())?;
    let mut walked = Walked { above: Vec::new(), end: Held::new("/".into(), root) };
    let mut links = 0;
    let mut pending = names(&std::path::absolute(path)?);
    while let Some(name) = pending.pop() {
        if name == ".." {
            walked.up();
            continue;
        }
        let folder = &walked.end;
        let entry = Held::new(folder.path().join(&name), open(folder, &name, missing)?);
        match entry.file_type() {
            FileType::Symlink => {}
            kind if kind != FileType::Directory && !pending.is_empty() => {
                return Err(Errno::NOTDIR.into());
            }
            _ => {
                walked.down(entry);
                continue;
            }
        }
        let target = fs::readlinkat(&entry, c"", Vec::new())?;
        let target = Path::new(OsStr::from_bytes(target.as_bytes()));
        if let Some(objection) = object(&walked)? {
            return Err(Stop::Link(entry.path().into(), target.into(), objection));
        }
        links += 1;
        if links > MAX_LINKS {
            return Err(Errno::LOOP.into());
        }
        if let Some(stream) = nameless(folder, &name).filter(|_| pending.is_empty()) {
            walked.down(stream);
            break;
        }
        while target.is_absolute() && walked.up() {}
        pending.extend(names(target));
    }
    Ok(walked)
}

/// The names in a path, last first.
fn names(path: &Path) -> Vec<OsString> {
    let is_name = |part: &Component<'_>| !matches!(part, Component::RootDir | Component::CurDir);
    path.components().rev().filter(is_name).map(|part| part.as_os_str().into()).collect()
}

fn open(folder: &Held, name: &OsStr, missing: Missing) -> rustix::io::Result<std::os::fd::OwnedFd> {
    match fs::openat(folder, name, HANDLE | OFlags::NOFOLLOW, Mode::empty()) {
        Err(Errno::NOENT) if missing == Missing::MakeFolder => {
            match fs::mkdirat(folder, name, Mode::from(0o777)) {
                Ok(()) | Err(Errno::EXIST) => open(folder, name, Missing::Fail),
                Err(error) => Err(error),
            }
        }
        opened => opened,
    }
}

/// The pipe or deleted file behind a link in `/proc`, as `/dev/stdin` and a shell's `<(…)` name.
/// The text of such a link is no path, so only the kernel can follow it.
fn nameless(folder: &Held, link: &OsStr) -> Option<Held> {
    fs::fstatfs(folder).ok().filter(|found| found.f_type == fs::PROC_SUPER_MAGIC)?;
    let handle = fs::openat(folder, link, HANDLE, Mode::empty()).ok()?;
    let stat = fs::fstat(&handle).ok()?;
    let is_pipe = FileType::from_raw_mode(stat.st_mode) == FileType::Fifo;
    (is_pipe || stat.st_nlink == 0).then(|| Held::new(folder.path().join(link), handle))
}
