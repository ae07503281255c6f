//! Linking what a plugin imports, and passing its calls to the embedder's hosts.

use std::{collections::HashSet, sync::Arc};

use runyard_component::{
    CONFIG_IMPORTS, LOGGING_IMPORT, Lifter, Lowerer, Mismatch, Spelling, Types,
};
use runyard_contract::Hint;
use serde_json::json;
use wasmtime::{
    AsContextMut, StoreContextMut,
    component::{Linker, ResourceType, Val},
};
use wit_parser::{Function, FunctionKind, TypeId};

use super::PluginOptions;
use crate::{
    CallKind, Description, Error, Guest, Host, HostCall, HostError, Import, Result, Value,
    backend::Backend, host::Ending, store, wasi,
};

/// Who serves each import that Runyard does not.
pub(super) struct Plan<'a> {
    description: &'a Description,
    options: &'a PluginOptions,
    served: Vec<(&'a Import, Server)>,
    /// The resources that hosts implement.
    pub hosted: Arc<HashSet<TypeId>>,
}

/// A host with the name that it was given. In a replay the trace stands in for it.
#[derive(Clone)]
struct Server {
    target: String,
    host: Option<Arc<dyn Host>>,
}

impl<'a> Plan<'a> {
    /// Fails with the name of every import that nobody serves.
    pub fn new(
        name: &str,
        description: &'a Description,
        options: &'a PluginOptions,
        is_replay: bool,
    ) -> Result<Self> {
        let (mut served, mut unserved) = (Vec::new(), Vec::new());
        for import in &description.imports {
            let is_named = |given: &str| given == import.name || given == import.stem();
            match options.hosts.iter().rfind(|(given, _)| is_named(given)) {
                Some((target, host)) => served
                    .push((import, Server { target: target.clone(), host: Some(host.clone()) })),
                None if import.built_in || options.hooks.iter().any(|hook| is_named(&hook.0)) => {}
                None if is_replay => {
                    served.push((import, Server { target: import.name.clone(), host: None }))
                }
                None => unserved.push(import.name.as_str()),
            }
        }
        if !unserved.is_empty() {
            return Err(Error::InvalidAgent(format!(
                "{name} imports what Runyard does not offer: {}. Serve that with {}",
                unserved.join(", "),
                Hint::plugin("imports")
            )));
        }
        let resources = served.iter().flat_map(|(import, _)| &import.items.resources);
        let hosted = Arc::new(resources.map(|(_, id)| *id).collect());
        Ok(Self { description, options, served, hosted })
    }

    /// All that this plugin imports. `linker` is a [`store::basic_linker`].
    pub fn complete(&self, mut linker: Linker<Guest>) -> wasmtime::Result<Linker<Guest>> {
        let is_basic =
            |import: &Import| store::BASIC_PACKAGES.iter().any(|it| import.name.starts_with(it));
        if !self.description.imports.iter().filter(|import| import.built_in).all(is_basic) {
            linker = store::linker(linker.engine())?;
            wasi::filesystem::add_to_linker(&mut linker)?;
        }
        if self.description.imports.iter().any(|import| import.name.starts_with("wasi:http/")) {
            wasi::http::add_to_linker(&mut linker, Guest::waits)?;
        }
        for import in &self.description.imports {
            if import.stem() == LOGGING_IMPORT {
                wasi::logging::add_to_linker(&mut linker, &import.name)?;
            } else if CONFIG_IMPORTS.contains(&import.stem()) {
                wasi::config::add_to_linker(&mut linker, &import.name)?;
            }
        }
        for (import, server) in &self.served {
            self.define(&mut linker, import, server)?;
        }
        self.options.hooks.iter().try_for_each(|(_, define)| define(&mut linker))?;
        Ok(linker)
    }

    fn define(
        &self,
        linker: &mut Linker<Guest>,
        import: &Import,
        server: &Server,
    ) -> wasmtime::Result<()> {
        let items = &import.items;
        let mut place =
            if items.is_interface { linker.instance(&import.name)? } else { linker.root() };
        for (name, id) in &items.resources {
            let (server, resource) = (server.clone(), Some(name.clone()));
            let label = format!("{}#[drop]{name}", import.name);
            let ty = ResourceType::host_dynamic(id.index() as u32);
            place.resource_async(name, ty, move |mut store, number| {
                store.data_mut().handles.objects.remove(&number);
                let (server, label, backend) =
                    (server.clone(), label.clone(), store.data().backend().clone());
                let call = HostCall {
                    target: server.target.clone(),
                    kind: CallKind::Drop,
                    resource: resource.clone(),
                    function: None,
                    arguments: vec![Value::Object(number)],
                    expects_value: false,
                };
                Box::new(async move { Ok(server.ask(&backend, &label, call).await.map(drop)?) })
            })?;
        }
        for function in &items.functions {
            let imported = Arc::new(Imported {
                label: format!("{}#{}", import.name, function.name),
                function: function.clone(),
                types: Arc::clone(&self.description.types),
                hosted: Arc::clone(&self.hosted),
                server: server.clone(),
            });
            place.func_new_async(&function.name, move |store, _, params, results| {
                let imported = Arc::clone(&imported);
                Box::new(async move { imported.call(store, params, results).await })
            })?;
        }
        Ok(())
    }
}

impl Server {
    /// The value of the `ok` or the `err` side.
    async fn ask(
        &self,
        backend: &Backend,
        label: &str,
        call: HostCall,
    ) -> Result<Result<Value, Value>> {
        let params =
            backend.is_traced().then(|| json!({"function": label, "arguments": call.arguments}));
        let mut raised = None;
        let live = async {
            let Some(host) = &self.host else { return Ending::Raised("nobody serves it".into()) };
            match host.call(call).await {
                Ok(value) => Ending::Ok(value),
                Err(HostError::Returned(value)) => Ending::Err(value),
                Err(HostError::Raised(error)) => Ending::Raised(raised.insert(error).to_string()),
            }
        };
        match backend.exchange("host.call", &params, live).await? {
            Ending::Ok(value) => Ok(Ok(value)),
            Ending::Err(value) => Ok(Err(value)),
            Ending::Raised(message) => {
                Err(Error::Host { function: label.into(), cause: raised.unwrap_or(message.into()) })
            }
        }
    }
}

/// One function that a host serves.
struct Imported {
    label: String,
    function: Function,
    types: Arc<Types>,
    hosted: Arc<HashSet<TypeId>>,
    server: Server,
}

impl Imported {
    async fn call(
        &self,
        mut store: StoreContextMut<'_, Guest>,
        params: &[Val],
        results: &mut [Val],
    ) -> wasmtime::Result<()> {
        let (types, hosted) = (&*self.types, &*self.hosted);
        let budget = store.data().memory_limit();
        let mut lifter = Lifter { types, hosted, store: store.as_context_mut(), budget };
        let arguments = params.iter().zip(&self.function.params);
        let arguments = arguments.map(|(val, param)| lifter.lift(val, param.ty));
        let call = self.describe(arguments.collect::<wasmtime::Result<_>>()?);
        let backend = store.data().backend().clone();
        let answer = self.server.ask(&backend, &self.label, call).await?;

        let mut lowerer = Lowerer::new(types, hosted, store.as_context_mut(), Spelling::Native);
        // Where nothing is expected, a value is dropped: many functions return one in passing.
        let mut side =
            |value, ty: Option<_>| lowerer.payload(ty.map_or(Value::Null, |_| value), ty);
        let lowered = match (answer, types.sides(self.function.result)) {
            (Ok(value), Some((ok, _))) => side(value, ok).map(|it| Some(Val::Result(Ok(it)))),
            (Err(value), Some((_, err))) => side(value, err).map(|it| Some(Val::Result(Err(it)))),
            (Ok(value), None) => side(value, self.function.result).map(|it| it.map(|val| *val)),
            (Err(value), None) => {
                let error = value.to_text();
                Err(Mismatch::new(format!("cannot be an error, but is one: {error:.200}")))
            }
        };
        let (result, _) = lowerer.finish(lowered).map_err(|mismatch| Error::Host {
            function: self.label.clone(),
            cause: mismatch.at("result").to_string().into(),
        })?;
        results.iter_mut().zip(result).for_each(|(place, val)| *place = val);
        Ok(())
    }

    fn describe(&self, arguments: Vec<Value>) -> HostCall {
        let kind = match self.function.kind {
            FunctionKind::Freestanding | FunctionKind::AsyncFreestanding => CallKind::Function,
            FunctionKind::Constructor(_) => CallKind::Constructor,
            FunctionKind::Method(_) | FunctionKind::AsyncMethod(_) => CallKind::Method,
            FunctionKind::Static(_) | FunctionKind::AsyncStatic(_) => CallKind::Static,
        };
        let resource =
            self.function.kind.resource().and_then(|id| self.types.0.types[id].name.clone());
        let function = (kind != CallKind::Constructor).then(|| self.function.item_name().into());
        let (target, result) = (self.server.target.clone(), self.function.result);
        let expects_value = self.types.sides(result).map_or(result, |(ok, _)| ok).is_some();
        HostCall { target, kind, resource, function, arguments, expects_value }
    }
}
