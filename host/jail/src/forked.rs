//! Computing in a fork of this process, for work that can be neither stopped nor measured in place.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    os::fd::AsRawFd,
    panic::{AssertUnwindSafe, catch_unwind},
    time::{Duration, Instant},
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    fs::{MemfdFlags, memfd_create},
    io::Errno,
    process::{
        Pid, PidfdFlags, Resource, Rlimit, Signal, WaitOptions, getrlimit, kill_process,
        pidfd_open, set_parent_process_death_signal, setrlimit, waitpid,
    },
};

/// How often the caller is asked whether it still wants the result.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// What the work may cost.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    /// The time from start to end.
    pub time: Duration,
    /// The bytes that it may allocate.
    pub memory: u64,
}

/// Why there is no result.
#[derive(Debug)]
pub enum Stopped {
    /// The time was up, or the caller no longer wanted the result.
    Late,
    /// The fork ended by itself, as it does when an allocation fails.
    Died,
    /// The fork could not be made or read.
    Io(io::Error),
}

impl<E: Into<io::Error>> From<E> for Stopped {
    fn from(error: E) -> Self {
        Self::Io(error.into())
    }
}

/// The bytes that `work` returns in a fork of this process. Blocks while `is_wanted` is true.
///
/// The fork has no other thread of this process and no open file. So `work` may allocate and start
/// threads, which the C library keeps working across a fork, but must take no lock that other code
/// uses. If it does wait for one, the time limit ends it.
pub fn compute_in_fork(
    bounds: Bounds,
    is_wanted: impl Fn() -> bool,
    work: impl FnOnce() -> Vec<u8>,
) -> Result<Vec<u8>, Stopped> {
    let mut output = File::from(memfd_create(c"runyard-result", MemfdFlags::CLOEXEC)?);
    let most_data = private_memory()?.saturating_add(bounds.memory);
    #[expect(unsafe_code, reason = "std has no fork")]
    // SAFETY: the child never returns from `be_fork`, and drops nothing that the parent owns.
    let child = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error().into()),
        id => Pid::from_raw(id).unwrap_or_else(|| be_fork(&output, most_data, work)),
    };
    let ended = wait(child, bounds.time, is_wanted);
    if !matches!(ended, Ok(true)) {
        let _ = kill_process(child, Signal::KILL);
    }
    // A program that ignores SIGCHLD has no status to collect, so the output tells how it ended.
    while matches!(waitpid(Some(child), WaitOptions::empty()), Err(Errno::INTR)) {}
    if !ended? {
        return Err(Stopped::Late);
    }
    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    match bytes.split_first_chunk() {
        Some((length, rest)) if usize::from_ne_bytes(*length) == rest.len() => {
            bytes.drain(..size_of::<usize>());
            Ok(bytes)
        }
        _ => Err(Stopped::Died),
    }
}

/// Whether the child ended in time.
fn wait(child: Pid, time: Duration, is_wanted: impl Fn() -> bool) -> io::Result<bool> {
    let handle = match pidfd_open(child, PidfdFlags::empty()) {
        Err(Errno::SRCH) => return Ok(true),
        handle => handle?,
    };
    let start = Instant::now();
    while start.elapsed() < time && is_wanted() {
        match poll(&mut [PollFd::new(&handle, PollFlags::IN)], Some(&PATIENCE)) {
            Ok(0) | Err(Errno::INTR) => {}
            Ok(_) => return Ok(true),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(false)
}

/// The bytes that count against `RLIMIT_DATA` now, with the main stack.
#[expect(clippy::disallowed_methods, reason = "the file is the kernel's")]
fn private_memory() -> io::Result<u64> {
    let sizes = std::fs::read_to_string("/proc/self/statm")?;
    let pages = sizes.split(' ').nth(5).and_then(|pages| pages.parse::<u64>().ok());
    Ok(pages.ok_or(io::ErrorKind::InvalidData)? * rustix::param::page_size() as u64)
}

#[expect(unsafe_code, reason = "a fork must let go of what std and the embedder still own")]
fn be_fork(mut output: &File, most_data: u64, work: impl FnOnce() -> Vec<u8>) -> ! {
    let _ = catch_unwind(AssertUnwindSafe(|| -> io::Result<()> {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // The embedder's handlers must not run twice.
        for signal in (1..32).filter(|signal| *signal != libc::SIGPIPE) {
            // SAFETY: the default action needs no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        // A copy of a pipe or a lock would keep it open for the parent's other work.
        let kept = output.as_raw_fd().cast_unsigned();
        let below = kept.checked_sub(1).map(|last| (0, last));
        for (first, last) in below.into_iter().chain([(kept + 1, u32::MAX)]) {
            // SAFETY: nothing that owns these descriptors is used or dropped in this process.
            unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) };
        }
        for (resource, most) in [(Resource::Core, 0), (Resource::Data, most_data)] {
            let most = Some(getrlimit(resource).current.map_or(most, |own| own.min(most)));
            setrlimit(resource, Rlimit { current: most, maximum: most })?;
        }
        let bytes = work();
        output.write_all(&bytes.len().to_ne_bytes())?;
        output.write_all(&bytes)
    }));
    // SAFETY: this ends the process without running the parent's exit handlers.
    unsafe { libc::_exit(0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUNDS: Bounds = Bounds { time: Duration::from_secs(600), memory: 64 << 20 };

    fn allocate(bytes: usize) -> Vec<u8> {
        std::hint::black_box(vec![7; bytes])[..1].to_vec()
    }

    fn never_end() -> Vec<u8> {
        loop {
            std::thread::sleep(Duration::from_secs(1));
        }
    }

    #[test]
    fn work_within_its_memory_returns_and_work_past_it_dies() {
        assert_eq!(compute_in_fork(BOUNDS, || true, || allocate(16 << 20)).unwrap(), [7]);
        let greedy = compute_in_fork(BOUNDS, || true, || allocate(256 << 20));
        assert!(matches!(greedy, Err(Stopped::Died)), "{greedy:?}");
    }

    #[test]
    fn work_that_is_late_or_unwanted_is_ended() {
        let brief = Bounds { time: Duration::from_millis(1), ..BOUNDS };
        assert!(matches!(compute_in_fork(brief, || true, never_end), Err(Stopped::Late)));
        assert!(matches!(compute_in_fork(BOUNDS, || false, never_end), Err(Stopped::Late)));
    }
}
