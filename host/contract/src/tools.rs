//! What answers the `tools` interface.

use std::pin::Pin;

use crate::{Result, call::ToolInfo};

/// A tool's result, as JSON, that is on its way.
pub type PendingToolResult<'a> = Pin<Box<dyn Future<Output = Result<String>> + Send + 'a>>;

/// The tools of an agent, attached with `Sandbox::with_tools`.
pub trait ToolProvider: Send + Sync {
    /// Describes each tool.
    fn list(&self) -> Vec<ToolInfo>;

    /// Calls one with a JSON object of named arguments.
    fn call(&self, name: String, arguments: String) -> PendingToolResult<'_>;
}
