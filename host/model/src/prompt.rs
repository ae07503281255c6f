//! What an agent asks, checked, and not yet in the words of either API.

use base64::{Engine, prelude::BASE64_STANDARD};
use runyard_contract::{
    Code, Error, JsonBudget, Result,
    call::{Attachment, ChatOptions, ModelReply, Tool, Turn},
};
use serde_json::{Value, json};

/// With fewer tokens than this left in the budget, a reply is told to stay within them. Servers
/// refuse a cap past what their model can write, so a larger one is not sent.
const FEW_TOKENS: u64 = 4096;

/// What an image counts as, where the server reports no usage.
const TOKENS_PER_IMAGE: usize = 1000;

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(crate) struct Prompt {
    /// Each turn, with its provider state parsed.
    pub turns: Vec<(Turn, Value)>,
    /// Each tool's name, description and parameters.
    pub tools: Vec<Value>,
    pub max_tokens: Option<u64>,
    pub temperature: Option<f64>,
    pub schema: Option<Value>,
}

impl Prompt {
    pub fn new(turns: Vec<Turn>, options: ChatOptions, tokens_left: u64) -> Result<Self> {
        // An agent chooses all this, and it takes far more of the host's memory than of its own.
        let too_large =
            |excess| Error::new(Code::TooLarge, format!("the request has {excess}. Send fewer"));
        let (mut budget, tools) = (JsonBudget::MESSAGE, options.tools.unwrap_or_default());
        let parts = turns.iter().map(|turn| 1 + turn.tool_calls.len() + turn.attachments.len());
        if parts.sum::<usize>() + tools.len() > budget.objects {
            let most = budget.objects;
            return Err(too_large(format!("over {most} messages, images, tool calls and tools")));
        }
        let mut parse = |what: &str, json: &str| -> Result<Value> {
            let spent = budget.spend(json.as_bytes());
            spent.map_err(|_| too_large("too many JSON values in its tools and schemas".into()))?;
            serde_json::from_str(json)
                .map_err(|it| Error::invalid(format!("{what} not JSON: {it}")))
        };
        let tools = tools.iter().map(|Tool { name, description, parameters }| {
            let parameters =
                parse(&format!("the parameters of the tool `{name}` are"), parameters)?;
            Ok(json!({"name": name, "description": description, "parameters": parameters}))
        });
        let tools = tools.collect::<Result<_>>()?;
        let schema = options.response_schema.map(|it| parse("the response's schema is", &it));
        let turns = turns.into_iter().map(|turn| {
            check_images(&turn)?;
            let state = turn.provider_state.as_ref().map(|it| parse("the provider's state is", it));
            Ok((turn, state.transpose()?.unwrap_or_default()))
        });
        let cap = options.max_tokens.map(u64::from);
        let cap = cap.or((tokens_left < FEW_TOKENS).then_some(u64::MAX));
        Ok(Self {
            turns: turns.collect::<Result<_>>()?,
            tools,
            max_tokens: cap.map(|cap| cap.min(tokens_left)),
            temperature: options.temperature,
            schema: schema.transpose()?,
        })
    }

    /// The turns, and after each run of tool results a `user` turn with their images: most servers
    /// take images from the user alone.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> {
        self.turns.chunk_by(|(a, _), (b, _)| a.role == "tool" && b.role == "tool").flat_map(|run| {
            let results = run.iter().filter(|(turn, _)| turn.role == "tool");
            let images: Vec<_> = results.flat_map(|(turn, _)| image_urls(turn)).collect();
            let turns = run.iter().map(|(turn, state)| match &*turn.role {
                "user" if !turn.attachments.is_empty() => {
                    Part::Images(&turn.content, image_urls(turn).collect())
                }
                _ => Part::Turn(turn, state),
            });
            turns.chain((!images.is_empty()).then_some(Part::Images("The tools' images:", images)))
        })
    }

    /// What a call costs the budget. Where the server does not say, four bytes count as a token.
    pub fn cost(&self, reply: &ModelReply) -> u64 {
        let size = |turn: &Turn| {
            let text = json!([turn.role, turn.content, turn.tool_calls, turn.provider_state]);
            text.to_string().len() + turn.attachments.len() * TOKENS_PER_IMAGE * 4
        };
        match reply.input_tokens.saturating_add(reply.output_tokens) {
            0 => {
                let turns = self.turns.iter().map(|(turn, _)| turn).chain([&reply.turn]);
                (turns.map(size).sum::<usize>() + json!(self.tools).to_string().len()) as u64 / 4
            }
            tokens => tokens,
        }
    }
}

/// One message of a request.
pub(crate) enum Part<'a> {
    /// A turn and its provider state, without any images.
    Turn(&'a Turn, &'a Value),
    /// The user's text, with images as `data:` URLs.
    Images(&'a str, Vec<String>),
}

fn check_images(turn: &Turn) -> Result<()> {
    for Attachment { media_type, .. } in &turn.attachments {
        if !matches!(&*turn.role, "user" | "tool") {
            return Err(Error::invalid("only a `user` or `tool` turn can have images"));
        }
        if !IMAGE_TYPES.contains(&&**media_type) {
            let known = IMAGE_TYPES.join(", ");
            return Err(Error::invalid(format!("`{media_type:.60}` is not one of {known}")));
        }
    }
    Ok(())
}

fn image_urls(turn: &Turn) -> impl Iterator<Item = String> {
    turn.attachments.iter().map(|Attachment { media_type, data }| {
        format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(&data.0))
    })
}
