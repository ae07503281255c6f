//! The WIT's resources: options with setters, and results with getters.
//!
//! Their values live in the host, outside the guest's memory, so they count against a budget.

use runyard_sandbox::call::Bytes;
use wasmtime::{Result, component::Resource};

use crate::RunyardCtxView;

/// How many bytes a value has on the heap.
pub(super) trait Weigh {
    fn weigh(&self) -> usize {
        0
    }
}

impl Weigh for bool {}
impl Weigh for u32 {}
impl Weigh for u64 {}
impl Weigh for i32 {}
impl Weigh for i64 {}
impl Weigh for f64 {}

impl Weigh for String {
    fn weigh(&self) -> usize {
        self.len()
    }
}

impl Weigh for runyard_sandbox::Error {
    fn weigh(&self) -> usize {
        self.message().len()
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

impl RunyardCtxView<'_> {
    pub(super) fn hold<T: Weigh + Send + 'static>(&mut self, value: T) -> Result<Resource<T>> {
        self.ctx.held.take(value.weigh())?;
        Ok(self.table.push(value)?)
    }

    pub(super) fn release<T: Weigh + 'static>(&mut self, handle: Resource<T>) -> Result<()> {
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
