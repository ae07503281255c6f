//! Plugins and functions of the host, as the tools of an agent or of an MCP client.

use std::{collections::BTreeMap, fmt, sync::Arc};

use runyard_contract::JsonBudget;
use runyard_sandbox::{Code, PendingToolResult, ToolProvider, call::ToolInfo};
use serde_json::Value as Json;

use crate::{CallKind, Error, Host, HostCall, HostError, Plugin, Result, Value};

/// What models' APIs allow in a tool's name.
const MAX_NAME: usize = 64;

/// Tools by their names, for `Sandbox::with_tools`.
#[derive(Clone, Default)]
pub struct Toolset(BTreeMap<String, (ToolInfo, Target)>);

#[derive(Clone)]
enum Target {
    Plugin { plugin: Plugin, function: String },
    Host { host: Arc<dyn Host>, name: String },
}

impl Toolset {
    /// No tools.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds each function of a plugin, under a name like `words_count`.
    pub fn add_plugin(&mut self, plugin: &Plugin) -> Result<()> {
        for tool in &plugin.description().tools {
            let description = match tool.description.as_str() {
                "" => format!("{}: {}", tool.name, tool.signature),
                text => text.into(),
            };
            let target = Target::Plugin { plugin: plugin.clone(), function: tool.name.clone() };
            self.add(
                &format!("{}_{}", plugin.name(), tool.name),
                description,
                &tool.parameters,
                target,
            )?;
        }
        Ok(())
    }

    /// Adds a function of the host, whose arguments the JSON Schema `parameters` describes. It gets
    /// them unchecked, as one record.
    pub fn add_function(
        &mut self,
        name: &str,
        description: impl Into<String>,
        parameters: &Json,
        host: impl Host + 'static,
    ) -> Result<()> {
        let target = Target::Host { host: Arc::new(host), name: name.into() };
        self.add(name, description.into(), parameters, target)
    }

    /// Calls a tool with an object of named arguments.
    pub async fn call_json(&self, name: &str, arguments: Json) -> Result<Json> {
        let Some((_, target)) = self.0.get(name) else {
            let names = self.0.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            return Err(Error::NotFound(format!("there is no tool {name:?}. There are: {names}")));
        };
        let (host, target) = match target {
            Target::Plugin { plugin, function } => {
                return plugin.call_json(function, arguments).await;
            }
            Target::Host { host, name } => (host, name.clone()),
        };
        if !arguments.is_object() {
            let message = format!("{name}: give the arguments as an object, by their names");
            return Err(Error::InvalidArgument(message));
        }
        let arguments = vec![Value::from_json(arguments)];
        let call = HostCall {
            target,
            kind: CallKind::Tool,
            resource: None,
            function: None,
            arguments,
            expects_value: true,
        };
        match host.call(call).await {
            Ok(value) => Ok(value.to_json()),
            Err(HostError::Returned(value)) => {
                Err(Error::Failed { function: name.into(), value, notices: Vec::new() })
            }
            Err(HostError::Raised(cause)) => Err(Error::Host { function: name.into(), cause }),
        }
    }

    fn add(
        &mut self,
        name: &str,
        description: String,
        schema: &Json,
        target: Target,
    ) -> Result<()> {
        let name = tool_name(name);
        if self.0.contains_key(&name) {
            let message = format!("two tools are called `{name}`. Give one of them another name");
            return Err(Error::InvalidArgument(message));
        }
        let info = ToolInfo { name: name.clone(), description, parameters: schema.to_string() };
        self.0.insert(name, (info, target));
        Ok(())
    }
}

/// A name that every model's API takes. A long one ends in a hash, so that it stays distinct.
fn tool_name(given: &str) -> String {
    let mut name = given.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    if name.len() > MAX_NAME {
        name.truncate(MAX_NAME - 9);
        name = format!("{name}_{:.8}", blake3::hash(given.as_bytes()).to_hex().as_str());
    }
    name
}

impl ToolProvider for Toolset {
    fn list(&self) -> Vec<ToolInfo> {
        self.0.values().map(|(info, _)| info.clone()).collect()
    }

    fn call(&self, name: String, arguments: String) -> PendingToolResult<'_> {
        let invalid = |why: &dyn fmt::Display| {
            runyard_sandbox::Error::new(Code::InvalidInput, format!("the arguments {why}"))
        };
        Box::pin(async move {
            let mut budget = JsonBudget::MESSAGE;
            budget.spend(arguments.as_bytes()).map_err(|it| invalid(&format!("have {it}")))?;
            let arguments = if arguments.trim().is_empty() { "{}" } else { &arguments };
            let arguments = serde_json::from_str(arguments);
            let arguments = arguments.map_err(|it| invalid(&format!("are not JSON: {it}")))?;
            let result = self.call_json(&name, arguments).await.map_err(|error| match error {
                Error::Sandbox(refusal) => refusal,
                Error::NotFound(message) => runyard_sandbox::Error::new(Code::NotFound, message),
                Error::InvalidArgument(why) => runyard_sandbox::Error::new(Code::InvalidInput, why),
                failure => runyard_sandbox::Error::new(Code::ToolFailed, failure.to_string()),
            });
            Ok(result?.to_string())
        })
    }
}

impl fmt::Debug for Toolset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
