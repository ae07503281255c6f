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
/// On the control socket: put every [`Guard`] in force. Carries a channel for the [`Protection`].
pub const PROTECT: u8 = b'p';
/// On the control socket: count the runs that have a process. Carries a channel for the number.
pub const COUNT_RUNS: u8 = b'c';
/// On the control socket: end every run. Carries a channel for the number that there were.
pub const END_RUNS: u8 = b'e';
/// On a run's channel, after its exit: close the channel and let the tree live on. Carries the read
/// ends of its output, to be discarded.
pub const RELEASE: u8 = b'l';
/// On a run's channel: send SIGINT to its process group. Closing the channel ends its tree.
pub const INTERRUPT: u8 = b'i';

/// The most bytes in one message. Linux starts no command that is a tenth as long.
pub const MAX_MESSAGE: usize = 64 << 20;

/// A value with an encoding, of one byte at least.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// A message with its length in front.
pub fn frame(message: &impl Wire) -> Vec<u8> {
    let mut out = vec![0; 4];
    message.put(&mut out);
    // A length that does not fit is one that `read` refuses.
    let length = u32::try_from(out.len() - 4).unwrap_or(u32::MAX);
    out[..4].copy_from_slice(&length.to_ne_bytes());
    out
}

/// Reads one framed message.
pub fn read<T: Wire>(mut input: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    let length = u32::from_ne_bytes(length) as usize;
    if length > MAX_MESSAGE {
        return Err(io::ErrorKind::InvalidData.into());
    }
    // The buffer grows with the bytes that come, not with the length that was declared.
    let mut body = Vec::new();
    if input.take(length as u64).read_to_end(&mut body)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut rest = body.as_slice();
    T::take(&mut rest).filter(|_| rest.is_empty()).ok_or_else(|| io::ErrorKind::InvalidData.into())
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

numbers!(u8, u16, i32, u64, usize);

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
        let count = u64::take(input).filter(|&count| count <= input.len() as u64)?;
        (0..count).map(|_| T::take(input)).collect()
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
        #[derive(Debug, Clone, Default, PartialEq, Eq)]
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
        /// A read-only path that the host replaced, and that the run could have gone on writing.
        ReadOnly,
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
        Getxattr,
        Lgetxattr,
        Fgetxattr,
        Getxattrat,
        Listxattr,
        Llistxattr,
        Flistxattr,
        Listxattrat,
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
        guards: Vec<Guard>,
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

    /// A mount that must be made again when the host replaces a file or folder.
    Guard {
        /// Its index among the mounts.
        mount: usize,
        /// Its mount point, if that lies where the host may replace it.
        point: Option<Within>,
        /// Its source, if that does. Such a mount is read-only.
        source: Option<Within>,
        /// Whether runs may go on while nothing is at `point`.
        optional: bool,
    }

    /// A path inside a mount.
    Within {
        /// The index of the mount.
        mount: usize,
        /// The path from its top.
        below: PathBuf,
    }

    /// The answer to [`PROTECT`].
    Protection {
        /// The path that cannot be mounted again, and the errno.
        failure: Option<(PathBuf, i32)>,
    }

    /// The answer to [`Setup`]. It carries the proxy's socket unless set-up failed.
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
        /// Whether it left processes that are still alive.
        has_survivors: bool,
    }

    /// A port on the jail's loopback.
    Dial {
        port: u16,
        ipv6: bool,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_past_the_limit_is_refused_before_the_body_is_read() {
        let declared = (MAX_MESSAGE as u32 + 1).to_ne_bytes();
        let mut body = io::repeat(0).take(u64::MAX);
        let error = read::<Command>(declared.chain(&mut body)).unwrap_err();
        assert_eq!((error.kind(), body.limit()), (io::ErrorKind::InvalidData, u64::MAX));
    }

    #[test]
    fn a_count_past_the_input_is_refused_before_any_item_is_taken() {
        for count in [4, u64::MAX] {
            let bytes = [&count.to_ne_bytes()[..], b"abc"].concat();
            let mut rest = bytes.as_slice();
            assert_eq!((Vec::<u8>::take(&mut rest), rest), (None, &b"abc"[..]));
            assert_eq!(OsString::take(&mut bytes.as_slice()), None);
        }
    }

    #[test]
    fn a_message_is_exactly_as_long_as_it_declares() {
        let dial = Dial { port: 80, ipv6: true };
        let mut framed = frame(&dial);
        assert_eq!(read::<Dial>(framed.as_slice()).unwrap(), dial);
        framed[..4].copy_from_slice(&4u32.to_ne_bytes());
        assert!(read::<Dial>(framed.as_slice()).is_err());
        framed.push(0);
        assert!(read::<Dial>(framed.as_slice()).is_err());
    }
}
