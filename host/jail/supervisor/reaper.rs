//! One run: starting it, reporting its exit, and ending its whole tree on demand.

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{
        fd::{AsFd, OwnedFd},
        unix::{net::UnixStream, process::ExitStatusExt},
    },
    process::{self, ExitStatus, Stdio},
};

use crate::{
    cgroup::OomKills,
    limits::{LIMITS, signal_for},
    process_tree::ProcessTree,
    sys::{self, POLLIN, SIGCHLD, SIGINT, WNOHANG},
    wire::{self, Command, Exit, Limit},
};

/// What a reaper takes over from the launcher.
pub struct Reaper {
    pub tree: ProcessTree,
    /// The monitor's id as a reaper sees it: 0 from inside a process namespace.
    pub monitor: i32,
    pub oom_kills: Option<OomKills>,
}

impl Reaper {
    /// Starts a run, and serves it until its last process is gone. `fds` are those of a [`wire::SPAWN`].
    pub fn run(&self, fds: Vec<OwnedFd>) -> io::Result<()> {
        let mut fds = fds.into_iter();
        let mut next = || fds.next().ok_or_else(|| sys::errno(sys::EMFILE));
        let (channel, streams) = (UnixStream::from(next()?), [next()?, next()?, next()?]);
        sys::set_attribute(sys::PR_SET_CHILD_SUBREAPER, 1)?;
        let signals = sys::Signals::of(&[&LIMITS.map(signal_for)[..], &[SIGCHLD]].concat())?;
        let oom_kills = || self.oom_kills.as_ref().map(OomKills::count);
        let earlier_kills = oom_kills();
        let report = |code, limit, has_survivors| {
            (&channel).write_all(&wire::frame(&Exit { code, limit, has_survivors }))
        };
        let first = match start(&wire::read(&channel)?, streams, next().ok())? {
            Ok(pid) => pid,
            Err(code) => return report(code, None, false),
        };

        let mut exited = false;
        let limit = loop {
            let [told, _] =
                sys::poll([(Some(channel.as_fd()), POLLIN), (Some(signals.as_fd()), POLLIN)], None);
            if let Some(limit) = self.limit_passed(&signals) {
                break Some(limit);
            }
            let mut status = None;
            let has_survivors =
                reap(|pid, ended| status = status.or((pid == first).then_some(ended)));
            if let Some(status) = status.filter(|_| !exited) {
                exited = true;
                let was_killed = !status.success() && oom_kills() > earlier_kills;
                // The monitor's word may have come just before its kill.
                let limit =
                    was_killed.then_some(Limit::Memory).or_else(|| self.limit_passed(&signals));
                if report(code(status), limit, has_survivors).is_err() || limit.is_some() {
                    break None;
                }
            }
            if !has_survivors {
                return Ok(());
            }
            if told {
                match sys::receive(&channel) {
                    Some((wire::INTERRUPT, _)) if !exited => self.tree.signal(-first, SIGINT),
                    Some((wire::RELEASE, outputs)) => {
                        drop(channel);
                        self.linger(outputs, &signals);
                        return Ok(());
                    }
                    Some(_) => {}
                    None => break None,
                }
            }
        };
        let mut status = None;
        self.tree
            .end_all(|pid, ended| status = status.or((pid == first && !exited).then_some(ended)));
        status.map_or(Ok(()), |status| report(code(status), limit, false))
    }

    /// Discards the output of what a run left in the background, until that is gone. The host holds
    /// no descriptor for it, however many such runs there are.
    fn linger(&self, outputs: Vec<OwnedFd>, signals: &sys::Signals) {
        let mut outputs = outputs.into_iter().map(File::from);
        let mut outputs = [outputs.next(), outputs.next()];
        let mut buffer = vec![0; 1 << 16];
        while self.limit_passed(signals).is_none() && reap(|_, _| {}) {
            let [out, err] =
                outputs.each_ref().map(|pipe| (pipe.as_ref().map(AsFd::as_fd), POLLIN));
            let ready = sys::poll([out, err, (Some(signals.as_fd()), POLLIN)], None);
            for (pipe, _) in outputs.iter_mut().zip(ready).filter(|(_, is_ready)| *is_ready) {
                pipe.take_if(|pipe| matches!(pipe.read(&mut buffer), Ok(0)));
            }
        }
        self.tree.end_all(|_, _| {});
    }

    /// Takes the pending signals, and returns the limit that the monitor says is passed.
    fn limit_passed(&self, signals: &sys::Signals) -> Option<Limit> {
        std::iter::from_fn(|| signals.take()).find_map(|signal| {
            LIMITS.into_iter().find(|&limit| signal == (signal_for(limit), Some(self.monitor)))
        })
    }
}

/// Reaps the children that have ended, and says whether any is left.
fn reap(mut ended: impl FnMut(i32, ExitStatus)) -> bool {
    loop {
        match sys::wait(WNOHANG) {
            Ok(Some((pid, status))) => ended(pid, status),
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Starts the command and returns its id. If it cannot start, says why as a shell would, and
/// returns a shell's exit code.
fn start(
    command: &Command,
    streams: [OwnedFd; 3],
    extra: Option<OwnedFd>,
) -> io::Result<Result<i32, i32>> {
    let [stdin, stdout, stderr] = streams;
    let mut complaints = File::from(stderr.try_clone()?);
    let (program, arguments) = command.argv.split_first().ok_or_else(|| sys::errno(sys::EINVAL))?;
    if let Err(error) = std::env::set_current_dir(&command.cwd) {
        writeln!(complaints, "cannot work in {}: {error}", command.cwd.display())?;
        return Ok(Err(126));
    }
    let stdin = if command.no_input { Stdio::null() } else { stdin.into() };
    let mut process = process::Command::new(program);
    process.args(arguments).env_clear().envs(command.env.iter().map(|(name, value)| (name, value)));
    sys::prepare(process.stdin(stdin).stdout(stdout).stderr(stderr), extra);
    match process.spawn() {
        Ok(child) => Ok(Ok(child.id() as i32)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            writeln!(complaints, "{}: not found", program.display()).map(|()| Err(127))
        }
        Err(error) => writeln!(complaints, "{}: {error}", program.display()).map(|()| Err(126)),
    }
}

fn code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| -status.signal().unwrap_or(sys::SIGKILL))
}
