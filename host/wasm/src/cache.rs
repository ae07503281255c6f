//! Compiled components, kept in Runyard's cache.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::Write,
};

use runyard_sandbox::Home;
use runyard_state::OwnPath;
use wasmtime::{Engine, component::Component};

/// The place of one component, as one version and configuration of wasmtime compiles it.
pub(crate) struct Slot {
    folder: OwnPath,
    name: String,
}

impl Slot {
    pub fn new(home: &Home, engine: &Engine, bytes: &[u8]) -> Self {
        let mut compiler = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut compiler);
        let name = format!("{}-{:016x}.cwasm", blake3::hash(bytes), compiler.finish());
        Self { folder: home.folders().cache().join("components"), name }
    }

    /// The compiled component, unless it is missing or wasmtime refuses it.
    #[expect(unsafe_code, reason = "wasmtime has no safe way to load compiled code")]
    pub fn load(&self, engine: &Engine) -> Option<Component> {
        let path = self.folder.join(&self.name);
        // SAFETY: the file must be wasmtime's own output, and must not change while it is mapped.
        // Only `store` writes here, whole files by rename. `Home`'s cache is private to the user,
        // and no sandbox may mount it.
        unsafe { Component::deserialize_file(engine, path) }.ok()
    }

    /// Keeps a compiled component. A cache that cannot be written only costs time.
    pub fn store(&self, component: &Component) {
        if let Err(error) = self.write(component) {
            tracing::warn!("cannot cache a component in {}: {error:#}", self.folder.display());
        }
    }

    fn write(&self, component: &Component) -> wasmtime::Result<()> {
        self.folder.make_folder()?;
        let mut file = self.folder.draft_file()?;
        file.write_all(&component.serialize()?)?;
        // After a power cut, a name must not lead to half of its machine code.
        file.as_file().sync_all()?;
        file.persist(self.folder.join(&self.name))?;
        Ok(())
    }
}
