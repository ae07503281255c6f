//! The one way in for every operation: grants are applied and listeners told here.

mod audience;
mod caller;
mod event;
mod grants;
mod handle;
mod observer;

pub(crate) use audience::ProxyAudience;
pub(crate) use caller::Caller;
pub use event::{Action, Approval, Ending, Event, Listener};
pub(crate) use handle::Erased;
pub use observer::Observer;
