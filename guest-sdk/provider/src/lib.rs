//! Answers an agent's `runyard:sandbox` imports with nothing but WASI, so that the stock wasmtime
//! CLI can run it. `runyard compose` plugs it in.
//!
//! Each call becomes its JSON encoding, which a trace or `runyard serve` answers.

#[macro_use]
#[path = "../../rust/src/encoding/mod.rs"]
mod encoding;
mod backend;
mod exports;
#[path = "../../../host/wasm/src/trace/script.rs"]
mod script;
mod wasi;

mod bindings {
    generate_bindings! {
        path: "../../wit",
        inline: "
            package runyard:provider;

            world provider {
                export runyard:sandbox/types@1.0.0;
                export runyard:sandbox/files@1.0.0;
                export runyard:sandbox/packages@1.0.0;
                export runyard:sandbox/process@1.0.0;
                export runyard:sandbox/interpreter@1.0.0;
                export runyard:sandbox/snapshots@1.0.0;
                export runyard:sandbox/model@1.0.0;
                export runyard:sandbox/log@1.0.0;
            }
        ",
    }
}

struct Provider;

bindings::export!(Provider with_types_in bindings);
