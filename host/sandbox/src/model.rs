//! The `model` interface, which the model that the embedder gave a handle answers.

use std::{sync::Arc, time::Duration};

use runyard_contract::{
    ChatModel, Code, Error, Hint, ModelProgress, Result,
    call::{ChatOptions, Completion, Message, ModelReply, TextDelta, Turn},
};

use crate::{dispatch::Caller, model_requests::Inbox};

pub(crate) struct Model<'a>(pub &'a Caller);

impl Model<'_> {
    pub async fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> Result<Completion> {
        let reply = ModelReply::of_completion(self.model()?.chat(messages, options).await?);
        let report = self.0.model_reporter();
        if !reply.turn.content.is_empty() {
            report(ModelProgress::Text(&reply.turn.content));
        }
        report(ModelProgress::reply(None, &reply));
        self.0.requests.counter()(&reply);
        Ok(Completion::of_reply(reply))
    }

    pub async fn respond(&self, turns: Vec<Turn>, options: ChatOptions) -> Result<ModelReply> {
        check_finish(self.ask(self.model()?, turns, options, None).await?)
    }

    pub async fn start(&self, turns: Vec<Turn>, options: ChatOptions) -> Result<u32> {
        let model = self.model()?;
        self.0.requests.open(|number, inbox| self.ask(model, turns, options, Some((number, inbox))))
    }

    pub async fn read(&self, request: u32, wait_ms: u64) -> Result<TextDelta> {
        Ok(self.0.requests.get(request)?.read(Duration::from_millis(wait_ms)).await)
    }

    pub async fn wait(&self, request: u32) -> Result<ModelReply> {
        let outcome = self.0.requests.get(request)?.wait().await;
        self.0.requests.close(request);
        check_finish(outcome?)
    }

    pub async fn cancel(&self, request: u32) -> Result<()> {
        self.0.requests.get(request).map(|_| self.0.requests.close(request))
    }

    fn model(&self) -> Result<Arc<dyn ChatModel>> {
        self.0.model.clone().ok_or_else(|| {
            let message = format!("no model is set up. Name one with {}", Hint::model("name"));
            Error::new(Code::Denied, message)
        })
    }

    /// One request. It holds nothing of the sandbox, so it can be a task of its own.
    fn ask(
        &self,
        model: Arc<dyn ChatModel>,
        turns: Vec<Turn>,
        options: ChatOptions,
        started: Option<(u32, Inbox)>,
    ) -> impl Future<Output = Result<ModelReply>> + Send + use<> {
        let (report, count) = (self.0.model_reporter(), self.0.requests.counter());
        let (number, inbox) = started.unzip();
        async move {
            let progress = |progress: ModelProgress<'_>| {
                match (progress, &inbox) {
                    (ModelProgress::Text(""), _) => return,
                    (ModelProgress::Text(text), Some(inbox)) => inbox.add(text),
                    (ModelProgress::Retry { .. }, Some(inbox)) => inbox.restart(),
                    _ => {}
                }
                report(progress);
            };
            let reply = model.respond(turns, options, &progress).await?;
            report(ModelProgress::reply(number, &reply));
            count(&reply);
            Ok(reply)
        }
    }
}

/// Refuses a reply that the provider stopped, so that no agent takes it for an answer.
fn check_finish(reply: ModelReply) -> Result<ModelReply> {
    // Gemini adds the cause, as in `content_filter: SAFETY`.
    let (reason, _) = reply.finish_reason.split_once(':').unwrap_or((&reply.finish_reason, ""));
    let cause = match reason {
        "content_filter" => "the provider's filter stopped the reply. Reword the task",
        "error" | "insufficient_system_resource" => "the provider broke off the reply. Try again",
        _ => return Ok(reply),
    };
    Err(Error::new(Code::ModelFailed, format!("{cause} ({:.100})", reply.finish_reason)))
}
