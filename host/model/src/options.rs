//! Which model to ask, and within what bounds.

use std::{fmt, time::Duration};

use runyard_state::Trust;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::budget::{Budget, Payer};

/// Which of OpenAI's APIs a server speaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ModelApi {
    /// Chat Completions.
    Chat,
    /// Responses.
    Responses,
}

runyard_contract::named!(ModelApi);

/// Which model to ask, and within what bounds. For a budget or time limit, 0 means none.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ModelOptions {
    /// The model's name on the server. By default `RUNYARD_MODEL`, or else `OPENAI_MODEL`.
    pub name: Option<String>,
    /// The API's base URL. By default `OPENAI_BASE_URL`, or else OpenAI's own.
    pub url: Option<String>,
    /// The key. By default `OPENAI_API_KEY`.
    pub api_key: Option<String>,
    /// How many calls may be made, not counting retries: 200.
    pub call_budget: Option<u64>,
    /// How many tokens requests and replies may use together: 5,000,000.
    pub token_budget: Option<u64>,
    /// How often a request that failed for a passing reason is sent again: 4.
    pub max_retries: Option<u32>,
    /// The time limit of one request, in milliseconds: 10 minutes.
    pub timeout_ms: Option<u64>,
    /// The API to use. By default Chat Completions, unless the URL or the server asks for Responses.
    pub api: Option<ModelApi>,
    /// More fields for every request, such as `reasoning_effort`. A `null` removes that field.
    pub parameters: Map<String, Value>,
}

impl ModelOptions {
    /// Everything from the environment, or the defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the model's name.
    #[must_use]
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the API's base URL.
    #[must_use]
    pub fn url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }

    pub(super) fn or_environment(self) -> Self {
        let settings = Trust::settings();
        let variable = |name: &str| settings.get(name).cloned();
        Self {
            name: self.name.or(variable("RUNYARD_MODEL")).or(variable("OPENAI_MODEL")),
            url: self.url.or(variable("OPENAI_BASE_URL")),
            api_key: self.api_key.or(variable("OPENAI_API_KEY")),
            ..self
        }
    }

    pub(super) fn budget(&self) -> Budget {
        Budget::or_usual(Payer::Everyone, self.call_budget, self.token_budget)
    }

    pub(super) fn retries(&self) -> u32 {
        self.max_retries.unwrap_or(4)
    }

    pub(super) fn request_timeout(&self) -> Option<Duration> {
        Some(self.timeout_ms.unwrap_or(600_000)).filter(|&ms| ms > 0).map(Duration::from_millis)
    }
}

/// It leaves out the key, and the URL, which may hold one.
impl fmt::Debug for ModelOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelOptions").field("name", &self.name).finish_non_exhaustive()
    }
}
