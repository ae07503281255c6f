//! Uses all that Runyard has released, so that a breaking change fails to compile.
//!
//! `tests/release/record.py` adds a module for each release. See `docs/reference/compatibility.md`.

#[path = "../../recorded/0.1.0/host.rs"]
mod v0_1_0;
