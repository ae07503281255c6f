//! What the launcher tells the monitor, over the socket between them. Each message is one byte.

/// A run has started.
pub const WAKE: u8 = b'w';
/// Carries the sandbox's `/dev/shm`.
pub const SHARED_MEMORY: u8 = b'm';
/// Carries the proxy's socket.
pub const PROXY_SOCKET: u8 = b'o';
/// Carries the seccomp listener, and comes after the proxy's socket.
pub const LISTENER: u8 = b'l';
/// Comes four times if there are guards, to carry the user namespace, the mount namespace, the root
/// and the stash.
pub const GUARD_HANDLE: u8 = b'g';
