//! Processes, signals and waiting.

use std::{
    fs::File,
    io::{self, Read},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
        unix::{
            net::UnixStream,
            process::{CommandExt, ExitStatusExt},
        },
    },
    process::{Command, ExitStatus},
    time::Duration,
};

use super::{
    call::{own, syscall},
    constants::*,
    fs,
};

/// Sheds what the host's process passed on: its terminal, signal settings and descriptors. Returns
/// the control socket, which came as standard input. Must be the program's first act.
pub fn start_afresh() -> io::Result<UnixStream> {
    new_session()?;
    mask_signals(!0)?;
    for signal in (1..=64).filter(|signal| ![SIGKILL, SIGSTOP, SIGPIPE].contains(signal)) {
        let default = [0u64; 4];
        // SAFETY: the kernel's `struct sigaction` is at most four words.
        unsafe { syscall!(SYS_rt_sigaction, signal, default.as_ptr(), 0, 8) }?;
    }
    // SAFETY: nothing owns a descriptor yet.
    if unsafe { syscall!(SYS_close_range, 3, u32::MAX, 0) }.is_err() {
        let open = fs::numbered_entries(&fs::open("/proc/self/fd", O_DIRECTORY)?);
        for fd in open.into_iter().filter(|&fd| fd > 2) {
            // SAFETY: as above. The folder's own descriptor is closed already, and fails here.
            let _ = unsafe { syscall!(SYS_close, fd) };
        }
    }
    let control = io::stdin().as_fd().try_clone_to_owned()?;
    // SAFETY: std owns no object for standard input's descriptor.
    unsafe { syscall!(SYS_dup3, 1, 0, 0) }?;
    Ok(control.into())
}

/// Forks into new `namespaces` and, if one is given, into a cgroup. Returns the child's id to the
/// parent. The caller must have one thread.
pub fn fork(namespaces: i32, cgroup: Option<&File>) -> io::Result<Option<i32>> {
    const INTO_CGROUP: u64 = 1 << 33;
    let pid = match cgroup {
        Some(cgroup) => {
            let flags = namespaces as u64 | INTO_CGROUP;
            let arguments =
                [flags, 0, 0, 0, SIGCHLD as u64, 0, 0, 0, 0, 0, cgroup.as_raw_fd() as u64];
            // SAFETY: `arguments` is a `struct clone_args` that shares no memory, as in a fork.
            unsafe { syscall!(SYS_clone3, arguments.as_ptr(), size_of_val(&arguments)) }
        }
        // SAFETY: no memory is shared, as in a fork.
        None => unsafe { syscall!(SYS_clone, namespaces | SIGCHLD) },
    }?;
    Ok(Some(pid as i32).filter(|&pid| pid != 0))
}

/// Has `command` start in a session of its own with no signal blocked, and `extra` as descriptor 3.
pub fn prepare(command: &mut Command, extra: Option<OwnedFd>) {
    let prepare = move || {
        new_session()?;
        if let Some(extra) = &extra {
            // SAFETY: 3 is the control socket's number, which a reaper keeps taken for this.
            unsafe { syscall!(SYS_dup3, extra.as_raw_fd(), 3, 0) }?;
        }
        mask_signals(0)
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(prepare) };
}

/// Moves this process, which must have one thread, into a namespace.
pub fn join_namespace(namespace: &OwnedFd) -> io::Result<()> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_setns, namespace.as_raw_fd(), 0) }.map(drop)
}

pub fn new_session() -> io::Result<()> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_setsid) }.map(drop)
}

/// The effective user and group.
pub fn ids() -> io::Result<(i64, i64)> {
    // SAFETY: neither call takes an argument.
    unsafe { Ok((syscall!(SYS_geteuid)?, syscall!(SYS_getegid)?)) }
}

pub fn group_of(pid: i32) -> io::Result<i32> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_getpgid, pid) }.map(|group| group as i32)
}

/// Signals a process or, for a negative id, a group. One that is gone is no error.
pub fn kill(pid: i32, signal: i32, password: u64) {
    // SAFETY: no pointer is passed.
    let _ = unsafe { syscall!(SYS_kill, pid, signal, password) };
}

/// Reaps one child, or with `WNOHANG` none. Fails when no child is left.
pub fn wait(flags: i32) -> io::Result<Option<(i32, ExitStatus)>> {
    wait_for(-1, flags)
}

/// The same for one child.
pub fn wait_for(child: i32, flags: i32) -> io::Result<Option<(i32, ExitStatus)>> {
    let mut status = 0i32;
    // SAFETY: `status` is an int.
    let pid = unsafe { syscall!(SYS_wait4, child, &raw mut status, flags, 0) }?;
    Ok((pid > 0).then(|| (pid as i32, ExitStatus::from_raw(status))))
}

/// A descriptor that becomes readable when the process ends.
pub fn watch_process(pid: i32) -> io::Result<OwnedFd> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_pidfd_open, pid, 0) }.map(own)
}

/// Sets an attribute of this process that is one number.
pub fn set_attribute(option: i32, value: usize) -> io::Result<()> {
    // SAFETY: the options in `constants` take no pointer.
    unsafe { syscall!(SYS_prctl, option, value) }.map(drop)
}

/// Sets both values of a resource limit to `wanted`, or to the hard limit if that is lower.
pub fn set_limit(resource: u32, wanted: u64) -> io::Result<()> {
    let mut limits = [0u64; 2];
    // SAFETY: `struct rlimit64` is two words.
    unsafe { syscall!(SYS_prlimit64, 0, resource, 0, limits.as_mut_ptr()) }?;
    let limits = [wanted.min(limits[1]); 2];
    // SAFETY: as above.
    unsafe { syscall!(SYS_prlimit64, 0, resource, limits.as_ptr(), 0) }.map(drop)
}

fn mask_signals(mask: u64) -> io::Result<()> {
    const SET: i32 = 2;
    // SAFETY: the mask has 8 bytes.
    unsafe { syscall!(SYS_rt_sigprocmask, SET, &raw const mask, 0, 8) }.map(drop)
}

/// Blocked signals, to be read.
pub struct Signals(File);

impl Signals {
    pub fn of(signals: &[i32]) -> io::Result<Self> {
        let mask: u64 = signals.iter().map(|signal| 1 << (signal - 1)).sum();
        // SAFETY: the mask has 8 bytes.
        unsafe { syscall!(SYS_signalfd4, -1i32, &raw const mask, 8, O_CLOEXEC | O_NONBLOCK) }
            .map(|fd| Self(own(fd).into()))
    }

    /// A pending signal, and the process that sent it with `kill`.
    pub fn take(&self) -> Option<(i32, Option<i32>)> {
        let mut info = [0; 128];
        (&self.0).read_exact(&mut info).ok()?;
        let [signal, _, code, sender] =
            std::array::from_fn(|index| i32::from_ne_bytes(info.as_chunks().0[index]));
        Some((signal, (code == 0).then_some(sender)))
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Waits until one of the descriptors has its event or is closed, and says which do.
pub fn poll<const N: usize>(
    watched: [(Option<BorrowedFd<'_>>, i16); N],
    timeout: Option<Duration>,
) -> [bool; N] {
    #[repr(C)]
    struct Entry(i32, i16, i16);

    let mut entries =
        watched.map(|(fd, events)| Entry(fd.map_or(-1, |fd| fd.as_raw_fd()), events, 0));
    let mut timeout = timeout.map(|timeout| [timeout.as_secs(), timeout.subsec_nanos().into()]);
    let timeout = timeout.as_mut().map_or(std::ptr::null_mut(), |timespec| timespec.as_mut_ptr());
    // SAFETY: `entries` holds N `struct pollfd`, and `timeout` is null or a `struct timespec`.
    // After a failure no event is set, and the caller asks again.
    let _ = unsafe { syscall!(SYS_ppoll, entries.as_mut_ptr(), N, timeout, 0) };
    entries.map(|entry| entry.2 != 0)
}
