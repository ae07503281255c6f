//! Runs WebAssembly components as agents and plugins of a Runyard sandbox.
//!
//! Load an [`Agent`] once, and run it as often as needed, each time in a fresh instance:
//!
//! ```no_run
//! use runyard_sandbox::{Options, Sandbox};
//! use runyard_wasm::{Agent, AgentOptions};
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let sandbox = Sandbox::open(Options::new().workspace("work")).await?;
//! let agent = Agent::load("runner", sandbox.home()).await?;
//! match agent.run(&sandbox, "analysis.py", AgentOptions::new()).await?.result {
//!     Ok(answer) => println!("{answer}"),
//!     Err(reason) => eprintln!("{reason}"),
//! }
//! # Ok(())
//! # }
//! ```
//!
//! An agent gets what the [`Sandbox`](runyard_sandbox::Sandbox) handle that it is given grants: use
//! `denying` to take interfaces away, `with_observer` to watch its calls, and `with_model` with a
//! [`ChatServer`] to give it a model. [`AgentOptions`] has the run's events, approvals and trace.
//!
//! Any other component is a [`Plugin`]: each function that it exports is a tool with typed
//! arguments, and it reaches nothing until [`PluginOptions`] grants it. A [`Toolset`] gives plugins
//! and functions of the host to an agent.
//!
//! ```no_run
//! use runyard_wasm::{Grant, Plugin, PluginOptions, Value};
//!
//! # async fn example(sandbox: runyard_sandbox::Sandbox) -> runyard_wasm::Result<()> {
//! let options = PluginOptions::new().grant(Grant::WasiRead);
//! let words = Plugin::load("words.wasm", &sandbox, options).await?;
//! assert_eq!(words.call("count", [("text", "a b".into())]).await?, Value::Int(2));
//! # Ok(())
//! # }
//! ```
//!
//! A host with its own wasmtime `Linker` and store uses [`add_to_linker`] in place of [`Agent`].

mod agent;
mod backend;
mod bindings;
mod compile;
mod compose;
mod crash;
mod ctx;
mod engine;
mod error;
mod events;
mod hooks;
mod host;
mod inspect;
mod limits;
mod options;
mod plugin;
mod printed;
mod source;
mod store;
mod stream;
mod toolset;
mod wasi;

pub use agent::Agent;
pub use compose::compose;
pub use ctx::{RunyardCtx, RunyardCtxView, RunyardView, add_to_linker};
use error::blocking;
pub use error::{Error, Result};
pub use events::{AgentCall, AgentEvent, Finished};
#[doc(hidden)]
pub use hooks::{Hook, Hooks};
pub use host::{CallKind, Host, HostCall, HostError, PendingValue};
pub use inspect::{document, inspect, inspect_bytes, inspect_in};
pub use options::AgentOptions;
pub use plugin::{Command, Plugin, PluginOptions};
pub use runyard_component::{Description, Grant, Import, Tool, Value};
pub use runyard_model::{ChatServer, ModelApi, ModelOptions};
pub use store::Guest;
pub use stream::AgentStream;
pub use toolset::Toolset;
