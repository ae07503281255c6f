//! What answers the `model` interface.

use std::{ops::Add, pin::Pin, time::Duration};

use serde::Serialize;

use crate::{
    Error, Result,
    call::{ChatOptions, Completion, Message, ModelReply, Turn},
};

/// A completion that is on its way.
pub type PendingCompletion<'a> = Pin<Box<dyn Future<Output = Result<Completion>> + Send + 'a>>;

/// A reply that is on its way.
pub type PendingReply<'a> = Pin<Box<dyn Future<Output = Result<ModelReply>> + Send + 'a>>;

/// Whom a model tells of its progress.
pub type OnModelProgress<'a> = &'a (dyn Fn(ModelProgress<'_>) + Send + Sync);

/// A language model, attached with `Sandbox::with_model`.
pub trait ChatModel: Send + Sync {
    /// Gives the next message of a conversation.
    fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> PendingCompletion<'_>;

    /// Gives the next turn, and tells `progress` of its text as that arrives. By default this asks
    /// [`chat`](Self::chat), and refuses images.
    fn respond<'a>(
        &'a self,
        turns: Vec<Turn>,
        options: ChatOptions,
        progress: OnModelProgress<'a>,
    ) -> PendingReply<'a> {
        Box::pin(async move {
            if turns.iter().any(|turn| !turn.attachments.is_empty()) {
                return Err(Error::invalid("this model takes no images. Leave them out"));
            }
            let messages = turns.into_iter().map(Message::of_turn).collect();
            let reply = ModelReply::of_completion(self.chat(messages, options).await?);
            progress(ModelProgress::Text(&reply.turn.content));
            Ok(reply)
        })
    }
}

/// What happens during a request to a model.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum ModelProgress<'a> {
    /// The next piece of the reply's text.
    Text(&'a str),
    /// The request will be sent again, and its text so far is void.
    Retry {
        /// What went wrong.
        reason: &'a str,
        /// The pause before that.
        wait: Duration,
    },
    /// The whole reply has come. The sandbox tells of this, so a model need not.
    #[non_exhaustive]
    Reply {
        /// The request's number, if `model.start` made it.
        request: Option<u32>,
        /// The reply.
        reply: &'a ModelReply,
    },
}

impl<'a> ModelProgress<'a> {
    #[doc(hidden)]
    pub fn reply(request: Option<u32>, reply: &'a ModelReply) -> Self {
        Self::Reply { request, reply }
    }
}

/// What some replies of a model used together, as far as its server reported that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Usage {
    /// How many replies there were.
    pub calls: u64,
    /// The tokens of the requests.
    pub input_tokens: u64,
    /// The tokens of the replies.
    pub output_tokens: u64,
}

impl Usage {
    #[doc(hidden)]
    pub fn of(reply: &ModelReply) -> Self {
        Self { calls: 1, input_tokens: reply.input_tokens, output_tokens: reply.output_tokens }
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            calls: self.calls.saturating_add(other.calls),
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
        }
    }
}

// These are no `From` impls, which could break the type inference of released programs.

impl Turn {
    #[doc(hidden)]
    pub fn of_message(Message { role, content, tool_calls, tool_call_id }: Message) -> Self {
        let (attachments, provider_state) = Default::default();
        Self { role, content, attachments, tool_calls, tool_call_id, provider_state }
    }
}

impl Message {
    fn of_turn(Turn { role, content, tool_calls, tool_call_id, .. }: Turn) -> Self {
        Self { role, content, tool_calls, tool_call_id }
    }
}

impl ModelReply {
    #[doc(hidden)]
    pub fn of_completion(completion: Completion) -> Self {
        let Completion { message, finish_reason, input_tokens, output_tokens } = completion;
        Self { turn: Turn::of_message(message), finish_reason, input_tokens, output_tokens }
    }
}

impl Completion {
    #[doc(hidden)]
    pub fn of_reply(reply: ModelReply) -> Self {
        let ModelReply { turn, finish_reason, input_tokens, output_tokens } = reply;
        Self { message: Message::of_turn(turn), finish_reason, input_tokens, output_tokens }
    }
}
