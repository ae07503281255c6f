//! Loading an agent and running it.

use std::{fmt, path::Path, sync::Arc};

use runyard_component::CONFIG_IMPORTS;
use runyard_contract::Hint;
use runyard_sandbox::{Home, Sandbox};
use runyard_state::Trust;
use runyard_trace::{Recorder, Resumed, Run};

use crate::{
    AgentEvent, AgentOptions, Description, Error, Finished, Result,
    backend::Backend,
    bindings::AgentPre,
    blocking,
    compile::Slot,
    crash,
    engine::{self, Ticker},
    events::Watcher,
    limits::{Limits, Role},
    printed::Printed,
    source::{self, Bytes},
    store::{self, Guest},
    wasi::{self, Reach},
};

/// A compiled agent. Clones are cheap, and any number of runs may go on at once.
#[derive(Clone)]
pub struct Agent {
    /// A built-in agent's name, or the path that was given.
    name: Arc<str>,
    build: blake3::Hash,
    linked: AgentPre<Guest>,
    home: Home,
    ticker: Ticker,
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
        let mut sandbox = sandbox.for_guest();
        if options.on_event.is_some() || options.approve.is_some() {
            let (on_event, approve) = (options.on_event.clone(), options.approve.clone());
            sandbox = sandbox.with_listener(Arc::new(Watcher { on_event, approve }));
        }
        let path = match (&options.record, &options.resume) {
            (None, None) => {
                return self.drive(Backend::live(Some(sandbox), None), task, &options).await;
            }
            (Some(path), None) => path,
            (None, Some(path)) => {
                return Box::pin(self.resume(path, sandbox, task, &options)).await;
            }
            (Some(_), Some(_)) => {
                let [record, resume] = ["record", "resume"].map(Hint::agent);
                let message = format!("{resume} adds to its own trace. Leave out {record}");
                return Err(runyard_sandbox::Error::invalid(message).into());
            }
        };
        let recorder = Recorder::new(sandbox.trust(), path, &self.header(&sandbox, task))?;
        let backend = Backend::live(Some(recorder.listen_to(&sandbox)), Some(recorder));
        self.drive(backend, task, &options).await
    }

    /// Runs the agent on the task of a trace, which answers its calls in place of a sandbox. The
    /// first call that is not the trace's, or another result, is [`Error::Diverged`].
    ///
    /// For a trace of an earlier release, a built-in agent runs as it was then.
    pub async fn replay(&self, trace: impl AsRef<Path>, options: AgentOptions) -> Result<Finished> {
        let player = source::trace(trace.as_ref(), &self.home).await?;
        player.expect_plugin(false)?;
        let agent = match source::released_build(&self.name, &player) {
            Some(released) => Self::load_within(released, &self.home, &options, || ()).await?,
            None => self.clone(),
        };
        let (task, maker) = (player.task().to_owned(), player.other_maker(&agent.build.to_hex()));
        agent.drive(Backend::replay(player), &task, &options).await.map_err(blame(maker))
    }

    async fn resume(
        &self,
        path: &Path,
        sandbox: Sandbox,
        task: &str,
        options: &AgentOptions,
    ) -> Result<Finished> {
        let (path, run) = (path.to_owned(), self.header(&sandbox, task));
        let resumed = blocking(move || Ok(Resumed::open(&path, &run, &sandbox)?)).await?;
        let (task, maker) = (resumed.task(), resumed.other_maker(&self.build.to_hex()));
        options.tell(|| AgentEvent::Resumed { calls: resumed.recorded_calls() });
        self.drive(Backend::Resumed(resumed.into()), &task, options).await.map_err(blame(maker))
    }

    fn header(&self, sandbox: &Sandbox, task: &str) -> Run {
        let agent = self.name.rsplit('/').next().unwrap_or_default().into();
        let (build, workspace) = (self.build.to_string(), sandbox.info().workspace);
        Run { task: task.into(), agent, build, workspace }
    }

    async fn prepare<Guard>(
        name: String,
        bytes: Bytes,
        home: &Home,
        options: &AgentOptions,
        compiling: impl FnOnce() -> Guard,
    ) -> Result<Self> {
        let engine = engine::new()?;
        let mut linker = store::linker(&engine).map_err(Error::unavailable)?;
        let invalid = |what: &str, error: wasmtime::Error| {
            Error::InvalidAgent(format!("{name} {what}: {error:#}"))
        };
        let slot = Slot::new(home, &engine, &bytes);
        let build = slot.build;
        let component = match slot.load() {
            Some(component) => component,
            None => {
                let shown = name.clone();
                let bytes = blocking(move || check_world(&shown, &bytes).map(|()| bytes)).await?;
                let _progress = compiling();
                slot.fill(name.clone(), bytes, Limits::new(Role::Agent, options)).await?
            }
        };
        for (import, _) in component.component_type().imports(&engine) {
            if CONFIG_IMPORTS.contains(&import.split('@').next().unwrap_or_default()) {
                wasi::config::add_to_linker(&mut linker, import).map_err(Error::unavailable)?;
            }
        }
        let linked =
            linker.instantiate_pre(&component).map_err(|error| invalid(NOT_OFFERED, error))?;
        let linked = AgentPre::new(linked).map_err(|error| invalid(NOT_AN_AGENT, error))?;
        Ok(Self {
            name: name.into(),
            build,
            linked,
            home: home.clone(),
            ticker: Ticker::new(&engine),
        })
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
        store.data_mut().config = options.config.clone().into();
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
        let backend = store.into_data().backend().clone();
        let finished = Finished { usage: backend.finish(&result)?, result, printed, dropped_bytes };
        // This ends the requests that the agent left open, whose events must not come later.
        drop(backend);
        options.tell(|| AgentEvent::Finished(finished.clone()));
        Ok(finished)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").finish_non_exhaustive()
    }
}

/// Adds to a divergence that another agent made the trace.
fn blame(maker: Option<String>) -> impl FnOnce(Error) -> Error {
    |error| match (error, maker) {
        (Error::Diverged(how), Some(maker)) => {
            Error::Diverged(format!("{how}\nThe trace is of another component: a build of {maker}"))
        }
        (error, _) => error,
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
