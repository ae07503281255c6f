//! Runs WebAssembly agent components against a sandbox.
