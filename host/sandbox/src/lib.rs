//! A local sandbox for AI agents: a workspace that cannot be left, a venv of its own, and native
//! Python that the kernel confines.
//!
//! Open a [`Sandbox`] with [`Options`], inside a tokio runtime. Each operation is a
//! [`call::Call`] that [`Sandbox::call`] answers, and also a typed method. Dropping an operation's
//! future cancels it.
//!
//! ```
//! use runyard_sandbox::{Options, Sandbox, call::{Program, RunOptions}};
//!
//! # #[tokio::main]
//! # async fn main() -> runyard_sandbox::Result<()> {
//! let sandbox = Sandbox::open(Options::new()).await?;
//! sandbox.files().write_text("a.py", "print(6 * 7)").await?;
//! let outcome = sandbox.process().run(Program::File("a.py".into()), RunOptions::new()).await?;
//! assert_eq!(outcome.stdout, "42\n");
//! sandbox.close().await;
//! # Ok(())
//! # }
//! ```

#[cfg(not(target_os = "linux"))]
compile_error!("Runyard runs on Linux. On Windows use WSL2; on macOS use a Linux VM or container.");

pub mod call;
#[doc(hidden)]
pub mod http;

mod dispatch;
mod doctor;
mod home;
mod interfaces;
mod model;
mod model_requests;
mod mounts;
mod open;
mod options;
mod plugin_files;
mod plugins;
mod process;
mod resume;
mod sandbox;
mod serve;
mod snapshots;
mod upkeep;

pub use dispatch::{Action, Approval, Ending, Event, Listener, Observer};
pub use doctor::{Diagnosis, diagnose};
pub use home::Home;
pub use options::{Mount, Options};
#[doc(hidden)]
pub use plugin_files::PluginFiles;
pub use runyard_contract::{
    ChatModel, Code, Error, Installer, Isolation, ModelProgress, Network, OnModelProgress,
    PendingAnswer, PendingCompletion, PendingReply, PendingToolResult, Result, ToolProvider, Usage,
    User,
};
pub use sandbox::{Info, Sandbox};
#[doc(hidden)]
pub use serve::Client;
pub use serve::{Fault, Server, serve};
pub use snapshots::{
    Applied, OrphanedSnapshot, Proposal, RestoreOptions, Restored, Review, UnsavedWork,
};
pub use upkeep::Collected;
