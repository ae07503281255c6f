//! Bindings whose types have the call encoding. The provider compiles this module too.

pub mod base64;
#[macro_use]
mod error;
#[macro_use]
mod tables;

pub use error::OtherError;
pub use tables::Error;
