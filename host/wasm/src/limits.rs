//! The bounds on a guest's memory, time and handles.

use std::{
    future::poll_fn,
    pin::pin,
    task::Poll,
    time::{Duration, Instant},
};

use runyard_component::OverBudget;
use runyard_contract::Hint;
use wasmtime::{ResourceLimiter, component::ResourceTableError};

use crate::{AgentOptions, Error, Result, engine::Ticker};

/// What a component is run as, which decides how messages speak of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Agent,
    Plugin,
}

impl Role {
    pub fn noun(self) -> &'static str {
        if self == Self::Agent { "agent" } else { "plugin" }
    }

    fn exceeded(self, what: String, option: &'static str) -> Error {
        let hint = if self == Self::Agent { Hint::agent(option) } else { Hint::plugin(option) };
        Error::LimitExceeded(format!("{what}. Raise it with {hint}"))
    }
}

/// The limits in force. One that is off has a value that nothing reaches.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub role: Role,
    pub time: Duration,
    compute: Duration,
    pub memory: usize,
    pub handles: usize,
    pub printed: usize,
    pub compile_time: Duration,
    pub compile_memory: u64,
}

impl Limits {
    pub fn new(role: Role, options: &AgentOptions) -> Self {
        let limit = |given: Option<u64>, default| match given.unwrap_or(default) {
            0 => u64::MAX,
            limit => limit,
        };
        let size = |given, default| limit(given, default).try_into().unwrap_or(usize::MAX);
        Self {
            role,
            time: Duration::from_millis(limit(options.timeout_ms, 0)),
            compute: Duration::from_millis(limit(options.max_compute_ms, 120_000)),
            memory: size(options.max_memory, 256 << 20),
            handles: size(options.max_handles, 10_000),
            printed: size(options.max_printed, 500 << 10),
            compile_time: Duration::from_millis(limit(options.compile_timeout_ms, 600_000)),
            compile_memory: limit(options.compile_memory, 4 << 30),
        }
    }

    /// Runs a guest within its two time limits.
    pub async fn timed<T>(&self, ticker: &Ticker, run: impl Future<Output = T>) -> Result<T> {
        let _ticking = ticker.start()?;
        let mut run = pin!(run);
        let (began, mut computed) = (Instant::now(), Duration::ZERO);
        // A guest that waits on a call is not polled, and one that computes yields at every tick. So
        // the time spent in `poll` is the guest's own.
        let metered = poll_fn(|context| {
            let start = Instant::now();
            // Nothing may run that was approved or answered too late.
            if start - began > self.time {
                return Poll::Ready(Err(self.ran_too_long()));
            }
            let poll = run.as_mut().poll(context);
            computed += start.elapsed();
            if poll.is_pending() && computed > self.compute {
                return Poll::Ready(Err(self.late("computed", self.compute, "max_compute_ms")));
            }
            poll.map(Ok)
        });
        let timed = tokio::time::timeout(self.time, metered).await;
        timed.map_err(|_| self.ran_too_long())?
    }

    pub fn ran_too_long(&self) -> Error {
        self.late("ran", self.time, "timeout_ms")
    }

    fn late(&self, verb: &str, limit: Duration, option: &'static str) -> Error {
        let (noun, seconds) = (self.role.noun(), limit.as_secs_f64());
        let what = format!("the {noun} {verb} for more than its limit of {seconds} s");
        self.role.exceeded(what, option)
    }

    /// The error to report, if a full table of handles is what stopped the guest.
    pub fn out_of_handles(&self, error: &wasmtime::Error) -> Option<Error> {
        matches!(error.downcast_ref(), Some(ResourceTableError::Full)).then(|| {
            Error::LimitExceeded(format!(
                "the {} passed its limit of {} handles. It must drop those that it is done with",
                self.role.noun(),
                self.handles
            ))
        })
    }

    /// The error to report, if a plugin's values were too large to pass to the host.
    pub fn too_much_data(&self, error: &wasmtime::Error) -> Option<Error> {
        // wasmtime does not export the type of this error.
        let is_out_of_fuel = error.root_cause().to_string().starts_with("too much data is being");
        (self.role == Role::Plugin && (is_out_of_fuel || error.is::<OverBudget>())).then(|| {
            let size = self.memory as f64 / f64::from(1 << 20);
            let what = format!("the plugin's values are too large for its limit of {size} MiB");
            self.role.exceeded(what, "max_memory")
        })
    }

    pub fn compiled_too_long(&self, name: &str) -> Error {
        let seconds = self.compile_time.as_secs_f64();
        let what = format!("compiling {name} took more than its limit of {seconds} s");
        self.role.exceeded(what, "compile_timeout_ms")
    }

    pub fn compiled_too_large(&self, name: &str) -> Error {
        let size = self.compile_memory as f64 / f64::from(1 << 20);
        let what = format!("the compiler died on {name}, as it does past its limit of {size} MiB");
        self.role.exceeded(what, "compile_memory")
    }
}

/// A number of bytes that a guest may take. Passing it stops the guest.
pub(crate) struct Budget {
    what: &'static str,
    used: usize,
    pub limit: usize,
    role: Role,
}

impl Budget {
    pub fn new(what: &'static str, limits: &Limits) -> Self {
        Self { what, used: 0, limit: limits.memory, role: limits.role }
    }

    pub fn take(&mut self, bytes: usize) -> Result<()> {
        match self.used.checked_add(bytes).filter(|&used| used <= self.limit) {
            Some(used) => {
                self.used = used;
                Ok(())
            }
            None => {
                let (noun, size) = (self.role.noun(), self.limit as f64 / f64::from(1 << 20));
                let what = format!("the {noun} passed its limit of {size} MiB {}", self.what);
                Err(self.role.exceeded(what, "max_memory"))
            }
        }
    }

    pub fn give_back(&mut self, bytes: usize) {
        self.used = self.used.saturating_sub(bytes);
    }

    fn grow(&mut self, growth: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        // Growth past the guest's own maximum fails by the rules of Wasm, and takes nothing.
        let possible = maximum.is_none_or(|maximum| desired <= maximum);
        if possible {
            self.take(growth)?;
        }
        Ok(possible)
    }
}

// wasmtime's own `StoreLimits` bounds each memory apart, and a guest may have many.
impl ResourceLimiter for Budget {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.grow(desired.saturating_sub(current), desired, maximum)?)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        let growth = desired.saturating_sub(current).saturating_mul(size_of::<usize>());
        Ok(self.grow(growth, desired, maximum)?)
    }

    // Each memory reserves gigabytes of the host's address space, however small it is.
    fn memories(&self) -> usize {
        64
    }
}
