//! Sockets in the Landlock tier, where runs share the host's network.
//!
//! The monitor makes each socket, ties it to the loopback, and keeps a copy. Asked to connect, it
//! checks its own copy of the address and connects its own copy of the socket, so a run has nothing
//! to swap. A copy would hold a connection open, so it is dropped as soon as it has served.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io,
    net::{IpAddr, Ipv4Addr, SocketAddr},
    os::{
        fd::{AsFd, OwnedFd},
        linux::net::SocketAddrExt,
        unix::{fs::MetadataExt, net::UnixListener},
    },
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
};

use super::{
    caller::{Answer, Caller, lies_in, socket_inode, until_nul},
    listeners,
};
use crate::sys::*;

/// How many unconnected sockets a sandbox may have.
const MAX_HELD: usize = 4096;
/// How many blocking connections may be under way.
const MAX_CONNECTING: usize = 256;

pub struct Sockets {
    host_network: bool,
    proxy_port: u16,
    held: HashMap<u64, Held>,
    /// The inodes of the sockets on which runs listen, with the name of an abstract one.
    listening: HashMap<u64, Option<Vec<u8>>>,
    next_sweep: usize,
    /// Sockets whose blocking connection failed, which a run may try again. Each thread that is
    /// connecting has a reference, by which they are counted.
    failed: Arc<Mutex<HashMap<u64, Held>>>,
}

struct Held {
    socket: OwnedFd,
    family: i32,
    is_stream: bool,
    is_bound: bool,
}

impl Sockets {
    pub fn new(host_network: bool, proxy_port: u16) -> Self {
        Self {
            host_network,
            proxy_port,
            held: HashMap::new(),
            listening: HashMap::new(),
            next_sweep: 64,
            failed: Arc::default(),
        }
    }

    pub fn holds_a_port(&self) -> bool {
        self.held.values().any(|held| held.is_bound)
    }

    pub fn wants_sweep(&self) -> bool {
        self.held.len() + self.listening.len() >= self.next_sweep
    }

    /// Forgets the sockets that are not among those still `open`.
    pub fn keep_only(&mut self, open: &HashSet<u64>) {
        self.held.retain(|inode, _| open.contains(inode));
        self.listening.retain(|inode, _| open.contains(inode));
        self.next_sweep = (2 * (self.held.len() + self.listening.len())).clamp(64, MAX_HELD);
    }

    pub fn create(&mut self, caller: &Caller<'_>) -> io::Result<Answer> {
        let [family, flags, protocol, ..] = caller.integers();
        let kind = flags & !(O_CLOEXEC | O_NONBLOCK);
        match (family, kind, protocol) {
            (AF_UNIX, SOCK_STREAM | SOCK_SEQPACKET, _)
            | (AF_INET | AF_INET6, SOCK_STREAM, 0 | IPPROTO_TCP) => {}
            // Each datagram names its own destination, which would go unchecked.
            (AF_INET | AF_INET6, SOCK_DGRAM, 0 | IPPROTO_UDP) if self.host_network => {}
            (AF_UNIX | AF_INET | AF_INET6, ..) => return Err(errno(EPROTONOSUPPORT)),
            _ => return Err(errno(EAFNOSUPPORT)),
        }
        if self.held.len() >= MAX_HELD {
            return Err(errno(EMFILE));
        }
        let socket = socket(family, flags, protocol)?;
        if family != AF_UNIX && !self.host_network {
            tie_to_loopback(&socket)?;
        }
        let socket = File::from(socket);
        let inode = socket.metadata()?.ino();
        let answer = caller.give(socket.as_fd(), flags)?;
        self.held.insert(
            inode,
            Held { socket: socket.into(), family, is_stream: kind != SOCK_DGRAM, is_bound: false },
        );
        Ok(answer)
    }

    /// Landlock judges a path, and the loopback bounds an address.
    pub fn bind(&mut self, caller: &Caller<'_>) -> io::Result<Answer> {
        if let Some(held) = inode_of(caller).ok().and_then(|inode| self.held.get_mut(&inode)) {
            held.is_bound = true;
        }
        Ok(Answer::Pass)
    }

    pub fn listen(&mut self, caller: &Caller<'_>) -> io::Result<Answer> {
        if let Some((inode, held)) =
            inode_of(caller).ok().and_then(|inode| self.held.remove_entry(&inode))
        {
            let address = UnixListener::from(held.socket).local_addr().ok();
            self.listening.insert(
                inode,
                address.and_then(|address| Some(address.as_abstract_name()?.to_vec())),
            );
        }
        Ok(Answer::Pass)
    }

    pub fn connect(&mut self, caller: &Caller<'_>, writable: &[PathBuf]) -> io::Result<Answer> {
        if let Ok(mut failed) = self.failed.lock() {
            self.held.extend(failed.drain());
        }
        let inode = inode_of(caller)?;
        let held = self.held.get(&inode).ok_or_else(|| errno(EISCONN))?;
        let length =
            usize::try_from(caller.integers()[2]).ok().filter(|length| (2..=128).contains(length));
        let mut address = caller.bytes(1, length.ok_or_else(|| errno(EINVAL))?)?;
        let mut target = None;
        match (held.family, address.get(2..)) {
            (AF_UNIX, Some([0, name @ ..])) => self.check_abstract(name)?,
            (AF_UNIX, Some(path @ [_, ..])) => {
                let file = caller.find(AT_FDCWD, until_nul(path), true)?;
                if !lies_in(&file, writable)? {
                    return Err(errno(EACCES));
                }
                address.splice(2.., path_of(&file).into_os_string().into_encoded_bytes());
                target = Some(file);
            }
            (AF_INET | AF_INET6, _) if self.host_network => {}
            _ => self.check_destination(parse(&address).ok_or_else(|| errno(EAFNOSUPPORT))?)?,
        }

        if !held.is_stream {
            return connect(&held.socket, &address).map(|()| Answer::Done);
        }
        if !is_blocking(&held.socket) {
            let result = connect(&held.socket, &address);
            if result.as_ref().err().is_none_or(|error| error.raw_os_error() == Some(EINPROGRESS)) {
                self.held.remove(&inode);
            }
            return result.map(|()| Answer::Done);
        }
        if Arc::strong_count(&self.failed) > MAX_CONNECTING {
            return Err(errno(EMFILE));
        }
        let held = self.held.remove(&inode).ok_or_else(|| errno(EISCONN))?;
        let (listener, call, failed) =
            (Arc::clone(caller.listener), caller.call, Arc::clone(&self.failed));
        thread::Builder::new().stack_size(64 << 10).spawn(move || {
            let result = connect(&held.socket, &address);
            match failed.lock() {
                Ok(mut failed) if result.is_err() => drop(failed.insert(inode, held)),
                _ => drop(held),
            }
            listener.finish(&call, result);
            drop(target);
        })?;
        Ok(Answer::Given)
    }

    /// Allows the proxy, and ports of the loopback on which only this sandbox listens.
    pub fn check_destination(&self, address: SocketAddr) -> io::Result<()> {
        let ip = address.ip().to_canonical();
        if self.host_network
            || (ip, address.port()) == (Ipv4Addr::LOCALHOST.into(), self.proxy_port)
        {
            return Ok(());
        }
        if !ip.is_loopback() && !ip.is_unspecified() {
            return Err(errno(ENETUNREACH));
        }
        let owners = listeners::on_port(address.port())?;
        let is_ours =
            !owners.is_empty() && owners.iter().all(|inode| self.listening.contains_key(inode));
        if is_ours { Ok(()) } else { Err(errno(ECONNREFUSED)) }
    }

    fn check_abstract(&self, name: &[u8]) -> io::Result<()> {
        for (&inode, _) in self.listening.iter().filter(|(_, own)| own.as_deref() == Some(name)) {
            if listeners::is_alive(inode)? {
                return Ok(());
            }
        }
        Err(errno(ECONNREFUSED))
    }
}

fn inode_of(caller: &Caller<'_>) -> io::Result<u64> {
    socket_inode(caller.call.thread, caller.integers()[0])
}

/// Reads a `struct sockaddr_in` or `sockaddr_in6`.
fn parse(address: &[u8]) -> Option<SocketAddr> {
    let ip = match i32::from(u16::from_ne_bytes(*address.first_chunk()?)) {
        AF_INET => IpAddr::from(*address.get(4..)?.first_chunk::<4>()?),
        AF_INET6 => IpAddr::from(*address.get(8..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(ip, u16::from_be_bytes([address[2], address[3]])))
}
