//! Limits held by the kernel, where a cgroup v2 tree is delegated to this user.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::{FileExt, MetadataExt},
    path::{Path, PathBuf},
};

use crate::{limits::THREADS_PER_PROCESS, process_tree::field, sys, wire::Setup};

/// A cgroup for the launcher and all runs, removed when dropped.
pub struct Cgroup {
    path: PathBuf,
    pub folder: File,
}

/// The count of processes that the kernel has killed in a cgroup for lack of memory.
pub struct OomKills(File);

impl Cgroup {
    /// Makes a cgroup with the limits of `setup`, if this user can.
    pub fn create(setup: &Setup, uid: i64) -> Option<(Self, OomKills)> {
        let memory = setup.max_memory?;
        let parent = delegated(uid)?;
        // A monitor that brokers system calls gives up its capabilities. It could not then remove a
        // cgroup from the top of the tree, whose mode lets nobody write.
        if !setup.brokered.is_empty() && parent.metadata().ok()?.permissions().readonly() {
            return None;
        }
        let path = parent.join(format!("runyard-{}", std::process::id()));
        // A monitor that had this id and was killed has left its cgroup, which goes only if empty.
        let _ = fs::remove_dir(&path);
        fs::create_dir(&path).ok()?;
        let cgroup = Self { folder: File::open(&path).ok()?, path };
        cgroup.set("memory.max", memory).ok()?;
        // These two are missing on machines without swap or without the pids controller.
        let _ = cgroup.set("memory.swap.max", 0);
        if let Some(processes) = setup.max_processes {
            let _ = cgroup.set("pids.max", processes.saturating_mul(THREADS_PER_PROCESS).max(4096));
        }
        let events = sys::open_at(&cgroup.folder, "memory.events", sys::O_RDONLY).ok()?;
        Some((cgroup, OomKills(events)))
    }

    fn set(&self, name: &str, value: u64) -> io::Result<()> {
        fs::write(self.path.join(name), value.to_string())
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // This fails in the launcher, which is inside it.
        let _ = fs::remove_dir(&self.path);
    }
}

impl OomKills {
    pub fn count(&self) -> u64 {
        let mut text = [0; 256];
        let length = self.0.read_at(&mut text, 0).unwrap_or(0);
        field(&String::from_utf8_lossy(&text[..length]), "oom_kill ")
    }
}

/// The cgroup under which this user may make others that limit memory.
fn delegated(uid: i64) -> Option<PathBuf> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new("/sys/fs/cgroup")
        .join(membership.lines().find_map(|line| line.strip_prefix("0::/"))?);
    let limits_memory = |path: &Path| {
        fs::read_to_string(path.join("cgroup.subtree_control"))
            .is_ok_and(|list| list.split_whitespace().any(|name| name == "memory"))
    };
    if limits_memory(&own) {
        return Some(own);
    }
    // A cgroup with processes can have no such children, so the new one goes beside it. That must
    // not be a way out of a limit on the host, nor into a part of the tree that systemd manages as root.
    let parent = own.parent()?;
    let unlimited =
        fs::read_to_string(own.join("memory.max")).is_ok_and(|limit| limit.trim() == "max");
    let owned =
        uid != 0 && parent.metadata().is_ok_and(|metadata| i64::from(metadata.uid()) == uid);
    (unlimited && owned && limits_memory(parent)).then(|| parent.into())
}
