//! The `model` interface, answered by whatever model the embedder supplies.

use std::pin::Pin;

use crate::{
    Code, Error, Result, Sandbox,
    call::{ChatOptions, Completion, Message},
};

/// A completion that is on its way.
pub type PendingCompletion<'a> = Pin<Box<dyn Future<Output = Result<Completion>> + Send + 'a>>;

/// A language model, attached with [`Sandbox::with_model`].
pub trait ChatModel: Send + Sync {
    /// Gives the next message of a conversation.
    fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> PendingCompletion<'_>;
}

pub(crate) async fn chat(
    sandbox: &Sandbox,
    messages: Vec<Message>,
    options: ChatOptions,
) -> Result<Completion> {
    match &sandbox.caller.model {
        Some(model) => model.chat(messages, options).await,
        None => Err(Error::new(Code::Denied, "no model is set up. Name one with --model")),
    }
}
