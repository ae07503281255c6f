//! What a sandbox tells of everything that it is asked to do.

use std::{future::ready, path::PathBuf, pin::Pin};

use runyard_contract::{
    Error, ModelProgress, Result,
    call::{Call, Reply},
};

/// One thing that a sandbox is asked to do.
///
/// Its text may come from the agent or from a package: it is not trusted.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Event {
    /// No other event of this program has the same id. Later events have higher ones.
    pub id: u64,
    /// The id of the sandbox, which tells a fork's events from its parent's.
    pub sandbox: String,
    /// What is asked.
    pub action: Action,
}

/// What an [`Event`] asks for.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// An operation of the WIT.
    Call(Call),
    /// Opening a copy of the sandbox.
    #[non_exhaustive]
    Fork {
        /// The snapshot to copy, if not the present state.
        snapshot: Option<String>,
    },
    /// Making the changes between two snapshots.
    #[non_exhaustive]
    Apply {
        /// The snapshot before the changes.
        earlier: String,
        /// The snapshot after them.
        later: String,
    },
    /// Going back to a snapshot, by `Sandbox::restore_snapshot`.
    #[non_exhaustive]
    Restore {
        /// The snapshot's id.
        snapshot: String,
        /// Whether the changes since are deleted without being saved.
        discard: bool,
    },
    /// Adding a snapshot from an archive.
    #[non_exhaustive]
    Import {
        /// The archive, on the host.
        path: PathBuf,
    },
    /// Writing a snapshot to an archive.
    #[non_exhaustive]
    Export {
        /// The snapshot's id.
        snapshot: String,
        /// The archive, on the host.
        path: PathBuf,
    },
    /// Adding a snapshot of another sandbox.
    #[non_exhaustive]
    CopySnapshot {
        /// The other sandbox's id.
        from: String,
        /// The snapshot's id there.
        snapshot: String,
    },
    /// Calling a function that a plugin exports.
    #[non_exhaustive]
    CallPlugin {
        /// The plugin's name.
        plugin: String,
        /// The function's name.
        function: String,
    },
    /// A plugin uses a path through `wasi:filesystem`. Reads and writes of a file that it has
    /// opened are no events.
    #[non_exhaustive]
    AccessFile {
        /// `open`, `stat`, `list`, `read_link`, `make_directory`, `remove_directory`, `unlink`,
        /// `rename`, `link`, `symlink` or `set_times`.
        operation: &'static str,
        /// The path, as the file tools would take it. Links and `..` in it are not resolved.
        path: String,
        /// The new name in a `rename` or `link`, or the target of a `symlink`.
        to: Option<String>,
        /// Whether it changes something, or opens a file to write.
        writes: bool,
    },
    /// A run asks the proxy for a connection.
    #[non_exhaustive]
    Connect {
        /// A name or an address.
        host: String,
        /// The port.
        port: u16,
    },
    /// A run or an installer asks the package index for a page or a file.
    #[non_exhaustive]
    Download {
        /// `PROJECT/` or `PROJECT/FILE`.
        path: String,
    },
}

/// How an [`Event`] ended. One that was not granted, or was refused, has the error `denied`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Ending<'a> {
    /// An [`Action::Call`] was answered.
    Answered(&'a Result<Reply>),
    /// Any other action succeeded or failed.
    Finished(Result<(), &'a Error>),
    /// The caller stopped waiting.
    Cancelled,
}

/// A listener's answer: `Ok` to go on, or the reason for refusing, which the caller reads.
pub type Approval<'a> = Pin<Box<dyn Future<Output = Result<(), String>> + Send + 'a>>;

/// Hears of each [`Event`], and can refuse it. Attach one with `Sandbox::with_listener`.
pub trait Listener: Send + Sync {
    /// Something is asked. Exactly one [`Listener::ended`] follows.
    fn started(&self, _event: &Event) {}

    /// The grants allow it, and nothing has been done yet. It waits for this answer.
    fn approve<'a>(&'a self, _event: &'a Event) -> Approval<'a> {
        Box::pin(ready(Ok(())))
    }

    /// A long operation, such as an install, has a line to show.
    fn progress(&self, _event: &Event, _line: &str) {}

    /// A model is replying. For `model.start`, this goes on after the event has ended.
    fn model_progress(&self, _event: &Event, _progress: ModelProgress<'_>) {}

    /// It is over.
    fn ended(&self, _event: &Event, _ending: Ending<'_>) {}
}
