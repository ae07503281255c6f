//! Answers an agent's `runyard:sandbox` imports with nothing but WASI, so that the stock wasmtime
//! CLI can run it. `runyard compose` plugs it in.
//!
//! Each call becomes its JSON encoding, which a trace or `runyard serve` answers.

#[macro_use]
#[path = "../../rust/src/encoding/mod.rs"]
mod encoding;
#[macro_use]
mod forward;
mod backend;
mod exports;
#[path = "../../../host/trace/src/script.rs"]
mod script;
mod wasi;

use exports::bindings;

struct Provider;

bindings::export!(Provider with_types_in bindings);
