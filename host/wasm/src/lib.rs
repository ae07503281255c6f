//! Runs WebAssembly agent components against a Runyard sandbox.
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
//! [`ChatServer`] to give it a model.
//!
//! A host with its own wasmtime `Linker` and store uses [`add_to_linker`] in place of [`Agent`].

mod agent;
mod backend;
mod bindings;
mod cache;
mod compose;
mod ctx;
mod error;
mod limits;
mod options;
mod printed;
mod source;
mod store;
mod trace;

pub use agent::{Agent, Finished};
pub use compose::compose;
pub use ctx::{RunyardCtx, RunyardCtxView, RunyardView, add_to_linker};
pub use error::{Error, Result};
pub use options::AgentOptions;
pub use runyard_model::{ChatServer, ModelOptions};
