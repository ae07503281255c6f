//! The contract as data: each operation of the WIT is one [`Call`] and one [`Reply`].
//!
//! In JSON a call is `{"method": "files.read_text", "params": {"path": "a.py"}}`, and the rest
//! follows from the WIT by rule:
//!
//! | WIT | JSON |
//! |---|---|
//! | a function, parameter or field name | the same in `snake_case` |
//! | a record, or a resource with getters | an object |
//! | a resource with setters | an object of the options that were set |
//! | an enum case | its name |
//! | a variant case | `{"case": payload}` |
//! | `error` | `{"code": "not-found", "message": "…"}` |
//! | `list<u8>` | base64 text |
//! | `none`, or no result | `null` |

mod argument;
mod bytes;
mod effects;
mod operations;
mod types;

pub use argument::Argument;
pub use bytes::Bytes;
pub use operations::*;
pub use types::*;

named!(Interface);
