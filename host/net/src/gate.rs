//! The hook by which each of the proxy's decisions is heard, and can be overruled.

use std::pin::Pin;

use runyard_contract::{Error, Result};

/// What a run asks of the proxy.
#[derive(Debug)]
pub enum Request {
    /// A connection to a host.
    Connect {
        /// A name or an address.
        host: String,
        /// The port.
        port: u16,
    },
    /// A page or a file of the package index.
    Download {
        /// `PROJECT/` or `PROJECT/FILE`.
        path: String,
    },
}

/// Takes the outcome of a request that went on. It is dropped if the client leaves first.
pub type Report = Box<dyn FnOnce(Result<(), &Error>) + Send>;

/// A gate's answer, on its way.
pub type Passing<'a> = Pin<Box<dyn Future<Output = Result<Report>> + Send + 'a>>;

/// Every request passes here before anything is looked up or sent.
pub trait Gate: Send + Sync {
    /// Lets a request go on, or says why not. `granted` is the policy's own answer.
    fn pass(&self, request: Request, granted: Result<()>) -> Passing<'_>;
}
