//! A function of the embedding program as a model. It speaks the JSON of Chat Completions, so that
//! most client libraries serve in one line.

use futures_util::{StreamExt, stream::BoxStream};
use runyard_contract::{ModelProgress, OnModelProgress, Result, call::ModelReply};
use serde_json::{Value, json};

use crate::{chat, failure::Failure, prompt::Prompt, reply::Reader};

/// The pieces of one reply, or the message of the exception that ended it.
pub type Pieces = BoxStream<'static, Result<Value, String>>;

/// Answers a request's body. Each piece of its reply is text, a chunk of a stream, a message or a
/// whole completion.
pub type ModelFunction = Box<dyn Fn(Value) -> Pieces + Send + Sync>;

/// Asks once: the function's own library has its retries.
pub(crate) async fn ask(
    function: &ModelFunction,
    prompt: &Prompt,
    progress: Option<OnModelProgress<'_>>,
) -> Result<ModelReply> {
    let mut pieces = function(chat::request(prompt, false));
    let read = async {
        let mut reader = Box::<chat::Draft>::default();
        while let Some(piece) = pieces.next().await {
            let piece = piece.map_err(|raised| Failure::reported(&raised.into()))?;
            let text = reader.add(as_completion(piece)?)?;
            progress.iter().for_each(|tell| tell(ModelProgress::Text(&text)));
        }
        reader.finish()
    };
    read.await.map_err(|failure| failure.to_error("the model's function failed", ""))
}

fn as_completion(piece: Value) -> Result<Value, Failure> {
    let has = |field| piece.get(field).is_some();
    if piece.is_string() {
        Ok(json!({"choices": [{"delta": {"content": piece}}]}))
    } else if has("choices") || has("error") {
        Ok(piece)
    } else if has("content") || has("tool_calls") {
        let choice = json!({"message": piece, "finish_reason": piece["finish_reason"]});
        Ok(json!({"choices": [choice], "usage": piece["usage"]}))
    } else {
        let wanted = "text, a message with `content`, or a completion with `choices`";
        Err(Failure::lasting(format!("it must give {wanted}, not {:.100}", piece.to_string())))
    }
}
