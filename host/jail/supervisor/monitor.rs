//! The part of the supervisor that stays outside the confinement.

use std::{
    net::{Shutdown, TcpListener},
    os::{fd::AsFd, unix::net::UnixStream},
    time::{Duration, Instant},
};

use crate::{
    broker::Broker,
    cgroup::Cgroup,
    dial,
    failure::{Failure, Step},
    guards::Guards,
    launcher::{self, Origin},
    link::{GUARD_HANDLE, LISTENER, PROXY_SOCKET, SHARED_MEMORY},
    process_tree::ProcessTree,
    sys::*,
    usage::{PERIOD, Watch},
    wire::{self, Setup},
};

/// Starts the launcher and watches over it. Returns, in both processes, when the sandbox is empty.
pub fn run(control: &UnixStream, setup: &Setup) -> Result<(), Failure> {
    set_attribute(PR_SET_CHILD_SUBREAPER, 1).step("become a subreaper")?;
    let host = watch_process(setup.host_pid).ok();
    let (link, launcher_link) = UnixStream::pair().step("make a socket")?;
    let ids = ids().step("read the user's id")?;
    let (mut cgroup, oom_kills) = Cgroup::create(setup, ids.0).unzip();
    let mut origin = Origin { monitor: std::process::id() as i32, ids, oom_kills };
    if !setup.brokered.is_empty() {
        // What the monitor does for a run, it must do with no more rights than the run has.
        drop_capabilities().step("drop capabilities")?;
        Broker::check_machine(setup)?;
    }

    let network = if setup.host_network { 0 } else { CLONE_NEWNET };
    let all = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | network;
    let namespaces = if setup.namespaces { all } else { 0 };
    let forked = match cgroup.as_ref().map(|cgroup| fork(namespaces, Some(&cgroup.folder))) {
        Some(Ok(forked)) => forked,
        _ => {
            (cgroup, origin.oom_kills) = (None, None);
            fork(namespaces, None).step(if setup.namespaces {
                "make a user namespace"
            } else {
                "fork"
            })?
        }
    };
    let Some(launcher) = forked else {
        drop((link, host, cgroup));
        launcher::run(control, launcher_link, setup, origin);
        return Ok(());
    };
    drop(launcher_link);

    let tree = ProcessTree::open(false, 0).step("open /proc")?;
    // The monitor may hold many sockets for runs.
    let _ = set_limit(RLIMIT_NOFILE, 1 << 14);
    let max_memory = setup.max_memory.filter(|_| cgroup.is_none());
    let mut watch = Watch::new(max_memory, setup.max_processes);
    let (mut broker, mut proxy_port, mut next_scan) = (None::<Broker>, 0, None::<Instant>);
    let (mut guards, mut guard_handles, mut is_checked) = (None::<Guards>, Vec::new(), false);
    let changes = Signals::of(&[SIGIO]).step("watch for signals")?;
    loop {
        // A child that the host forked may hold its end of `control` open, so the host is watched too.
        let watched = [
            (Some(control.as_fd()), POLLRDHUP),
            (host.as_ref().map(AsFd::as_fd), POLLIN),
            (Some(link.as_fd()), POLLIN),
            (broker.as_ref().map(AsFd::as_fd), POLLIN),
            (Some(changes.as_fd()), POLLIN),
        ];
        let [closed, host_gone, told, asked, changed] =
            poll(watched, next_scan.map(|time| time.saturating_duration_since(Instant::now())));
        if closed || host_gone {
            break;
        }
        if changed {
            changes.take();
            is_checked = false;
        }
        if told {
            let Some((what, mut fds)) = receive(&link) else { break };
            match (what, fds.pop(), &broker) {
                (SHARED_MEMORY, Some(fd), _) => watch.shared_memory = Some(fd.into()),
                (PROXY_SOCKET, Some(fd), _) => {
                    proxy_port =
                        TcpListener::from(fd).local_addr().map_or(0, |address| address.port())
                }
                (LISTENER, Some(fd), _) => {
                    broker = Some(Broker::new(fd, setup, &tree, launcher, proxy_port))
                }
                (GUARD_HANDLE, Some(fd), _) => {
                    guard_handles.push(fd);
                    match std::mem::take(&mut guard_handles).try_into() {
                        Ok(all) => guards = Some(Guards::new(all, setup, &tree, launcher)),
                        Err(some) => guard_handles = some,
                    }
                }
                (wire::PROTECT, Some(channel), _) => {
                    if let Some(guards) = &mut guards {
                        let _ = send(&channel.into(), &wire::frame(&guards.check()), None);
                        is_checked = true;
                    }
                }
                (wire::DIAL, Some(fd), Some(broker)) => {
                    drop(dial::answer(fd, |address| broker.dial(address)))
                }
                _ => next_scan = next_scan.into_iter().chain([Instant::now() + PERIOD]).min(),
            }
        } else if let Some(broker) = broker.as_mut().filter(|_| asked) {
            broker.answer_one();
        }
        if next_scan.is_some_and(|due| due <= Instant::now()) {
            next_scan = watch.scan(&tree, launcher).map(|pause| Instant::now() + pause);
            broker.iter_mut().for_each(Broker::release_closed_ports);
            is_checked = false;
        }
        // With no run alive, a change can wait for the next one.
        if let Some(guards) = guards.as_mut().filter(|_| !is_checked && next_scan.is_some()) {
            guards.check();
            is_checked = true;
        }
    }
    // The launcher ends the runs and tells the host. What it fails to end is ended here.
    let _ = link.shutdown(Shutdown::Write);
    poll([(Some(link.as_fd()), POLLRDHUP)], Some(Duration::from_secs(1)));
    tree.end_all(|_, _| {});
    Ok(())
}
