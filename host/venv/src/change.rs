//! Changing a venv all at once or not at all.
//!
//! A change is a list of renames, written to a journal before the first is made. While the journal
//! exists the change has not happened, and whoever finds it undoes the renames. It all lives in
//! the venv, to be on the same file system. So a run can forge a journal, and gain by it only
//! renames in the venv that it could have made itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use runyard_contract::name;
use serde::{Deserialize, Serialize};

use super::{dist::Dist, tree};

/// The folder in the venv that holds a change in the making.
pub(super) const FOLDER: &str = ".change";
const JOURNAL: &str = "journal";
const JOURNAL_VERSION: u32 = 1;
const MAX_JOURNAL: u64 = 64 << 20;
const NEW: &str = "new";
const BYTECODE: &str = "__pycache__";

/// A change in the making. Its maker holds the lock on packages.
pub(super) struct Change<'a> {
    venv: &'a Dir,
    work: Dir,
}

/// The paths that leave the venv, each for its index in the change's folder, and those that then
/// enter it from `new`.
#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    leaving: Vec<String>,
    entering: Vec<String>,
}

impl<'a> Change<'a> {
    pub fn begin(venv: &'a Dir) -> io::Result<Self> {
        recover(venv)?;
        Ok(Self { venv, work: tree::make_folder(venv, FOLDER)? })
    }

    /// The tree that will be merged into the venv.
    pub fn incoming(&self) -> io::Result<Dir> {
        tree::make_folder(&self.work, NEW)
    }

    /// Makes the folder `name` of `parent` the incoming tree.
    pub fn take(&self, parent: &Dir, name: &str) -> io::Result<()> {
        match parent.rename(name, &self.work, NEW) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                tree::copy(&parent.open_dir_nofollow(name)?, &self.incoming()?, tree::MAX_DEPTH)
            }
            renamed => renamed,
        }
    }

    /// Removes `outgoing` and merges the incoming tree, unless that is no longer `wanted` by the end.
    pub fn commit(self, outgoing: &[Dist], wanted: impl FnOnce() -> bool) -> io::Result<()> {
        let incoming = self.incoming()?;
        let mut plan = Plan::default();
        plan.sweep(self.venv, "".as_ref(), &Claims::of(outgoing, self.venv))?;
        plan.merge(&incoming, self.venv, "".as_ref(), tree::MAX_DEPTH)?;
        let journal = Journal {
            version: JOURNAL_VERSION,
            leaving: plan.leaving.iter().map(name::encode).collect(),
            entering: plan.entering.iter().map(name::encode).collect(),
        };
        tree::write(&self.work, JOURNAL, serde_json::to_vec(&journal)?, 0o644)?;
        for (index, path) in plan.leaving.iter().enumerate() {
            self.venv.rename(path, &self.work, index.to_string())?;
        }
        for path in &plan.entering {
            incoming.rename(path, self.venv, path)?;
        }
        if wanted() {
            self.work.remove_file(JOURNAL)
        } else {
            Err(io::ErrorKind::Interrupted.into())
        }
    }
}

impl Drop for Change<'_> {
    fn drop(&mut self) {
        // What fails now is tried again before the next change, and at the next open.
        let _ = recover(self.venv);
    }
}

/// Undoes a change that was not completed, and clears up. The caller holds the lock on packages.
pub(super) fn recover(venv: &Dir) -> io::Result<()> {
    if let Ok(work) = venv.open_dir_nofollow(FOLDER)
        && let Ok(journal) = tree::read(&work, JOURNAL, MAX_JOURNAL)
    {
        // A journal that is cut short was still being written, so nothing has moved.
        if let Ok(journal) = serde_json::from_slice(&journal) {
            undo(&journal, venv, &work);
        }
        work.remove_file(JOURNAL)?;
    }
    tree::remove(venv, FOLDER)
}

/// A rename that was never made, or is already undone, fails here and is passed over.
fn undo(journal: &Journal, venv: &Dir, work: &Dir) {
    for path in journal.entering.iter().map(|path| name::decode(path)) {
        let origin = Path::new(NEW).join(&path);
        if !tree::has(work, &origin) {
            let _ = venv.rename(path, work, origin);
        }
    }
    for (index, path) in journal.leaving.iter().enumerate() {
        let _ = work.rename(index.to_string(), venv, name::decode(path));
    }
}

/// The paths that some distributions claim, as a tree.
#[derive(Default)]
struct Claims {
    below: BTreeMap<OsString, Claims>,
    /// Whether all that is here is claimed, listed or not.
    whole: bool,
}

impl Claims {
    fn of(dists: &[Dist], venv: &Dir) -> Self {
        let mut claims = Self::default();
        for dist in dists {
            claims.add(&dist.info).whole = true;
            for file in dist.files(venv).iter().filter(|file| !file.starts_with(FOLDER)) {
                claims.add(file);
            }
        }
        claims
    }

    fn add(&mut self, path: &Path) -> &mut Self {
        path.iter().fold(self, |claims, name| claims.below.entry(name.into()).or_default())
    }

    /// Whether a file of `__pycache__`, such as `six.cpython-312.pyc`, is a claimed module's.
    fn has_source_of(&self, bytecode: &Path) -> bool {
        let module = bytecode.file_prefix().map(|stem| Path::new(stem).with_extension("py"));
        module.is_some_and(|module| self.below.contains_key(module.as_os_str()))
    }
}

#[derive(Default)]
struct Plan {
    leaving: BTreeSet<PathBuf>,
    entering: Vec<PathBuf>,
}

impl Plan {
    /// Lists what is claimed in the folder at `path`, and says whether that is all of it.
    fn sweep(&mut self, folder: &Dir, path: &Path, claims: &Claims) -> io::Result<bool> {
        if claims.below.is_empty() {
            return Ok(false);
        }
        let mut all = true;
        for name in tree::names(folder)? {
            let child = path.join(&name);
            let claimed = claims.below.get(&name);
            if name == BYTECODE {
                let files = folder.open_dir_nofollow(&name).and_then(|it| tree::names(&it));
                let (stale, rest): (Vec<_>, Vec<_>) =
                    files.into_iter().flatten().partition(|it| claims.has_source_of(it.as_ref()));
                self.leaving.extend(stale.iter().map(|file| child.join(file)));
                if rest.is_empty() {
                    self.leave_whole(child);
                }
                continue;
            }
            let leaves = match claimed {
                None => false,
                Some(claims) if claims.whole => true,
                Some(claims) if folder.symlink_metadata(&name)?.is_dir() => {
                    self.sweep(&folder.open_dir_nofollow(&name)?, &child, claims)?
                }
                Some(claims) => claims.below.is_empty(),
            };
            all &= leaves;
            if leaves {
                self.leave_whole(child);
            }
        }
        Ok(all)
    }

    /// Has one rename stand for all those below `path`.
    fn leave_whole(&mut self, path: PathBuf) {
        let below = self.leaving.range(path.clone()..).take_while(|it| it.starts_with(&path));
        for child in below.cloned().collect::<Vec<_>>() {
            self.leaving.remove(&child);
        }
        self.leaving.insert(path);
    }

    /// Lists the fewest renames that merge `new` into `old`, the folder at `path`.
    fn merge(&mut self, new: &Dir, old: &Dir, path: &Path, depth: usize) -> io::Result<()> {
        for name in tree::names(new)? {
            let child = path.join(&name);
            let present = old.symlink_metadata(&name).ok();
            if let Some(present) = present.filter(|_| !self.leaving.contains(&child)) {
                match (new.symlink_metadata(&name)?.is_dir(), present.is_dir()) {
                    (true, true) => {
                        let (new, old) =
                            (new.open_dir_nofollow(&name)?, old.open_dir_nofollow(&name)?);
                        self.merge(&new, &old, &child, tree::deeper(depth)?)?;
                        continue;
                    }
                    (false, false) => self.leaving.insert(child.clone()),
                    _ => {
                        return Err(io::Error::other(format!(
                            "{} is in the way of a package. Remove it, or the package that owns it",
                            child.display()
                        )));
                    }
                };
            }
            self.entering.push(child);
        }
        Ok(())
    }
}
