//! Changing a folder in place from one saved state to another.
//!
//! Only what differs is touched, and only if it still is as it was saved. Each step leaves a state
//! from which a new capture and a new apply reach the same end.

use std::{collections::HashMap, ffi::OsStr, io, os::fd::AsFd, path::PathBuf};

use runyard_contract::{Error, Result, name};
use runyard_fs::{Draft, Folder, handle_path, length_of};
use rustix::{
    fs::{self, AtFlags, FileType, Mode, OFlags, Stat, Timespec, Timestamps},
    io::Errno,
};

use super::{
    capture::modified,
    folders::Folders,
    objects::Store,
    record::Content,
    tree::{self, Hash, Node, Time},
    unlock::{Unlocked, pin},
};

/// Changes the folders from `present` to `target`. It does all that can be done, and then reports
/// the first failure.
pub fn apply(store: &Store, folders: &Folders, present: &Content, target: &Content) -> Result<()> {
    let mut apply = Apply {
        store,
        fixed: &folders.fixed,
        path: PathBuf::new(),
        retimed: HashMap::new(),
        failures: Vec::new(),
    };
    apply.top(&folders.workspace, present.workspace, target.workspace);
    (apply.fixed, apply.path) = (&[], "the venv".into());
    apply.top(&folders.venv, present.venv, target.venv);
    match apply.failures.as_slice() {
        [] => Ok(()),
        [only] => Err(only.clone()),
        [first, more @ ..] => {
            Err(Error::new(first.code(), format!("{first} (and {} more paths)", more.len())))
        }
    }
}

struct Apply<'a> {
    store: &'a Store,
    fixed: &'a [PathBuf],
    /// The entry at hand.
    path: PathBuf,
    /// The time that each file with several names was given here, by its device and inode.
    retimed: HashMap<(u64, u64), Time>,
    failures: Vec<Error>,
}

impl Apply<'_> {
    fn top(&mut self, handle: impl AsFd, present: Hash, target: Hash) {
        let applied = Unlocked::new(handle, Mode::RWXU).and_then(|top| {
            self.folder(&top.folder, Some(present), Some(target))?;
            // Its mode is not saved, and one that shuts the sandbox out must not last.
            top.leave_open();
            Ok(())
        });
        self.note(applied);
    }

    fn note(&mut self, outcome: io::Result<()>) {
        if let Err(error) = outcome {
            let path = if self.path.as_os_str().is_empty() { ".".as_ref() } else { &*self.path };
            self.failures.push(Error::io(name::encode(path), error));
        }
    }

    fn folder(&mut self, folder: &Folder, old: Option<Hash>, new: Option<Hash>) -> io::Result<()> {
        if old == new {
            return Ok(());
        }
        let (old, new) = (self.store.tree(old)?, self.store.tree(new)?);
        let mut names = Vec::from_iter(tree::names([&old, &new]));
        // What goes, goes first: that frees space, and names on a file system that ignores case.
        names.sort_by_key(|&name| new.contains_key(name));
        for name in names {
            self.path.push(name);
            if old.get(name) != new.get(name) && !self.fixed.contains(&self.path) {
                let changed = self.entry(folder, name, old.get(name), new.get(name));
                self.note(changed);
            }
            self.path.pop();
        }
        Ok(())
    }

    fn entry(
        &mut self,
        folder: &Folder,
        name: &OsStr,
        old: Option<&Node>,
        new: Option<&Node>,
    ) -> io::Result<()> {
        match (old, new) {
            (Some(Node::Unsaved), _) | (_, Some(Node::Unsaved)) => Ok(()),
            (Some(old @ Node::Folder { .. }), Some(&Node::Folder { mode, listing })) => {
                self.subfolder(folder, name, old.listing(), listing, mode)
            }
            (
                Some(old @ Node::File { mode, content, .. }),
                Some(Node::File { mode: its_mode, content: its_content, modified, .. }),
            ) if (mode, content) == (its_mode, its_content) => {
                self.set_time(folder, name, old, *modified)
            }
            (Some(old @ Node::File { .. }), Some(new @ Node::File { .. })) => {
                let draft = self.draft(folder, new)?;
                self.check_removable(folder, name, old)?;
                draft.replace(name)
            }
            _ => {
                old.map_or(Ok(()), |old| self.remove(folder, name, old))?;
                new.map_or(Ok(()), |new| self.create(folder, name, new))
            }
        }
    }

    fn subfolder(
        &mut self,
        parent: &Folder,
        name: &OsStr,
        old: Option<Hash>,
        new: Hash,
        mode: u32,
    ) -> io::Result<()> {
        let inner = Unlocked::enter(parent, name, Mode::RWXU)?;
        self.folder(&inner.folder, old, Some(new))?;
        inner.leave_with(Mode::from_raw_mode(mode))
    }

    fn remove(&mut self, folder: &Folder, name: &OsStr, old: &Node) -> io::Result<()> {
        self.check_removable(folder, name, old)?;
        let mut flags = AtFlags::empty();
        if let Some(listing) = old.listing() {
            self.folder(&Unlocked::enter(folder, name, Mode::RWXU)?.folder, Some(listing), None)?;
            flags = AtFlags::REMOVEDIR;
        }
        match fs::unlinkat(folder, name, flags) {
            // A folder stays for the sake of anything in it that is left alone.
            Err(Errno::NOENT | Errno::NOTEMPTY) => Ok(()),
            removed => Ok(removed?),
        }
    }

    fn create(&mut self, folder: &Folder, name: &OsStr, new: &Node) -> io::Result<()> {
        folder.check_writable()?;
        match new {
            Node::File { .. } => self.draft(folder, new)?.create(name),
            &Node::Folder { mode, listing } => {
                fs::mkdirat(folder, name, Mode::RWXU)?;
                self.subfolder(folder, name, None, listing, mode)
            }
            Node::Link { target } => Ok(fs::symlinkat(target, folder, name)?),
            &Node::Special { mode } => {
                let (kind, mode) = (FileType::from_raw_mode(mode), Mode::from_raw_mode(mode));
                fs::mknodat(folder, name, kind, mode, 0)?;
                // The umask has had its say.
                let made = pin(folder, name, OFlags::empty())?;
                if FileType::from_raw_mode(fs::fstat(&made)?.st_mode) != kind {
                    return Err(changed_meanwhile());
                }
                Ok(fs::chmod(handle_path(&made), mode)?)
            }
            Node::Unsaved => Ok(()),
        }
    }

    /// A saved file, complete but for its name.
    fn draft<'f>(&self, folder: &'f Folder, file: &Node) -> io::Result<Draft<'f>> {
        let draft = Draft::new(folder.as_fd(), Mode::RUSR | Mode::WUSR)?;
        if let &Node::File { mode, size, modified, content } = file {
            self.store.copy_out(content, size, &draft.file)?;
            fs::fchmod(&draft.file, Mode::from_raw_mode(mode))?;
            fs::futimens(&draft.file, &timestamps(modified))?;
        }
        Ok(draft)
    }

    /// Changes a file's time in place, so that it keeps its owner, attributes and hard links.
    fn set_time(
        &mut self,
        folder: &Folder,
        name: &OsStr,
        old: &Node,
        time: Time,
    ) -> io::Result<()> {
        let file = pin(folder, name, OFlags::empty())?;
        let stat = fs::fstat(&file)?;
        self.check_as_saved(&stat, old)?;
        match fs::utimensat(fs::CWD, handle_path(&file), &timestamps(time), AtFlags::empty()) {
            // Another user's file is right in all but its time, and that is theirs to set.
            Err(Errno::PERM) => return Ok(()),
            set => set?,
        }
        if stat.st_nlink > 1 {
            self.retimed.insert((stat.st_dev, stat.st_ino), modified(&fs::fstat(&file)?));
        }
        Ok(())
    }

    /// Refuses to remove what a run could not, or a file that was written after it was saved.
    fn check_removable(&self, folder: &Folder, name: &OsStr, saved: &Node) -> io::Result<()> {
        let Some(stat) = folder.stat(name)? else { return folder.check_writable() };
        self.check_as_saved(&stat, saved).and_then(|()| folder.check_removable(&stat))
    }

    fn check_as_saved(&self, stat: &Stat, saved: &Node) -> io::Result<()> {
        let is_file = FileType::from_raw_mode(stat.st_mode).is_file();
        let is_as_saved = match saved {
            Node::File { size, modified: time, .. } => {
                let time = self.retimed.get(&(stat.st_dev, stat.st_ino)).unwrap_or(time);
                is_file && (length_of(stat), modified(stat)) == (*size, *time)
            }
            _ => !is_file,
        };
        if is_as_saved { Ok(()) } else { Err(changed_meanwhile()) }
    }
}

fn timestamps((seconds, nanoseconds): Time) -> Timestamps {
    let time = Timespec { tv_sec: seconds, tv_nsec: nanoseconds.into() };
    Timestamps { last_access: time, last_modification: time }
}

fn changed_meanwhile() -> io::Error {
    io::Error::other("something else changed it meanwhile")
}
