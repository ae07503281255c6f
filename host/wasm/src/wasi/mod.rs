//! The standard imports that a plugin gets under the sandbox's rules.

pub(crate) mod config;
pub(crate) mod filesystem;
pub(crate) mod http;
pub(crate) mod logging;
pub(crate) mod readings;

/// What WASI lets a guest do beyond its clocks, random numbers and output.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Reach {
    pub read: bool,
    pub write: bool,
    pub http: bool,
}
