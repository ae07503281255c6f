//! wasmtime as Runyard sets it up, with the clock that makes guests yield.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use runyard_state::lock;
use wasmtime::{Config, Engine};

use crate::{Error, Result};

/// How long a guest computes before it yields to the runtime.
const TICK: Duration = Duration::from_millis(20);

pub(crate) fn new() -> Result<Engine> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    config.wasm_component_model_map(true).wasm_component_model_fixed_length_lists(true);
    // A trace must replay on another processor.
    config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
    Engine::new(&config).map_err(Error::unavailable)
}

/// Advances an engine's epoch while a guest runs. That takes a thread, as a task could be waiting
/// for the very thread that the guest holds. One thread serves a whole burst of short calls.
#[derive(Clone)]
pub(crate) struct Ticker(Arc<(Engine, Mutex<Demand>)>);

#[derive(Default)]
struct Demand {
    guests: usize,
    was_used: bool,
    has_thread: bool,
}

/// Keeps a [`Ticker`] going.
pub(crate) struct Ticking<'a>(&'a Mutex<Demand>);

impl Ticker {
    pub fn new(engine: &Engine) -> Self {
        Self(Arc::new((engine.clone(), Mutex::default())))
    }

    pub fn start(&self) -> Result<Ticking<'_>> {
        let mut demand = lock(&self.0.1);
        if !demand.has_thread {
            let ticker = self.clone();
            let thread = thread::Builder::new().name("runyard-epoch".into());
            thread.spawn(move || ticker.tick_until_idle()).map_err(Error::unavailable)?;
        }
        *demand = Demand { guests: demand.guests + 1, was_used: true, has_thread: true };
        Ok(Ticking(&self.0.1))
    }

    fn tick_until_idle(&self) {
        let (engine, demand) = &*self.0;
        loop {
            thread::sleep(TICK);
            engine.increment_epoch();
            let mut demand = lock(demand);
            if !std::mem::take(&mut demand.was_used) && demand.guests == 0 {
                demand.has_thread = false;
                return;
            }
        }
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        lock(self.0).guests -= 1;
    }
}
