//! The tests that need the Rust API. Those of whole agents are in the repository's `tests/agents`.

mod components;
mod plugin_costs;
mod plugins;
