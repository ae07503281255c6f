//! Shared base environments: the `packages` option, installed once for many sandboxes.
//!
//! A base is a folder in `bases/`, named for the Python, the index and the requirements. It lives
//! with the state, not the cache, since venvs depend on it. It is empty until it is built, and then
//! holds the packages in `env/`, and in `layer/` what a venv copies in order to use them.
//!
//! A sandbox has at most one base, named by the file `base` in its state folder, and sees no other.
//! Once that base is built the sandbox keeps it for good, so every snapshot finds it again. All the
//! venv's links into it lead through the one link [`LINK`].

mod build;
mod layer;
mod pin;

pub(super) use build::install;
pub(super) use layer::unshare_overlaid;
pub use pin::{LINK, PIN, packages_of, share_with};
pub(crate) use pin::{collect_garbage, lay_out, named_for, place};
