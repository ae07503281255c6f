//! The WIT's imports, as translations to and from [`Call`](runyard_sandbox::call::Call) and
//! [`Reply`](runyard_sandbox::call::Reply). Nothing is decided here.
//!
//! Each operation, record and resource is an entry in the generated `tables`, which the macros of
//! the other modules expand.

#[macro_use]
mod convert;
#[macro_use]
mod operations;
#[macro_use]
mod resources;
mod tables;

pub use tables::world::*;
