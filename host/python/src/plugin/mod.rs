//! Plugins, and the Python functions that they and agents call.

mod conversation;
mod handle;
mod source;
mod value;

pub use conversation::{Caller, Conversation, Request};
pub use handle::{Given, PluginHandle, load, replay_plugin, toolset};
pub use source::{Source, describe_plugin};
