//! The Landlock rules of both tiers. Nothing here is best effort: a rule that fails stops the set-up.

use std::{fs::File, io, os::fd::OwnedFd};

use crate::{
    failure::{Failure, Step},
    root,
    sys::{self, O_PATH},
    wire::Setup,
};

/// The first ABI that covers truncation, that of Linux 6.2.
const LEAST_ABI: i32 = 3;

const EXECUTE: u64 = 1;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const READ_DIR: u64 = 1 << 3;
const MAKE_DEVICES: u64 = 1 << 6 | 1 << 11;
const TRUNCATE: u64 = 1 << 14;
const IOCTL_DEV: u64 = 1 << 15;
const FOR_FILES: u64 = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV;
const READ: u64 = EXECUTE | READ_FILE | READ_DIR;
const WRITE: u64 = !MAKE_DEVICES;

const CONNECT_TCP: u64 = 1 << 1;
const ABSTRACT_SOCKETS_AND_SIGNALS: u64 = 0b11;

/// What runs need of `/dev` and `/proc`. `/dev/pts` is missing because it holds the user's terminals.
const SPECIAL: [(&str, u64); 9] = [
    ("/proc", READ_FILE | READ_DIR),
    ("/dev/null", WRITE),
    ("/dev/zero", WRITE),
    ("/dev/full", WRITE),
    ("/dev/random", READ),
    ("/dev/urandom", READ),
    ("/dev/tty", WRITE),
    ("/dev/ptmx", WRITE),
    ("/dev/shm", WRITE),
];

struct Ruleset {
    fd: OwnedFd,
    handled: u64,
}

impl Ruleset {
    fn new(abi: i32, network: u64) -> io::Result<Self> {
        let since = |first, bits| if abi >= first { bits } else { 0 };
        let handled = (TRUNCATE - 1) | since(3, TRUNCATE) | since(5, IOCTL_DEV);
        let fd = sys::landlock_ruleset(
            handled,
            since(4, network),
            since(6, ABSTRACT_SOCKETS_AND_SIGNALS),
        )?;
        Ok(Self { fd, handled })
    }

    fn allow(&self, beneath: &File, access: u64) -> io::Result<()> {
        let possible = if beneath.metadata()?.is_dir() { !0 } else { FOR_FILES };
        sys::landlock_allow(&self.fd, beneath, access & possible & self.handled)
    }
}

/// In the namespaces tier: a second wall around the new root, where the kernel has Landlock.
/// Returns the ABI in force.
pub fn seal_root(setup: &Setup, proc: &File) -> Result<i32, Failure> {
    // ABI 1 would forbid every move between folders.
    let Some(abi) =
        sys::landlock_abi().ok().map(|abi| abi.min(setup.max_landlock_abi)).filter(|&abi| abi >= 2)
    else {
        return Ok(0);
    };
    let seal = || {
        let ruleset = Ruleset::new(abi, 0)?;
        ruleset.allow(&sys::open("/", O_PATH)?, WRITE)?;
        ruleset.allow(proc, READ)?;
        sys::landlock_enforce(&ruleset.fd)
    };
    seal().map(|()| abi).step("apply Landlock")
}

/// In the Landlock tier: access to the mounts' sources and nothing else. Returns the ABI in force.
pub fn confine(setup: &Setup) -> Result<i32, Failure> {
    let abi = sys::landlock_abi().step("use Landlock")?.min(setup.max_landlock_abi);
    if abi < LEAST_ABI {
        return Err(sys::errno(sys::EOPNOTSUPP))
            .step(format_args!("use Landlock ABI {abi}, as {LEAST_ABI} (Linux 6.2) is needed"));
    }
    // The monitor makes every connection, so a run needs to make none.
    let ruleset = Ruleset::new(abi, CONNECT_TCP).step("make a Landlock ruleset")?;
    for bind in &setup.binds {
        let access = if bind.writable { WRITE } else { READ };
        ruleset
            .allow(&root::open_source(bind)?, access)
            .step(format_args!("allow {}", bind.source.display()))?;
    }
    for (path, access) in SPECIAL {
        if let Ok(file) = sys::open(path, O_PATH) {
            ruleset.allow(&file, access).step(format_args!("allow {path}"))?;
        }
    }
    sys::landlock_enforce(&ruleset.fd).map(|()| abi).step("apply Landlock")
}
