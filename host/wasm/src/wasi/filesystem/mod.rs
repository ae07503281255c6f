//! `wasi:filesystem`, as translations to the sandbox's file operations. Nothing is decided here.
//!
//! It implements wasmtime-wasi's generated traits, but keeps types of its own in the table under the
//! handles that those name.

mod channel;
mod convert;
mod descriptor;
mod streams;

use wasmtime::component::{HasData, Linker};
use wasmtime_wasi::p2::bindings::filesystem::{preopens, types};

pub(crate) use self::channel::State;
use self::descriptor::Filesystem;
use crate::store::Guest;

/// Replaces wasmtime-wasi's own, whose preopens cannot keep a part of a tree read-only.
pub(crate) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    struct Data;

    impl HasData for Data {
        type Data<'a> = Filesystem<'a>;
    }

    fn view(guest: &mut Guest) -> Filesystem<'_> {
        Filesystem { state: &mut guest.filesystem, table: &mut guest.table }
    }

    types::add_to_linker::<Guest, Data>(linker, view)?;
    preopens::add_to_linker::<Guest, Data>(linker, view)
}
