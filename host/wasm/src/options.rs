//! How an agent is run.

use std::{collections::BTreeMap, fmt, path::PathBuf, sync::Arc};

use serde::Deserialize;

use crate::events::{AgentCall, AgentEvent, Approve, OnEvent};

/// Receives what an agent prints.
pub(crate) type OnPrint = Arc<dyn Fn(&str) + Send + Sync>;

/// How to run an agent. The limits bind the component itself, not the processes that it starts.
/// For every limit, 0 means none.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AgentOptions {
    /// The time for the whole run, calls included, in milliseconds: no limit.
    pub timeout_ms: Option<u64>,
    /// The time that the agent's own code may take, in milliseconds: 120 s.
    pub max_compute_ms: Option<u64>,
    /// The bytes in all its memories and tables: 256 MiB. Its handles may hold as many again.
    pub max_memory: Option<u64>,
    /// How many handles it may have at once: 10,000.
    pub max_handles: Option<u64>,
    /// How many bytes of what it prints are kept: 500 KiB.
    pub max_printed: Option<u64>,
    /// The time that compiling it may take, in milliseconds: 600 s.
    pub compile_timeout_ms: Option<u64>,
    /// The bytes that compiling it may take: 4 GiB.
    pub compile_memory: Option<u64>,
    /// The file to write a trace to.
    pub record: Option<PathBuf>,
    /// The trace of a stopped run, to go on from and to add to. If it is missing, the run begins.
    pub resume: Option<PathBuf>,
    /// What the agent reads through `wasi:config`.
    pub config: BTreeMap<String, String>,
    #[serde(skip)]
    pub(crate) on_event: Option<OnEvent>,
    #[serde(skip)]
    pub(crate) approve: Option<Approve>,
    #[serde(skip)]
    pub(crate) on_print: Option<OnPrint>,
}

macro_rules! setters {
    ($($field:ident)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(self, limit: u64) -> Self {
            Self { $field: Some(limit), ..self }
        }
    )*};
}

impl AgentOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    setters!(timeout_ms max_compute_ms max_memory max_handles max_printed);
    setters!(compile_timeout_ms compile_memory);

    /// Writes a trace to `path`, for [`Agent::replay`](crate::Agent::replay).
    #[must_use]
    pub fn record(self, path: impl Into<PathBuf>) -> Self {
        Self { record: Some(path.into()), ..self }
    }

    /// Goes on with the run whose trace is at `path`, or begins it if there is none. The trace
    /// answers what it has, and then grows. It must lie where no sandbox can write.
    #[must_use]
    pub fn resume(self, path: impl Into<PathBuf>) -> Self {
        Self { resume: Some(path.into()), ..self }
    }

    /// Adds a setting that the agent reads through `wasi:config`.
    #[must_use]
    pub fn config(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.insert(key.into(), value.into());
        self
    }

    /// Passes each event of the run to `watch`, which should not block.
    #[must_use]
    pub fn on_event(self, watch: impl Fn(AgentEvent) + Send + Sync + 'static) -> Self {
        Self { on_event: Some(Arc::new(watch)), ..self }
    }

    /// Has each call that the grants allow, but for `log.info`, wait for `check`. If that gives a
    /// reason, the call does not run, and the agent gets the reason in the error `denied`.
    #[must_use]
    pub fn approve<Verdict>(
        self,
        check: impl Fn(AgentCall) -> Verdict + Send + Sync + 'static,
    ) -> Self
    where
        Verdict: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self { approve: Some(Arc::new(move |call| Box::pin(check(call)))), ..self }
    }

    /// An option that is set, and that a plugin's limits would drop in silence.
    pub(crate) fn for_agents_alone(&self) -> Option<&'static str> {
        let set = [
            ("resume", self.resume.is_some()),
            ("config", !self.config.is_empty()),
            ("on_event", self.on_event.is_some()),
            ("approve", self.approve.is_some()),
        ];
        set.into_iter().find_map(|(option, is_set)| is_set.then_some(option))
    }

    pub(crate) fn tell(&self, event: impl FnOnce() -> AgentEvent) {
        if let Some(on_event) = &self.on_event {
            on_event(event());
        }
    }

    /// Passes each line that the agent prints to `show`, up to the cap. The text is not trusted.
    #[must_use]
    pub fn on_print(self, show: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_print: Some(Arc::new(show)), ..self }
    }
}

impl fmt::Debug for AgentOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentOptions")
            .field("timeout_ms", &self.timeout_ms)
            .field("max_compute_ms", &self.max_compute_ms)
            .field("max_memory", &self.max_memory)
            .field("max_handles", &self.max_handles)
            .field("max_printed", &self.max_printed)
            .field("compile_timeout_ms", &self.compile_timeout_ms)
            .field("compile_memory", &self.compile_memory)
            .field("record", &self.record)
            .field("resume", &self.resume)
            .field("config", &self.config.keys())
            .finish_non_exhaustive()
    }
}
