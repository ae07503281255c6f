//! Confined runs. This crate is a part of `runyard-sandbox`.
//!
//! [`system`] adds the host's programs and libraries to a layout. An [`Executor`] is a jail over the
//! finished view, with a proxy and [`Limits`]. It turns a [`Launch`] into a [`Child`].

mod capture;
mod child;
mod executor;
mod handles;
mod jail_error;
mod launch;
mod limits;
mod streams;
pub mod system;

pub use capture::Capture;
pub use child::Child;
pub use executor::{Executor, Settings};
pub use handles::{Handles, Reservation};
pub use launch::{Input, Launch, variables};
pub use limits::{Limit, LimitSettings, Limits};
pub use system::{Environment, prepend};
