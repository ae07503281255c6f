//! Whole requests and responses, as a trace has them.

use std::{
    collections::{BTreeMap, VecDeque},
    pin::Pin,
    task::{Context, Poll},
};

use http_body_util::BodyExt;
use hyper::{
    HeaderMap,
    body::Frame,
    header::{HeaderName, HeaderValue},
    http::request::Parts,
};
use runyard_sandbox::{
    call::Bytes,
    http::{Body, Failure, Fault, Response},
};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The largest body that is recorded.
pub(super) const MAX_BODY: usize = 32 << 20;

/// A request's header with one of these in its name is taken to hold a credential.
const SECRET_WORDS: [&str; 8] =
    ["auth", "cookie", "key", "pass", "secret", "session", "signature", "token"];

/// Bytes, kept readable if they are text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Data {
    Text(String),
    Binary { base64: Bytes },
}

impl From<Vec<u8>> for Data {
    fn from(bytes: Vec<u8>) -> Self {
        let text = String::from_utf8(bytes).map(Self::Text);
        text.unwrap_or_else(|error| Self::Binary { base64: Bytes(error.into_bytes()) })
    }
}

impl From<Data> for Vec<u8> {
    fn from(data: Data) -> Self {
        match data {
            Data::Text(text) => text.into(),
            Data::Binary { base64 } => base64.0,
        }
    }
}

/// Headers or trailers, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Fields(Vec<(String, Data)>);

impl Fields {
    fn new(fields: &HeaderMap) -> Self {
        let pair = |(name, value): (&HeaderName, &HeaderValue)| {
            (name.to_string(), value.as_bytes().to_vec().into())
        };
        Self(fields.iter().map(pair).collect())
    }

    fn into_map(self) -> Option<HeaderMap> {
        let mut map = HeaderMap::new();
        for (name, value) in self.0 {
            let value = HeaderValue::try_from(Vec::from(value)).ok()?;
            map.try_append(HeaderName::try_from(name).ok()?, value).ok()?;
        }
        Some(map)
    }
}

/// A body that has been read as far as it goes.
#[derive(Default)]
pub(super) struct Content {
    pub data: Vec<u8>,
    pub trailers: Option<HeaderMap>,
    /// Why it ends early.
    pub failure: Option<Failure>,
}

impl Content {
    pub fn add(&mut self, frame: Frame<bytes::Bytes>) {
        match frame.into_data() {
            Ok(data) => self.data.extend_from_slice(&data),
            Err(frame) => self.trailers = frame.into_trailers().ok(),
        }
    }

    /// A body that is ready at once, so that how it is read depends on the reader alone.
    pub fn into_body(self) -> Body {
        let data = Some(self.data).filter(|data| !data.is_empty());
        let frames =
            [data.map(|data| Frame::data(data.into())), self.trailers.map(Frame::trailers)];
        Frames(frames.into_iter().flatten().map(Ok).chain(self.failure.map(Err)).collect())
            .boxed_unsync()
    }
}

struct Frames(VecDeque<Result<Frame<bytes::Bytes>, Failure>>);

impl hyper::body::Body for Frames {
    type Data = bytes::Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<bytes::Bytes>, Failure>>> {
        Poll::Ready(self.0.pop_front())
    }

    fn is_end_stream(&self) -> bool {
        self.0.is_empty()
    }
}

pub(super) fn too_large(fault: Fault) -> Failure {
    let size = MAX_BODY >> 20;
    let message = format!("a trace holds HTTP bodies of up to {size} MiB. Run without recording");
    Failure::new(fault, message)
}

/// What a replay compares of a request. A replay needs no credentials, so they are left out.
pub(super) fn describe(number: u64, head: &Parts, content: &Content) -> serde_json::Value {
    let shown = |fields: &HeaderMap| {
        let mut shown = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in Fields::new(fields).0 {
            let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
            shown.entry(name).or_default().push((!is_secret).then_some(value));
        }
        shown
    };
    let uri = &head.uri;
    let place = uri.authority().and_then(|it| it.as_str().rsplit('@').next()).unwrap_or_default();
    let path = uri.path_and_query().map_or("", |path| path.as_str());
    json!({
        "request": number,
        "method": head.method.as_str(),
        "url": format!("{}://{place}{path}", uri.scheme_str().unwrap_or_default()),
        "headers": shown(&head.headers),
        "body": Data::from(content.data.clone()),
        "trailers": content.trailers.as_ref().map(shown),
        "failure": content.failure.as_ref().map(|failure| failure.fault),
    })
}

/// How a request ended.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Answer {
    Response(Recorded),
    Failure(Failure),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Recorded {
    status: u16,
    #[serde(default)]
    headers: Fields,
    body: Data,
    #[serde(skip_serializing_if = "Option::is_none")]
    trailers: Option<Fields>,
    /// Why the body ends early.
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<Failure>,
}

impl Answer {
    /// Reads a response to its end. If it is too large, `noted` is told.
    pub async fn read(response: Response, noted: impl FnOnce(Failure) -> Failure) -> Self {
        let ((head, mut body), mut content) = (response.into_parts(), Content::default());
        while let Some(frame) = body.frame().await {
            match frame {
                Ok(frame) => content.add(frame),
                Err(failure) => {
                    content.failure = Some(failure);
                    break;
                }
            }
            if content.data.len() > MAX_BODY {
                return Self::Failure(noted(too_large(Fault::ResponseBodySize)));
            }
        }
        Self::Response(Recorded {
            status: head.status.as_u16(),
            headers: Fields::new(&head.headers),
            body: content.data.into(),
            trailers: content.trailers.as_ref().map(Fields::new),
            failure: content.failure,
        })
    }

    /// What the guest gets.
    pub fn into_outcome(self) -> Result<Response, Failure> {
        match self {
            Self::Response(recorded) => recorded.into_response().ok_or_else(|| {
                Failure::new(Fault::Protocol, "the trace has a malformed status or header")
            }),
            Self::Failure(failure) => Err(failure),
        }
    }
}

impl Recorded {
    fn into_response(self) -> Option<Response> {
        let Self { status, headers, body, trailers, failure } = self;
        let trailers = match trailers {
            Some(trailers) => Some(trailers.into_map()?),
            None => None,
        };
        let mut response =
            Response::new(Content { data: body.into(), trailers, failure }.into_body());
        *response.status_mut() = status.try_into().ok()?;
        *response.headers_mut() = headers.into_map()?;
        Some(response)
    }
}
