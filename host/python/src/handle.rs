//! An open sandbox.

use std::{path::PathBuf, sync::Arc};

use pyo3::{IntoPyObjectExt, prelude::*, types::IntoPyDict};
use runyard_sandbox::{
    Code, Observer, Options, Sandbox,
    call::{Call, Interface},
};
use runyard_wasm::{Agent, AgentOptions, ChatServer, Hook, Hooks, ModelOptions, Value};
use serde::Deserialize;

use crate::{
    convert,
    failure::Failure,
    local::Local,
    plugin::{self, Caller, Conversation, Given, Source},
    relay::logged,
    threads::Threads,
    work::Work,
};

/// An open sandbox. Closing it gives up its descriptors, though Python may keep the object.
#[pyclass(frozen, module = "runyard._native")]
pub struct Handle(Local<(Sandbox, Option<Arc<ChatServer>>)>);

/// What a run has beside its `AgentOptions`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    deny: Vec<Interface>,
    hooks: Vec<Hook>,
    /// A model in place of the sandbox's.
    model: Option<ModelOptions>,
    call_budget: Option<u64>,
    token_budget: Option<u64>,
}

/// The model that `options` names, if any, or else `inherited`.
fn connect(
    options: Option<ModelOptions>,
    inherited: Option<Arc<ChatServer>>,
) -> runyard_sandbox::Result<Option<Arc<ChatServer>>> {
    Ok(options.map(ChatServer::new).transpose()?.flatten().map(Arc::new).or(inherited))
}

/// How to open a sandbox. The workspace is apart from the other options since it need not be
/// UTF-8, and with no model's options a fork keeps its parent's model.
#[derive(FromPyObject)]
struct Opening<'py>(Option<PathBuf>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

impl Opening<'_> {
    fn by<F>(
        self,
        inherited: Option<Arc<ChatServer>>,
        open: impl FnOnce(Options) -> F + Send + 'static,
    ) -> PyResult<Work>
    where
        F: Future<Output = runyard_sandbox::Result<Sandbox>> + Send,
    {
        let Self(workspace, options, model) = self;
        let mut options: Options = convert::from_python(&options)?;
        options.workspace = workspace;
        let model: Option<ModelOptions> = model.as_ref().map(convert::from_python).transpose()?;
        let opening = async move {
            let model = connect(model, inherited)?;
            let sandbox = open(options).await?;
            Ok((model.clone().map_or(sandbox.clone(), |model| sandbox.with_model(model)), model))
        };
        Ok(Work::new(opening, |py, opened| Handle(Local::new(opened)).into_py_any(py)))
    }
}

impl Handle {
    fn sandbox(&self, py: Python<'_>) -> Result<Sandbox, Failure> {
        self.0.with(py, |(sandbox, _)| sandbox.clone()).ok_or_else(|| {
            let message = "the sandbox is closed, or belongs to a parent process. Open it again";
            Failure::new(Code::Closed, message)
        })
    }

    fn model(&self, py: Python<'_>) -> Option<Arc<ChatServer>> {
        self.0.with(py, |(_, model)| model.clone()).flatten()
    }
}

#[pymethods]
impl Handle {
    #[staticmethod]
    fn open(opening: Opening<'_>) -> PyResult<Work> {
        opening.by(None, Sandbox::open)
    }

    fn fork(
        &self,
        py: Python<'_>,
        snapshot: Option<String>,
        opening: Opening<'_>,
    ) -> PyResult<Work> {
        let parent = self.sandbox(py)?;
        opening.by(self.model(py), async move |options| match snapshot {
            Some(id) => parent.fork_snapshot(&id, options).await,
            None => parent.fork(options).await,
        })
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::to_python(py, &self.sandbox(py)?.info())
    }

    /// One operation of the WIT.
    fn call(&self, method: Bound<'_, PyAny>, params: Bound<'_, PyAny>) -> PyResult<Work> {
        let py = method.py();
        let call = [("method", method), ("params", params)].into_py_dict(py)?;
        let (call, sandbox): (Call, _) = (convert::from_python(&call)?, self.sandbox(py)?);
        let threads = Threads::current(py)?;
        Ok(Work::encoded(async move {
            // Only these have progress to show, and an observer costs a copy of the call.
            let reply = match call.interface() {
                Interface::Packages | Interface::Log => {
                    logged(threads, async |relay| sandbox.with_observer(relay).call(call).await)
                        .await
                }
                _ => sandbox.call(call).await,
            };
            Ok(reply?)
        }))
    }

    /// Its result is the JSON of `Finished`.
    fn run_agent(
        &self,
        agent: Source,
        task: String,
        run: &Bound<'_, PyAny>,
        options: &Bound<'_, PyAny>,
        tools: Vec<Given<'_>>,
    ) -> PyResult<Conversation> {
        let py = options.py();
        let options: AgentOptions = convert::from_python(options)?;
        let Run { deny, hooks, model, call_budget, token_budget } = convert::from_python(run)?;
        let (mut sandbox, inherited) = (self.sandbox(py)?.denying(deny), self.model(py));
        if !tools.is_empty() {
            sandbox = sandbox.with_tools(Arc::new(plugin::toolset(tools)?));
        }
        Conversation::new(py, async move |relay| {
            let (host, model) = (Arc::new(Caller(None)), connect(model, inherited)?);
            let hooks = Hooks { host, given: hooks, model, call_budget, token_budget };
            let home = sandbox.home();
            let agent = match agent {
                Source::Bytes(bytes) => Agent::from_bytes_within(bytes, home, &options).await?,
                Source::Path(path) => Agent::load_within(path, home, &options, || ()).await?,
            };
            let sandbox = sandbox.with_observer(relay.clone());
            let options = options.on_print(move |line| relay.progress(line));
            let finished = hooks.run(&agent, &sandbox, &task, options).await?;
            Ok(Value::from_json(serde_json::json!(finished)))
        })
    }

    /// Loads a plugin, for which Python serves `imports`.
    fn plugin(
        &self,
        source: Source,
        options: &Bound<'_, PyAny>,
        imports: Vec<String>,
    ) -> PyResult<Work> {
        let sandbox = self.sandbox(options.py())?;
        Ok(plugin::load(source, &sandbox, convert::from_python(options)?, imports))
    }

    fn export_snapshot(&self, py: Python<'_>, id: String, path: PathBuf) -> PyResult<Work> {
        let sandbox = self.sandbox(py)?;
        Ok(Work::encoded(async move { Ok(sandbox.export_snapshot(&id, path).await?) }))
    }

    fn import_snapshot(&self, py: Python<'_>, path: PathBuf) -> PyResult<Work> {
        let sandbox = self.sandbox(py)?;
        Ok(Work::encoded(async move { Ok(sandbox.import_snapshot(path).await?) }))
    }

    fn close(&self, py: Python<'_>) -> Work {
        let sandbox = self.0.take(py);
        Work::encoded(async move {
            if let Some((sandbox, _)) = sandbox {
                sandbox.close().await;
            }
            Ok(())
        })
    }
}
