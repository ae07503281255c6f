//! Making a mount again after the host has replaced its mount point or its source.
//!
//! When the host deletes a file, or renames another over it, the kernel drops the mounts on it in
//! every namespace. When it renames the file away, they go with it. Editors and git do both.
//!
//! The launcher can mount nothing once it is confined, so this is the monitor's work. It checks before
//! each run and, while any run lives, whenever a folder on the way gains or loses an entry.

use std::{
    fs::{self, File},
    io,
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::fs::MetadataExt,
    },
    path::Path,
    process,
    time::{Duration, Instant},
};

use crate::{
    limits::end_run,
    mounts::{identity, reach},
    process_tree::ProcessTree,
    stash::Stash,
    sys::{self, *},
    wire::{Guard, Limit, Protection, Setup},
};

/// How long runs may go on while a path cannot be protected. A save or a checkout takes less.
const GRACE: Duration = Duration::from_secs(2);
/// How often one check mounts a path that keeps being replaced.
const ATTEMPTS: usize = 16;

pub struct Guards<'a> {
    setup: &'a Setup,
    tree: &'a ProcessTree,
    launcher: i32,
    mount_namespace: OwnedFd,
    /// The root that runs see.
    root: File,
    stash: Stash,
    /// The folders whose next change sends `SIGIO`.
    watched: Vec<File>,
    failing_since: Option<Instant>,
}

impl<'a> Guards<'a> {
    /// Takes the descriptors of the launcher's [`GUARD_HANDLE`](crate::link::GUARD_HANDLE) messages.
    pub fn new(
        handles: [OwnedFd; 4],
        setup: &'a Setup,
        tree: &'a ProcessTree,
        launcher: i32,
    ) -> Self {
        let [user_namespace, mount_namespace, root, stash] = handles;
        // The capabilities there let it mount, and search folders that a run has closed. Without
        // them, the check that needs one fails.
        let _ = join_namespace(&user_namespace);
        let (root, stash) = (root.into(), Stash(stash.into()));
        Self {
            setup,
            tree,
            launcher,
            mount_namespace,
            root,
            stash,
            watched: Vec::new(),
            failing_since: None,
        }
    }

    /// Puts every guard in force, and ends the runs for which one cannot hold.
    pub fn check(&mut self) -> Protection {
        let (mut watched, mut failure) = (Vec::new(), None);
        for guard in &self.setup.guards {
            let Err(error) = self.enforce(guard, &mut watched) else { continue };
            let code = error.raw_os_error().unwrap_or(EINVAL);
            // A mount point that the host cannot replace keeps its old source, and is still read-only.
            if guard.point.is_some() && !(guard.optional && code == ENOENT) {
                failure.get_or_insert((self.setup.binds[guard.mount].path.clone(), code));
            }
        }
        self.watched = watched;
        self.failing_since =
            failure.as_ref().map(|_| self.failing_since.unwrap_or_else(Instant::now));
        if self.failing_since.is_some_and(|since| since.elapsed() > GRACE) {
            self.end_runs(|_| true);
        }
        Protection { failure }
    }

    fn enforce(&self, guard: &Guard, watched: &mut Vec<File>) -> io::Result<()> {
        let path = &self.setup.binds[guard.mount].path;
        let is_in_place = guard.point == guard.source;
        // A change that sends no signal, as on a network file system, is found by the next scan.
        let mut watch = |folder: &File| watched.extend(watch_entries(folder));
        for attempt in 0..ATTEMPTS {
            if let Some(point) = guard.point.as_ref().filter(|_| !is_in_place) {
                self.stash.find(point, &mut watch)?;
            }
            let source = match &guard.source {
                Some(source) => self.stash.find(source, &mut watch)?,
                None => self.stash.source(guard.mount)?,
            };
            let target = reach(&self.root, path)?;
            let is_same = identity(&target)? == identity(&source)?;
            if is_same && is_read_only(&target)? == is_read_only(&source)? {
                if attempt > 0 && guard.point.is_some() && !self.setup.binds[guard.mount].writable {
                    self.end_runs(|pid| self.can_still_write(pid, path));
                }
                let pin = |folder: &File| self.in_namespace(|| bind(folder, folder));
                return guard.point.iter().try_for_each(|point| self.stash.pin_above(point, pin));
            }
            if target.metadata()?.is_dir() != source.metadata()?.is_dir() {
                return Err(errno(ENOTDIR));
            }
            let mounted = self.in_namespace(|| {
                // Nothing can be mounted over a source that was deleted. This fails where no mount is.
                if !is_same && unmount(in_proc(&target)).is_ok() {
                    return bind(&source, &reach(&self.root, path)?);
                }
                bind(&source, &target)
            });
            // If either has just been replaced once more, the next attempt finds the new one.
            mounted.or_else(|error| {
                if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
            })?;
        }
        Err(errno(EAGAIN))
    }

    /// Does `work` in a child that has joined the runs' mount namespace, from which there is no way
    /// back. The child's working folder is the host's `/proc`.
    fn in_namespace(&self, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        let Some(child) = fork(0, None)? else {
            let done = join_namespace(&self.mount_namespace)
                .and_then(|()| change_folder(self.tree.proc()))
                .and_then(|()| work());
            process::exit(done.map_or_else(|error| error.raw_os_error().unwrap_or(EINVAL), |()| 0));
        };
        match wait_for(child, 0)?.and_then(|(_, status)| status.code()) {
            Some(0) => Ok(()),
            code => Err(errno(code.unwrap_or(EAGAIN))),
        }
    }

    /// Whether a process got to `path` before the mount did, and so is beneath it: it has a folder
    /// there open or as its working folder, or a file open for writing.
    fn can_still_write(&self, pid: i32, path: &Path) -> bool {
        let is_beneath = |link: String| -> io::Result<bool> {
            if !fs::read_link(&link)?.starts_with(path) {
                return Ok(false);
            }
            // The link's own mode tells how the descriptor was opened.
            let is_for_writing = fs::symlink_metadata(&link)?.mode() & 0o200 != 0;
            let file = open(&link, O_PATH)?;
            Ok(!is_read_only(&file)? && (is_for_writing || file.metadata()?.is_dir()))
        };
        let descriptors = self.tree.list(pid, "fd").into_iter().map(|fd| format!("fd/{fd}"));
        let mut links = descriptors.chain(["cwd".into()]).map(|name| format!("/proc/{pid}/{name}"));
        links.any(|link| is_beneath(link).unwrap_or(false))
    }

    /// Ends each run that has a process which `must_end`.
    fn end_runs(&self, must_end: impl Fn(i32) -> bool) {
        let scan = self.tree.scan();
        for reaper in scan.children(self.launcher) {
            let processes = scan.descendants(reaper);
            if processes.iter().any(|&pid| must_end(pid)) {
                end_run(self.tree, reaper, &processes, Limit::ReadOnly);
            }
        }
    }
}

/// Binds `source`, with the flags of the mount that it is in, on `target`.
fn bind(source: &File, target: &File) -> io::Result<()> {
    sys::mount(in_proc(source), in_proc(target), "", MS_BIND | MS_REC, "")
}

/// The path of an open file from `/proc`. The runs' own `/proc` does not list this process.
fn in_proc(file: &File) -> String {
    format!("self/fd/{}", file.as_raw_fd())
}
