//! WASI's clocks and random numbers, passed through the backend so that a trace has them.

use runyard_sandbox::call::Bytes;
use serde::{Serialize, de::DeserializeOwned};
use wasmtime::{
    Result,
    component::{HasData, Linker, Resource, ResourceTable},
};
use wasmtime_wasi::{
    WasiCtx,
    clocks::WasiClocksCtxView,
    p2::{
        DynPollable,
        bindings::{
            clocks::{
                monotonic_clock,
                wall_clock::{self, Datetime},
            },
            random::{insecure, insecure_seed, random},
        },
    },
};

use crate::backend::Backend;

pub(crate) struct View<'a> {
    pub backend: &'a Backend,
    pub wasi: &'a mut WasiCtx,
    pub table: &'a mut ResourceTable,
    /// What keeps the monotonic clock from going back when recorded values run out.
    pub monotonic_offset: &'a mut u64,
}

/// Replaces those interfaces in a linker that allows shadowing.
pub(crate) fn add_to_linker<T: 'static>(
    linker: &mut Linker<T>,
    view: fn(&mut T) -> View<'_>,
) -> Result<()> {
    struct Readings;

    impl HasData for Readings {
        type Data<'a> = View<'a>;
    }

    wall_clock::add_to_linker::<T, Readings>(linker, view)?;
    monotonic_clock::add_to_linker::<T, Readings>(linker, view)?;
    random::add_to_linker::<T, Readings>(linker, view)?;
    insecure::add_to_linker::<T, Readings>(linker, view)?;
    insecure_seed::add_to_linker::<T, Readings>(linker, view)
}

impl View<'_> {
    fn clocks(&mut self) -> WasiClocksCtxView<'_> {
        WasiClocksCtxView { ctx: self.wasi.clocks(), table: self.table }
    }

    fn pass<T: Serialize + DeserializeOwned>(&mut self, source: &str, live: T) -> Result<T> {
        Ok(self.backend.reading(source, live, |_| true)?)
    }
}

// The resolutions are fixed, so that they are the same on the machine that replays.

impl wall_clock::Host for View<'_> {
    fn now(&mut self) -> Result<Datetime> {
        let live = wall_clock::Host::now(&mut self.clocks())?;
        let (seconds, nanoseconds) = self.pass("wall_clock", (live.seconds, live.nanoseconds))?;
        Ok(Datetime { seconds, nanoseconds })
    }

    fn resolution(&mut self) -> Result<Datetime> {
        Ok(Datetime { seconds: 0, nanoseconds: 1 })
    }
}

impl monotonic_clock::Host for View<'_> {
    fn now(&mut self) -> Result<u64> {
        let live = monotonic_clock::Host::now(&mut self.clocks())?;
        let now = self.pass("monotonic_clock", live.saturating_add(*self.monotonic_offset))?;
        *self.monotonic_offset = now.saturating_sub(live);
        Ok(now)
    }

    fn resolution(&mut self) -> Result<u64> {
        Ok(1)
    }

    fn subscribe_instant(&mut self, when: u64) -> Result<Resource<DynPollable>> {
        let now = monotonic_clock::Host::now(self)?;
        self.subscribe_duration(when.saturating_sub(now))
    }

    fn subscribe_duration(&mut self, nanoseconds: u64) -> Result<Resource<DynPollable>> {
        self.clocks().subscribe_duration(nanoseconds)
    }
}

impl random::Host for View<'_> {
    fn get_random_bytes(&mut self, length: u64) -> Result<Vec<u8>> {
        let live = Bytes(self.wasi.random().get_random_bytes(length)?);
        Ok(self.backend.reading("random_bytes", live, |bytes| bytes.len() as u64 == length)?.0)
    }

    fn get_random_u64(&mut self) -> Result<u64> {
        let live = self.wasi.random().get_random_u64()?;
        self.pass("random_u64", live)
    }
}

impl insecure::Host for View<'_> {
    fn get_insecure_random_bytes(&mut self, length: u64) -> Result<Vec<u8>> {
        random::Host::get_random_bytes(self, length)
    }

    fn get_insecure_random_u64(&mut self) -> Result<u64> {
        random::Host::get_random_u64(self)
    }
}

impl insecure_seed::Host for View<'_> {
    fn insecure_seed(&mut self) -> Result<(u64, u64)> {
        let live = self.wasi.random().insecure_seed()?;
        self.pass("random_seed", live)
    }
}
