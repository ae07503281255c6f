//! The launcher's confinement, step by step. Every run inherits it.

use std::{
    fs,
    net::{Ipv4Addr, TcpListener},
    os::{fd::AsFd, unix::net::UnixStream},
};

use crate::{
    failure::{Failure, Step},
    landlock,
    limits::THREADS_PER_PROCESS,
    link,
    process_tree::ProcessTree,
    root, sys,
    wire::{Features, Setup},
};

pub struct Confined {
    pub tree: ProcessTree,
    pub proxy_socket: TcpListener,
    pub features: Features,
}

/// Confines this process, which is already in its namespaces if it is to have any.
pub fn apply(
    setup: &Setup,
    (uid, gid): (i64, i64),
    monitor: &UnixStream,
) -> Result<Confined, Failure> {
    let tell_monitor = |what, fd: &dyn AsFd| {
        sys::send(monitor, &[what], Some(fd.as_fd())).step("reach the monitor")
    };
    let open_proc = |foreign| ProcessTree::open(foreign, setup.password).step("open /proc");
    // If the whole machine runs out of memory, the kernel should end a run before the host.
    let _ = fs::write("/proc/self/oom_score_adj", "500");
    let mut tree = open_proc(setup.namespaces)?;
    let mut features = Features { proc: true, ..Features::default() };

    if setup.namespaces {
        // gVisor has no such file, and needs none.
        let _ = fs::write("/proc/self/setgroups", "deny");
        fs::write("/proc/self/uid_map", format!("{uid} {uid} 1")).step("map the user")?;
        fs::write("/proc/self/gid_map", format!("{gid} {gid} 1")).step("map the group")?;
        sys::set_hostname("runyard").step("set the host name")?;
        if !setup.host_network {
            sys::raise_loopback().step("bring up the loopback")?;
        }
        if !setup.guards.is_empty() {
            for name in ["user", "mnt"] {
                let namespace = fs::File::open(format!("/proc/self/ns/{name}"));
                tell_monitor(link::GUARD_HANDLE, &namespace.step("open the namespaces")?)?;
            }
        }
        let root = root::enter(setup)?;
        if let Some(stash) = &root.stash {
            tell_monitor(link::GUARD_HANDLE, &root.top)?;
            tell_monitor(link::GUARD_HANDLE, &stash.0)?;
        }
        features.proc = root.has_proc;
        if features.proc {
            tree = open_proc(false)?;
        }
        if let Some(processes) = setup.max_processes {
            // A backstop between the monitor's scans. It counts this namespace alone, and does not bind root.
            let threads = processes.saturating_mul(THREADS_PER_PROCESS).max(4096);
            sys::set_limit(sys::RLIMIT_NPROC, threads).step("limit processes")?;
        }
        tell_monitor(
            link::SHARED_MEMORY,
            &sys::open("/dev/shm", sys::O_PATH).step("open /dev/shm")?,
        )?;
    }
    let proxy_socket =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).step("listen on the loopback")?;

    if let Some(filter) = &setup.filter {
        sys::set_limit(sys::RLIMIT_CORE, 0).step("turn core dumps off")?;
        sys::drop_capabilities().step("drop capabilities")?;
        // This keeps runs out of the memory and descriptors of the launcher and the reapers.
        sys::set_attribute(sys::PR_SET_DUMPABLE, 0).step("forbid tracing")?;
        features.landlock_abi = if setup.namespaces {
            landlock::seal_root(setup, tree.proc())?
        } else {
            landlock::confine(setup)?
        };
        let listener = sys::install_filter(filter, !setup.brokered.is_empty())
            .step("install the seccomp filter")?;
        if let Some(listener) = listener {
            tell_monitor(link::PROXY_SOCKET, &proxy_socket)?;
            tell_monitor(link::LISTENER, &listener)?;
        }
    }
    Ok(Confined { tree, proxy_socket, features })
}
