//! Write Runyard agents in Rust, and plugins that use the sandbox.
//!
//! ```no_run
//! use runyard_guest::{files, packages, process::{self, Program}};
//!
//! runyard_guest::agent!(run);
//!
//! fn run(task: &str) -> Result<String, String> {
//!     packages::add(["sympy"], Default::default())?;
//!     files::write_text("solve.py", &format!("import sympy; print(sympy.simplify({task:?}))"))?;
//!     let outcome = process::run(Program::File("solve.py".into()), Default::default())?;
//!     if outcome.exit_code == 0 { Ok(outcome.stdout) } else { Err(outcome.stderr) }
//! }
//! # fn main() {}
//! ```
//!
//! Build the crate as a `cdylib` for `wasm32-wasip2`. Each module is an interface of the WIT, with
//! plain structs in place of its resources. Every type has the serde encoding that traces use.
//!
//! A plugin leaves out [`agent!`], and exports a world of its own with `wit_bindgen::generate!`. It
//! then imports only those interfaces that it calls.

#[macro_use]
mod encoding;
#[macro_use]
mod macros;
mod convenience;
mod interfaces;

pub use encoding::{Error, OtherError};
pub use interfaces::*;

/// The result of a call to the sandbox.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Sends a panic's message to the log on `wasm32-unknown-unknown`, which has no standard error.
/// [`agent!`] calls this, and a plugin may.
pub fn log_panics() {
    if cfg!(target_os = "unknown") {
        std::panic::set_hook(Box::new(|panic| drop(log::info(&panic.to_string()))));
    }
}

/// Makes a function `fn(&str) -> Result<String, E>` the component's `run`. `E` is anything that
/// can be displayed.
#[macro_export]
macro_rules! agent {
    ($run:path) => {
        const _: () = {
            struct RunyardAgent;

            impl $crate::bindings::Guest for RunyardAgent {
                fn run(task: String) -> ::std::result::Result<String, String> {
                    $crate::log_panics();
                    $run(&task).map_err(|error| format!("{error:#}"))
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::bindings::export!(RunyardAgent);
        };
    };
}

#[doc(hidden)]
pub mod bindings {
    generate_bindings! {
        path: "wit",
        world: "agent",
        pub_export_macro: true,
        default_bindings_module: "::runyard_guest::bindings",
    }
}
