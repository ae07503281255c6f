//! The one way in for every operation: grants are applied and listeners told here.

mod audience;
mod caller;
mod event;
mod grants;
mod handle;
mod observer;

use std::pin::Pin;

pub(crate) use audience::ProxyAudience;
pub(crate) use caller::Caller;
pub use event::{Action, Approval, Ending, Event, Listener};
pub use observer::Observer;

use crate::{Error, Result};

/// A future whose code is compiled here once. That of an `async fn` would be compiled again, with
/// all that it awaits, in every crate that calls it.
pub(crate) type Erased<'a, T> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// Runs blocking work off the runtime's own threads. It goes on if the caller is cancelled.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Err(Error::closed()),
    })
}
