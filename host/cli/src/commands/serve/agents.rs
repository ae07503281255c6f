//! The `agent.run` method.

use std::{path::PathBuf, sync::Arc};

use runyard_sandbox::{Fault, Sandbox, Server, call::Interface};
use runyard_wasm::{Agent, AgentOptions, ChatServer, Finished, Toolset};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::{
    callbacks::{Origin, Topic},
    encoding::fault,
    plugins::Plugins,
};

const AGENT: Origin = Origin { plugin: None };

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    agent: PathBuf,
    #[serde(default)]
    task: String,
    #[serde(default)]
    options: AgentOptions,
    #[serde(default)]
    deny: Vec<Interface>,
    tools: Option<Vec<Tool>>,
    #[serde(default)]
    notify: Vec<Topic>,
    #[serde(default)]
    call_budget: u64,
    #[serde(default)]
    token_budget: u64,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a tool has either `plugin`, or `name`, `description` and `parameters`")]
enum Tool {
    Plugin { plugin: u64 },
    Function { name: String, description: Option<String>, parameters: Option<Map<String, Json>> },
}

/// What a server has for its agents, beside a sandbox.
#[derive(Clone)]
pub struct Agents {
    pub plugins: Plugins,
    pub model: Option<Arc<ChatServer>>,
}

impl Agents {
    pub fn add_methods(self, server: Server) -> Server {
        server.method("agent.run", move |sandbox, params| self.clone().run(sandbox, params))
    }

    async fn run(self, sandbox: Sandbox, params: Run) -> Result<Finished, Fault> {
        let Run { agent, task, options, deny, tools, notify, call_budget, token_budget } = params;
        let (mut sandbox, options) = AGENT.forward(&notify, sandbox.denying(deny), options);
        if let Some(tools) = tools {
            sandbox = sandbox.with_tools(Arc::new(self.toolset(tools)?));
        }
        if let Some(model) = &self.model {
            sandbox = sandbox.with_model(Arc::new(model.for_agent(call_budget, token_budget)));
        }
        let agent = Agent::load_within(agent, sandbox.home(), &options, || ()).await;
        agent.map_err(fault)?.run(&sandbox, &task, options).await.map_err(fault)
    }

    fn toolset(&self, tools: Vec<Tool>) -> Result<Toolset, Fault> {
        let mut toolset = Toolset::new();
        for tool in tools {
            let added = match tool {
                Tool::Plugin { plugin } => toolset.add_plugin(&self.plugins.get(plugin)?),
                Tool::Function { name, description, parameters } => {
                    let none = || json!({"type": "object", "properties": {}});
                    let schema = parameters.map_or_else(none, Json::Object);
                    toolset.add_function(&name, description.unwrap_or_default(), &schema, AGENT)
                }
            };
            added.map_err(fault)?;
        }
        Ok(toolset)
    }
}
