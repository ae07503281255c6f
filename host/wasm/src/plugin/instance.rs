//! One instance of a plugin, which keeps its state from call to call.

use runyard_component::{Handles, Lifter, Lowerer, Spelling};
use wasmtime::{
    AsContextMut, Store,
    component::{self, Func, Val},
};

use super::loaded::Loaded;
use crate::{Error, Guest, Result, Value, printed::Printed, store};

pub(super) struct Instance {
    store: Store<Guest>,
    instance: Option<component::Instance>,
    /// The function of each tool that has been called.
    functions: Vec<Option<Func>>,
    pub printed: Printed,
}

/// What a caller asks of an instance.
pub(super) enum Request {
    Call { tool: usize, arguments: Vec<(String, Value)>, spelling: Spelling },
    Drop { handle: u64 },
}

impl Instance {
    /// An instance whose code has not run yet. Its handles' numbers come after `last_handle`.
    pub fn new(loaded: &Loaded, last_handle: u64) -> Self {
        let printed = Printed::new(&loaded.options.limits, &loaded.limits);
        let mut store = loaded.store(store::bare_wasi(&printed).build(), &printed);
        store.data_mut().handles.last = last_handle;
        let functions = vec![None; loaded.description.tools.len()];
        Self { store, instance: None, functions, printed }
    }

    pub fn guest(&self) -> &Guest {
        self.store.data()
    }

    pub fn handles(&self) -> &Handles {
        &self.store.data().handles
    }

    /// After an outer error the instance is broken. After an inner one it can go on.
    pub async fn answer(
        &mut self,
        loaded: &Loaded,
        request: Request,
    ) -> wasmtime::Result<Result<Value>> {
        match request {
            Request::Call { tool, arguments, spelling } => {
                self.call(loaded, tool, arguments, spelling).await
            }
            Request::Drop { handle } => {
                if let Some(resource) = self.store.data_mut().handles.remove(handle) {
                    resource.resource_drop_async(&mut self.store).await?;
                }
                Ok(Ok(Value::Null))
            }
        }
    }

    async fn call(
        &mut self,
        loaded: &Loaded,
        index: usize,
        arguments: Vec<(String, Value)>,
        spelling: Spelling,
    ) -> wasmtime::Result<Result<Value>> {
        let (types, hosted) = (&*loaded.description.types, &*loaded.hosted);
        let tool = &loaded.description.tools[index];
        let mut lowerer = Lowerer::new(types, hosted, self.store.as_context_mut(), spelling);
        let declared = tool.function.params.iter().map(|param| (param.name.as_str(), param.ty));
        let lowered = lowerer.members(arguments, declared);
        let (params, lent) = match lowerer.finish(lowered) {
            Ok(lowered) => lowered,
            Err(wrong) => {
                return Ok(Err(Error::InvalidArgument(format!("{}: {wrong}", tool.name))));
            }
        };
        let function = self.function(loaded, index).await?;
        let mut result = tool.function.result.map(|_| Val::Bool(false));
        function.call_async(&mut self.store, &params, result.as_mut_slice()).await?;
        drop(params);
        for resource in lent {
            resource.try_into_resource_dynamic(&mut self.store)?;
        }
        let (store, budget) = (self.store.as_context_mut(), loaded.limits.memory);
        let mut lifter = Lifter { types, hosted, store, budget };
        Ok(match (result, types.sides(tool.function.result)) {
            (Some(Val::Result(Ok(value))), Some((ok, _))) => {
                Ok(lifter.payload(value.as_deref(), ok)?)
            }
            (Some(Val::Result(Err(value))), Some((_, err))) => {
                let value = lifter.payload(value.as_deref(), err)?;
                Err(Error::Failed {
                    function: tool.name.clone(),
                    value,
                    notices: self.printed.notices(),
                })
            }
            (result, _) => Ok(lifter.payload(result.as_ref(), tool.function.result)?),
        })
    }

    async fn function(&mut self, loaded: &Loaded, index: usize) -> wasmtime::Result<Func> {
        if let Some(function) = self.functions[index] {
            return Ok(function);
        }
        let instance = match self.instance {
            Some(instance) => instance,
            None => *self.instance.insert(loaded.linked.instantiate_async(&mut self.store).await?),
        };
        let export = loaded.export(&loaded.description.tools[index])?;
        let function = instance.get_func(&mut self.store, export);
        Ok(*self.functions[index].insert(function.ok_or(wasmtime::format_err!("not a function"))?))
    }
}
