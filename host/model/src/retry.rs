//! Which failures are worth another try, and after how long. The rules are those of OpenAI's own
//! clients.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

/// A longer `Retry-After` is not followed.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// One attempt that failed.
pub(super) struct Failure {
    pub message: String,
    pub status: Option<StatusCode>,
    may_pass: bool,
    asked_wait: Option<Duration>,
}

impl Failure {
    /// A failure that may not happen again, such as a lost connection.
    pub fn passing(message: String) -> Self {
        Self { message, status: None, may_pass: true, asked_wait: None }
    }

    /// A failure that would.
    pub fn lasting(message: String) -> Self {
        Self { may_pass: false, ..Self::passing(message) }
    }

    /// A reply whose status is not a success.
    pub fn refused(status: StatusCode, headers: &HeaderMap, reply: &Value) -> Self {
        let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
        let wait = |name, unit: f64| {
            Duration::try_from_secs_f64(header(name)?.parse::<f64>().ok()? * unit).ok()
        };
        let may_pass = match header("x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            // An empty account is a 429 too, and waiting does not fill it.
            _ if reply["error"]["code"] == "insufficient_quota" => false,
            _ => matches!(status.as_u16(), 408 | 409 | 429 | 500..),
        };
        Self {
            message: format!("{status}: {}", super::wire::complaint(reply)),
            status: Some(status),
            may_pass,
            asked_wait: wait("retry-after-ms", 0.001).or(wait("retry-after", 1.0)),
        }
    }

    /// How long to wait before the next try, if there is to be one.
    pub fn delay(&self, retries: u32) -> Option<Duration> {
        let jitter = 0.75 + (RandomState::new().hash_one(retries) % 256) as f64 / 1024.0;
        let backoff = Duration::from_millis(500 << retries.min(4)).mul_f64(jitter);
        self.may_pass
            .then(|| self.asked_wait.filter(|&wait| wait <= LONGEST_WAIT).unwrap_or(backoff))
    }
}
