//! What the host and the supervisor say to each other. Both are built from this one file, in the
//! same build, so the format needs no version.

use std::{
    ffi::OsString,
    io::{self, Read},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

/// On the control socket: start a run. Carries its channel, its three streams, and perhaps one more.
pub const SPAWN: u8 = b'r';
/// On the control socket: connect to a run's server. Carries a channel that holds a [`Dial`].
pub const DIAL: u8 = b'd';
/// On a run's channel: send SIGINT to its process group. Closing the channel ends its tree.
pub const INTERRUPT: u8 = b'i';

/// A value with an encoding.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// A message with its length in front.
pub fn frame(message: &impl Wire) -> Vec<u8> {
    let mut out = vec![0; 4];
    message.put(&mut out);
    let length = out.len() as u32 - 4;
    out[..4].copy_from_slice(&length.to_ne_bytes());
    out
}

/// Reads one framed message.
pub fn read<T: Wire>(mut input: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let mut body = Vec::new();
    input.take(u32::from_ne_bytes(length).into()).read_to_end(&mut body)?;
    T::take(&mut body.as_slice()).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_ne_bytes());
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                let (bytes, rest) = input.split_first_chunk()?;
                *input = rest;
                Some(Self::from_ne_bytes(*bytes))
            }
        }
    )*};
}

numbers!(u8, u16, i32, u64);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        u8::take(input).map(|byte| byte != 0)
    }
}

impl Wire for OsString {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        out.extend(self.as_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let length = u64::take(input)?.try_into().ok()?;
        input.split_off(..length).map(|bytes| Self::from_vec(bytes.to_vec()))
    }
}

impl Wire for PathBuf {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_os_str().to_owned().put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        OsString::take(input).map(Self::from)
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        (0..u64::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some((A::take(input)?, B::take(input)?))
    }
}

macro_rules! enums {
    ($($(#[$doc:meta])* $name:ident { $($(#[$case_doc:meta])* $case:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($(#[$case_doc])* $case,)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                out.push(*self as u8);
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                [$(Self::$case),*].get(usize::from(u8::take(input)?)).copied()
            }
        }
    )*};
}

macro_rules! structs {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Wire::take(input)?,)* })
            }
        }
    )*};
}

enums! {
    /// A limit that the supervisor enforces.
    Limit {
        /// The memory of all runs together.
        Memory,
        /// The number of processes.
        Processes,
    }

    /// A system call that the supervisor answers in the Landlock tier.
    Request {
        Socket,
        Bind,
        Listen,
        Connect,
        /// `kill`, whose first argument may name a group.
        Kill,
        /// Any call whose first argument is a process or thread.
        FirstIsProcess,
        /// `setpriority` and `ioprio_set`, whose second argument is.
        SecondIsProcess,
        Chmod,
        Fchmod,
        Fchmodat,
        Fchmodat2,
        Chown,
        Lchown,
        Fchown,
        Fchownat,
        /// The ioctl that opens a pseudo-terminal's other end.
        OpenTerminal,
    }
}

structs! {
    /// The first message to a supervisor.
    Setup {
        host_pid: i32,
        /// Whether to enter new namespaces and a new root.
        namespaces: bool,
        /// The seccomp program. Without one, nothing is confined.
        filter: Option<Vec<u8>>,
        /// The system calls that the filter sends to the supervisor.
        brokered: Vec<(i32, Request)>,
        /// As the third argument of `kill`, this lets the supervisor's own calls pass the filter.
        password: u64,
        binds: Vec<Bind>,
        host_network: bool,
        require_proc: bool,
        max_landlock_abi: i32,
        max_memory: Option<u64>,
        max_processes: Option<u64>,
    }

    Bind {
        path: PathBuf,
        source: PathBuf,
        /// The device and inode that `source` must lead to.
        identity: (u64, u64),
        writable: bool,
    }

    /// The answer to [`Setup`]. It carries the door unless set-up failed.
    Started {
        /// The step that failed, and its errno.
        failure: Option<(OsString, i32)>,
        features: Features,
    }

    /// What a jail found on this machine.
    Features {
        /// The Landlock ABI in force, or 0.
        landlock_abi: i32,
        /// Whether runs have a `/proc`.
        proc: bool,
        /// Whether a cgroup holds the limits.
        cgroup: bool,
    }

    /// What to run.
    Command {
        /// The executable, by path or by its name on `PATH`, and its arguments.
        argv: Vec<OsString>,
        /// The whole environment.
        env: Vec<(OsString, OsString)>,
        /// The working folder.
        cwd: PathBuf,
        /// Whether standard input is the jail's `/dev/null`, in place of the stream given.
        no_input: bool,
    }

    /// How a run's first process ended.
    Exit {
        /// Its exit code, or minus the number of the signal that killed it.
        code: i32,
        /// The limit that ended it.
        limit: Option<Limit>,
    }

    /// A port on the jail's loopback.
    Dial {
        port: u16,
        ipv6: bool,
    }
}
