//! Which system calls runs may not make, with the reason above each row.

use libc::*;

use super::rule::{
    Action::{Allow, Broker, Fail},
    Row,
    Test::*,
};
use crate::wire::Request;

/// The newest call that this table has judged. Later ones, and the x32 ABI's, do not exist for runs.
pub(super) const NEWEST: i64 = FILE_SETATTR;

// These have one number on every architecture, and no name in libc yet.
const FCHMODAT2: i64 = 452;
const STATMOUNT: i64 = 457;
const LISTMOUNT: i64 = 458;
const SETXATTRAT: i64 = 463;
const GETXATTRAT: i64 = 464;
const LISTXATTRAT: i64 = 465;
const REMOVEXATTRAT: i64 = 466;
const OPEN_TREE_ATTR: i64 = 467;
const FILE_SETATTR: i64 = 469;

const KEXEC_FILE_LOAD: i64 = if cfg!(target_arch = "x86_64") { 320 } else { 294 };
const F_SETOWN_EX: u32 = 15;
const FIOSETOWN: u32 = 0x8901;
const SIOCSPGRP: u32 = 0x8902;
const FS_IOC_FSSETXATTR: u32 = 0x401c_5820;
const FS_IOC_ENABLE_VERITY: u32 = 0x4080_6685;
const IOPRIO_WHO_PROCESS: u32 = 1;

const NEW_NAMESPACE: u32 = (CLONE_NEWNS
    | CLONE_NEWCGROUP
    | CLONE_NEWUTS
    | CLONE_NEWIPC
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET) as u32;
const CREATING: u32 = (O_CREAT | O_TMPFILE & !O_DIRECTORY) as u32;

/// Rows of `[calls] if [tests] => action`. A call marked with an architecture exists only there.
macro_rules! rows {
    ($([$($($arch:literal)? $syscall:ident),*] $(if [$($test:expr),*])? => $action:expr;)*) => {
        &[$(Row {
            syscalls: &[$($(#[cfg(target_arch = $arch)])? $syscall),*],
            when: &[$($($test),*)?],
            then: $action,
        }),*]
    };
}

pub(super) const BOTH: &[Row] = rows! {
    // A new user namespace would hand out capabilities, and with them much more of the kernel.
    [SYS_clone, SYS_unshare] if [HasAny(0, NEW_NAMESPACE)] => Fail(EPERM);
    // Another namespace is another view.
    [SYS_setns] => Fail(EPERM);
    // Their flags are in memory, where a filter cannot look. Callers fall back to the older calls.
    [SYS_clone3, SYS_openat2] => Fail(ENOSYS);
    // The view is fixed.
    [SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_open_tree, OPEN_TREE_ATTR, SYS_move_mount,
     SYS_fsopen, SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_mount_setattr, STATMOUNT, LISTMOUNT] => Fail(EPERM);
    // A handle opens a file by no path at all.
    [SYS_open_by_handle_at] => Fail(EPERM);
    // They reach into another process's memory and descriptors.
    [SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd, SYS_kcmp,
     SYS_process_madvise] => Fail(EPERM);
    // io_uring does its work where no filter sees it.
    [SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register] => Fail(ENOSYS);
    // Keyrings belong to the user, not to a namespace.
    [SYS_add_key, SYS_request_key, SYS_keyctl] => Fail(ENOSYS);
    // Common ways into the kernel, which ordinary programs do not need.
    [SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_fanotify_init, "x86_64" SYS_modify_ldt] => Fail(EPERM);
    // They run the machine. Most need a capability too, but the kernel's log may not.
    [SYS_syslog, SYS_reboot, SYS_kexec_load, KEXEC_FILE_LOAD, SYS_init_module, SYS_finit_module,
     SYS_delete_module, SYS_swapon, SYS_swapoff, SYS_acct, SYS_quotactl, SYS_settimeofday,
     SYS_clock_settime, "x86_64" SYS_iopl, "x86_64" SYS_ioperm] => Fail(EPERM);
    // A run has no terminal of the user's, and could not type into one if it had.
    [SYS_ioctl] if [Is(1, TIOCSTI as u32)] => Fail(EPERM);
    [SYS_ioctl] if [Is(1, TIOCLINUX as u32)] => Fail(EPERM);
    // A set-user-id file would lend the user's identity to others on the machine.
    [SYS_fchmod, "x86_64" SYS_chmod, "x86_64" SYS_creat, "x86_64" SYS_mknod] if [HasAny(1, S_ISUID)] => Fail(EPERM);
    [SYS_fchmodat, FCHMODAT2, SYS_mknodat] if [HasAny(2, S_ISUID)] => Fail(EPERM);
    ["x86_64" SYS_open] if [HasAny(1, CREATING), HasAny(2, S_ISUID)] => Fail(EPERM);
    [SYS_openat] if [HasAny(2, CREATING), HasAny(3, S_ISUID)] => Fail(EPERM);
    // Another process's limits could starve it, and that could be the supervisor.
    [SYS_prlimit64] if [IsNot(0, 0), IsNot(2, 0)] => Fail(EPERM);
    [SYS_prlimit64] if [IsNot(0, 0), IsWide(2)] => Fail(EPERM);
};

pub(super) const NAMESPACES: &[Row] = rows! {
    // libc lists addresses through it.
    [SYS_socket] if [Is(0, AF_NETLINK as u32), Is(2, NETLINK_ROUTE as u32)] => Allow;
    // Other families are little tested, and some, like vsock, ignore network namespaces.
    [SYS_socket, SYS_socketpair]
        if [IsNot(0, AF_UNIX as u32), IsNot(0, AF_INET as u32), IsNot(0, AF_INET6 as u32)] => Fail(EAFNOSUPPORT);
};

pub(super) const LANDLOCK: &[Row] = rows! {
    // Landlock knows ports but not addresses, and no Unix sockets, so the monitor handles sockets.
    [SYS_socket] => Broker(Request::Socket);
    [SYS_bind] => Broker(Request::Bind);
    [SYS_listen] => Broker(Request::Listen);
    [SYS_connect] => Broker(Request::Connect);
    // A pair of streams reaches only itself. One of datagrams can send to any path.
    [SYS_socketpair] if [Is(0, AF_UNIX as u32), Masked(1, 0xf, SOCK_STREAM as u32)] => Allow;
    [SYS_socketpair] if [Is(0, AF_UNIX as u32), Masked(1, 0xf, SOCK_SEQPACKET as u32)] => Allow;
    [SYS_socketpair] => Fail(EPROTONOSUPPORT);
    // TCP fast open connects without `connect`.
    [SYS_sendto, SYS_sendmmsg] if [HasAny(3, MSG_FASTOPEN as u32)] => Fail(EOPNOTSUPP);
    [SYS_sendmsg] if [HasAny(2, MSG_FASTOPEN as u32)] => Fail(EOPNOTSUPP);

    // The launcher must be able to end runs after the monitor has died.
    [SYS_kill] if [IsPassword(2)] => Allow;
    // Process ids are the host's, so the monitor checks that each is a run's.
    [SYS_kill] => Broker(Request::Kill);
    [SYS_tkill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_sched_setaffinity,
     SYS_sched_setparam, SYS_sched_setscheduler, SYS_sched_setattr, SYS_migrate_pages,
     SYS_move_pages] if [IsNot(0, 0)] => Broker(Request::FirstIsProcess);
    // They can name all of the user's processes at once.
    [SYS_setpriority] if [IsNot(0, PRIO_PROCESS as _)] => Fail(EPERM);
    [SYS_ioprio_set] if [IsNot(0, IOPRIO_WHO_PROCESS)] => Fail(EPERM);
    [SYS_setpriority, SYS_ioprio_set] if [IsNot(1, 0)] => Broker(Request::SecondIsProcess);
    // It names its target by a descriptor, which could change after a check.
    [SYS_pidfd_send_signal] => Fail(ENOSYS);
    // A file's owner gets signals when it is ready.
    [SYS_fcntl] if [Is(1, F_SETOWN as u32)] => Fail(EPERM);
    [SYS_fcntl] if [Is(1, F_SETOWN_EX)] => Fail(EPERM);
    [SYS_ioctl] if [Is(1, FIOSETOWN)] => Fail(EPERM);
    [SYS_ioctl] if [Is(1, SIOCSPGRP)] => Fail(EPERM);

    // Landlock would let any file's mode and group be changed.
    ["x86_64" SYS_chmod] => Broker(Request::Chmod);
    [SYS_fchmod] => Broker(Request::Fchmod);
    [SYS_fchmodat] => Broker(Request::Fchmodat);
    [FCHMODAT2] => Broker(Request::Fchmodat2);
    ["x86_64" SYS_chown] => Broker(Request::Chown);
    ["x86_64" SYS_lchown] => Broker(Request::Lchown);
    [SYS_fchown] => Broker(Request::Fchown);
    [SYS_fchownat] => Broker(Request::Fchownat);
    // And its attributes, of which an ACL sets the mode.
    [SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SETXATTRAT, SYS_removexattr, SYS_lremovexattr,
     SYS_fremovexattr, REMOVEXATTRAT, FILE_SETATTR] => Fail(EOPNOTSUPP);
    // It would let them be read too, and they can hold a download's address or a user's notes.
    [SYS_getxattr] => Broker(Request::Getxattr);
    [SYS_lgetxattr] => Broker(Request::Lgetxattr);
    [SYS_fgetxattr] => Broker(Request::Fgetxattr);
    [GETXATTRAT] => Broker(Request::Getxattrat);
    [SYS_listxattr] => Broker(Request::Listxattr);
    [SYS_llistxattr] => Broker(Request::Llistxattr);
    [SYS_flistxattr] => Broker(Request::Flistxattr);
    [LISTXATTRAT] => Broker(Request::Listxattrat);
    // These change a file that is open only for reading.
    [SYS_ioctl] if [Is(1, FS_IOC_SETFLAGS as u32)] => Fail(EOPNOTSUPP);
    [SYS_ioctl] if [Is(1, FS_IOC_FSSETXATTR)] => Fail(EOPNOTSUPP);
    [SYS_ioctl] if [Is(1, FS_IOC_ENABLE_VERITY)] => Fail(EOPNOTSUPP);
    // `/dev/pts` holds the user's terminals too, so the monitor opens a run's own for it.
    [SYS_ioctl] if [Is(1, TIOCGPTPEER as u32)] => Broker(Request::OpenTerminal);
    // System V objects and message queues are shared with the host, and have no path for Landlock.
    [SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop, SYS_semctl, SYS_msgget,
     SYS_msgsnd, SYS_msgrcv, SYS_msgctl, SYS_mq_open, SYS_mq_unlink] => Fail(ENOSYS);
};
