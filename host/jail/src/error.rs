//! Why a jail failed.

use std::io;

/// Why a jail could not start or could not start a run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A step of the confinement failed, so nothing was run.
    #[error("cannot {step}: {cause}")]
    Setup {
        /// What was being done.
        step: String,
        /// What the kernel said.
        cause: io::Error,
    },
    /// The supervisor is gone.
    #[error("the sandbox's supervisor has ended. Open the sandbox again")]
    Closed,
    /// The host could not talk to the supervisor.
    #[error("cannot reach the sandbox's supervisor: {0}")]
    Io(#[from] io::Error),
}
