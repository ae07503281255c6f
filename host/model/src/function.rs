//! A function of the embedding program as a model. It speaks the JSON of Chat Completions, so that
//! most client libraries serve in one line.

use futures_util::{StreamExt, stream::BoxStream};
use runyard_contract::{ModelProgress, OnModelProgress, Result, call::ModelReply};
use runyard_state::Trust;
use serde_json::{Value, json};

use crate::{chat, failure::Failure, key::Key, prompt::Prompt, reply::Reader};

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
    // Servers quote keys in their errors, and libraries take theirs from these variables.
    let keys = Trust::settings().into_iter().filter(|(name, _)| name.ends_with("_API_KEY"));
    let keys: Vec<_> = keys.filter_map(|(_, key)| Key::new(Some(key)).ok()).collect();
    let read = async {
        let (mut reader, mut has_chunks) = (Box::<chat::Draft>::default(), false);
        while let Some(piece) = pieces.next().await {
            let mut piece = piece.unwrap_or_else(|raised| json!({"error": raised}));
            keys.iter().for_each(|key| key.blot_out_of_json(&mut piece));
            has_chunks |= piece["choices"][0]["delta"].is_object();
            let text = reader.add(as_completion(piece)?)?;
            progress.iter().for_each(|tell| tell(ModelProgress::Text(&text)));
        }
        // Libraries end a stream in silence when its connection closes.
        if has_chunks && !reader.is_complete() {
            return Err(Failure::lasting("its stream stopped before any `finish_reason`"));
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
