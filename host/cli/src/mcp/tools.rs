//! From a tool's arguments to calls of the sandbox.

use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use rmcp::model::{CallToolResult, JsonObject, Tool};
use runyard_sandbox::{
    RestoreOptions, Sandbox, ToolProvider,
    call::{
        CellOptions, Edit, InstallOptions, ListOptions, Occurrences, PageOptions, Program,
        RunOptions, SearchOptions,
    },
};
use runyard_wasm::{Agent, AgentOptions, Toolset};
use serde::Deserialize;
use serde_json::json;

use super::answer;

/// How many paths or lines a search returns, which a model's context must hold.
const MAX_RESULTS: u64 = 200;
/// How long `process` waits for an exit, unless it is told.
const WAIT_MS: u64 = 1000;

/// The tools on offer.
pub struct Toolbox {
    tools: Vec<Tool>,
    agent: Option<(Agent, AgentOptions)>,
    plugins: Arc<Toolset>,
    /// Where the plugins' tools begin in `tools`.
    first_plugin: usize,
    max_output: u64,
}

/// A tool of `tools.json` with its arguments.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    ReadFile {
        path: String,
        offset: Option<u64>,
        limit: Option<u64>,
    },
    WriteFile {
        path: String,
        content: String,
    },
    EditFile {
        path: String,
        old_text: String,
        new_text: String,
        all: Option<bool>,
    },
    ListFiles {
        path: Option<String>,
        glob: Option<String>,
    },
    Grep {
        pattern: String,
        path: Option<String>,
        glob: Option<String>,
    },
    Shell {
        command: String,
        timeout: Option<f64>,
        background: Option<bool>,
    },
    Process {
        handle: u32,
        wait: Option<f64>,
        kill: Option<bool>,
    },
    Python {
        code: String,
        timeout: Option<f64>,
        restart: Option<bool>,
    },
    Packages {
        #[serde(default)]
        add: Vec<String>,
        #[serde(default)]
        remove: Vec<String>,
    },
    Snapshot {
        action: Action,
        label: Option<String>,
        id: Option<String>,
    },
    Restore {
        id: String,
    },
    Agent {
        task: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Take,
    List,
    Diff,
}

impl Toolbox {
    pub fn new(
        agent: Option<(Agent, AgentOptions)>,
        plugins: Arc<Toolset>,
        max_output: u64,
    ) -> anyhow::Result<Self> {
        let mut tools: Vec<Tool> = serde_json::from_str(include_str!("tools.json"))?;
        tools.retain(|tool| tool.name != "agent" || agent.is_some());
        let first_plugin = tools.len();
        for tool in plugins.list() {
            let is_new = tools.iter().all(|own| own.name != tool.name);
            ensure!(
                is_new,
                "`{}` is a tool already. Name the plugin: --plugin NAME=FILE",
                tool.name
            );
            let schema: JsonObject = serde_json::from_str(&tool.parameters)?;
            tools.push(Tool::new(tool.name, tool.description, schema));
        }
        Ok(Self { tools, agent, plugins, first_plugin, max_output })
    }

    pub fn tools(&self) -> &[Tool] {
        &self.tools
    }

    pub async fn call(
        &self,
        sandbox: &Sandbox,
        name: &str,
        arguments: JsonObject,
    ) -> anyhow::Result<CallToolResult> {
        if self.tools[self.first_plugin..].iter().any(|tool| tool.name == name) {
            let result = self.plugins.call_json(name, arguments.into()).await?;
            return Ok(answer::value(result, self.max_output));
        }
        let request = serde_json::from_value(json!({ name: arguments }))
            .with_context(|| format!("wrong arguments for `{name}`"))?;
        let (files, process, snapshots) = (sandbox.files(), sandbox.process(), sandbox.snapshots());
        Ok(match request {
            Request::ReadFile { path, offset, limit } => {
                let mut options = PageOptions::new();
                (options.offset, options.limit) = (offset, limit);
                answer::page(&path, files.read_page(&path, options).await?)?
            }
            Request::WriteFile { path, content } => {
                let bytes = content.len();
                files.write_text(&path, content).await?;
                answer::success(format!("wrote {bytes} bytes to {path}"), json!({"bytes": bytes}))
            }
            Request::EditFile { path, old_text, new_text, all } => {
                let occurrences =
                    if all == Some(true) { Occurrences::All } else { Occurrences::Only };
                let edit = Edit { old_text, new_text, occurrences, ..Edit::default() };
                let count = files.replace(&path, [edit]).await?;
                answer::success(format!("replaced {count} in {path}"), json!({"replaced": count}))
            }
            Request::ListFiles { path, glob: None } => {
                let options = ListOptions::new().max_results(MAX_RESULTS);
                answer::entries(files.list_entries(path.as_deref().unwrap_or("."), options).await?)
            }
            Request::ListFiles { path, glob: Some(glob) } => {
                answer::found(files.glob(glob, search(path, None)).await?)
            }
            Request::Grep { pattern, path, glob } => {
                answer::hits(files.grep(pattern, search(path, glob).regex(true)).await?)
            }
            Request::Shell { command, timeout, background } => {
                let (program, mut options) = (Program::Shell(command), RunOptions::new());
                options.timeout_ms = milliseconds(timeout)?;
                if background == Some(true) {
                    let handle = process.spawn(program, options).await?;
                    answer::success(
                        format!("started as handle {handle}"),
                        json!({"handle": handle}),
                    )
                } else {
                    answer::outcome(process.run(program, options).await?)
                }
            }
            Request::Process { handle, kill: Some(true), .. } => {
                let mut killed = answer::outcome(process.kill(handle).await?);
                killed.is_error = Some(false);
                killed
            }
            Request::Process { handle, wait, .. } => {
                match process.wait(handle, milliseconds(wait)?.or(Some(WAIT_MS))).await? {
                    Some(outcome) => answer::outcome(outcome),
                    None => answer::still_running(process.read_text(handle, 0).await?),
                }
            }
            Request::Python { code, timeout, restart } => {
                let mut options = CellOptions::new();
                options.timeout_ms = milliseconds(timeout)?;
                if restart == Some(true) {
                    sandbox.interpreter().restart().await?;
                }
                answer::cell(sandbox.interpreter().run(code, options).await?)
            }
            Request::Packages { add, remove } => packages(sandbox, add, remove).await?,
            Request::Snapshot { action: Action::Take, label, .. } => {
                answer::snapshots(&[snapshots.take(label).await?])
            }
            Request::Snapshot { action: Action::List, .. } => {
                answer::snapshots(&snapshots.list().await?)
            }
            Request::Snapshot { action: Action::Diff, id, .. } => {
                let id = id.context("`diff` needs the `id` of a snapshot")?;
                answer::difference(snapshots.diff(id, None::<String>).await?)
            }
            Request::Restore { id } => {
                let restored = sandbox.restore_snapshot(&id, RestoreOptions::default()).await?;
                let undo = restored.before.id;
                let git = if restored.git_changed {
                    ", and .git with it, so branches may have moved back"
                } else {
                    ""
                };
                let text = format!("restored {id}{git}. To undo that, restore {undo}");
                answer::success(text, json!({"undo": undo}))
            }
            Request::Agent { task } => {
                let (agent, options) = self.agent.as_ref().context("no agent is on offer")?;
                match agent.run(sandbox, &task, options.clone()).await?.result {
                    Ok(text) => answer::success(text.clone(), json!({"answer": text})),
                    Err(reason) => bail!(reason),
                }
            }
        })
    }
}

async fn packages(
    sandbox: &Sandbox,
    add: Vec<String>,
    remove: Vec<String>,
) -> anyhow::Result<CallToolResult> {
    let packages = sandbox.packages();
    Ok(match (add.is_empty(), remove.is_empty()) {
        (true, true) => answer::packages("installed", packages.list().await?),
        (false, true) => answer::packages("added", packages.add(add, InstallOptions::new()).await?),
        (true, false) => answer::packages("removed", packages.remove(remove).await?),
        // A failure of the second would hide what the first did.
        (false, false) => bail!("give `add` or `remove`, not both"),
    })
}

fn search(path: Option<String>, glob: Option<String>) -> SearchOptions {
    let mut options = SearchOptions::new().max_results(MAX_RESULTS);
    (options.path, options.glob) = (path, glob);
    options
}

fn milliseconds(seconds: Option<f64>) -> anyhow::Result<Option<u64>> {
    seconds.map(|seconds| crate::flags::milliseconds(&seconds.to_string())).transpose()
}
