//! A model behind any server that speaks OpenAI's chat completions API.

use std::{fmt, iter::successors, sync::Arc};

use reqwest::{
    Certificate, Client, Response, StatusCode, Url, header::HeaderValue, redirect::Policy,
};
use runyard_contract::{
    ChatModel, Code, Error, Hint, JsonBudget, PendingCompletion, Result,
    call::{ChatOptions, Completion, Message},
};
use runyard_state::Trust;
use serde_json::Value;

use crate::{budget::Budget, options::ModelOptions, retry::Failure, wire};

const DEFAULT_URL: &str = "https://api.openai.com/v1";
const MAX_REPLY: usize = 16 << 20;

/// Local servers take any key, and one like `none` or `x` would be blotted out of every reply.
const SHORTEST_SECRET: usize = 8;

/// A client of an OpenAI-compatible server, for
/// `Sandbox::with_model`. It keeps the key to itself, and
/// its budgets hold for as long as it lives.
pub struct ChatServer {
    client: Client,
    endpoint: Url,
    model: String,
    key: Option<String>,
    options: ModelOptions,
    budgets: Vec<Arc<Budget>>,
}

impl ChatServer {
    /// A client of the model that `options` or the environment names, or none if neither does.
    /// It makes no request yet.
    pub fn new(options: ModelOptions) -> Result<Option<Self>> {
        let mut options = options.or_environment();
        let Some(model) = options.name.take() else { return Ok(None) };
        let endpoint = endpoint(options.url.as_deref().unwrap_or(DEFAULT_URL))?;
        let key = options.api_key.take().map(|key| key.trim().to_owned());
        let key = key.filter(|key| !key.is_empty());
        if key.as_deref().is_some_and(|key| HeaderValue::from_str(key).is_err()) {
            return Err(Error::invalid("the model's API key has a control character in it"));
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
        let client =
            client.build().map_err(|error| Error::new(Code::Unavailable, causes(error)))?;
        let budgets = vec![options.budget().into()];
        Ok(Some(Self { client, endpoint, model, key, options, budgets }))
    }

    /// A client of the same model with budgets of its own, of which 0 is none. What it uses counts
    /// against this one's budgets too.
    #[must_use]
    pub fn for_agent(&self, call_budget: u64, token_budget: u64) -> Self {
        let own = Budget::new("this agent's", call_budget, token_budget);
        Self {
            client: self.client.clone(),
            endpoint: self.endpoint.clone(),
            model: self.model.clone(),
            key: self.key.clone(),
            options: self.options.clone(),
            budgets: self.budgets.iter().cloned().chain([own.into()]).collect(),
        }
    }

    async fn complete(&self, messages: Vec<Message>, options: ChatOptions) -> Result<Completion> {
        let tokens_left = self.admit()?;
        let mut request = wire::request(&self.model, &messages, &options, tokens_left)?;
        let mut retries = 0;
        let completion = loop {
            let failure = match self.attempt(&request).await {
                Ok(completion) => break completion,
                Err(failure) => failure,
            };
            if wire::adapt(&mut request, &failure.message) {
                continue;
            }
            match failure.delay(retries).filter(|_| retries < self.options.retries()) {
                Some(delay) => tokio::time::sleep(delay).await,
                None => return Err(self.give_up(&failure, retries)),
            }
            retries += 1;
        };
        let used = wire::tokens_used(&request, &completion);
        self.budgets.iter().for_each(|budget| budget.spend(used));
        Ok(completion)
    }

    /// Counts a call against the budgets, and returns how many tokens are left.
    fn admit(&self) -> Result<u64> {
        // An agent's own come first, so that its refused calls take nothing from other agents.
        self.budgets.iter().rev().try_fold(u64::MAX, |left, budget| Ok(left.min(budget.admit()?)))
    }

    async fn attempt(&self, body: &Value) -> Result<Completion, Failure> {
        let mut request = self.client.post(self.endpoint.clone()).json(body);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let mut response = request.send().await.map_err(lost)?;
        let body = read(&mut response).await?;
        let mut budget = JsonBudget::MESSAGE;
        budget
            .spend(&body)
            .map_err(|excess| Failure::lasting(format!("the reply has {excess}")))?;
        let mut reply = serde_json::from_slice(&body)
            .unwrap_or_else(|_| Value::String(String::from_utf8_lossy(&body).into_owned()));
        self.blot_out_key(&mut reply);
        if !response.status().is_success() {
            return Err(Failure::refused(response.status(), response.headers(), &reply));
        }
        wire::completion(reply).map_err(Failure::passing)
    }

    /// Servers quote the key in their errors, and a reply goes on to the guest and the trace.
    fn blot_out_key(&self, reply: &mut Value) {
        let Some(key) = self.key.as_deref().filter(|key| key.len() >= SHORTEST_SECRET) else {
            return;
        };
        match reply {
            Value::String(text) => *text = text.replace(key, "[key]"),
            Value::Array(items) => items.iter_mut().for_each(|item| self.blot_out_key(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.blot_out_key(item)),
            _ => {}
        }
    }

    fn give_up(&self, failure: &Failure, retries: u32) -> Error {
        // The origin alone, as the rest of a URL may hold credentials.
        let server = self.endpoint.origin().ascii_serialization();
        let tries = if retries > 0 { format!(" {} times", retries + 1) } else { String::new() };
        let hint = match failure.status {
            Some(StatusCode::UNAUTHORIZED) => ". Check OPENAI_API_KEY".into(),
            Some(StatusCode::NOT_FOUND) => {
                let [name, url] = ["name", "url"].map(Hint::model);
                format!(". Check {name}, and {url}, which mostly ends in /v1")
            }
            _ => String::new(),
        };
        let cause = failure.message.trim_end_matches('.');
        Error::new(Code::ModelFailed, format!("the model at {server} failed{tries}: {cause}{hint}"))
    }
}

impl ChatModel for ChatServer {
    fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> PendingCompletion<'_> {
        Box::pin(self.complete(messages, options))
    }
}

impl fmt::Debug for ChatServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChatServer").field("model", &self.model).finish_non_exhaustive()
    }
}

fn endpoint(base: &str) -> Result<Url> {
    let url = Url::parse(base.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url =
        url.ok_or_else(|| Error::invalid("the model's URL must be like http://localhost:8080/v1"))?;
    let base = url.path().trim_end_matches('/').trim_end_matches("/chat/completions").to_owned();
    url.set_path(&format!("{base}/chat/completions"));
    Ok(url)
}

async fn read(response: &mut Response) -> Result<Vec<u8>, Failure> {
    let too_large = || Failure::lasting("the reply is larger than 16 MiB".into());
    if response.content_length().is_some_and(|length| length > MAX_REPLY as u64) {
        return Err(too_large());
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(lost)? {
        if body.len() + chunk.len() > MAX_REPLY {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn lost(error: reqwest::Error) -> Failure {
    Failure::passing(causes(error))
}

/// An error with each of its causes. The URL is left out, as it may hold credentials.
fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
