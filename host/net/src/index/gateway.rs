//! The download-only index that runs see.
//!
//! It has `/ID/PROJECT/` and `/ID/PROJECT/FILE`, and a file is found by its name on the real page.
//! So a run cannot name a URL for the host to fetch, and the URLs that installers key their caches
//! by are the same in every sandbox.

use std::{io, path::Path, sync::Arc};

use bytes::BytesMut;
use futures_util::{TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::{
    HeaderMap, Method, Response, StatusCode, Uri,
    body::Frame,
    header::{self, HeaderName, HeaderValue},
    http::request::Parts,
};
use percent_encoding::percent_decode_str;
use runyard_contract::{Code, Context, Error, Result};
use runyard_state::{Held, blocking};
use tokio::io::AsyncReadExt;
use url::Url;

use super::{
    fetch,
    local::{local_path, version},
    merged::{Index, Reuse},
    page,
};
use crate::{
    Policy,
    gate::Request,
    notices::Notices,
    reply::{self, Reply},
};

/// The gateway's name, which only the proxy knows.
const HOST: &str = "index.runyard.internal";

/// The headers of a download that pass to the index, and those that pass back.
const ASKED: &[HeaderName] =
    &[header::IF_MODIFIED_SINCE, header::IF_NONE_MATCH, header::IF_RANGE, header::RANGE];
const ANSWERED: &[HeaderName] = &[
    header::ACCEPT_RANGES,
    header::CACHE_CONTROL,
    header::CONTENT_ENCODING,
    header::CONTENT_LENGTH,
    header::CONTENT_RANGE,
    header::CONTENT_TYPE,
    header::ETAG,
    header::LAST_MODIFIED,
];

pub(crate) fn is_addressed(uri: &Uri) -> bool {
    uri.host().is_some_and(|host| host.eq_ignore_ascii_case(HOST))
}

/// The variables that lead pip and uv here.
pub(crate) fn variables(policy: &Policy) -> Vec<(String, String)> {
    let index = policy.index().ok();
    let url = format!("http://{HOST}/{}/", index.map_or("unusable", |index| &index.id));
    // Installers wait longer than the gateway does, so that its account of a stall is the one told.
    let patience = index.map_or(0, |index| index.fetcher.transport.timeout.as_secs()) * 2 + 30;
    let variables = [
        ("PIP_INDEX_URL", url.clone()),
        ("PIP_TRUSTED_HOST", HOST.into()),
        ("PIP_TIMEOUT", patience.to_string()),
        ("PIP_DISABLE_PIP_VERSION_CHECK", "1".into()),
        // Unlike `UV_DEFAULT_INDEX`, this gives way to an `--index-url` argument.
        ("UV_INDEX_URL", url),
        ("UV_HTTP_TIMEOUT", patience.to_string()),
    ];
    variables.map(|(name, value)| (name.into(), value)).into()
}

pub(crate) async fn answer(policy: &Policy, notices: &Arc<Notices>, request: &Parts) -> Reply {
    pass(policy, notices, request).await.unwrap_or_else(|error| {
        let status = match error.code() {
            _ if !is_download(request) => StatusCode::METHOD_NOT_ALLOWED,
            Code::NotFound => return reply::text(StatusCode::NOT_FOUND, error.message()),
            // Installers retry a 5xx, in vain here, and at a 401 pip would ask for a password.
            Code::Denied | Code::PermissionDenied | Code::InvalidInput => StatusCode::FORBIDDEN,
            Code::TimedOut => StatusCode::GATEWAY_TIMEOUT,
            _ => StatusCode::BAD_GATEWAY,
        };
        reply::noted(notices, status, error.message())
    })
}

fn is_download(request: &Parts) -> bool {
    matches!(request.method, Method::GET | Method::HEAD)
}

/// Answers a request if it is a download that the gate lets pass.
async fn pass(policy: &Policy, notices: &Arc<Notices>, request: &Parts) -> Result<Reply> {
    let granted = is_download(request).then_some(()).ok_or_else(|| {
        Error::new(Code::Denied, "the package index is for downloads only, over plain HTTP")
    });
    // The first part is the index's id.
    let path = request.uri.path().splitn(3, '/').nth(2).unwrap_or_default().into();
    let report = policy.gate.pass(Request::Download { path }, granted).await?;
    let reply = route(policy, notices, request).await;
    report(reply.as_ref().map(drop));
    reply
}

fn not_listed() -> Error {
    Error::new(Code::NotFound, "the package index lists no such project or file")
}

async fn route(policy: &Policy, notices: &Arc<Notices>, request: &Parts) -> Result<Reply> {
    let index = policy.index()?;
    let path: Vec<_> = request.uri.path().split('/').skip(1).collect();
    match path[..] {
        [id, project, ""] if id == index.id => project_page(index, notices, project, request).await,
        [id, project, file] if id == index.id => {
            let url = locate(index, project, &percent_decode_str(file).decode_utf8_lossy()).await?;
            match local_path(&url) {
                Some(path) => local_file(index, &path, request).await,
                None => remote_file(index, notices, url, request).await,
            }
        }
        _ => Err(not_listed()),
    }
}

async fn project_page(
    index: &Index,
    notices: &Notices,
    name: &str,
    request: &Parts,
) -> Result<Reply> {
    let asks = |name, word| {
        request
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .is_some_and(|value| value.contains(word))
    };
    let refresh = ["no-cache", "max-age=0"].iter().any(|word| asks(header::CACHE_CONTROL, *word));
    let wants_json = asks(header::ACCEPT, page::JSON);
    let project = index.project(name, if refresh { Reuse::Never } else { Reuse::Fresh }).await?;
    // Indexes kept in object stores answer 403 for every project that they lack.
    for failure in project.failures.iter().filter(|error| error.code() != Code::Denied) {
        notices.add(failure.message());
    }
    let caching = match project.fresh_for().as_secs() {
        0 => "no-cache".into(),
        seconds => format!("max-age={seconds}"),
    };
    let (kind, content) = blocking(move || {
        let files: Vec<_> = project.files().map(|(_, file)| file).collect();
        match wants_json {
            _ if files.is_empty() => Err(not_listed()),
            true => Ok((page::JSON, page::write_json(&project.name, &files).context("a page")?)),
            false => Ok(("text/html; charset=utf-8", page::write_html(&files))),
        }
    })
    .await?;
    let version = blake3::hash(content.as_bytes()).to_hex();
    let mut reply = reply::whole(StatusCode::OK, content);
    set(&mut reply, header::CONTENT_TYPE, kind);
    set(&mut reply, header::VARY, "Accept");
    Ok(cacheable(reply, request, &version[..32], &caching))
}

/// Where the index has a file, or its PEP 658 metadata.
async fn locate(index: &Index, project: &str, name: &str) -> Result<Url> {
    let archive = name.strip_suffix(".metadata");
    for reuse in [Reuse::Any, Reuse::Never] {
        let project = index.project(project, reuse).await?;
        let found = project.files().find(|(_, file)| file.filename == archive.unwrap_or(name));
        if let Some((listing, file)) = found {
            let url = listing.locate(file).filter(|_| archive.is_none() || file.has_metadata());
            let mut url = url.ok_or_else(not_listed)?;
            if archive.is_some() {
                url.set_path(&format!("{}.metadata", url.path()));
            }
            return Ok(url);
        }
    }
    Err(not_listed())
}

async fn remote_file(
    index: &Index,
    notices: &Arc<Notices>,
    url: Url,
    request: &Parts,
) -> Result<Reply> {
    let mut headers = pick(&request.headers, ASKED);
    headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let response = index.fetcher.send(&request.method, url, &headers).await?;
    let (status, headers) = (response.status(), pick(response.headers(), ANSWERED));
    let mut reply = match status {
        StatusCode::OK | StatusCode::PARTIAL_CONTENT | StatusCode::NOT_MODIFIED => {
            let (url, notices) = (response.url().clone(), Arc::clone(notices));
            let frames = response.bytes_stream().map_ok(Frame::data).map_err(move |error| {
                let error = fetch::broken(&url, error);
                notices.add(error.message());
                io::Error::other(error)
            });
            Response::new(StreamBody::new(frames).boxed_unsync())
        }
        // Installers try HEAD and ranges first, and read the whole file if those are refused.
        _ if request.method == Method::HEAD || request.headers.contains_key(header::RANGE) => {
            let passed = status.is_client_error() && status != StatusCode::UNAUTHORIZED;
            return Ok(reply::whole(
                if passed { status } else { StatusCode::METHOD_NOT_ALLOWED },
                "",
            ));
        }
        _ => return Err(fetch::bad_status(&response)),
    };
    (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
    Ok(reply)
}

async fn local_file(index: &Index, path: &Path, request: &Parts) -> Result<Reply> {
    let file =
        index.fetcher.trust.trusted(path).ok().filter(Held::is_file).ok_or_else(not_listed)?;
    let file = tokio::fs::File::from_std(file.open().context(path.display())?);
    let metadata = file.metadata().await.context(path.display())?;
    let frames = stream::try_unfold(file, |mut file| async move {
        let mut chunk = BytesMut::with_capacity(256 << 10);
        let length = file.read_buf(&mut chunk).await?;
        Ok((length > 0).then(|| (Frame::data(chunk.freeze()), file)))
    });
    let mut reply = Response::new(StreamBody::new(frames).boxed_unsync());
    set(&mut reply, header::CONTENT_LENGTH, &metadata.len().to_string());
    set(&mut reply, header::CONTENT_TYPE, "application/octet-stream");
    Ok(cacheable(reply, request, &version(&metadata), "no-cache"))
}

/// The reply with its cache headers, or "not modified" if the client has this version.
fn cacheable(mut reply: Reply, request: &Parts, version: &str, caching: &str) -> Reply {
    let tag = format!("\"{version}\"");
    if request.headers.get(header::IF_NONE_MATCH).is_some_and(|held| *held == tag) {
        reply = reply::whole(StatusCode::NOT_MODIFIED, "");
    }
    set(&mut reply, header::ETAG, &tag);
    set(&mut reply, header::CACHE_CONTROL, caching);
    reply
}

fn set(reply: &mut Reply, name: HeaderName, value: &str) {
    reply.headers_mut().extend(HeaderValue::from_str(value).ok().map(|value| (name, value)));
}

fn pick(headers: &HeaderMap, names: &[HeaderName]) -> HeaderMap {
    names.iter().filter_map(|name| Some((name.clone(), headers.get(name)?.clone()))).collect()
}
