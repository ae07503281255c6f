//! A sandbox as an MCP server. `tools.json` describes the tools, [`tools`] turns their arguments
//! into calls, and [`answer`] puts the replies in words.

mod answer;
mod tools;
mod transport;

use std::{future::pending, sync::Arc, time::Duration};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use runyard_sandbox::{Observer, Sandbox, call::Call};
use tokio::{sync::mpsc, time::timeout};
pub use tools::Toolbox;

/// A quiet call reports this often, since clients give up on one that seems stuck.
const HEARTBEAT: Duration = Duration::from_secs(2);
/// How many lines of progress may wait for a slow client. Later ones are dropped.
const BACKLOG: usize = 64;

/// Serves one client on standard input and output, until it hangs up.
pub async fn serve(sandbox: Sandbox, toolbox: Toolbox) -> anyhow::Result<()> {
    match (Server { sandbox, toolbox }).serve(transport::Stdio::start()).await {
        Ok(running) => drop(running.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

struct Server {
    sandbox: Sandbox,
    toolbox: Toolbox,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let info = self.sandbox.info();
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("runyard", env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "A Linux sandbox with Python {} in its own venv, and the network policy `{}`. \
                 Relative paths start at {}, which is the user's folder. \
                 Take a snapshot before a risky change.",
                info.python_version, info.network, info.workdir
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.toolbox.tools().to_vec()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let name = request.name;
        if !self.toolbox.tools().iter().any(|tool| tool.name == name) {
            return Err(ErrorData::invalid_params(format!("there is no tool `{name}`"), None));
        }
        let (sender, lines) = mpsc::channel(BACKLOG);
        let sandbox = self.sandbox.with_observer(Arc::new(Progress(sender)));
        let call = self.toolbox.call(&sandbox, &name, request.arguments.unwrap_or_default());
        let result = tokio::select! {
            result = call => result,
            result = report_until_cancelled(lines, &context) => result,
        };
        Ok(result.unwrap_or_else(answer::failure).into())
    }
}

struct Progress(mpsc::Sender<String>);

impl Observer for Progress {
    fn called(&self, call: &Call) {
        if let Call::LogInfo { message } = call {
            self.progress(message);
        }
    }

    fn progress(&self, line: &str) {
        let _ = self.0.try_send(line[..line.floor_char_boundary(500)].into());
    }
}

/// Passes progress on, if the client asked for it, and fails when the client cancels.
async fn report_until_cancelled<T>(
    mut lines: mpsc::Receiver<String>,
    context: &RequestContext<RoleServer>,
) -> anyhow::Result<T> {
    let report = async {
        let Some(token) = context.meta.get_progress_token() else { return pending().await };
        let mut update = ProgressNotificationParam::new(token, 0.0);
        loop {
            if let Ok(line) = timeout(HEARTBEAT, lines.recv()).await {
                update.message = line;
            }
            update.progress += 1.0;
            context.peer.notify_progress(update.clone()).await?;
        }
    };
    context.ct.run_until_cancelled(report).await.unwrap_or_else(|| anyhow::bail!("cancelled"))
}
