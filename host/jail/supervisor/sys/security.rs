//! Capabilities, Landlock and seccomp.

use std::{
    fs::File,
    io,
    os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd},
};

use super::{
    call::{own, syscall},
    constants::*,
    process::set_attribute,
};

/// Gives up every capability, for good: not even root's programs get one back.
pub fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    set_attribute(PR_SET_NO_NEW_PRIVS, 1)?;
    // This stops past the last capability, or at once for a user who never had any.
    let _ = (0..64).try_for_each(|capability| set_attribute(PR_CAPBSET_DROP, capability));
    let (header, sets) = ([VERSION_3, 0], [0u32; 6]);
    // SAFETY: version 3 reads a header of two words and sets of six.
    unsafe { syscall!(SYS_capset, header.as_ptr(), sets.as_ptr()) }.map(drop)
}

pub fn landlock_abi() -> io::Result<i32> {
    const VERSION: u32 = 1;
    // SAFETY: asked for the version, the call reads nothing.
    unsafe { syscall!(SYS_landlock_create_ruleset, 0, 0, VERSION) }.map(|abi| abi as i32)
}

/// A Landlock ruleset that denies these file accesses, network accesses and scopes.
pub fn landlock_ruleset(files: u64, network: u64, scopes: u64) -> io::Result<OwnedFd> {
    let attributes = [files, network, scopes];
    // SAFETY: the size is that of `attributes`.
    unsafe {
        syscall!(SYS_landlock_create_ruleset, attributes.as_ptr(), size_of_val(&attributes), 0)
    }
    .map(own)
}

pub fn landlock_allow(ruleset: &OwnedFd, beneath: &File, access: u64) -> io::Result<()> {
    const PATH_BENEATH: u32 = 1;
    #[repr(C, packed)]
    struct Rule(u64, i32);

    let rule = Rule(access, beneath.as_raw_fd());
    // SAFETY: `rule` is a `struct landlock_path_beneath_attr`.
    unsafe {
        syscall!(SYS_landlock_add_rule, ruleset.as_raw_fd(), PATH_BENEATH, &raw const rule, 0)
    }
    .map(drop)
}

pub fn landlock_enforce(ruleset: &OwnedFd) -> io::Result<()> {
    // SAFETY: no pointer is passed.
    unsafe { syscall!(SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }.map(drop)
}

/// Installs a seccomp program, and with `listen` returns the descriptor that gets its notifications.
pub fn install_filter(program: &[u8], listen: bool) -> io::Result<Option<OwnedFd>> {
    const SET_MODE_FILTER: u32 = 1;
    const NEW_LISTENER: u32 = 1 << 3;
    // Once a request is taken, only a fatal signal interrupts its call, which is thus never done twice.
    const WAIT_KILLABLE_RECV: u32 = 1 << 5;
    let flags = if listen { NEW_LISTENER | WAIT_KILLABLE_RECV } else { 0 };
    let header = [program.len() / 8, program.as_ptr() as usize];
    // SAFETY: `header` is a `struct sock_fprog` for `program`, whose instructions have 8 bytes.
    let result = unsafe { syscall!(SYS_seccomp, SET_MODE_FILTER, flags, header.as_ptr()) }?;
    Ok(listen.then(|| own(result)))
}

/// A system call that waits for its answer: `struct seccomp_notif`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Notification {
    id: u64,
    pub thread: i32,
    _flags: u32,
    pub syscall: i32,
    _arch: u32,
    _instruction: u64,
    pub arguments: [u64; 6],
}

/// The receiving end of a seccomp filter.
pub struct Listener(OwnedFd);

impl Listener {
    pub fn new(fd: OwnedFd) -> Self {
        const SET_FLAGS: u64 = 0x4008_2104;
        const WAKE_ON_SAME_CPU: u64 = 1;
        // SAFETY: no pointer is passed. Old kernels refuse, and are merely slower.
        let _ = unsafe { syscall!(SYS_ioctl, fd.as_raw_fd(), SET_FLAGS, WAKE_ON_SAME_CPU) };
        Self(fd)
    }

    pub fn receive(&self) -> io::Result<Notification> {
        const RECEIVE: u64 = 0xc050_2100;
        let mut notification = Notification::default();
        // SAFETY: this ioctl fills a `struct seccomp_notif`.
        unsafe { syscall!(SYS_ioctl, self.0.as_raw_fd(), RECEIVE, &raw mut notification) }?;
        Ok(notification)
    }

    /// Succeeds if the call still waits, so that its thread's id has not passed to another.
    pub fn confirm(&self, call: &Notification) -> io::Result<()> {
        const ID_VALID: u64 = 0x4008_2102;
        // SAFETY: this ioctl reads one word.
        unsafe { syscall!(SYS_ioctl, self.0.as_raw_fd(), ID_VALID, &raw const call.id) }.map(drop)
    }

    /// Has the call return 0, or fail.
    pub fn finish(&self, call: &Notification, result: io::Result<()>) {
        self.respond(
            call,
            0,
            result.err().map_or(0, |error| -error.raw_os_error().unwrap_or(EINVAL)),
            0,
        );
    }

    /// Has the call return a length.
    pub fn finish_with_length(&self, call: &Notification, length: usize) {
        self.respond(call, length as i64, 0, 0);
    }

    /// Lets the kernel carry the call out. Safe only if the decision rested on registers alone.
    pub fn pass(&self, call: &Notification) {
        const CONTINUE: u32 = 1;
        self.respond(call, 0, 0, CONTINUE);
    }

    /// Has the call return a copy of `fd`.
    pub fn finish_with(
        &self,
        call: &Notification,
        fd: BorrowedFd<'_>,
        flags: i32,
    ) -> io::Result<()> {
        const ADD_FD: u64 = 0x4018_2103;
        const AND_SEND: u32 = 2;
        #[repr(C)]
        struct Request(u64, u32, i32, i32, i32);

        let request = Request(call.id, AND_SEND, fd.as_raw_fd(), 0, flags & O_CLOEXEC);
        // SAFETY: `request` is a `struct seccomp_notif_addfd`.
        unsafe { syscall!(SYS_ioctl, self.0.as_raw_fd(), ADD_FD, &raw const request) }.map(drop)
    }

    fn respond(&self, call: &Notification, value: i64, error: i32, flags: u32) {
        const SEND: u64 = 0xc018_2101;
        #[repr(C)]
        struct Response(u64, i64, i32, u32);

        let response = Response(call.id, value, error, flags);
        // SAFETY: `response` is a `struct seccomp_notif_resp`. It fails if the caller was killed.
        let _ = unsafe { syscall!(SYS_ioctl, self.0.as_raw_fd(), SEND, &raw const response) };
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
