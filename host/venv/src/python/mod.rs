//! The base Python: finding it on the host, asking it about itself, and remembering it.

mod choice;
mod description;
mod probe;
mod search;
mod series;

pub(crate) use choice::find;
pub use description::BasePython;
pub(crate) use description::release;
pub(crate) use probe::command;
pub(crate) use series::check_series;
pub use series::is_series;
