//! What a sandbox's paths mean, and the file tools. This crate is a part of `runyard-sandbox`.
//!
//! A [`Layout`] collects mounts and becomes a [`View`], which both the jail and the file tools go by.
//! [`Files`] answers the `files` interface over a view. [`Folder`] and [`Draft`] are the careful steps
//! that anything takes in a tree that runs can change. [`descriptors`] gives plugins the same view.

mod disk;
mod tools;
mod view;

pub use disk::{DiskMeter, describe_size};
pub use tools::{
    Files, descriptors,
    draft::{Draft, is_temporary_name},
    encoding::Encoding,
};
pub use view::{
    Access, Folder, Layout, Mount, Opened, Protections, View,
    folder::{handle_path, length_of},
};
