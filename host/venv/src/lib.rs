//! A sandbox's Python. This crate is a part of `runyard-sandbox`.
//!
//! A [`Recipe`] finds the base Python and adds the venv to a layout. Once an executor runs over that
//! view, a [`Venv`] stands for it, and serves [`Packages`], [`WarmStarts`] and the [`Interpreter`].
//!
//! An installer never touches the venv. It fills a staging venv (`stage`), in an executor that `job`
//! chooses, and a `change` then moves the result in, all of it or none.

pub mod base;
mod cache;
mod change;
mod commit;
mod digest;
mod dist;
mod frame;
mod interpreter;
mod job;
mod packages;
mod provide;
mod python;
mod request;
mod scripts;
mod stage;
mod tools;
mod tree;
mod upkeep;
mod venv;
mod warm;

pub use interpreter::Interpreter;
pub use packages::Packages;
pub use python::{BasePython, is_series};
pub use upkeep::collect_garbage;
pub use venv::{Recipe, Settings, Venv};
pub use warm::WarmStarts;
