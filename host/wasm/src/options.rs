//! How an agent is run.

use std::{fmt, path::PathBuf, sync::Arc};

use serde::Deserialize;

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
            .finish_non_exhaustive()
    }
}
