//! Adding Runyard to a linker and store of one's own.

use std::fmt;

use runyard_sandbox::{Sandbox, call::Call};
use runyard_trace::Answer;
use wasmtime::component::{HasData, Linker, ResourceTable};

use crate::{
    AgentOptions, Result,
    backend::Backend,
    bindings,
    limits::{Budget, Limits, Role},
    printed::LAST_WORDS,
};

/// Runyard's part of a store's data: the sandbox that answers one guest's calls.
pub struct RunyardCtx {
    pub(crate) backend: Backend,
    /// The options and results that the host holds behind the guest's handles.
    pub(crate) held: Budget,
    /// The message of the guest's last call, if that was `log.info`, granted or not.
    pub(crate) just_logged: Option<String>,
}

impl RunyardCtx {
    /// Has `sandbox` answer the guest, with that handle's grants, observers and model.
    pub fn new(sandbox: Sandbox) -> Self {
        let limits = Limits::new(Role::Agent, &AgentOptions::new());
        Self::with_backend(Backend::live(Some(sandbox.for_guest()), None), &limits)
    }

    pub(crate) fn with_backend(backend: Backend, limits: &Limits) -> Self {
        Self { backend, held: Budget::new("behind its handles", limits), just_logged: None }
    }

    pub(crate) async fn call(&mut self, call: Call) -> Result<Answer> {
        self.just_logged = match &call {
            Call::LogInfo { message } => Some(format!("{message:.LAST_WORDS$}")),
            _ => None,
        };
        self.backend.call(call).await
    }
}

impl fmt::Debug for RunyardCtx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunyardCtx").finish_non_exhaustive()
    }
}

/// What Runyard borrows from a store's data during a call.
pub struct RunyardCtxView<'a> {
    /// Runyard's own state.
    pub ctx: &'a mut RunyardCtx,
    /// The store's table of handles, which may be shared with WASI.
    pub table: &'a mut ResourceTable,
}

/// The data of a store whose guest imports `runyard:sandbox`.
pub trait RunyardView: Send {
    /// Lends Runyard its part.
    fn runyard(&mut self) -> RunyardCtxView<'_>;
}

/// Adds every interface of `runyard:sandbox` to `linker`. The guest must be called with wasmtime's
/// async methods, on tokio. WASI, and the limits on the guest's memory and time, are the caller's.
pub fn add_to_linker<T: RunyardView + 'static>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    struct Runyard;

    impl HasData for Runyard {
        type Data<'a> = RunyardCtxView<'a>;
    }

    bindings::Agent::add_to_linker::<T, Runyard>(linker, T::runyard)
}
