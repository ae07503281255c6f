//! Loading an agent and running it.

use std::{borrow::Cow, fmt, path::Path};

use runyard_sandbox::{Home, Sandbox};
use runyard_state::Trust;
use serde::{Serialize, Serializer, ser::SerializeMap};
use wasmtime::{Config, Engine, Trap, WasmBacktrace, component::Component};
use wasmtime_wasi::I32Exit;

use crate::{
    AgentOptions, Error, Result,
    backend::Backend,
    bindings::AgentPre,
    cache::Slot,
    limits,
    printed::Printed,
    source,
    store::{self, Guest},
    trace::{Player, Recorder},
};

/// How many frames of a crashed agent's stack are named.
const FRAMES: usize = 8;

/// A compiled agent. Clones are cheap, and any number of runs may go on at once.
#[derive(Clone)]
pub struct Agent {
    linked: AgentPre<Guest>,
    home: Home,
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
        let source = source.as_ref().to_owned();
        let name = source.display().to_string();
        let known = home.clone();
        let bytes = blocking(move || source::read(&source, || Trust::of(known.folders()))).await?;
        Self::prepare(name, bytes, home, compiling).await
    }

    /// Loads a component from memory, through the same cache.
    pub async fn from_bytes(bytes: impl Into<Vec<u8>>, home: &Home) -> Result<Self> {
        let (name, bytes) = ("the agent", bytes.into());
        source::check(name, &bytes)?;
        Self::prepare(name.into(), bytes.into(), home, || ()).await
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
        let backend = Backend::Live { sandbox: sandbox.clone(), recorder: recorder.transpose()? };
        self.drive(backend, task, &options).await
    }

    /// Runs the agent on the task of a trace, which answers its calls in place of a sandbox. The
    /// first call that is not the trace's, or another result, is [`Error::Diverged`].
    pub async fn replay(&self, trace: impl AsRef<Path>, options: AgentOptions) -> Result<Finished> {
        let path = trace.as_ref().to_owned();
        let home = self.home.clone();
        let player = blocking(move || Player::open(&path, || Trust::of(home.folders()))).await?;
        let task = player.task().to_owned();
        self.drive(Backend::Replay(player), &task, &options).await
    }

    async fn prepare<Guard>(
        name: String,
        bytes: Cow<'static, [u8]>,
        home: &Home,
        compiling: impl FnOnce() -> Guard,
    ) -> Result<Self> {
        let engine = engine()?;
        let linker = store::linker(&engine).map_err(Error::unavailable)?;
        let invalid = |what: &str, error: wasmtime::Error| {
            Error::InvalidAgent(format!("{name} {what}: {error:#}"))
        };
        let slot = Slot::new(home, &engine, &bytes);
        let component = match slot.load(&engine) {
            Some(component) => component,
            None => {
                let _progress = compiling();
                let compile = move || {
                    Ok(Component::from_binary(&engine, &bytes).inspect(|done| slot.store(done)))
                };
                blocking(compile).await?.map_err(|error| invalid("does not compile", error))?
            }
        };
        let linked = linker.instantiate_pre(&component).map_err(|error| {
            invalid("needs an import that this release of Runyard does not offer", error)
        })?;
        let linked = AgentPre::new(linked).map_err(|error| invalid(NOT_AN_AGENT, error))?;
        Ok(Self { linked, home: home.clone() })
    }

    async fn drive(
        &self,
        backend: Backend,
        task: &str,
        options: &AgentOptions,
    ) -> Result<Finished> {
        let printed = Printed::new(options);
        let engine = self.linked.engine();
        let mut store = store::new(engine, backend, &printed, options);
        let run = async {
            let instance = self.linked.instance_pre().instantiate_async(&mut store).await?;
            let agent = crate::bindings::Agent::new(&mut store, &instance).map_err(|error| {
                Error::InvalidAgent(format!("the agent {NOT_AN_AGENT}: {error:#}"))
            })?;
            agent.call_run(&mut store, task).await
        };
        let returned = limits::timed(engine, options, run).await;
        let (printed, dropped_bytes) = printed.finish();
        let result = returned?.map_err(|error| explain(error, &printed, options))?;
        store.data_mut().backend().finish(&result)?;
        Ok(Finished { result, printed, dropped_bytes })
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent").finish_non_exhaustive()
    }
}

const NOT_AN_AGENT: &str = "does not export `run: func(task: string) -> result<string, string>`";

fn engine() -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // A trace must replay on another processor.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    Engine::new(&config).map_err(Error::unavailable)
}

/// Why a guest stopped, in plain words.
fn explain(error: wasmtime::Error, printed: &str, options: &AgentOptions) -> Error {
    let error = match error.downcast::<Error>() {
        Ok(own) => return own,
        Err(error) => error,
    };
    if let Some(error) = limits::out_of_handles(&error, options) {
        return error;
    }
    let mut message = match (error.downcast_ref::<I32Exit>(), error.downcast_ref::<Trap>()) {
        (Some(I32Exit(code)), _) => format!("the agent exited with code {code} and no result"),
        (_, Some(Trap::UnreachableCodeReached)) => {
            "the agent crashed: it panicked or aborted".into()
        }
        _ => format!("the agent crashed: {}", error.root_cause()),
    };
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    for function in frames.iter().filter_map(|frame| frame.func_name()).take(FRAMES) {
        message += &format!("\n    in {function:.200}");
    }
    // A panic's message or a traceback comes last. With `on_print` the user has seen it.
    if options.on_print.is_none() && !printed.trim().is_empty() {
        let start = printed.ceil_char_boundary(printed.len().saturating_sub(2000));
        message += &format!("\nIt last printed:\n{}", printed[start..].trim_end());
    }
    Error::Trapped(message)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unavailable)?
}
