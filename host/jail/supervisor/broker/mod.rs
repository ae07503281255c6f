//! The syscall broker: the Landlock tier's answers to the calls that Landlock cannot judge.
//!
//! A run can change its memory and its descriptors while it waits for an answer. So a call is passed
//! on to the kernel only if its registers alone make it safe. Any other the monitor carries out
//! itself, on its own copy of the arguments.

mod attributes;
mod caller;
mod listeners;
mod metadata;
mod sockets;

use std::{
    collections::HashMap,
    fs, io,
    net::SocketAddr,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
    path::PathBuf,
    sync::Arc,
};

use caller::{Answer, Caller};
use sockets::Sockets;

use crate::{
    failure::{Failure, Step},
    process_tree::{ProcessTree, field},
    sys::{self, *},
    wire::{Request, Setup},
};

pub struct Broker<'a> {
    listener: Arc<Listener>,
    brokered: HashMap<i32, Request>,
    tree: &'a ProcessTree,
    launcher: i32,
    /// The real paths of all that runs may read.
    readable: Vec<PathBuf>,
    /// The real paths of the mounts that runs may change.
    writable: Vec<PathBuf>,
    sockets: Sockets,
}

impl<'a> Broker<'a> {
    /// Fails if this machine would not let the monitor answer.
    pub fn check_machine(setup: &Setup) -> Result<(), Failure> {
        let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
        if field(&yama, "") >= 2 {
            return Err(errno(EPERM))
                .step("read a run's calls while kernel.yama.ptrace_scope is above 1");
        }
        if !setup.host_network {
            listeners::on_port(1).step("ask the kernel who owns a port")?;
        }
        Ok(())
    }

    pub fn new(
        listener: OwnedFd,
        setup: &Setup,
        tree: &'a ProcessTree,
        launcher: i32,
        proxy_port: u16,
    ) -> Self {
        let writable =
            setup.binds.iter().filter(|bind| bind.writable).map(|bind| bind.source.clone());
        let sources = setup.binds.iter().filter_map(|bind| bind.source.canonicalize().ok());
        Self {
            listener: Arc::new(Listener::new(listener)),
            brokered: setup.brokered.iter().copied().collect(),
            tree,
            launcher,
            readable: sources.chain(["/dev/shm".into()]).collect(),
            writable: writable.collect(),
            sockets: Sockets::new(setup.host_network, proxy_port),
        }
    }

    pub fn answer_one(&mut self) {
        let listener = Arc::clone(&self.listener);
        let Ok(call) = listener.receive() else { return };
        match self.answer(&Caller { listener: &listener, call }) {
            Ok(Answer::Pass) => listener.pass(&call),
            Ok(Answer::Done) => listener.finish(&call, Ok(())),
            Ok(Answer::Length(length)) => listener.finish_with_length(&call, length),
            Ok(Answer::Given) => {}
            Err(error) => listener.finish(&call, Err(error)),
        }
    }

    /// Connects the host to a run's server.
    pub fn dial(&self, address: SocketAddr) -> io::Result<OwnedFd> {
        self.sockets.check_destination(address).and_then(|()| begin_connection(address))
    }

    /// Lets go of bound sockets that no run has open any more, so that their ports are free again.
    pub fn release_closed_ports(&mut self) {
        if self.sockets.holds_a_port() {
            self.sweep();
        }
    }

    fn sweep(&mut self) {
        let processes = self.tree.scan().descendants(self.launcher);
        let descriptors = processes
            .into_iter()
            .flat_map(|pid| self.tree.list(pid, "fd").into_iter().map(move |fd| (pid, fd)));
        self.sockets.keep_only(
            &descriptors.filter_map(|(pid, fd)| caller::socket_inode(pid, fd).ok()).collect(),
        );
    }

    fn answer(&mut self, caller: &Caller<'_>) -> io::Result<Answer> {
        let [first, second, ..] = caller.integers();
        match *self.brokered.get(&caller.call.syscall).ok_or_else(|| errno(ENOSYS))? {
            Request::Socket => {
                if self.sockets.wants_sweep() {
                    self.sweep();
                }
                self.sockets.create(caller)
            }
            Request::Bind => {
                self.release_closed_ports();
                self.sockets.bind(caller)
            }
            Request::Listen => self.sockets.listen(caller),
            Request::Connect => self.sockets.connect(caller, &self.writable),
            // A run's own group lies in its own session.
            Request::Kill if first == 0 => Ok(Answer::Pass),
            Request::Kill if first < 0 => self.check_group(first.wrapping_neg()),
            Request::Kill | Request::FirstIsProcess => self.check_process(first),
            Request::SecondIsProcess => self.check_process(second),
            Request::OpenTerminal => self.open_terminal(caller),
            read @ (Request::Getxattr
            | Request::Lgetxattr
            | Request::Fgetxattr
            | Request::Getxattrat
            | Request::Listxattr
            | Request::Llistxattr
            | Request::Flistxattr
            | Request::Listxattrat) => attributes::read(caller, read, &self.readable),
            change => metadata::change(caller, change, &self.writable).map(|()| Answer::Done),
        }
    }

    /// Passes a call about a process that some run started: one below a reaper.
    fn check_process(&self, pid: i32) -> io::Result<Answer> {
        let parent = self.tree.parent_of(pid).ok_or_else(|| errno(ESRCH))?;
        let above = |&pid: &i32| self.tree.parent_of(pid).filter(|&parent| parent > 0);
        let is_ours = std::iter::successors(Some(parent), above)
            .skip(1)
            .take(1 << 16)
            .any(|pid| pid == self.launcher);
        if is_ours { Ok(Answer::Pass) } else { Err(errno(EPERM)) }
    }

    /// Passes a call about a group of such processes. No group spans sessions, and each run has its own.
    fn check_group(&self, group: i32) -> io::Result<Answer> {
        let scan = self.tree.scan();
        let mut processes =
            scan.children(self.launcher).into_iter().flat_map(|reaper| scan.descendants(reaper));
        let is_ours = group > 1
            && group != self.launcher
            && processes.any(|pid| sys::group_of(pid).is_ok_and(|found| found == group));
        if is_ours { Ok(Answer::Pass) } else { Err(errno(ESRCH)) }
    }

    /// Opens the other end of a pseudo-terminal that the caller made.
    fn open_terminal(&self, caller: &Caller<'_>) -> io::Result<Answer> {
        let [master, _, flags, ..] = caller.integers();
        let index = || {
            let info = self.tree.read(caller.call.thread, &format!("fdinfo/{master}"));
            info.contains("tty-index:")
                .then(|| field(&info, "tty-index:"))
                .ok_or_else(|| errno(ENOTTY))
        };
        let before = index()?;
        let terminal = open(format!("/dev/pts/{before}"), O_RDWR | O_NOCTTY | flags & O_NONBLOCK)?;
        // An index is not reused while one end is open, so if it is the caller's now, so is this terminal.
        if index()? != before {
            return Err(errno(ENOTTY));
        }
        caller.give(terminal.as_fd(), flags)
    }
}

impl AsFd for Broker<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}
