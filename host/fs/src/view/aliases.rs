//! The host's own paths for the workspace, the venv and the user's mounts.
//!
//! A model learns them from its client, or from an absolute link in the project. Without an alias
//! they would be scratch space, where a write succeeds and the user never finds it.

use std::{
    io,
    path::{Path, PathBuf},
};

use rustix::{
    fs::{self, Mode, OFlags, ResolveFlags},
    io::Errno,
};

use super::{Folder, Mount, View, folder::handle_path, resolve::Claim, table::Alias};

impl View {
    /// Gives runs the aliases, as links in the scratch space. A run may have removed one, so this
    /// comes before each. What is in the way stays: it can be another open's mount point.
    pub fn link_aliases(&self) {
        for alias in &self.aliases {
            if self.is_scratch(&alias.host) && matches!(self.claim(&alias.host), Claim::None) {
                // A full disk must not stop the run that would make room.
                let _ = self.link(alias);
            }
        }
    }

    /// The host's paths that stand for the mount at `path`.
    pub(crate) fn aliases_of<'v>(&'v self, path: &'v Path) -> impl Iterator<Item = &'v PathBuf> {
        self.aliases.iter().filter(move |alias| alias.path == path).map(|alias| &alias.host)
    }

    /// What `path` stands for, if it lies in an alias and in no mount.
    pub(super) fn unalias(&self, path: &Path) -> Option<PathBuf> {
        self.translate(path).filter(|_| self.is_scratch(path))
    }

    /// What a path of the scratch space would mean on the host, if links there lead it into a mount.
    pub(super) fn meaning_on_host(&self, path: &Path) -> Option<PathBuf> {
        if self.aliases.is_empty() || !self.is_scratch(path) {
            return None;
        }
        #[expect(clippy::disallowed_methods, reason = "the handle only tells where the path leads")]
        let open = |above| fs::open(above, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok();
        let (above, handle) = path.ancestors().find_map(|above| Some((above, open(above)?)))?;
        let real = std::fs::read_link(handle_path(&handle)).ok()?;
        self.translate(&real.join(path.strip_prefix(above).ok()?))
    }

    fn translate(&self, host: &Path) -> Option<PathBuf> {
        self.aliases.iter().find_map(|alias| {
            Some(alias.path.iter().chain(host.strip_prefix(&alias.host).ok()?).collect())
        })
    }

    fn is_scratch(&self, path: &Path) -> bool {
        is_scratch(self.holder(path), &self.mounts[0])
    }

    fn link(&self, Alias { host, path }: &Alias) -> io::Result<()> {
        // One call finds the link that an earlier run was given.
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        if fs::openat2(&self.mounts[0].handle, host, flags, Mode::empty(), how).is_ok() {
            return Ok(());
        }
        let (above, name) = host.parent().zip(host.file_name()).ok_or(Errno::INVAL)?;
        Ok(fs::symlinkat(path, self.descend(above, Folder::enter_or_make)?, name)?)
    }
}

/// Whether a mount is the scratch space at `root`, or only makes a folder of it read-only.
pub(super) fn is_scratch(mount: &Mount, root: &Mount) -> bool {
    mount
        .source
        .strip_prefix(&root.source)
        .is_ok_and(|below| mount.path.strip_prefix("/") == Ok(below))
}
