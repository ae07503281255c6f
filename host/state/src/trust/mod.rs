//! Host trust: the one owner of the question whether a run could have had a say in a path.
//!
//! Every path that the host runs, reads settings from, mounts or writes through is resolved here.
//!
//! | For | Use | A path in a writable tree is |
//! |---|---|---|
//! | a program, a setting, a certificate | [`Trust::trusted`] | refused |
//! | a workspace, a mount, a file that the user named | [`Trust::hold`] and its kin | allowed, but no link there is followed |
//!
//! Paths in Runyard's own folders are `OwnPath`s. `host/clippy.toml` refuses the calls that would
//! go round both.

mod environment;
mod judge;
mod registry;
mod walk;

pub use judge::Trust;
