//! The kernel's numbers. A test holds each against the `libc` crate.
#![expect(non_upper_case_globals, reason = "these are libc's names")]

macro_rules! constants {
    ($($type:ty: $($name:ident = $value:expr),*;)*) => {
        $($(pub const $name: $type = $value;)*)*

        #[test]
        fn agree_with_libc() {
            $($(assert_eq!(i128::from($name), i128::from(libc::$name), stringify!($name));)*)*
        }
    };
}

const fn by_arch<T: Copy>(x86_64: T, aarch64: T) -> T {
    if cfg!(target_arch = "x86_64") { x86_64 } else { aarch64 }
}

constants! {
    i64:
        SYS_ioctl = by_arch(16, 29), SYS_openat = by_arch(257, 56), SYS_mount = by_arch(165, 40),
        SYS_umount2 = by_arch(166, 39), SYS_pivot_root = by_arch(155, 41),
        SYS_fstatfs = by_arch(138, 44), SYS_fcntl = by_arch(72, 25), SYS_dup3 = by_arch(292, 24),
        SYS_close = by_arch(3, 57), SYS_socket = by_arch(41, 198), SYS_connect = by_arch(42, 203),
        SYS_setsockopt = by_arch(54, 208), SYS_sendmsg = by_arch(46, 211),
        SYS_recvmsg = by_arch(47, 212), SYS_sethostname = by_arch(170, 161),
        SYS_clone = by_arch(56, 220), SYS_wait4 = by_arch(61, 260), SYS_kill = by_arch(62, 129),
        SYS_setsid = by_arch(112, 157), SYS_getpgid = by_arch(121, 155),
        SYS_geteuid = by_arch(107, 175), SYS_getegid = by_arch(108, 177),
        SYS_prctl = by_arch(157, 167), SYS_prlimit64 = by_arch(302, 261),
        SYS_rt_sigaction = by_arch(13, 134), SYS_rt_sigprocmask = by_arch(14, 135),
        SYS_signalfd4 = by_arch(289, 74), SYS_ppoll = by_arch(271, 73),
        SYS_capset = by_arch(126, 91), SYS_seccomp = by_arch(317, 277),
        SYS_setns = by_arch(308, 268), SYS_fchdir = by_arch(81, 50),
        SYS_getxattr = by_arch(191, 8), SYS_listxattr = by_arch(194, 11),
        SYS_getdents64 = by_arch(217, 61), SYS_pidfd_open = 434, SYS_clone3 = 435,
        SYS_close_range = 436, SYS_mount_setattr = 442, SYS_landlock_create_ruleset = 444,
        SYS_landlock_add_rule = 445, SYS_landlock_restrict_self = 446;
    i32:
        EPERM = 1, ENOENT = 2, ESRCH = 3, EBADF = 9, EACCES = 13, EINVAL = 22, EMFILE = 24,
        ENOTTY = 25, ENOSYS = 38, EAFNOSUPPORT = 97, ENETUNREACH = 101, EISCONN = 106,
        ECONNREFUSED = 111, EINPROGRESS = 115, EPROTONOSUPPORT = 93, EOPNOTSUPP = 95, ESTALE = 116,
        EAGAIN = 11, EFAULT = 14, ENOTDIR = 20, ERANGE = 34, ELOOP = 40,
        SIGHUP = 1, SIGIO = 29, F_NOTIFY = 1026,
        SIGINT = 2, SIGKILL = 9, SIGUSR1 = 10, SIGUSR2 = 12, SIGPIPE = 13, SIGCHLD = 17,
        SIGSTOP = 19, O_RDONLY = 0, O_RDWR = 2, O_NOCTTY = 0x100, O_NONBLOCK = 0x800,
        O_CLOEXEC = 0x80000, O_PATH = 0x200000, AT_FDCWD = -100, AT_SYMLINK_NOFOLLOW = 0x100,
        AT_EMPTY_PATH = 0x1000, AT_RECURSIVE = 0x8000, AF_UNIX = 1, AF_INET = 2, AF_INET6 = 10,
        AF_NETLINK = 16, SOCK_STREAM = 1, SOCK_DGRAM = 2, SOCK_SEQPACKET = 5, IPPROTO_TCP = 6,
        IPPROTO_UDP = 17, NETLINK_SOCK_DIAG = 4, SOL_SOCKET = 1, SO_BINDTODEVICE = 25,
        SCM_RIGHTS = 1, MSG_NOSIGNAL = 0x4000, MSG_CMSG_CLOEXEC = 0x40000000, F_GETFL = 3,
        WNOHANG = 1, WUNTRACED = 2, MNT_DETACH = 2, CLONE_NEWNS = 0x20000, CLONE_NEWUTS = 0x4000000,
        CLONE_NEWIPC = 0x8000000, CLONE_NEWUSER = 0x10000000, CLONE_NEWPID = 0x20000000,
        CLONE_NEWNET = 0x40000000, PR_SET_DUMPABLE = 4, PR_CAPBSET_DROP = 24,
        PR_SET_CHILD_SUBREAPER = 36, PR_SET_NO_NEW_PRIVS = 38,
        O_DIRECTORY = by_arch(0x10000, 0x4000), O_NOFOLLOW = by_arch(0x20000, 0x8000);
    u64:
        MS_RDONLY = 1, MS_NOSUID = 2, MS_NODEV = 4, MS_NOEXEC = 8, MS_REMOUNT = 32,
        MS_BIND = 0x1000, MS_REC = 0x4000, MS_PRIVATE = 0x40000, SIOCSIFFLAGS = 0x8914;
    u32:
        RLIMIT_CORE = 4, RLIMIT_NPROC = 6, RLIMIT_NOFILE = 7;
    i16:
        POLLIN = 1, POLLRDHUP = 0x2000;
}
