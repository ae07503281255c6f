//! The contract as data, from [`runyard_contract::call`], and a typed method for each operation.

#[macro_use]
mod macros;
mod methods;

pub use methods::*;
pub use runyard_contract::call::*;
