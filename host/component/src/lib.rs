//! The types and values of any WebAssembly component. This crate is a part of `runyard-wasm`.
//!
//! A [`Description`] is read from a component's bytes, and has a [`Tool`] with JSON Schemas for each
//! exported function. A [`Value`] is an argument or a result in any language's terms, which a
//! [`Lowerer`] checks against its type on the way in and a [`Lifter`] makes on the way out.
//! Nothing here does I/O or runs a guest.

mod description;
mod grant;
mod value;

pub use description::{
    CONFIG_IMPORTS, Description, Import, Items, LOGGING_IMPORT, Tool, Types, with_docs,
};
pub use grant::Grant;
pub use value::{Handles, Lifter, Lowerer, Mismatch, OverBudget, Spelling, Value, position};
