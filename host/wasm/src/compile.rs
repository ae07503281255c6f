//! Compiling a component within limits, and keeping the result in Runyard's cache.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
};

use rayon::ThreadPoolBuilder;
use runyard_jail::{Bounds, Stopped, compute_in_fork};
use runyard_sandbox::Home;
use runyard_state::{Lock, OwnPath};
use wasmtime::{Engine, component::Component};

use crate::{Error, Result, blocking, limits::Limits, source::Bytes};

/// The place of one component, as one version and configuration of wasmtime compiles it.
pub(crate) struct Slot {
    engine: Engine,
    folder: OwnPath,
    file: OwnPath,
    /// The hash of the component.
    pub build: blake3::Hash,
}

impl Slot {
    pub fn new(home: &Home, engine: &Engine, bytes: &[u8]) -> Self {
        let mut compiler = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut compiler);
        let build = blake3::hash(bytes);
        let name = format!("{build}-{:016x}.cwasm", compiler.finish());
        let folder = home.folders().cache().join("components");
        Self { engine: engine.clone(), file: folder.join(name), folder, build }
    }

    /// The compiled component, unless it is missing or wasmtime refuses it.
    #[expect(unsafe_code, reason = "wasmtime has no safe way to load compiled code")]
    pub fn load(&self) -> Option<Component> {
        // SAFETY: the file must be wasmtime's own output, and must not change while it is mapped.
        // Only `write` writes here, whole files by rename. `Home`'s cache is private to the user,
        // and no sandbox may mount it.
        unsafe { Component::deserialize_file(&self.engine, &self.file) }.ok()
    }

    /// Compiles `bytes`, or waits for another program that is doing so. Dropping the future ends it.
    pub async fn fill(self, name: String, bytes: Bytes, limits: Limits) -> Result<Component> {
        // A cache that cannot be written only costs time.
        let _ = self.folder.make_folder();
        // The other program may be stopped. Then this one compiles too.
        let lock = self.file.with_extension("lock");
        let turn = tokio::time::timeout(limits.compile_time, Lock::acquire(&lock)).await;
        let (wanted, _wanting) = tokio::sync::oneshot::channel::<()>();
        blocking(move || {
            let _turn = turn;
            self.load().map_or_else(|| self.compile(&name, &bytes, &limits, &wanted), Ok)
        })
        .await
    }

    #[expect(unsafe_code, reason = "wasmtime has no safe way to load compiled code")]
    fn compile(
        &self,
        name: &str,
        bytes: &[u8],
        limits: &Limits,
        wanted: &tokio::sync::oneshot::Sender<()>,
    ) -> Result<Component> {
        let _span = tracing::info_span!("compile", name).entered();
        let bounds = Bounds { time: limits.compile_time, memory: limits.compile_memory };
        let output = compute_in_fork(bounds, || !wanted.is_closed(), || self.machine_code(bytes));
        let mut output = output.map_err(|stopped| match stopped {
            Stopped::Late => limits.compiled_too_long(name),
            Stopped::Died => limits.compiled_too_large(name),
            Stopped::Io(cause) => Error::unavailable(format!("cannot start the compiler: {cause}")),
        })?;
        if output.pop() != Some(true.into()) {
            let fault = String::from_utf8_lossy(&output);
            return Err(Error::InvalidAgent(format!("{name} does not compile: {fault}")));
        }
        if let Err(error) = self.write(&output) {
            tracing::warn!("cannot cache a component in {}: {error:#}", self.folder.display());
        }
        // SAFETY: these are the bytes that `precompile_component` returned for this engine.
        let in_memory = || unsafe { Component::deserialize(&self.engine, &output) };
        self.load().map_or_else(in_memory, Ok).map_err(Error::unavailable)
    }

    /// Runs in the fork. Returns the code or the compiler's message, and last a byte that says which.
    fn machine_code(&self, bytes: &[u8]) -> Vec<u8> {
        // The global pool's threads, if the embedder has started them, are not in the fork.
        // New ones' stacks count against the limit, so there may be room for none.
        let alone = |_| ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
        let pool = ThreadPoolBuilder::new().build().or_else(alone).map_err(wasmtime::Error::new);
        let code = pool.and_then(|pool| pool.install(|| self.engine.precompile_component(bytes)));
        let is_code = code.is_ok();
        let mut output = code.unwrap_or_else(|error| format!("{error:#}").into());
        output.push(is_code.into());
        output
    }

    fn write(&self, code: &[u8]) -> wasmtime::Result<()> {
        let mut file = self.folder.draft_file()?;
        file.write_all(code)?;
        // After a power cut, a name must not lead to half of its machine code.
        file.as_file().sync_all()?;
        file.persist(&self.file)?;
        Ok(())
    }
}
