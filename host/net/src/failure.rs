//! Why a request went no further.

use std::{fmt, io};

use hyper::StatusCode;
use runyard_contract::{Code, Error};
use serde::{Deserialize, Serialize};

/// The kind of a [`Failure`]. Traces store these names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// The policy or a listener refused, or the sandbox is closed.
    Denied,
    /// The URL cannot be used.
    InvalidUrl,
    /// The method is not passed on.
    InvalidMethod,
    /// Too many requests or files are open.
    TooMany,
    /// The name has no address.
    UnknownName,
    /// Nothing listens at the port.
    ConnectionRefused,
    /// The host, or the user's proxy, cannot be reached for another reason.
    Unreachable,
    /// The connection took too long.
    ConnectTimeout,
    /// The response took too long to start.
    ResponseTimeout,
    /// The response's body paused for too long.
    ReadTimeout,
    /// The server's certificate is not trusted.
    Certificate,
    /// The TLS handshake failed otherwise.
    Tls,
    /// The request's line and headers are too large.
    RequestHeadSize,
    /// The request's body is too large.
    RequestBodySize,
    /// The response's line and headers are too large.
    ResponseHeadSize,
    /// The response's body is too large.
    ResponseBodySize,
    /// The connection ended before the response did.
    Incomplete,
    /// One side did not keep to HTTP.
    Protocol,
}

/// Why a request went no further.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    /// Its kind.
    pub fault: Fault,
    /// What the user is told: the cause, and any option that would help.
    pub message: String,
}

impl Failure {
    /// A failure of this kind.
    pub fn new(fault: Fault, message: impl ToString) -> Self {
        Self { fault, message: message.to_string() }
    }

    pub(super) fn unreached(fault: Fault, to: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Self::new(fault, format!("cannot reach {to}: {cause}"))
    }

    pub(super) fn of_connecting(to: impl fmt::Display, error: io::Error) -> Self {
        let fault = match error.kind() {
            io::ErrorKind::ConnectionRefused => Fault::ConnectionRefused,
            io::ErrorKind::TimedOut => Fault::ConnectTimeout,
            _ => Fault::Unreachable,
        };
        Self::unreached(fault, to, error)
    }

    pub(super) fn of_exchange(to: impl fmt::Display, error: hyper::Error) -> Self {
        let fault = match &error {
            error if error.is_parse_too_large() => Fault::ResponseHeadSize,
            error if error.is_parse() || error.is_user() => Fault::Protocol,
            _ => Fault::Incomplete,
        };
        Self::unreached(fault, to, error)
    }

    /// The status with which the proxy tells a run.
    pub(super) fn status(&self) -> StatusCode {
        match self.fault {
            Fault::Denied => StatusCode::FORBIDDEN,
            Fault::InvalidUrl | Fault::InvalidMethod => StatusCode::BAD_REQUEST,
            _ => StatusCode::BAD_GATEWAY,
        }
    }

    pub(super) fn to_error(&self) -> Error {
        let is_refusal = self.fault == Fault::Denied;
        Error::new(if is_refusal { Code::Denied } else { Code::Unavailable }, &self.message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
