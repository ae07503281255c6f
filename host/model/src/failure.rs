//! What a failed attempt means: whether to try again, and after how long. The rules for that are
//! those of OpenAI's own clients.

use std::{
    hash::{BuildHasher, RandomState},
    iter::successors,
    time::{Duration, SystemTime},
};

use reqwest::{StatusCode, header::HeaderMap};
use runyard_contract::{Code, Error};
use serde_json::Value;

/// A server that asks for a longer wait is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// How providers word or code a request that does not fit in the context, in lower case.
const TOO_LONG: [&str; 13] = [
    "context_length_exceeded",           // OpenAI, Azure, Groq
    "exceeds the context window",        // OpenAI's Responses
    "maximum context length",            // DeepSeek, Mistral, OpenRouter, vLLM
    "prompt is too long",                // Anthropic
    "exceed context limit",              // Anthropic, counting `max_tokens`
    "request_too_large",                 // Anthropic, counting bytes
    "input is too long",                 // Bedrock
    "input token count",                 // Gemini
    "maximum prompt length",             // xAI
    "reduce the length of the messages", // Groq, Cerebras
    "model token limit",                 // Moonshot
    "available context size",            // llama.cpp
    "greater than the context length",   // LM Studio
];

/// One attempt that failed.
pub(crate) struct Failure {
    pub message: String,
    pub status: Option<StatusCode>,
    pub is_too_long: bool,
    may_pass: bool,
    asked_wait: Option<Duration>,
}

impl Failure {
    /// A failure that may not happen again, such as a lost connection.
    pub fn passing(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { message, status: None, is_too_long: false, may_pass: true, asked_wait: None }
    }

    /// A failure that would.
    pub fn lasting(message: impl Into<String>) -> Self {
        Self { may_pass: false, ..Self::passing(message) }
    }

    pub fn lost(error: reqwest::Error) -> Self {
        Self::passing(causes(error))
    }

    /// An error that a reply or a piece of a stream holds, whatever its status was.
    pub fn reported(reply: &Value) -> Self {
        // Gemini puts it in a list.
        let reply = reply.get(0).unwrap_or(reply);
        let error = &reply["error"];
        let places = [&error["message"], error, &reply["message"], &reply["detail"]];
        let complaint = match places.into_iter().find(|value| !value.is_null()).unwrap_or(reply) {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let said =
            format!("{} {} {} {complaint:.4000}", error["code"], error["type"], reply["code"]);
        let said = said.to_lowercase();
        let is_too_long = TOO_LONG.iter().any(|phrase| said.contains(phrase));
        // An empty account is a 429 too, and waiting does not fill it.
        let may_pass = !is_too_long && error["code"] != "insufficient_quota";
        Self { is_too_long, may_pass, ..Self::passing(format!("{:.500}", complaint.trim())) }
    }

    /// A reply whose status is not a success.
    pub fn refused(status: StatusCode, headers: &HeaderMap, reply: &Value) -> Self {
        let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
        let wait = |name, unit: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
        };
        let date = |name| httpdate::parse_http_date(header(name)?).ok();
        // The server's own clock is the one that its date is by.
        let now = date("date").unwrap_or_else(SystemTime::now);
        let until = date("retry-after").map(|then| then.duration_since(now).unwrap_or_default());
        let asked_wait = wait("retry-after-ms", 0.001).or(wait("retry-after", 1.0)).or(until);

        let reported = Self::reported(reply);
        let mut message = format!("{status}: {}", reported.message);
        let is_too_long = match status {
            StatusCode::PAYLOAD_TOO_LARGE => true,
            // A rate limit speaks of input tokens too.
            StatusCode::TOO_MANY_REQUESTS => false,
            _ => reported.is_too_long,
        };
        let mut may_pass = match header("x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            _ if is_too_long || !reported.may_pass && !reported.is_too_long => false,
            _ => matches!(status.as_u16(), 408 | 409 | 429 | 500..),
        };
        if let Some(wait) = asked_wait.filter(|wait| may_pass && *wait > LONGEST_WAIT) {
            let minutes = wait.as_secs() / 60;
            message = format!("{}. Try again in {minutes} minutes", message.trim_end_matches('.'));
            may_pass = false;
        }
        Self { message, status: Some(status), is_too_long, may_pass, asked_wait }
    }

    /// The error for the agent, which begins with `lead` and ends with `hint`.
    pub fn to_error(&self, lead: &str, hint: &str) -> Error {
        let (code, hint) = match self.is_too_long {
            true => (Code::PromptTooLong, ". The request does not fit in its context: send less"),
            false => (Code::ModelFailed, hint),
        };
        Error::new(code, format!("{lead}: {}{hint}", self.message.trim_end_matches('.')))
    }

    /// How long to wait before the next try, if there is to be one.
    pub fn delay(&self, retries: u32) -> Option<Duration> {
        let jitter = 0.75 + (RandomState::new().hash_one(retries) % 256) as f64 / 1024.0;
        let backoff = Duration::from_millis(500 << retries.min(4)).mul_f64(jitter);
        self.may_pass.then(|| self.asked_wait.unwrap_or(backoff))
    }
}

/// An error with each of its causes. The URL is left out, as it may hold credentials.
pub(crate) fn causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delay(headers: &[(&'static str, &str)]) -> Option<Duration> {
        let headers = headers.iter().map(|(name, it)| (name.parse().unwrap(), it.parse().unwrap()));
        Failure::refused(StatusCode::TOO_MANY_REQUESTS, &headers.collect(), &Value::Null).delay(0)
    }

    #[test]
    fn the_wait_that_a_server_asks_for_is_kept_up_to_an_hour() {
        let (now, later) = ("Sun, 06 Nov 1994 08:49:37 GMT", "Sun, 06 Nov 1994 08:51:07 GMT");
        let long = Some(Duration::from_secs(90));
        assert_eq!(delay(&[("retry-after", "90")]), long);
        assert_eq!(delay(&[("retry-after", later), ("date", now)]), long);
        assert_eq!(delay(&[("retry-after", now), ("date", later)]), Some(Duration::ZERO));
        assert_eq!(delay(&[("retry-after", "3601")]), None);
        assert!(delay(&[("retry-after", "soon")]).unwrap() <= Duration::from_millis(500));
    }
}
