//! What answers the `user` interface.

use std::pin::Pin;

use crate::Result;

/// The user's answer, which is on its way.
pub type PendingAnswer<'a> = Pin<Box<dyn Future<Output = Result<String>> + Send + 'a>>;

/// The person for whom an agent works, attached with `Sandbox::with_user`. Any async closure over a
/// question is one.
pub trait User: Send + Sync {
    /// Asks a question, whose text is not trusted.
    fn ask(&self, question: String) -> PendingAnswer<'_>;
}

impl<F, Pending> User for F
where
    F: Fn(String) -> Pending + Send + Sync,
    Pending: Future<Output = Result<String>> + Send + 'static,
{
    fn ask(&self, question: String) -> PendingAnswer<'_> {
        Box::pin(self(question))
    }
}
