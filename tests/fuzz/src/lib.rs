//! What must hold for each of Runyard's parsers, whatever the input. Each `check` panics if not.
//!
//! The parsers are private, so their source files are compiled here, under the module names that
//! they expect. That also keeps wasmtime and the HTTP stack out of the build.
#![expect(dead_code, reason = "a parser's file also has what only its crate uses")]

pub mod allow_lists;
pub mod interpreter;
pub mod manifests;
pub mod paths;
pub mod snapshots;
pub mod supervisor;
pub mod traces;

mod stand_ins;
#[path = "../../../host/sandbox/src/view/mod.rs"]
mod view;

use runyard_contract::{self as error, Code, Error, Result, call};
use stand_ins::{Isolation, Network};

mod state {
    pub(crate) use crate::{
        paths::{Held, Trust},
        stand_ins::state::*,
    };
}
