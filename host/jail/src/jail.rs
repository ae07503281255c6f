//! The host's end of a supervisor.

use std::{
    io,
    net::TcpListener,
    os::fd::AsFd,
    path::PathBuf,
    process::Child,
    sync::{Mutex, PoisonError},
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::Errno,
    rand::{GetRandomFlags, getrandom},
};
use tokio::net::TcpStream;

use crate::{
    Error, Run, Spec, Streams, Tier,
    channel::Channel,
    defer, executable, seccomp,
    wire::{self, Bind, Command, Dial, Features, Protection, Setup, Started, Wire},
};

/// A running supervisor.
#[derive(Debug)]
pub struct Jail {
    supervisor: Supervisor,
    proxy_listener: TcpListener,
    features: Features,
    has_guards: bool,
}

/// A mount that the host has undone, and that cannot be made again.
#[derive(Debug)]
pub struct Lapse {
    /// Where runs should see it.
    pub path: PathBuf,
    /// Why not: `ENOENT` if nothing is there, and `ELOOP` for a link.
    pub cause: io::Error,
}

#[derive(Debug)]
struct Supervisor {
    control: Channel,
    process: Mutex<Option<Child>>,
}

impl Jail {
    /// Starts a supervisor, and returns once the whole confinement holds.
    pub async fn start(spec: &Spec) -> Result<Self, Error> {
        let failed = |step: &str, cause| Error::Setup { step: step.into(), cause };
        let (control, far) = Channel::new()?;
        let process = executable::start(&far, &spec.cache)
            .map_err(|cause| failed("start the supervisor", cause))?;
        drop(far);
        let supervisor = Supervisor { control, process: Mutex::new(Some(process)) };
        let setup = setup(spec)?;
        supervisor.control.send(&wire::frame(&setup), &[]).await?;
        match supervisor.control.message().await? {
            Some((Started { failure: None, features }, Some(proxy_listener))) => Ok(Self {
                supervisor,
                proxy_listener: proxy_listener.into(),
                features,
                has_guards: !setup.guards.is_empty(),
            }),
            Some((Started { failure: Some((step, errno)), .. }, _)) => {
                Err(failed(&step.to_string_lossy(), io::Error::from_raw_os_error(errno)))
            }
            _ => {
                Err(failed("start the supervisor", io::Error::other("it ended without an answer")))
            }
        }
    }

    /// What the jail found on this machine.
    pub fn features(&self) -> &Features {
        &self.features
    }

    /// The one way out: a listener that runs reach on 127.0.0.1 at its port. Outside the namespaces
    /// tier it is on the host's loopback, where other local programs can reach it too.
    pub fn proxy_listener(&self) -> &TcpListener {
        &self.proxy_listener
    }

    /// Starts a command. One that cannot start says why on its standard error, and exits with 126 or 127.
    pub async fn spawn(&self, command: &Command, streams: Streams) -> Result<Run, Error> {
        let (channel, far) = Channel::new()?;
        let fds = [&far, &streams.stdin, &streams.stdout, &streams.stderr]
            .into_iter()
            .chain(&streams.extra);
        let fds: Vec<_> = fds.map(AsFd::as_fd).collect();
        self.supervisor.control.send(&[wire::SPAWN], &fds).await.map_err(closed)?;
        drop((far, streams));
        channel.send(&wire::frame(command), &[]).await.map_err(closed)?;
        Ok(Run::new(channel))
    }

    /// Makes the mounts again that the host has undone by replacing a file. No work may start, in a
    /// new process or in one that waits, before this has found no lapse.
    pub async fn protect(&self) -> Result<Option<Lapse>, Error> {
        if !self.has_guards {
            return Ok(None);
        }
        let Protection { failure } = self.ask(wire::PROTECT).await?;
        Ok(failure.map(|(path, errno)| Lapse { path, cause: io::Error::from_raw_os_error(errno) }))
    }

    /// How many runs have a process, released ones too.
    pub async fn count_runs(&self) -> Result<usize, Error> {
        self.ask(wire::COUNT_RUNS).await
    }

    /// Ends every run, released ones too, and returns when they are gone. The jail stays open.
    pub async fn end_runs(&self) -> Result<(), Error> {
        self.ask::<usize>(wire::END_RUNS).await.map(drop)
    }

    async fn ask<T: Wire>(&self, order: u8) -> Result<T, Error> {
        let (channel, far) = Channel::new()?;
        self.supervisor.control.send(&[order], &[far.as_fd()]).await.map_err(closed)?;
        drop(far);
        Ok(channel.message().await?.ok_or(Error::Closed)?.0)
    }

    /// Connects to a server that a run of this jail started on its loopback.
    pub async fn connect(&self, port: u16) -> Result<TcpStream, Error> {
        match self.dial(Dial { port, ipv6: false }).await {
            Err(Error::Io(_)) => self.dial(Dial { port, ipv6: true }).await,
            result => result,
        }
    }

    async fn dial(&self, dial: Dial) -> Result<TcpStream, Error> {
        let (channel, far) = Channel::new()?;
        channel.send(&wire::frame(&dial), &[]).await?;
        self.supervisor.control.send(&[wire::DIAL], &[far.as_fd()]).await.map_err(closed)?;
        drop(far);
        let socket =
            channel.receive().await?.1.ok_or(io::Error::from(io::ErrorKind::ConnectionRefused))?;
        let stream = TcpStream::from_std(socket.into())?;
        stream.writable().await?;
        stream.take_error()?.map_or(Ok(stream), |error| Err(error.into()))
    }

    /// Ends every run, and returns when no process of one is left.
    pub async fn close(&self) {
        self.supervisor.control.hang_up();
        self.supervisor.control.readable().await;
        self.close_blocking();
    }

    /// The same, blocking the thread. In a fork of the host it does nothing.
    pub fn close_blocking(&self) {
        self.supervisor.end();
    }
}

impl Supervisor {
    fn end(&self) {
        if !self.control.is_owned() {
            return;
        }
        self.control.hang_up();
        // A byte or the end comes when no run is left. It stays unread, for every later caller to find.
        while poll(&mut [PollFd::new(&self.control, PollFlags::IN)], None) == Err(Errno::INTR) {}
        if let Some(mut process) =
            self.process.lock().unwrap_or_else(PoisonError::into_inner).take()
        {
            // This fails only if the host's own program has reaped it.
            defer(move || drop(process.wait()));
        }
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.end();
    }
}

fn closed(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Error::Closed,
        _ => error.into(),
    }
}

fn setup(spec: &Spec) -> io::Result<Setup> {
    let mut password = [0; 8];
    getrandom(&mut password, GetRandomFlags::empty())?;
    let password = u64::from_ne_bytes(password);
    let binds = spec.mounts.iter().map(|mount| {
        let stat = rustix::fs::fstat(&*mount.handle)?;
        let (path, source) = (mount.path.clone(), mount.source.clone());
        Ok(Bind { path, source, identity: (stat.st_dev, stat.st_ino), writable: mount.writable })
    });
    let filter = (spec.tier != Tier::None).then(|| seccomp::build(spec.tier, password));
    let (filter, brokered) = filter.unzip();
    // The tests use this to run as on an older kernel.
    #[expect(clippy::disallowed_methods, reason = "the value is a number")]
    let max_landlock_abi =
        std::env::var("RUNYARD_MAX_LANDLOCK_ABI").ok().and_then(|abi| abi.parse().ok());
    Ok(Setup {
        host_pid: std::process::id() as i32,
        namespaces: spec.tier == Tier::Namespaces,
        filter,
        brokered: brokered.unwrap_or_default(),
        password,
        binds: binds.collect::<io::Result<_>>()?,
        guards: if spec.tier == Tier::Namespaces { spec.guards.clone() } else { Vec::new() },
        host_network: spec.host_network,
        require_proc: spec.require_proc,
        max_landlock_abi: max_landlock_abi.unwrap_or(i32::MAX),
        max_memory: spec.max_memory,
        max_processes: spec.max_processes,
    })
}
