//! The one error type, shared by every interface and front end.

pub(crate) use runyard_contract::About;
pub use runyard_contract::{Code, Error, Result};
