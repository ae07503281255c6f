//! Folders that a view shows twice: keeping the read-only paths in both places, and dealing with
//! a host path where no link can stand.

use std::{
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use runyard_contract::{Code, Context, Result};
use rustix::fs::{self, Mode, OFlags, ResolveFlags};

use super::{Access, Alias, Layout, Mount, make_path};
use crate::view::aliases::is_scratch;

/// The read-only paths of a mount, from its top, each with whether it is so only by default.
pub struct Protections(Vec<(PathBuf, bool)>);

impl Layout {
    /// What is read-only so far in the mount at `base`, which may be all of it.
    pub fn protections(&self, base: &Path) -> Protections {
        let source = &self.holder(base).source;
        let mounted = self.mounts.iter().filter(|it| !it.writable && it.source.starts_with(source));
        let paths = mounted.map(|mount| &mount.path).chain(&self.protected);
        let below = |path: &PathBuf| {
            Some((path.strip_prefix(base).ok()?.into(), self.optional.contains(path)))
        };
        Protections(paths.filter_map(below).collect())
    }

    /// Makes these paths of the host's `folder` read-only in every writable mount that shows them.
    pub fn protect_everywhere(&mut self, folder: &Path, protections: &Protections) -> Result<()> {
        for &(ref path, is_default) in &protections.0 {
            let source = folder.join(path);
            let writable: Vec<_> = self.mounts.iter().filter(|it| it.writable).cloned().collect();
            for mount in writable {
                let Ok(below) = source.strip_prefix(&mount.source) else { continue };
                let path = mount.path.join(below);
                if self.holder(&path).path != mount.path || self.protected.contains(&path) {
                    continue;
                }
                let protect = if is_default { Self::protect_by_default } else { Self::protect };
                match protect(self, &mount.path, below) {
                    // A `.git` that is a link cannot be kept anywhere.
                    Err(error) if is_default && error.code() == Code::LinkLoop => {}
                    protected => _ = protected?,
                }
            }
        }
        Ok(())
    }

    /// Sees to the aliases that cannot simply be links, so that no run's write to one is lost.
    pub(super) fn settle_aliases(&mut self) -> Result<()> {
        let mut linked = Vec::<PathBuf>::new();
        for alias in self.aliases.clone() {
            let host = &alias.host;
            if !is_scratch(self.holder(host), &self.mounts[0])
                || linked.iter().any(|link| host.starts_with(link))
            {
                continue;
            }
            if self.beneath(host).all(|mount| self.is_shown_anyway(mount, &alias)) {
                self.mounts.retain(|mount| !mount.path.starts_with(host));
            }
            if self.beneath(host).next().is_some() || linked.iter().any(|it| it.starts_with(host)) {
                self.close_off(host)?;
            } else if self.open_in_scratch(host).is_ok() {
                // What is there cannot be removed, since it may be another open's mount point.
                self.mount_again(&alias);
            } else {
                linked.push(host.clone());
            }
        }
        Ok(())
    }

    fn beneath(&self, path: &Path) -> impl Iterator<Item = &Mount> {
        self.mounts.iter().filter(move |mount| mount.path.starts_with(path))
    }

    /// Whether the alias alone would show the same files with the same access.
    fn is_shown_anyway(&self, mount: &Mount, alias: &Alias) -> bool {
        rebase(&mount.path, &alias.host, &alias.path).is_some_and(|path| {
            let holder = self.holder(&path);
            holder.writable == mount.writable
                && rebase(&path, &holder.path, &holder.source).as_ref() == Some(&mount.source)
        })
    }

    /// Opens what the scratch space has at `path`, unless that is a link.
    fn open_in_scratch(&self, path: &Path) -> rustix::io::Result<OwnedFd> {
        let how = ResolveFlags::IN_ROOT | ResolveFlags::NO_SYMLINKS;
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        fs::openat2(&self.mounts[0].handle, path, flags, Mode::empty(), how)
    }

    /// Makes a folder of the scratch space read-only for runs. With the alias's own files there, the
    /// mounts beneath would have their mount points among those, which runs then could not replace.
    fn close_off(&mut self, path: &Path) -> Result<()> {
        let (root, below) = (&self.mounts[0], path.strip_prefix("/").unwrap_or(path));
        make_path(root, below, true).context(path.display())?;
        let handle = Arc::new(self.open_in_scratch(path).context(path.display())?);
        self.insert(path.into(), root.source.join(below), handle, Access::Read)?;
        self.own.push(path.into());
        Ok(())
    }

    /// Mounts what an alias stands for at its host path, with all that is mounted or protected in it.
    fn mount_again(&mut self, Alias { host, path }: &Alias) {
        let moved = |inner: &PathBuf| rebase(inner, path, host);
        let copy = |mount: &Mount| Some(Mount { path: moved(&mount.path)?, ..mount.clone() });
        let copies: Vec<_> = self.mounts.iter().filter_map(copy).collect();
        self.mounts.extend(copies);
        self.mounts.sort_by(|one, other| one.path.cmp(&other.path));
        for paths in [&mut self.protected, &mut self.optional] {
            let copies: Vec<_> = paths.iter().filter_map(moved).collect();
            paths.extend(copies);
        }
    }
}

/// `path` with `to` in place of its beginning `from`.
fn rebase(path: &Path, from: &Path, to: &Path) -> Option<PathBuf> {
    Some(to.iter().chain(path.strip_prefix(from).ok()?).collect())
}
