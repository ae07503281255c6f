//! Watching what all runs use together, and ending the run that uses most when it is too much.

use std::{
    collections::HashMap,
    fs::{self, File},
    os::unix::fs::MetadataExt,
    time::{Duration, Instant},
};

use crate::{
    limits::{THREADS_PER_PROCESS, end_run},
    process_tree::{ProcessTree, field},
    sys,
    wire::Limit,
};

/// How often the limits are checked while a run is busy.
pub const PERIOD: Duration = Duration::from_millis(50);

pub struct Watch {
    max_memory: Option<u64>,
    max_processes: Option<u64>,
    /// The sandbox's own `/dev/shm`.
    pub shared_memory: Option<File>,
    scans: u64,
    /// The threads and bytes that the last scan found, and for how many scans they have not changed.
    steady: ((u64, u64), u32),
}

struct Run {
    reaper: i32,
    processes: Vec<i32>,
    threads: u64,
    private: u64,
    shared: u64,
    /// Memory files that are open, which count whether or not they are mapped.
    files: u64,
}

impl Watch {
    pub fn new(max_memory: Option<u64>, max_processes: Option<u64>) -> Self {
        Self {
            max_memory,
            max_processes,
            shared_memory: None,
            scans: 0,
            steady: Default::default(),
        }
    }

    /// Takes one scan, and returns how long to wait for the next, unless no run is alive.
    pub fn scan(&mut self, tree: &ProcessTree, launcher: i32) -> Option<Duration> {
        let began = Instant::now();
        let scan = tree.scan();
        // Reading every descriptor is slow, so most scans leave it out.
        let with_files = self.max_memory.is_some() && self.scans.is_multiple_of(8);
        self.scans += 1;
        let reapers = scan.children(launcher).into_iter();
        let mut runs: Vec<_> = reapers
            .map(|reaper| Run::measure(tree, reaper, scan.descendants(reaper), with_files))
            .collect();

        let load = |run: &Run| (run.processes.len() as u64).max(run.threads / THREADS_PER_PROCESS);
        if self.max_processes.is_some_and(|max| runs.iter().map(load).sum::<u64>() > max) {
            end(tree, runs.iter().max_by_key(|run| load(run)), Limit::Processes);
        } else if self.has_too_much_memory(&runs) {
            // So far, pages shared after a fork were counted once for each process.
            runs.iter_mut().for_each(|run| run.apportion(tree));
            if self.has_too_much_memory(&runs) {
                end(
                    tree,
                    runs.iter().max_by_key(|run| run.private + run.shared.max(run.files)),
                    Limit::Memory,
                );
            }
        }

        let found = runs
            .iter()
            .fold((0, 0), |sum, run| (sum.0 + run.threads, sum.1 + run.private + run.shared));
        self.steady =
            (found, if self.steady.0 == found { self.steady.1.saturating_add(1) } else { 0 });
        // Thousands of sandboxes with an idle process each must not keep the machine busy, and
        // neither must one with many processes.
        let period = if self.steady.1 > 40 { PERIOD * 5 } else { PERIOD };
        (!runs.is_empty()).then(|| period.max(began.elapsed() * 9).min(PERIOD * 10))
    }

    fn has_too_much_memory(&self, runs: &[Run]) -> bool {
        let sum = |part: fn(&Run) -> u64| runs.iter().map(part).sum::<u64>();
        let files = self
            .shared_memory
            .as_ref()
            .and_then(|folder| sys::used_bytes(folder).ok())
            .unwrap_or(0);
        // A file that is mapped shows in both figures.
        let shared = sum(|run| run.shared).max(files + sum(|run| run.files));
        self.max_memory.is_some_and(|max| sum(|run| run.private) + shared > max)
    }
}

impl Run {
    fn measure(tree: &ProcessTree, reaper: i32, processes: Vec<i32>, with_files: bool) -> Self {
        let mut run = Self { reaper, processes, threads: 0, private: 0, shared: 0, files: 0 };
        let mut files = HashMap::new();
        for &pid in &run.processes {
            let status = status_of(tree, pid);
            let (private, shared) = resident(&status);
            run.threads += field(&status, "Threads:");
            run.private += private;
            run.shared += shared;
            if with_files {
                files
                    .extend(tree.list(pid, "fd").into_iter().filter_map(|fd| memory_file(pid, fd)));
            }
        }
        run.files = files.values().sum();
        run
    }

    fn apportion(&mut self, tree: &ProcessTree) {
        (self.private, self.shared) = (0, 0);
        for &pid in &self.processes {
            let shares = tree.read(pid, "smaps_rollup");
            let (private, shared) = match (
                field(&shares, "Pss_Anon:") + field(&shares, "SwapPss:"),
                field(&shares, "Pss_Shmem:"),
            ) {
                // A process can hide its shares, but not its status.
                (0, 0) => resident(&status_of(tree, pid)),
                (private, shared) => (private << 10, shared << 10),
            };
            self.private += private;
            self.shared += shared;
        }
    }
}

/// A process's status. If its first thread has exited, only the others tell of its memory.
fn status_of(tree: &ProcessTree, pid: i32) -> String {
    let status = tree.read(pid, "status");
    if status.contains("\nVmRSS:") {
        return status;
    }
    tree.list(pid, "task").last().map_or(status, |thread| tree.read(thread, "status"))
}

/// The private and the shared bytes of a status. Pages of files do not count: they can be dropped.
fn resident(status: &str) -> (u64, u64) {
    let private = field(status, if status.contains("\nRssAnon:") { "RssAnon:" } else { "VmRSS:" });
    ((private + field(status, "VmSwap:")) << 10, field(status, "RssShmem:") << 10)
}

/// The inode and size of a descriptor's file, if `memfd_create` made it.
fn memory_file(pid: i32, fd: i32) -> Option<(u64, u64)> {
    let link = format!("/proc/{pid}/fd/{fd}");
    let is_memory =
        fs::read_link(&link).ok()?.as_os_str().as_encoded_bytes().starts_with(b"/memfd:");
    is_memory
        .then(|| fs::metadata(&link).ok())
        .flatten()
        .map(|file| (file.ino(), file.blocks() * 512))
}

fn end(tree: &ProcessTree, run: Option<&Run>, limit: Limit) {
    if let Some(run) = run {
        end_run(tree, run.reaper, &run.processes, limit);
    }
}
