//! Finding and ending the descendants of a process.

use std::{
    cell::OnceCell,
    collections::HashMap,
    fs::File,
    io::{self, Read},
    os::fd::AsFd,
    process::ExitStatus,
    time::Duration,
};

use crate::sys::{self, O_DIRECTORY, O_RDONLY, SIGKILL, WNOHANG};

/// A view of processes through a proc file system.
pub struct ProcessTree {
    proc: File,
    /// Whether `proc` is the host's, whose ids differ from this process's own.
    foreign: bool,
    password: u64,
}

/// One reading of who is whose child.
pub struct Scan<'a> {
    tree: &'a ProcessTree,
    /// For kernels that list no children: every process under its parent.
    scanned: OnceCell<HashMap<i32, Vec<i32>>>,
    listed: bool,
}

impl ProcessTree {
    pub fn open(foreign: bool, password: u64) -> io::Result<Self> {
        Ok(Self { proc: sys::open("/proc", O_DIRECTORY)?, foreign, password })
    }

    pub fn proc(&self) -> &File {
        &self.proc
    }

    /// A file about a process, or nothing if that is gone.
    pub fn read(&self, pid: impl std::fmt::Display, name: &str) -> String {
        let mut bytes = Vec::with_capacity(2048);
        let _ = sys::open_at(&self.proc, format!("{pid}/{name}"), O_RDONLY)
            .and_then(|file| file.take(u64::MAX).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The numbers in a folder about a process, such as its threads.
    pub fn list(&self, pid: i32, name: &str) -> Vec<i32> {
        let folder = sys::open_at(&self.proc, format!("{pid}/{name}"), O_DIRECTORY);
        folder.map(|folder| sys::numbered_entries(&folder)).unwrap_or_default()
    }

    pub fn parent_of(&self, pid: i32) -> Option<i32> {
        // The name before the last parenthesis is the process's own to choose.
        self.read(pid, "stat").rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
    }

    pub fn scan(&self) -> Scan<'_> {
        let listed = sys::open_at(&self.proc, "thread-self/children", O_RDONLY).is_ok();
        Scan { tree: self, scanned: OnceCell::new(), listed }
    }

    pub fn signal(&self, pid: i32, signal: i32) {
        sys::kill(pid, signal, self.password);
    }

    /// Kills each child of this process that `spare` does not want, with its descendants.
    pub fn kill_children(&self, spare: impl Fn(i32) -> bool) {
        let scan = self.scan();
        let own_id = self.read("self", "stat").split(' ').next().and_then(|id| id.parse().ok());
        for child in own_id.map(|id| scan.children(id)).unwrap_or_default() {
            let Some(pid) = self.local_id(child).filter(|&pid| !spare(pid)) else { continue };
            let below = scan.descendants(child);
            // Killing the group catches, in one stroke, processes that fork faster than a walk.
            if let Some(group) = sys::group_of(pid)
                .ok()
                .filter(|&group| sys::group_of(0).is_ok_and(|own| own != group))
            {
                self.signal(-group, SIGKILL);
            }
            self.signal(pid, SIGKILL);
            below
                .into_iter()
                .filter_map(|pid| self.local_id(pid))
                .for_each(|pid| self.signal(pid, SIGKILL));
        }
    }

    /// Kills and reaps all descendants of this process, which must be a subreaper.
    pub fn end_all(&self, mut reaped: impl FnMut(i32, ExitStatus)) {
        let Ok(children) = sys::Signals::of(&[sys::SIGCHLD]) else { return };
        loop {
            match sys::wait(WNOHANG) {
                Ok(Some((pid, status))) => reaped(pid, status),
                Ok(None) => {
                    self.kill_children(|_| false);
                    // A list of children can miss one that is being adopted, so do not wait long.
                    let patience = Duration::from_millis(10);
                    sys::poll([(Some(children.as_fd()), sys::POLLIN)], Some(patience));
                    children.take();
                }
                Err(_) => return,
            }
        }
    }

    /// The id by which this process knows the one that `proc` calls `pid`.
    fn local_id(&self, pid: i32) -> Option<i32> {
        if !self.foreign {
            return Some(pid);
        }
        let status = self.read(pid, "status");
        status
            .lines()
            .find_map(|line| line.strip_prefix("NSpid:"))?
            .split_whitespace()
            .last()?
            .parse()
            .ok()
    }
}

impl Scan<'_> {
    pub fn children(&self, pid: i32) -> Vec<i32> {
        let tree = self.tree;
        if !self.listed {
            return self
                .scanned
                .get_or_init(|| self.read_all())
                .get(&pid)
                .cloned()
                .unwrap_or_default();
        }
        let mut children = Vec::new();
        for thread in tree.list(pid, "task") {
            let list = tree.read(pid, &format!("task/{thread}/children"));
            children.extend(list.split_whitespace().filter_map(|child| child.parse::<i32>().ok()));
        }
        children
    }

    pub fn descendants(&self, pid: i32) -> Vec<i32> {
        let (mut found, mut visited) = (self.children(pid), 0);
        while let Some(&next) = found.get(visited) {
            found.extend(self.children(next));
            visited += 1;
        }
        found
    }

    fn read_all(&self) -> HashMap<i32, Vec<i32>> {
        let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
        let all = sys::open_at(&self.tree.proc, ".", O_DIRECTORY)
            .map(|proc| sys::numbered_entries(&proc));
        for pid in all.unwrap_or_default() {
            if let Some(parent) = self.tree.parent_of(pid) {
                children.entry(parent).or_default().push(pid);
            }
        }
        children
    }
}

/// The number after `name` in a file of named lines, or 0.
pub fn field(text: &str, name: &str) -> u64 {
    let value = text.lines().find_map(|line| line.strip_prefix(name));
    value.and_then(|value| value.split_whitespace().next()?.parse().ok()).unwrap_or(0)
}
