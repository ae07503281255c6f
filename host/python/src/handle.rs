//! An open sandbox.

use std::{path::PathBuf, sync::Arc};

use pyo3::{IntoPyObjectExt, prelude::*, types::IntoPyDict};
use runyard_sandbox::{
    Code, Observer, Options, Sandbox,
    call::{Call, Interface},
};
use runyard_wasm::{Agent, AgentOptions, ChatServer, ModelOptions, Value};

use crate::{
    convert,
    failure::Failure,
    local::Local,
    plugin::{self, Conversation, Given, Source},
    relay::logged,
    threads::Threads,
    work::Work,
};

/// An open sandbox. Closing it gives up its descriptors, though Python may keep the object.
#[pyclass(frozen, module = "runyard._native")]
pub struct Handle(Local<Sandbox>);

/// How to open a sandbox. The workspace is apart from the other options since it need not be
/// UTF-8, and with no model's options a fork keeps its parent's model.
#[derive(FromPyObject)]
struct Opening<'py>(Option<PathBuf>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

impl Opening<'_> {
    fn by<F>(self, open: impl FnOnce(Options) -> F + Send + 'static) -> PyResult<Work>
    where
        F: Future<Output = runyard_sandbox::Result<Sandbox>> + Send,
    {
        let Self(workspace, options, model) = self;
        let mut options: Options = convert::from_python(&options)?;
        options.workspace = workspace;
        let model: Option<ModelOptions> = model.as_ref().map(convert::from_python).transpose()?;
        let opening = async move {
            let model = model.map(ChatServer::new).transpose()?.flatten();
            let sandbox = open(options).await?;
            Ok(match model {
                Some(model) => sandbox.with_model(Arc::new(model)),
                None => sandbox,
            })
        };
        Ok(Work::new(opening, |py, sandbox| Handle(Local::new(sandbox)).into_py_any(py)))
    }
}

impl Handle {
    fn sandbox(&self, py: Python<'_>) -> Result<Sandbox, Failure> {
        self.0.get(py).ok_or_else(|| {
            let message = "the sandbox is closed, or belongs to a parent process. Open it again";
            Failure::new(Code::Closed, message)
        })
    }
}

#[pymethods]
impl Handle {
    #[staticmethod]
    fn open(opening: Opening<'_>) -> PyResult<Work> {
        opening.by(Sandbox::open)
    }

    fn fork(
        &self,
        py: Python<'_>,
        snapshot: Option<String>,
        opening: Opening<'_>,
    ) -> PyResult<Work> {
        let parent = self.sandbox(py)?;
        opening.by(async move |options| match snapshot {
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

    #[pyo3(signature = (agent, task, deny, options, tools = Vec::new()))]
    fn run_agent(
        &self,
        agent: Source,
        task: String,
        deny: &Bound<'_, PyAny>,
        options: &Bound<'_, PyAny>,
        tools: Vec<Given<'_>>,
    ) -> PyResult<Conversation> {
        let py = options.py();
        let options: AgentOptions = convert::from_python(options)?;
        let mut sandbox = self.sandbox(py)?.denying(convert::from_python::<Vec<_>>(deny)?);
        if !tools.is_empty() {
            sandbox = sandbox.with_tools(Arc::new(plugin::toolset(tools)?));
        }
        Conversation::new(py, async move |relay| {
            let home = sandbox.home();
            let agent = match agent {
                Source::Bytes(bytes) => Agent::from_bytes_within(bytes, home, &options).await?,
                Source::Path(path) => Agent::load_within(path, home, &options, || ()).await?,
            };
            let sandbox = sandbox.with_observer(relay.clone());
            let options = options.on_print(move |line| relay.progress(line));
            let result = agent.run(&sandbox, &task, options).await?.result;
            result.map(Value::Text).map_err(Failure::of_agent)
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
            if let Some(sandbox) = sandbox {
                sandbox.close().await;
            }
            Ok(())
        })
    }
}
