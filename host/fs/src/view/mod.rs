//! The one view: building the mount table, and finding what a path means in it.

mod aliases;
pub(crate) mod folder;
mod guards;
mod ignores;
mod layout;
mod permit;
mod place;
mod resolve;
mod table;
pub(crate) mod walk;

pub use folder::{Folder, Opened};
pub use layout::{Access, Layout, Protections};
pub(crate) use place::{Last, Place};
pub use runyard_jail::Mount;
pub use table::View;
