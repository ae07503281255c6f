//! The confined parent of all runs.

use std::{
    collections::HashSet,
    os::{fd::AsFd, unix::net::UnixStream},
    process,
};

use crate::{
    cgroup::OomKills,
    confine, dial,
    failure::{Failure, Step},
    link,
    reaper::Reaper,
    sys::{self, POLLIN, SIGCHLD, Signals, WNOHANG, WUNTRACED},
    wire::{self, Setup},
};

/// What the launcher must know of the process that forked it.
pub struct Origin {
    pub monitor: i32,
    pub ids: (i64, i64),
    pub oom_kills: Option<OomKills>,
}

/// Confines this process, then starts runs until the host or the monitor goes.
pub fn run(control: &UnixStream, monitor: UnixStream, setup: &Setup, origin: Origin) {
    match prepare(control, &monitor, setup, origin) {
        Ok((reaper, signals)) => serve(control, monitor, setup, &reaper, &signals),
        // The monitor ends this process as soon as `monitor` closes, so the report comes first.
        Err(failure) => failure.report(control),
    }
}

fn prepare(
    control: &UnixStream,
    monitor: &UnixStream,
    setup: &Setup,
    origin: Origin,
) -> Result<(Reaper, Signals), Failure> {
    sys::new_session().step("start a session")?;
    sys::set_attribute(sys::PR_SET_CHILD_SUBREAPER, 1).step("become a subreaper")?;
    let signals = Signals::of(&[SIGCHLD]).step("watch for signals")?;
    let confine::Confined { tree, proxy_socket, mut features } =
        confine::apply(setup, origin.ids, monitor)?;
    features.cgroup = origin.oom_kills.is_some();
    let started = wire::frame(&wire::Started { failure: None, features });
    sys::send(control, &started, Some(proxy_socket.as_fd())).step("answer the host")?;
    let monitor = if setup.namespaces { 0 } else { origin.monitor };
    Ok((Reaper { tree, monitor, oom_kills: origin.oom_kills }, signals))
}

fn serve(
    control: &UnixStream,
    monitor: UnixStream,
    setup: &Setup,
    reaper: &Reaper,
    signals: &Signals,
) {
    let mut reapers = HashSet::new();
    loop {
        let watched =
            [control.as_fd(), monitor.as_fd(), signals.as_fd()].map(|fd| (Some(fd), POLLIN));
        let [asked, monitor_gone, _] = sys::poll(watched, None);
        signals.take();
        let mut has_strays = false;
        while let Ok(Some((pid, status))) = sys::wait(WNOHANG | WUNTRACED) {
            // A run has killed or stopped its reaper. What it leaves behind comes here, and must go.
            has_strays |= !reapers.remove(&pid) || !status.success();
        }
        if has_strays {
            reaper.tree.kill_children(|pid| reapers.contains(&pid));
        }
        if monitor_gone {
            break;
        }
        if !asked {
            continue;
        }
        // After a failure the channel closes unanswered, which tells the host.
        match sys::receive(control) {
            Some((wire::SPAWN, fds)) => match sys::fork(0, None) {
                Ok(None) => {
                    drop(monitor);
                    process::exit(reaper.run(fds).is_err().into());
                }
                Ok(Some(pid)) => {
                    reapers.insert(pid);
                    let _ = sys::send(&monitor, &[link::WAKE], None);
                }
                Err(_) => {}
            },
            Some((wire::PROTECT, fds)) => {
                let _ = sys::send(&monitor, &[wire::PROTECT], fds.first().map(AsFd::as_fd));
            }
            Some((order @ (wire::COUNT_RUNS | wire::END_RUNS), mut fds)) => {
                let count = wire::frame(&reapers.len());
                if order == wire::END_RUNS {
                    reaper.tree.end_all(|_, _| {});
                    reapers.clear();
                }
                let _ = fds.pop().map(|channel| sys::send(&channel.into(), &count, None));
            }
            Some((_, mut fds)) => {
                let Some(channel) = fds.pop() else { continue };
                let _ = if setup.brokered.is_empty() {
                    dial::answer(channel, sys::begin_connection)
                } else {
                    sys::send(&monitor, &[wire::DIAL], Some(channel.as_fd()))
                };
            }
            None => break,
        }
    }
    reaper.tree.end_all(|_, _| {});
    // Any byte tells the host that no run is left, so that it need not wait while the kernel takes
    // the namespaces apart.
    let _ = sys::send(control, &[0], None);
}
