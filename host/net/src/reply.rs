//! The responses that the proxy sends.

use std::io;

use bytes::Bytes;
use http_body_util::{BodyExt, Full, combinators::UnsyncBoxBody};
use hyper::{
    Response, StatusCode,
    header::{CONTENT_TYPE, HeaderValue},
};

use super::notices::Notices;

pub(super) type Body = UnsyncBoxBody<Bytes, io::Error>;
pub(super) type Reply = Response<Body>;

pub(super) fn whole(status: StatusCode, content: impl Into<Bytes>) -> Reply {
    let body = Full::new(content.into()).map_err(|never| match never {});
    let mut reply = Response::new(body.boxed_unsync());
    *reply.status_mut() = status;
    reply
}

/// A response that explains itself in one line.
pub(super) fn text(status: StatusCode, message: &str) -> Reply {
    let mut reply = whole(status, format!("runyard: {message}\n"));
    let plain = HeaderValue::from_static("text/plain; charset=utf-8");
    reply.headers_mut().insert(CONTENT_TYPE, plain);
    reply
}

/// The same, told in the run's result too: few clients show the body of an error.
pub(super) fn noted(notices: &Notices, status: StatusCode, message: &str) -> Reply {
    notices.add(message);
    text(status, message)
}
