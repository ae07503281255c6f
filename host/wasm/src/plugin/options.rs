//! How a plugin is loaded.

use std::{collections::BTreeMap, fmt, sync::Arc};

use runyard_contract::Hint;
use runyard_sandbox::{Code, Sandbox, call::Interface};
use serde::Deserialize;
use wasmtime::component::Linker;

use crate::{AgentOptions, Grant, Guest, Host, Result, wasi::Reach};

pub(super) type Hook = Arc<dyn Fn(&mut Linker<Guest>) -> wasmtime::Result<()> + Send + Sync>;

/// What a plugin is given. By default that is nothing but clocks, random numbers and its output.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PluginOptions {
    /// What messages and tools' names call it: the file's stem.
    pub name: Option<String>,
    /// What it may reach.
    pub grants: Vec<Grant>,
    /// What it reads through `wasi:config`.
    pub config: BTreeMap<String, String>,
    /// The limits that an agent has, of which those on time and printing hold for each call. With
    /// `record`, all its calls go to a trace.
    pub limits: AgentOptions,
    #[serde(skip)]
    pub(super) hosts: BTreeMap<String, Arc<dyn Host>>,
    #[serde(skip)]
    pub(super) hooks: Vec<(String, Hook)>,
    #[serde(skip)]
    pub(super) on_compile: Option<Arc<dyn Fn() -> Box<dyn Send> + Send + Sync>>,
}

impl PluginOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets [`name`](#structfield.name).
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Adds to [`grants`](#structfield.grants).
    #[must_use]
    pub fn grant(mut self, grant: impl Into<Grant>) -> Self {
        self.grants.push(grant.into());
        self
    }

    /// Adds to [`config`](#structfield.config).
    #[must_use]
    pub fn config(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.insert(key.into(), value.into());
        self
    }

    /// Sets [`limits`](#structfield.limits).
    #[must_use]
    pub fn limits(self, limits: AgentOptions) -> Self {
        Self { limits, ..self }
    }

    /// Has `host` serve the import of this name, which may be given without its version.
    #[must_use]
    pub fn import(mut self, name: impl Into<String>, host: impl Host + 'static) -> Self {
        self.hosts.insert(name.into(), Arc::new(host));
        self
    }

    /// Has `define` add the import of this name to wasmtime's linker, with its own typed functions
    /// or generated bindings. A trace does not have these calls, so a replay needs the hook too.
    #[must_use]
    pub fn link(
        mut self,
        name: impl Into<String>,
        define: impl Fn(&mut Linker<Guest>) -> wasmtime::Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.hooks.push((name.into(), Arc::new(define)));
        self
    }

    /// Calls `compiling` if the plugin must be compiled, which takes seconds for a Python or
    /// JavaScript one. What that returns is dropped when the work is done.
    #[must_use]
    pub fn on_compile<Guard: Send + 'static>(
        self,
        compiling: impl Fn() -> Guard + Send + Sync + 'static,
    ) -> Self {
        Self { on_compile: Some(Arc::new(move || Box::new(compiling()))), ..self }
    }

    /// The handle and the WASI that the grants leave a plugin. It never has more than `sandbox`.
    pub(super) fn confine(&self, sandbox: Option<&Sandbox>) -> Result<(Option<Sandbox>, Reach)> {
        let has = |wanted: Grant| self.grants.iter().any(|grant| grant.implies(wanted));
        let refuse = |code, message| Err(runyard_sandbox::Error::new(code, message).into());
        if let Some(option) = self.limits.for_agents_alone() {
            return refuse(Code::InvalidInput, format!("`{option}` is not a limit of a plugin"));
        }
        for &grant in &self.grants {
            let Some(sandbox) = sandbox else {
                return refuse(Code::InvalidInput, format!("the grant `{grant}` needs a sandbox"));
            };
            // The network policy is all that bounds HTTP. Runs can reach the files.
            let sources = match grant {
                Grant::Interface(interface) => vec![interface],
                Grant::WasiHttp => continue,
                _ => vec![Interface::Files, Interface::Process],
            };
            if !sources.iter().any(|interface| sandbox.is_granted(*interface)) {
                let message = format!("a plugin cannot have `{grant}`: its sandbox lacks that");
                return refuse(Code::Denied, message);
            }
        }
        if has(Interface::Interpreter.into()) && !has(Interface::Process.into()) {
            let hint = Hint::plugin("grants").including(Interface::Process);
            let message = format!("`interpreter` runs any code, so it needs {hint} too");
            return refuse(Code::InvalidInput, message);
        }
        let denied = Interface::ALL.iter().copied().filter(|interface| !has((*interface).into()));
        let (read, write, http) =
            (has(Grant::WasiRead), has(Grant::WasiWrite), has(Grant::WasiHttp));
        Ok((
            sandbox.map(|sandbox| sandbox.denying(denied).for_guest()),
            Reach { read, write, http },
        ))
    }
}

impl fmt::Debug for PluginOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PluginOptions")
            .field("name", &self.name)
            .field("grants", &self.grants)
            .field("config", &self.config.keys())
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
