//! The user's package indexes, and the gateway by which runs download from them.

mod credentials;
mod fetch;
pub(super) mod gateway;
mod html;
mod listing;
mod local;
mod merged;
mod page;
mod pip_config;
mod settings;

use local::local_path;
pub(super) use merged::Index;
pub use merged::IndexFile;
pub(super) use pip_config::PipConfig;
