//! The confined parent of all runs.

use std::{
    collections::HashSet,
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    os::{
        fd::{AsFd, OwnedFd},
        unix::net::UnixStream,
    },
    process,
};

use crate::{
    Failure, Step,
    cgroup::OomKills,
    confine,
    keeper::Keeper,
    sys::{self, POLLIN, SIGCHLD, Signals, WNOHANG, WUNTRACED},
    warden,
    wire::{self, Dial, Setup},
};

/// What the launcher must know of the process that forked it.
pub struct Origin {
    pub warden: i32,
    pub ids: (i64, i64),
    pub oom_kills: Option<OomKills>,
}

/// Confines this process, then starts runs until the host or the warden goes.
pub fn run(control: &UnixStream, warden: UnixStream, setup: &Setup, origin: Origin) {
    match prepare(control, &warden, setup, origin) {
        Ok((keeper, signals)) => serve(control, warden, setup, &keeper, &signals),
        // The warden ends this process as soon as `warden` closes, so the report comes first.
        Err(failure) => failure.report(control),
    }
}

fn prepare(
    control: &UnixStream,
    warden: &UnixStream,
    setup: &Setup,
    origin: Origin,
) -> Result<(Keeper, Signals), Failure> {
    sys::new_session().step("start a session")?;
    sys::set_attribute(sys::PR_SET_CHILD_SUBREAPER, 1).step("become a subreaper")?;
    let signals = Signals::of(&[SIGCHLD]).step("watch for signals")?;
    let confine::Confined { family, door, mut features } =
        confine::apply(setup, origin.ids, warden)?;
    features.cgroup = origin.oom_kills.is_some();
    let started = wire::frame(&wire::Started { failure: None, features });
    sys::send(control, &started, Some(door.as_fd())).step("answer the host")?;
    let warden = if setup.namespaces { 0 } else { origin.warden };
    Ok((Keeper { family, warden, oom_kills: origin.oom_kills }, signals))
}

fn serve(
    control: &UnixStream,
    warden: UnixStream,
    setup: &Setup,
    keeper: &Keeper,
    signals: &Signals,
) {
    let mut keepers = HashSet::new();
    loop {
        let watched =
            [control.as_fd(), warden.as_fd(), signals.as_fd()].map(|fd| (Some(fd), POLLIN));
        let [asked, warden_gone, _] = sys::poll(watched, None);
        signals.take();
        let mut has_strays = false;
        while let Ok(Some((pid, status))) = sys::wait(WNOHANG | WUNTRACED) {
            // A run has killed or stopped its keeper. What it leaves behind comes here, and must go.
            has_strays |= !keepers.remove(&pid) || !status.success();
        }
        if has_strays {
            keeper.family.kill_children(|pid| keepers.contains(&pid));
        }
        if warden_gone {
            break;
        }
        if !asked {
            continue;
        }
        // After a failure the channel closes unanswered, which tells the host.
        match sys::receive(control) {
            Some((wire::SPAWN, fds)) => match sys::fork(0, None) {
                Ok(None) => {
                    drop(warden);
                    process::exit(keeper.keep(fds).is_err().into());
                }
                Ok(Some(pid)) => {
                    keepers.insert(pid);
                    let _ = sys::send(&warden, &[warden::WAKE], None);
                }
                Err(_) => {}
            },
            Some((_, mut fds)) => {
                let Some(channel) = fds.pop() else { continue };
                let _ = if setup.questions.is_empty() {
                    dial(channel, sys::begin_connection)
                } else {
                    sys::send(&warden, &[wire::DIAL], Some(channel.as_fd()))
                };
            }
            None => break,
        }
    }
    keeper.family.end_all(|_, _| {});
    // Any byte tells the host that no run is left, so that it need not wait while the kernel takes
    // the namespaces apart.
    let _ = sys::send(control, &[0], None);
}

/// Answers a [`wire::DIAL`] with the socket that `connect` makes.
pub fn dial(
    channel: OwnedFd,
    connect: impl FnOnce(SocketAddr) -> io::Result<OwnedFd>,
) -> io::Result<()> {
    let channel = UnixStream::from(channel);
    let Dial { port, ipv6 } = wire::read(&channel)?;
    let ip: IpAddr = if ipv6 { Ipv6Addr::LOCALHOST.into() } else { Ipv4Addr::LOCALHOST.into() };
    sys::send(&channel, &[wire::DIAL], Some(connect(SocketAddr::new(ip, port))?.as_fd()))
}
