//! Any component as a set of typed tools.

mod command;
mod imports;
mod instance;
mod loaded;
mod options;
mod replay;
mod session;

use std::{collections::HashSet, fmt, path::Path, sync::Arc};

pub use command::Command;
use instance::Request;
use loaded::{Loaded, Source, World};
pub use options::PluginOptions;
use runyard_component::{Spelling, position};
use runyard_sandbox::{Home, Sandbox};
use serde_json::Value as Json;
use session::Session;
use wit_parser::FunctionKind;

use crate::{Description, Error, Result, Value};

/// A component whose exported functions can be called by name.
///
/// It has one instance, which keeps its state between calls and takes them in turn; clones share
/// it. After a crash, a passed limit or a cancelled call, the next call gets a fresh instance.
#[derive(Clone)]
pub struct Plugin(Arc<Session>);

impl Plugin {
    /// Loads a component file, with `sandbox` as all that its grants can reach. It is compiled the
    /// first time, and then comes from the cache.
    pub async fn load(
        source: impl AsRef<Path>,
        sandbox: &Sandbox,
        options: PluginOptions,
    ) -> Result<Self> {
        let source = Source::File(source.as_ref().into());
        Self::new(source, sandbox.home(), World::Live(Some(sandbox)), options).await
    }

    /// Loads a component from memory, through the same cache.
    pub async fn from_bytes(
        bytes: impl Into<Vec<u8>>,
        sandbox: &Sandbox,
        options: PluginOptions,
    ) -> Result<Self> {
        let source = Source::Bytes(bytes.into());
        Self::new(source, sandbox.home(), World::Live(Some(sandbox)), options).await
    }

    /// Loads a component file that has no grants, and so needs no sandbox.
    pub async fn load_alone(
        source: impl AsRef<Path>,
        home: &Home,
        options: PluginOptions,
    ) -> Result<Self> {
        Self::new(Source::File(source.as_ref().into()), home, World::Live(None), options).await
    }

    /// What messages and tools' names call it.
    pub fn name(&self) -> &str {
        &self.0.loaded.name
    }

    /// Its tools and imports.
    pub fn description(&self) -> &Description {
        &self.0.loaded.description
    }

    /// Calls a function with named arguments. One that is an `option` may be left out. If the
    /// function returns a `result`, its `err` side is [`Error::Failed`].
    pub async fn call<K: Into<String>>(
        &self,
        function: &str,
        arguments: impl IntoIterator<Item = (K, Value)>,
    ) -> Result<Value> {
        let arguments = arguments.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let tool = self.find(function)?;
        self.0.ask(Request::Call { tool, arguments, spelling: Spelling::Native }).await
    }

    /// The same in plain JSON, as the tool's schemas describe it.
    pub async fn call_json(&self, function: &str, arguments: Json) -> Result<Json> {
        let tool = self.find(function)?;
        let Value::Record(arguments) = Value::from_json(arguments) else {
            let message = format!("{function}: give the arguments as an object, by their names");
            return Err(Error::InvalidArgument(message));
        };
        Ok(self.0.ask(Request::Call { tool, arguments, spelling: Spelling::Json }).await?.to_json())
    }

    /// Calls a method of the resource behind a [`Value::Handle`], by a name like `add`.
    pub async fn call_method(
        &self,
        handle: u64,
        method: &str,
        mut arguments: Vec<(String, Value)>,
    ) -> Result<Value> {
        let Some(resource) = self.0.resource(handle).await? else {
            let problem = "the handle was dropped, given away, or lost in a crash";
            return Err(Error::InvalidArgument(format!("{method}: {problem}")));
        };
        let tools = self.description().tools.iter().enumerate();
        let mut methods =
            tools.filter(|(_, it)| it.function.kind == FunctionKind::Method(resource));
        let names = methods.clone().map(|(_, it)| it.function.item_name());
        let Some((tool, _)) = position(names.clone(), method).and_then(|it| methods.nth(it)) else {
            let names = names.take(100).collect::<Vec<_>>().join(", ");
            let message = format!("the resource has no method {method:?}. It has: {names}");
            return Err(Error::NotFound(message));
        };
        arguments.push(("self".into(), Value::Handle(handle)));
        self.0.ask(Request::Call { tool, arguments, spelling: Spelling::Native }).await
    }

    /// The [`Value::Object`]s that it owns, or `None` while a call is under way. Hosts hear of no
    /// drop for one that was only lent, was handed back, or was lost in a crash.
    pub fn objects(&self) -> Option<HashSet<u32>> {
        self.0.objects()
    }

    /// Drops the resource behind a [`Value::Handle`], if it still exists.
    pub async fn drop_handle(&self, handle: u64) -> Result<()> {
        self.0.ask(Request::Drop { handle }).await.map(drop)
    }

    async fn new(
        source: Source,
        home: &Home,
        world: World<'_>,
        options: PluginOptions,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Session::new(Loaded::new(source, home, world, options).await?))))
    }

    fn find(&self, function: &str) -> Result<usize> {
        let names = self.description().tools.iter().map(|tool| tool.name.as_str());
        position(names.clone(), function).ok_or_else(|| {
            let (name, names) = (self.name(), names.take(100).collect::<Vec<_>>().join(", "));
            Error::NotFound(format!("{name} has no function {function:?}. It has: {names}"))
        })
    }
}

impl fmt::Debug for Plugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plugin").field("name", &self.name()).finish_non_exhaustive()
    }
}
