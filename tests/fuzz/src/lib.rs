//! What must hold for each of Runyard's parsers, whatever the input. Each `check` panics if not.
//!
//! Most parsers are private, so their source files are compiled here, under the module names that
//! they expect. That also keeps wasmtime and the HTTP stack out of the build.
#![expect(dead_code, reason = "a parser's file also has what only its crate uses")]

pub mod allow_lists;
pub mod interpreter;
pub mod manifests;
pub mod paths;
pub mod snapshots;
pub mod supervisor;
pub mod traces;

mod scratch;
#[path = "../../../host/fs/src/view/mod.rs"]
#[expect(unused_imports, reason = "its export list serves its own crate")]
#[allow(unfulfilled_lint_expectations, reason = "the host's disallowed methods are not set here")]
mod view;

mod own {
    pub use runyard_state::OwnPath;
}
