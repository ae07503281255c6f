//! What answers the `model` interface.

use std::pin::Pin;

use crate::{
    Result,
    call::{ChatOptions, Completion, Message},
};

/// A completion that is on its way.
pub type PendingCompletion<'a> = Pin<Box<dyn Future<Output = Result<Completion>> + Send + 'a>>;

/// A language model, attached with `Sandbox::with_model`.
pub trait ChatModel: Send + Sync {
    /// Gives the next message of a conversation.
    fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> PendingCompletion<'_>;
}
