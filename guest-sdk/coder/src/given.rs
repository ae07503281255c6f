//! The tools that the host gave this agent: plugins, and functions of its own.

use runyard_guest::{Error, Result, model, tools};
use serde_json::Value;

/// Those tools whose names are not taken by one of `own`.
pub fn list(own: &[model::Tool]) -> Result<Vec<model::Tool>> {
    let listed = match tools::list() {
        Err(Error::Denied(_)) => Vec::new(),
        listed => listed?,
    };
    let offer = |tools::ToolInfo { name, description, parameters }| model::Tool {
        name,
        description,
        parameters,
    };
    let is_free = |tool: &tools::ToolInfo| own.iter().all(|own| own.name != tool.name);
    Ok(listed.into_iter().filter(is_free).map(offer).collect())
}

/// What to tell the model of a call's result, or else why the call is not valid.
pub fn call(name: &str, arguments: &str) -> Result<String, String> {
    match tools::call(name, arguments) {
        Ok(json) => Ok(match serde_json::from_str(&json) {
            Ok(Value::Null) => "Done.".into(),
            // Quotes and escapes cost tokens, and a model would copy them into its next call.
            Ok(Value::String(text)) if !text.is_empty() => text,
            _ => json,
        }),
        Err(Error::InvalidInput(fault)) => Err(fault),
        Err(error) => Ok(format!("Error: {error}")),
    }
}
