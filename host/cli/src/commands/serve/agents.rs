//! The `agent.run` method.

use std::{path::PathBuf, sync::Arc};

use runyard_sandbox::{Fault, Sandbox, Server, call::Interface};
use runyard_wasm::{Agent, AgentOptions, ChatServer, Finished, Hook, Hooks, Toolset};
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
    hooks: Vec<Hook>,
    call_budget: Option<u64>,
    token_budget: Option<u64>,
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
        let Run { agent, task, options, deny, tools, notify, hooks, call_budget, token_budget } =
            params;
        let (mut sandbox, options) = AGENT.forward(&notify, sandbox.denying(deny), options);
        if let Some(tools) = tools {
            sandbox = sandbox.with_tools(Arc::new(self.toolset(tools)?));
        }
        let (host, model) = (Arc::new(AGENT), self.model);
        let hooks = Hooks { host, given: hooks, model, call_budget, token_budget };
        let agent = Agent::load_within(agent, sandbox.home(), &options, || ()).await;
        hooks.run(&agent.map_err(fault)?, &sandbox, &task, options).await.map_err(fault)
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
