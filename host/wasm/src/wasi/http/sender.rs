//! Sending a guest's request, if it may, and saying why one failed.

use std::sync::Arc;

use http_body_util::BodyExt;
use runyard_contract::Hint;
use runyard_sandbox::http::{Client, Failure, Fault, Request, Response, Timeouts};
use tokio::sync::Semaphore;
use wasmtime_wasi_http::Error;

use crate::{Grant, printed::Printed};

/// As many as the proxy keeps open for runs.
pub(super) const MAX_OPEN: usize = 256;

/// Clones share the count of open requests.
#[derive(Clone)]
pub(super) struct Sender {
    /// There is none without the grant.
    client: Option<Arc<Client>>,
    printed: Printed,
    open: Arc<Semaphore>,
}

impl Sender {
    pub fn new(client: Option<Arc<Client>>, printed: Printed) -> Self {
        Self { client, printed, open: Arc::new(Semaphore::new(MAX_OPEN)) }
    }

    pub async fn send(&self, request: Request, timeouts: Timeouts) -> Result<Response, Failure> {
        let client = self.client.as_ref().ok_or_else(|| self.noted(not_granted()))?;
        let permit = Arc::clone(&self.open).try_acquire_owned();
        let permit = permit.map_err(|_| self.noted(too_many()))?;
        let notify = |notice: &str| self.printed.notice(notice);
        let response = client.send(request, timeouts, &notify).await;
        let sender = self.clone();
        let note = move |failure| {
            // A request is open for as long as its response's body has this closure.
            let _open = &permit;
            sender.noted(failure)
        };
        Ok(response.map_err(|it| self.noted(it))?.map(|body| body.map_err(note).boxed_unsync()))
    }

    /// Tells the user of a failure, since WASI gives the guest no more than a code.
    pub fn noted(&self, failure: Failure) -> Failure {
        self.printed.notice(&failure.message);
        failure
    }
}

fn not_granted() -> Failure {
    let hint = Hint::plugin("grants").including(Grant::WasiHttp);
    Failure::new(Fault::Denied, format!("an HTTP request was refused: to allow it, use {hint}"))
}

pub(super) fn too_many() -> Failure {
    let advice = "The plugin must read or drop the responses that it has";
    Failure::new(Fault::TooMany, format!("{MAX_OPEN} HTTP requests are open. {advice}"))
}

/// For a body that the guest dropped without finishing it.
pub(super) fn abandoned(_: Error) -> Failure {
    Failure::new(Fault::Protocol, "the plugin did not finish the body of its HTTP request")
}

/// What the guest is told.
pub(super) fn to_wasi(failure: Failure) -> Error {
    match failure.fault {
        Fault::Denied => Error::HttpRequestDenied,
        Fault::InvalidUrl => Error::HttpRequestUriInvalid,
        Fault::InvalidMethod => Error::HttpRequestMethodInvalid,
        Fault::TooMany => Error::ConnectionLimitReached,
        Fault::UnknownName => Error::DnsError { rcode: None, info_code: None },
        Fault::ConnectionRefused => Error::ConnectionRefused,
        Fault::Unreachable => Error::DestinationUnavailable,
        Fault::ConnectTimeout => Error::ConnectionTimeout,
        Fault::ResponseTimeout => Error::HttpResponseTimeout,
        Fault::ReadTimeout => Error::ConnectionReadTimeout,
        Fault::Certificate => Error::TlsCertificateError,
        Fault::Tls => Error::TlsProtocolError,
        Fault::RequestHeadSize => Error::HttpRequestHeaderSectionSize(None),
        Fault::RequestBodySize => Error::HttpRequestBodySize(None),
        Fault::ResponseHeadSize => Error::HttpResponseHeaderSectionSize(None),
        Fault::ResponseBodySize => Error::HttpResponseBodySize(None),
        Fault::Incomplete => Error::HttpResponseIncomplete,
        Fault::Protocol => Error::HttpProtocolError,
    }
}
