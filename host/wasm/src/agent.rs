//! Loading an agent and running it.

use std::{fmt, path::Path};

use runyard_sandbox::{Home, Sandbox};
use runyard_state::Trust;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    AgentOptions, Description, Error, Result,
    backend::Backend,
    bindings::AgentPre,
    blocking,
    compile::Slot,
    crash,
    engine::{self, Ticker},
    limits::{Limits, Role},
    printed::Printed,
    source::{self, Bytes},
    store::{self, Guest},
    trace::{Player, Recorder},
    wasi::Reach,
};

/// A compiled agent. Clones are cheap, and any number of runs may go on at once.
#[derive(Clone)]
pub struct Agent {
    linked: AgentPre<Guest>,
    home: Home,
    ticker: Ticker,
}

/// What an agent that ran to its end returned and printed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finished {
    /// Its answer, or its reason for failing.
    pub result: Result<String, String>,
    /// What it wrote to standard output and standard error, in order, up to the cap.
    pub printed: String,
    /// How many bytes it printed past the cap.
    pub dropped_bytes: u64,
}

/// `{"ok": …}` or `{"err": …}`, with the other fields beside it.
impl Serialize for Finished {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_map(Some(3))?;
        match &self.result {
            Ok(answer) => fields.serialize_entry("ok", answer)?,
            Err(reason) => fields.serialize_entry("err", reason)?,
        }
        fields.serialize_entry("printed", &self.printed)?;
        fields.serialize_entry("dropped_bytes", &self.dropped_bytes)?;
        fields.end()
    }
}

impl Agent {
    /// Loads a built-in agent (`runner` or `coder`) or a component file. It is compiled the first
    /// time, and then comes from `home`'s cache.
    pub async fn load(source: impl AsRef<Path>, home: &Home) -> Result<Self> {
        Self::load_with_progress(source, home, || ()).await
    }

    /// Like [`load`](Self::load), but calls `compiling` if the agent must be compiled, which takes
    /// seconds for a Python or JavaScript one. What that returns is dropped when the work is done.
    pub async fn load_with_progress<Guard>(
        source: impl AsRef<Path>,
        home: &Home,
        compiling: impl FnOnce() -> Guard,
    ) -> Result<Self> {
        Self::load_within(source, home, &AgentOptions::new(), compiling).await
    }

    /// Like [`load_with_progress`](Self::load_with_progress), within the limits on compiling that
    /// `options` has.
    pub async fn load_within<Guard>(
        source: impl AsRef<Path>,
        home: &Home,
        options: &AgentOptions,
        compiling: impl FnOnce() -> Guard,
    ) -> Result<Self> {
        let source = source.as_ref().to_owned();
        let name = source.display().to_string();
        let known = home.clone();
        let bytes = blocking(move || source::read(&source, || Trust::of(known.folders()))).await?;
        Self::prepare(name, bytes, home, options, compiling).await
    }

    /// Loads a component from memory, through the same cache.
    pub async fn from_bytes(bytes: impl Into<Vec<u8>>, home: &Home) -> Result<Self> {
        Self::from_bytes_within(bytes, home, &AgentOptions::new()).await
    }

    /// Like [`from_bytes`](Self::from_bytes), within the limits on compiling that `options` has.
    pub async fn from_bytes_within(
        bytes: impl Into<Vec<u8>>,
        home: &Home,
        options: &AgentOptions,
    ) -> Result<Self> {
        let (name, bytes) = ("the agent", bytes.into());
        source::check(name, &bytes)?;
        Self::prepare(name.into(), bytes.into(), home, options, || ()).await
    }

    /// Runs the agent on `task` in a fresh instance. Dropping the future ends it, and whatever
    /// call it is waiting on. The sandbox stays usable however the agent ends.
    pub async fn run(
        &self,
        sandbox: &Sandbox,
        task: &str,
        options: AgentOptions,
    ) -> Result<Finished> {
        let recorder = options.record.as_deref().map(|path| {
            // It holds all that the agent read.
            let file = sandbox.trust().create(path, 0o600).map_err(Error::io(path))?;
            Recorder::new(file, path, task)
        });
        let backend = Backend::live(Some(sandbox.clone()), recorder.transpose()?);
        self.drive(backend, task, &options).await
    }

    /// Runs the agent on the task of a trace, which answers its calls in place of a sandbox. The
    /// first call that is not the trace's, or another result, is [`Error::Diverged`].
    pub async fn replay(&self, trace: impl AsRef<Path>, options: AgentOptions) -> Result<Finished> {
        let path = trace.as_ref().to_owned();
        let home = self.home.clone();
        let player = blocking(move || Player::open(&path, || Trust::of(home.folders()))).await?;
        player.expect_plugin(false)?;
        let task = player.task().to_owned();
        self.drive(Backend::replay(player), &task, &options).await
    }

    async fn prepare<Guard>(
        name: String,
        bytes: Bytes,
        home: &Home,
        options: &AgentOptions,
        compiling: impl FnOnce() -> Guard,
    ) -> Result<Self> {
        let engine = engine::new()?;
        let linker = store::linker(&engine).map_err(Error::unavailable)?;
        let invalid = |what: &str, error: wasmtime::Error| {
            Error::InvalidAgent(format!("{name} {what}: {error:#}"))
        };
        let slot = Slot::new(home, &engine, &bytes);
        let component = match slot.load() {
            Some(component) => component,
            None => {
                let shown = name.clone();
                let bytes = blocking(move || check_world(&shown, &bytes).map(|()| bytes)).await?;
                let _progress = compiling();
                slot.fill(name.clone(), bytes, Limits::new(Role::Agent, options)).await?
            }
        };
        let linked =
            linker.instantiate_pre(&component).map_err(|error| invalid(NOT_OFFERED, error))?;
        let linked = AgentPre::new(linked).map_err(|error| invalid(NOT_AN_AGENT, error))?;
        Ok(Self { linked, home: home.clone(), ticker: Ticker::new(&engine) })
    }

    async fn drive(
        &self,
        backend: Backend,
        task: &str,
        options: &AgentOptions,
    ) -> Result<Finished> {
        let limits = Limits::new(Role::Agent, options);
        let printed = Printed::new(options, &limits);
        let wasi = store::bare_wasi(&printed).build();
        let mut store =
            store::new(self.linked.engine(), backend, wasi, &printed, Reach::default(), &limits);
        let run = async {
            let instance = self.linked.instance_pre().instantiate_async(&mut store).await?;
            let agent = crate::bindings::Agent::new(&mut store, &instance).map_err(|error| {
                Error::InvalidAgent(format!("the agent {NOT_AN_AGENT}: {error:#}"))
            })?;
            agent.call_run(&mut store, task).await
        };
        let returned = limits.timed(&self.ticker, run).await;
        let (last_words, (printed, dropped_bytes)) = (printed.last_words(), printed.finish());
        let result =
            returned?.map_err(|error| crash::explain(error, &last_words, store.data(), &limits))?;
        store.data().backend().finish(&result)?;
        Ok(Finished { result, printed, dropped_bytes })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").finish_non_exhaustive()
    }
}

const NOT_AN_AGENT: &str = "does not export `run: func(task: string) -> result<string, string>`";
const NOT_OFFERED: &str = "needs an import that this release of Runyard does not offer";

/// Refuses, before any compiling, what is plainly no agent. The linker has the last word.
fn check_world(name: &str, bytes: &[u8]) -> Result<()> {
    crate::inspect::check_cost(name, bytes)?;
    let Ok(Description { imports, tools, .. }) = Description::read(bytes) else {
        return Ok(());
    };
    let unserved: Vec<_> =
        imports.iter().filter(|it| !it.is_for_agents()).map(|it| &*it.name).collect();
    if !unserved.is_empty() {
        return Err(Error::InvalidAgent(format!("{name} {NOT_OFFERED}: {}", unserved.join(", "))));
    }
    if !tools.iter().any(|tool| tool.interface.is_none() && tool.function.name == "run") {
        return Err(Error::InvalidAgent(format!("{name} {NOT_AN_AGENT}. Use it as a plugin")));
    }
    Ok(())
}
