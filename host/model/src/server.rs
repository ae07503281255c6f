//! Asking a server over HTTP, with retries.

use std::{
    io,
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use futures_util::{
    StreamExt,
    stream::{BoxStream, try_unfold},
};
use reqwest::{
    Certificate, Client, Response, StatusCode, Url, header::CONTENT_TYPE, redirect::Policy,
};
use runyard_contract::{
    Code, Error, Hint, JsonBudget, ModelProgress, OnModelProgress, Result, call::ModelReply,
};
use runyard_state::{Trust, lock};
use serde_json::{Map, Value, json};
use sse_stream::SseByteStream;

use crate::{
    chat,
    failure::{Failure, causes},
    key::Key,
    options::{ModelApi, ModelOptions},
    prompt::Prompt,
    reply::{MAX_REPLY, Reader, too_dense, too_large},
    responses,
};

const DEFAULT_URL: &str = "https://api.openai.com/v1";

/// How long a stream that has begun may be silent. A model that reasons is so for minutes.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// The fields that hold the conversation, which no parameter may replace.
const RESERVED: [&str; 4] = ["model", "messages", "input", "tools"];

pub(crate) struct Server {
    client: Client,
    /// The URL without the name of an API.
    base: Url,
    pub model: String,
    key: Key,
    parameters: Map<String, Value>,
    retries: u32,
    chosen_api: Option<ModelApi>,
    dialect: Mutex<Dialect>,
}

/// How the server has asked to be spoken to.
#[derive(Clone, Copy, Default)]
struct Dialect {
    responses: bool,
    /// OpenAI's reasoning models want this name for `max_tokens`. Many servers know only the old one.
    max_completion_tokens: bool,
    no_stream_options: bool,
    no_stream: bool,
    /// Most schemas are outside what strict mode takes. This one holds for a single request.
    lax_schema: bool,
}

impl Server {
    pub fn new(model: String, options: ModelOptions) -> Result<Self> {
        let (base, named_api) = base(options.url.as_deref().unwrap_or(DEFAULT_URL))?;
        if let Some(name) = RESERVED.iter().find(|name| options.parameters.contains_key(**name)) {
            let hint = Hint::model("parameters");
            return Err(Error::invalid(format!("Runyard sets `{name}`. Leave it out of {hint}")));
        }
        // It fails only if the program has chosen a provider already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // A redirect would carry the conversation to a server that the user did not name.
        let mut client = Client::builder().redirect(Policy::none());
        if let Some(timeout) = options.request_timeout() {
            client = client.timeout(timeout);
        }
        if let Some(pem) = Trust::of_user()?.certificates_in_place_of_variables() {
            client = client.tls_certs_only(Certificate::from_pem_bundle(&pem).unwrap_or_default());
        }
        let chosen_api = options.api.or(named_api);
        let responses = chosen_api == Some(ModelApi::Responses);
        Ok(Self {
            retries: options.retries(),
            key: Key::new(options.api_key)?,
            client: client.build().map_err(|it| Error::new(Code::Unavailable, causes(it)))?,
            base,
            model,
            parameters: options.parameters,
            chosen_api,
            dialect: Dialect { responses, ..Dialect::default() }.into(),
        })
    }

    /// Asks until there is a reply. With `progress`, the reply is streamed.
    pub async fn ask(
        &self,
        prompt: &Prompt,
        progress: Option<OnModelProgress<'_>>,
    ) -> Result<ModelReply> {
        let tell = progress.unwrap_or(&|_| ());
        let (mut dialect, mut retries) = (*lock(&self.dialect), 0);
        loop {
            let body = self.body(prompt, dialect, progress.is_some());
            let failure = match self.attempt(&body, dialect, tell).await {
                Ok(reply) => {
                    *lock(&self.dialect) = Dialect { lax_schema: false, ..dialect };
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            if self.adapt(&mut dialect, &body, &failure) {
                continue;
            }
            let Some(wait) = failure.delay(retries).filter(|_| retries < self.retries) else {
                return Err(self.give_up(&failure, retries));
            };
            tell(ModelProgress::Retry { reason: &failure.message, wait });
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn body(&self, prompt: &Prompt, dialect: Dialect, streams: bool) -> Map<String, Value> {
        let request = if dialect.responses { responses::request } else { chat::request };
        let mut body = Map::new();
        let allowed = self.parameters.get("stream").is_none_or(|wanted| *wanted == true);
        if streams && allowed && !dialect.no_stream {
            body.insert("stream".into(), true.into());
            if !dialect.responses && !dialect.no_stream_options {
                body.insert("stream_options".into(), json!({"include_usage": true}));
            }
        }
        if let Value::Object(request) = request(prompt, !dialect.lax_schema) {
            body.extend(request);
        }
        for (name, value) in self.parameters.iter().filter(|(name, _)| *name != "stream") {
            match &**name {
                "reasoning_effort" if dialect.responses => {
                    set(&mut body, "reasoning", &json!({"effort": value}));
                }
                "max_tokens" | "max_completion_tokens" if dialect.responses => {
                    set(&mut body, "max_output_tokens", value);
                }
                name => set(&mut body, name, value),
            }
        }
        if (dialect.max_completion_tokens || body.contains_key("max_completion_tokens"))
            && let Some(cap) = body.remove("max_tokens")
        {
            set(&mut body, "max_completion_tokens", &cap);
        }
        body.insert("model".into(), self.model.as_str().into());
        body
    }

    /// Changes the dialect as the server's complaint asks, and says whether there was a change.
    fn adapt(&self, dialect: &mut Dialect, sent: &Map<String, Value>, failure: &Failure) -> bool {
        if !matches!(failure.status.map(|it| it.as_u16()), Some(400 | 404 | 422)) {
            return false;
        }
        let complaint = failure.message.to_lowercase();
        let blames = |words, field| complaint.contains(words) && sent.contains_key(field);
        let has_schema = |words| blames(words, "response_format") || blames(words, "text");
        let change = if blames("v1/responses", "messages") && self.chosen_api.is_none() {
            &mut dialect.responses
        } else if failure.is_too_long {
            return false;
        } else if blames("max_completion_tokens", "max_tokens") {
            &mut dialect.max_completion_tokens
        } else if blames("stream_options", "stream_options") {
            &mut dialect.no_stream_options
        } else if blames("stream", "stream") && !complaint.contains("upstream") {
            &mut dialect.no_stream
        } else if has_schema("invalid schema") || has_schema("strict") {
            &mut dialect.lax_schema
        } else {
            return false;
        };
        !std::mem::replace(change, true)
    }

    async fn attempt(
        &self,
        body: &Map<String, Value>,
        dialect: Dialect,
        tell: OnModelProgress<'_>,
    ) -> Result<ModelReply, Failure> {
        let (path, mut reader): (_, Box<dyn Reader>) = match dialect.responses {
            true => ("responses", Box::<responses::Draft>::default()),
            false => ("chat/completions", Box::<chat::Draft>::default()),
        };
        let mut url = self.base.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        let request = self.key.sign(self.client.post(url).json(body));
        let mut response = request.send().await.map_err(Failure::lost)?;
        let kind = response.headers().get(CONTENT_TYPE);
        let is_stream = kind.is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"));
        let mut unshown = String::new();
        let mut show = |text: String| {
            unshown += &text;
            tell(ModelProgress::Text(&self.key.release(&mut unshown)));
        };
        if is_stream && response.status().is_success() {
            self.read_stream(response, &mut *reader, show).await?;
        } else {
            let reply = self.parse(&read_whole(&mut response).await?)?;
            if !response.status().is_success() {
                return Err(Failure::refused(response.status(), response.headers(), &reply));
            }
            show(reader.add(reply)?);
        }
        let mut reply = reader.finish()?;
        tell(ModelProgress::Text(&unshown));
        self.key.blot_out_of_turn(&mut reply.turn);
        Ok(reply)
    }

    async fn read_stream(
        &self,
        response: Response,
        reader: &mut dyn Reader,
        mut show: impl FnMut(String),
    ) -> Result<(), Failure> {
        let held = Arc::new(AtomicUsize::new(0));
        let mut events = pin!(SseByteStream::new(chunks(response, held.clone())));
        let mut cause = String::new();
        while let Some(event) = events.next().await {
            match event.map(|event| event.data.unwrap_or_default()) {
                Ok(data) if data.trim() == "[DONE]" => return Ok(()),
                Ok(data) if data.trim().is_empty() => {}
                Ok(data) => show(reader.add(self.parse(data.as_bytes())?)?),
                Err(_) if held.load(Relaxed) > MAX_REPLY => return Err(too_large()),
                Err(error) => {
                    cause = format!(": {error}");
                    break;
                }
            }
            held.store(0, Relaxed);
        }
        let stopped = || Failure::passing(format!("the stream stopped before its end{cause}"));
        reader.is_complete().then_some(()).ok_or_else(stopped)
    }

    /// What is not JSON is kept as text, since a gateway's error page says what is wrong.
    fn parse(&self, json: &[u8]) -> Result<Value, Failure> {
        let mut budget = JsonBudget::MESSAGE;
        budget.spend(json).map_err(too_dense)?;
        let text = |_| Value::String(String::from_utf8_lossy(json).into_owned());
        let mut value = serde_json::from_slice(json).unwrap_or_else(text);
        self.key.blot_out_of_json(&mut value);
        Ok(value)
    }

    fn give_up(&self, failure: &Failure, retries: u32) -> Error {
        // The origin alone, as the rest of a URL may hold credentials.
        let server = self.base.origin().ascii_serialization();
        let tries = if retries > 0 { format!(" {} times", retries + 1) } else { String::new() };
        let hint = match failure.status {
            Some(StatusCode::UNAUTHORIZED) => ". Check OPENAI_API_KEY".into(),
            Some(StatusCode::NOT_FOUND) => {
                let [name, url] = ["name", "url"].map(Hint::model);
                format!(". Check {name}, and {url}, which mostly ends in /v1")
            }
            _ if failure.message.contains("reasoning_effort") => {
                format!(". Set it with {}", Hint::model("parameters"))
            }
            _ => String::new(),
        };
        failure.to_error(&format!("the model at {server} failed{tries}"), &hint)
    }
}

/// Gives a request one of the user's parameters. `null` removes a field, an object is merged into
/// one, and of two caps on the reply the lower holds.
fn set(body: &mut Map<String, Value>, name: &str, value: &Value) {
    match (body.get_mut(name), value) {
        (_, Value::Null) => drop(body.remove(name)),
        (Some(Value::Object(own)), Value::Object(given)) => {
            given.iter().for_each(|(name, value)| set(own, name, value));
        }
        (Some(own), _) if name.ends_with("_tokens") && own.as_u64() < value.as_u64() => {}
        _ => drop(body.insert(name.into(), value.clone())),
    }
}

/// The base URL, and the API that it names if it was given with the path of one.
fn base(given: &str) -> Result<(Url, Option<ModelApi>)> {
    let url = Url::parse(given.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Error::invalid("the model's URL must be like http://localhost:8080/v1"))?;
    let path = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    let responses = path.strip_suffix("/responses");
    url.set_path(responses.unwrap_or(&path));
    Ok((url, responses.map(|_| ModelApi::Responses)))
}

/// The body of a stream. `held` counts the bytes since the last event, which the parser is holding.
fn chunks(response: Response, held: Arc<AtomicUsize>) -> BoxStream<'static, io::Result<Bytes>> {
    let next = |(mut response, held, patience): (Response, Arc<AtomicUsize>, Duration)| async move {
        let chunk = tokio::time::timeout(patience, response.chunk()).await?;
        let chunk = chunk.map_err(|error| io::Error::other(causes(error)))?;
        if held.fetch_add(chunk.as_ref().map_or(0, Bytes::len), Relaxed) > MAX_REPLY {
            return Err(io::Error::other("an event is too large"));
        }
        Ok(chunk.map(|chunk| (chunk, (response, held, LONGEST_SILENCE))))
    };
    try_unfold((response, held, Duration::MAX), next).boxed()
}

async fn read_whole(response: &mut Response) -> Result<Vec<u8>, Failure> {
    if response.content_length().is_some_and(|length| length > MAX_REPLY as u64) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Failure::lost)? {
        if body.len() + chunk.len() > MAX_REPLY {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
