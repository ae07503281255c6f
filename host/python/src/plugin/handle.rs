//! A loaded plugin.

use std::{
    collections::HashSet,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use pyo3::{IntoPyObjectExt, prelude::*, types::PyDict};
use runyard_sandbox::{Code, Home, Observer, Sandbox, ToolProvider};
use runyard_wasm::{AgentOptions, Plugin, PluginOptions, Toolset, Value};

use super::{
    conversation::{Caller, Conversation, conclude},
    source::{Source, as_json},
    value::Reader,
};
use crate::{
    convert,
    failure::Failure,
    local::Local,
    relay::{Current, logged},
    threads::Threads,
    work::{Work, wait_for},
};

/// A loaded plugin. Each `scope` is what turns its resources into Python's objects and back.
#[pyclass(frozen, module = "runyard._native")]
pub struct PluginHandle {
    plugin: Local<Plugin>,
    /// What its requests carry.
    #[pyo3(get)]
    number: u64,
    #[pyo3(get)]
    name: String,
    /// Its exports and imports, as JSON.
    #[pyo3(get)]
    description: String,
}

pub fn load(
    source: Source,
    sandbox: &Sandbox,
    mut options: PluginOptions,
    imports: Vec<String>,
) -> Work {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let number = COUNT.fetch_add(1, Relaxed);
    options.limits = options.limits.on_print(|line| Current.progress(line));
    let options =
        imports.into_iter().fold(options, |it, name| it.import(name, Caller(Some(number))));
    let sandbox = sandbox.with_observer(Arc::new(Current));
    let loading = async move {
        let plugin = match source {
            Source::Bytes(bytes) => Plugin::from_bytes(bytes, &sandbox, options).await?,
            Source::Path(path) => Plugin::load(path, &sandbox, options).await?,
        };
        let (name, description) = (plugin.name().into(), as_json(plugin.description())?);
        Ok(PluginHandle { plugin: Local::new(plugin), number, name, description })
    };
    Work::new(loading, |py, handle| handle.into_py_any(py))
}

/// Makes the calls of a trace again, and returns how many there were.
#[pyfunction]
pub fn replay_plugin(source: PathBuf, trace: PathBuf, limits: &Bound<'_, PyAny>) -> PyResult<Work> {
    let threads = Threads::current(limits.py())?;
    let limits: AgentOptions = convert::from_python(limits)?;
    Ok(Work::encoded(logged(threads, async move |relay| {
        let options =
            PluginOptions::new().limits(limits.on_print(move |line| relay.progress(line)));
        Ok(Plugin::replay(source, trace, &Home::locate(None)?, options).await?)
    })))
}

/// A tool of an agent: a plugin, or a function's name, description and JSON Schema.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Plugin(Bound<'py, PluginHandle>),
    Function(String, String, String),
}

pub fn toolset(given: Vec<Given<'_>>) -> Result<Toolset, Failure> {
    let mut tools = Toolset::new();
    for tool in given {
        match tool {
            Given::Plugin(handle) => tools.add_plugin(&handle.get().plugin(handle.py())?)?,
            Given::Function(name, description, schema) => {
                let schema = serde_json::from_str(&schema).map_err(|error| {
                    Failure::new(Code::InvalidInput, format!("the schema of {name}: {error}"))
                })?;
                tools.add_function(&name, description, &schema, Caller(None))?;
            }
        }
    }
    Ok(tools)
}

impl PluginHandle {
    fn plugin(&self, py: Python<'_>) -> Result<Plugin, Failure> {
        self.plugin.get(py).ok_or_else(|| {
            let why = "or its sandbox is closed, or belongs to a parent process. Load it again";
            Failure::new(Code::Closed, format!("the plugin {} {why}", self.name))
        })
    }

    fn toolset(&self, py: Python<'_>) -> Result<Toolset, Failure> {
        let mut tools = Toolset::new();
        tools.add_plugin(&self.plugin(py)?)?;
        Ok(tools)
    }
}

#[pymethods]
impl PluginHandle {
    /// Calls a function, or a method of the resource behind `handle`.
    fn call(
        &self,
        handle: Option<u64>,
        function: String,
        arguments: &Bound<'_, PyDict>,
        scope: &Bound<'_, PyAny>,
    ) -> PyResult<Conversation> {
        let plugin = self.plugin(scope.py())?;
        let arguments =
            Reader { scope, function: &function, is_json: false }.arguments(arguments)?;
        Conversation::new(scope.py(), async move |_| {
            Ok(match handle {
                Some(handle) => plugin.call_method(handle, &function, arguments).await?,
                None => plugin.call(&function, arguments).await?,
            })
        })
    }

    /// Calls a function in one step, which is faster. Python must serve none of its imports.
    fn call_and_wait<'py>(
        &self,
        function: String,
        arguments: &Bound<'py, PyDict>,
        scope: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = scope.py();
        let (plugin, threads) = (self.plugin(py)?, Threads::current(py)?);
        let arguments =
            Reader { scope, function: &function, is_json: false }.arguments(arguments)?;
        let call = logged(threads, async move |_| plugin.call(&function, arguments).await);
        conclude(wait_for(py, threads, Box::pin(call))?.map_err(Failure::from), scope)
    }

    fn drop_handle(&self, py: Python<'_>, handle: u64) -> PyResult<Conversation> {
        let plugin = self.plugin(py)?;
        Conversation::new(py, async move |_| {
            plugin.drop_handle(handle).await?;
            Ok(Value::Null)
        })
    }

    /// Its functions as an agent sees them.
    fn list_tools<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::to_python(py, &self.toolset(py)?.list())
    }

    /// Calls one of those as an agent does, with JSON both ways.
    fn call_tool(&self, py: Python<'_>, name: String, arguments: String) -> PyResult<Conversation> {
        let tools = self.toolset(py)?;
        Conversation::new(py, async move |_| Ok(Value::Text(tools.call(name, arguments).await?)))
    }

    /// The host's objects that it owns, or `None` while a call is under way.
    fn objects(&self, py: Python<'_>) -> Option<HashSet<u32>> {
        self.plugin.get(py).map_or(Some(HashSet::new()), |plugin| plugin.objects())
    }

    fn close(&self, py: Python<'_>) {
        drop(self.plugin.take(py));
    }
}
