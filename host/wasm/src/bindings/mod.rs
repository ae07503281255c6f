//! The WIT's imports, as translations to and from [`Call`](runyard_sandbox::call::Call) and
//! [`Reply`](runyard_sandbox::call::Reply). Nothing is decided here.
//!
//! Each operation, record and resource is an entry in a table, which the compiler holds against
//! both the generated traits and the call encoding.

mod convert;
mod operations;
mod resources;

wasmtime::component::bindgen!({
    path: "wit",
    world: "agent",
    imports: { default: async | trappable },
    exports: { default: async },
    with: {
        "runyard:sandbox/files.page-options": runyard_sandbox::call::PageOptions,
        "runyard:sandbox/files.search-options": runyard_sandbox::call::SearchOptions,
        "runyard:sandbox/packages.install-options": runyard_sandbox::call::InstallOptions,
        "runyard:sandbox/process.run-options": runyard_sandbox::call::RunOptions,
        "runyard:sandbox/process.outcome": runyard_sandbox::call::Outcome,
        "runyard:sandbox/interpreter.cell-options": runyard_sandbox::call::CellOptions,
        "runyard:sandbox/interpreter.cell": runyard_sandbox::call::Cell,
        "runyard:sandbox/model.chat-options": runyard_sandbox::call::ChatOptions,
        "runyard:sandbox/model.completion": runyard_sandbox::call::Completion,
    },
});

use runyard::sandbox as wit;
