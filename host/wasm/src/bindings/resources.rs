//! The WIT's resources: options with setters, and results with getters.
//!
//! Their values live in the host, outside the guest's memory, so they count against a budget.

use runyard_sandbox::call::{self, Bytes};
use wasmtime::{Result, component::Resource};

use super::{
    convert::Convert,
    wit::{files, interpreter, model, packages, process},
};
use crate::RunyardCtxView;

/// How many bytes a value has on the heap.
trait Weigh {
    fn weigh(&self) -> usize {
        0
    }
}

impl Weigh for bool {}
impl Weigh for u32 {}
impl Weigh for u64 {}
impl Weigh for i32 {}
impl Weigh for f64 {}

impl Weigh for String {
    fn weigh(&self) -> usize {
        self.len()
    }
}

impl Weigh for Bytes {
    fn weigh(&self) -> usize {
        self.len()
    }
}

impl<T: Weigh> Weigh for Vec<T> {
    fn weigh(&self) -> usize {
        self.iter().map(|item| size_of::<T>() + item.weigh()).sum()
    }
}

impl<T: Weigh> Weigh for Option<T> {
    fn weigh(&self) -> usize {
        self.as_ref().map_or(0, T::weigh)
    }
}

macro_rules! weigh_fields {
    ($type:ty: $($field:tt)*) => {
        impl Weigh for $type {
            fn weigh(&self) -> usize {
                [$(self.$field.weigh()),*].iter().sum()
            }
        }
    };
}

weigh_fields!((String, String): 0 1);
weigh_fields!(call::Tool: name description parameters);
weigh_fields!(call::ToolCall: id name arguments);
weigh_fields!(call::Message: role content tool_calls tool_call_id);

impl RunyardCtxView<'_> {
    fn hold<T: Weigh + Send + 'static>(&mut self, value: T) -> Result<Resource<T>> {
        self.ctx.held.take(value.weigh())?;
        Ok(self.table.push(value)?)
    }

    fn release<T: Weigh + 'static>(&mut self, handle: Resource<T>) -> Result<()> {
        self.ctx.held.give_back(self.table.delete(handle)?.weigh());
        Ok(())
    }
}

macro_rules! options {
    ($($interface:ident::$host:ident for $name:ident {
        $($setter:ident($field:ident: $type:ty);)*
    })*) => {$(
        weigh_fields!(call::$name: $($field)*);

        impl Convert<call::$name> for Option<Resource<call::$name>> {
            fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<call::$name> {
                self.map_or(Ok(call::$name::new()), |handle| Ok(view.table.get(&handle)?.clone()))
            }
        }

        impl $interface::$host for RunyardCtxView<'_> {
            async fn new(&mut self) -> Result<Resource<call::$name>> {
                self.hold(call::$name::new())
            }

            $(async fn $setter(&mut self, handle: Resource<call::$name>, value: $type) -> Result<()> {
                let value = value.convert(self)?;
                let field = &mut self.table.get_mut(&handle)?.$field;
                self.ctx.held.give_back(field.replace(value).weigh());
                Ok(self.ctx.held.take(field.weigh())?)
            })*

            async fn drop(&mut self, handle: Resource<call::$name>) -> Result<()> {
                self.release(handle)
            }
        }
    )*};
}

macro_rules! results {
    ($($interface:ident::$host:ident for $name:ident { $($field:ident: $type:ty,)* })*) => {$(
        weigh_fields!(call::$name: $($field)*);

        impl Convert<Resource<call::$name>> for call::$name {
            fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Resource<call::$name>> {
                view.hold(self)
            }
        }

        impl $interface::$host for RunyardCtxView<'_> {
            $(async fn $field(&mut self, handle: Resource<call::$name>) -> Result<$type> {
                Clone::clone(&self.table.get(&handle)?.$field).convert(self)
            })*

            async fn drop(&mut self, handle: Resource<call::$name>) -> Result<()> {
                self.release(handle)
            }
        }
    )*};
}

options! {
    files::HostPageOptions for PageOptions {
        set_offset(offset: u64);
        set_limit(limit: u64);
        set_max_binary(max_binary: u64);
    }

    files::HostSearchOptions for SearchOptions {
        set_path(path: String);
        set_max_results(max_results: u64);
        set_ignore_case(ignore_case: bool);
        set_glob(glob: String);
        set_regex(regex: bool);
        set_context(context: u32);
    }

    packages::HostInstallOptions for InstallOptions {
        set_requirement_files(requirement_files: Vec<String>);
        set_wheels_only(wheels_only: bool);
        set_upgrade(upgrade: bool);
        set_timeout_ms(timeout_ms: u64);
    }

    process::HostRunOptions for RunOptions {
        set_args(args: Vec<String>);
        set_input(input: Vec<u8>);
        set_env(env: Vec<(String, String)>);
        set_cwd(cwd: String);
        set_timeout_ms(timeout_ms: u64);
        set_max_output(max_output: u64);
        set_merge_output(merge_output: bool);
        set_lossless(lossless: bool);
    }

    interpreter::HostCellOptions for CellOptions {
        set_timeout_ms(timeout_ms: u64);
        set_max_output(max_output: u64);
    }

    model::HostChatOptions for ChatOptions {
        set_tools(tools: Vec<model::Tool>);
        set_max_tokens(max_tokens: u32);
        set_temperature(temperature: f64);
    }
}

results! {
    process::HostOutcome for Outcome {
        stdout: String,
        stderr: String,
        exit_code: i32,
        timed_out: bool,
        truncated: bool,
        dropped_bytes: u64,
        limit: Option<String>,
        notices: Vec<String>,
        duration_ms: u64,
    }

    interpreter::HostCell for Cell {
        stdout: String,
        stderr: String,
        value: Option<String>,
        error: Option<String>,
        images: Vec<Vec<u8>>,
        timed_out: bool,
        truncated: bool,
        restarted: bool,
        notices: Vec<String>,
    }

    model::HostCompletion for Completion {
        message: model::Message,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }
}
