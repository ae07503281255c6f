//! Requests to the user's indexes, with their credentials, certificates and proxy.
//!
//! Runs read these errors, and a URL's path may hold a token, so they name hosts alone.

use std::{
    path::{Path, PathBuf},
    sync::Mutex,
    time::Duration,
};

use hyper::{HeaderMap, Method, StatusCode, header};
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy, Response, redirect};
use runyard_contract::{Code, Context, Error, Result};
use runyard_state::{Trust, blocking, lock};
use url::Url;

use super::credentials::Credentials;
use crate::upstream::Upstream;

const MAX_REDIRECTS: usize = 10;

/// How indexes are reached.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Transport {
    pub upstream: Upstream,
    /// A file or folder of certificates to trust beside the system's.
    pub authorities: Option<PathBuf>,
    /// A file with the client's certificate and key.
    pub identity: Option<PathBuf>,
    /// Each `host` or `host:port` whose certificate is not checked.
    pub unverified_hosts: Vec<String>,
    /// How long an index may be silent.
    pub timeout: Duration,
}

impl Transport {
    /// The client for `url`. Loading certificates is slow, so clients are made at first use and
    /// shared by the sandboxes of a process. A fork must neither use nor close its parent's.
    async fn client(&self, url: &Url, trust: &Trust) -> Result<Client> {
        type Key = (u32, Transport, bool);
        static CLIENTS: Mutex<Vec<(Key, Client)>> = Mutex::new(Vec::new());
        let names = [url.host_str().unwrap_or("").into(), place(url)];
        let verify = !names.iter().any(|name| self.unverified_hosts.contains(name));
        let key = (std::process::id(), self.clone(), verify);
        let trust = trust.clone();
        blocking(move || {
            let mut clients = lock(&CLIENTS);
            if let Some((_, client)) = clients.iter().find(|(made_for, _)| *made_for == key) {
                return Ok(client.clone());
            }
            let client = key.1.build(verify, &trust)?;
            clients.push((key, client.clone()));
            Ok(client)
        })
        .await
    }

    fn build(&self, verify: bool, trust: &Trust) -> Result<Client> {
        // An embedder may have chosen a provider already.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let authorities =
            self.authorities.as_deref().map(|path| read_authorities(path, trust)).transpose()?;
        let system = trust.certificates_in_place_of_variables();
        let system = system.map(|pem| Certificate::from_pem_bundle(&pem).unwrap_or_default());
        let identity =
            self.identity.as_deref().map(|path| read_identity(path, trust)).transpose()?;
        let builder = || {
            let mut builder = Client::builder()
                .user_agent(concat!("runyard/", env!("CARGO_PKG_VERSION")))
                .redirect(redirect::Policy::none())
                .connect_timeout(self.timeout)
                .read_timeout(self.timeout)
                .tls_danger_accept_invalid_certs(!verify)
                .no_proxy();
            let Upstream { http, https, bypass } = &self.upstream;
            let http = (!http.is_empty()).then(|| Proxy::http(http));
            for proxy in http.into_iter().chain((!https.is_empty()).then(|| Proxy::https(https))) {
                builder = builder.proxy(proxy?.no_proxy(NoProxy::from_string(bypass)));
            }
            Ok(identity.iter().cloned().fold(builder, reqwest::ClientBuilder::identity))
        };
        let roots = || authorities.iter().chain(&system).flatten().cloned();
        builder()
            .and_then(|builder| match system {
                Some(_) => builder.tls_certs_only(roots()).build(),
                None => builder.tls_certs_merge(roots()).build(),
            })
            // A machine with no certificates of its own can still use the given ones, or plain HTTP.
            .or_else(|_| builder()?.tls_certs_only(roots()).build())
            .map_err(|error| {
                let cause = root_cause(&error.without_url());
                Error::invalid(format!("cannot use your proxy or certificate settings: {cause}"))
            })
    }
}

fn read_authorities(path: &Path, trust: &Trust) -> Result<Vec<Certificate>> {
    let read = |file: &Path| {
        let found =
            Certificate::from_pem_bundle(&trust.trusted(file)?.read().context(file.display())?)
                .ok();
        found.filter(|found| !found.is_empty()).ok_or_else(|| {
            Error::invalid(format!("{} holds no certificate in PEM form", file.display()))
        })
    };
    match trust.trusted(path)?.names() {
        Ok(names) => Ok(names.iter().flat_map(|name| read(&path.join(name))).flatten().collect()),
        Err(_) => read(path),
    }
}

fn read_identity(path: &Path, trust: &Trust) -> Result<Identity> {
    Identity::from_pem(&trust.trusted(path)?.read().context(path.display())?).map_err(|_| {
        let wanted = "a certificate and its unencrypted key, in PEM form";
        Error::invalid(format!("{} must hold {wanted}", path.display()))
    })
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

/// The host and port of a URL.
fn place(url: &Url) -> String {
    format!("{}:{}", url.host_str().unwrap_or(""), url.port_or_known_default().unwrap_or(0))
}

/// An error that says what the index at `url` did.
pub(super) fn failure(code: Code, url: &Url, deed: &str) -> Error {
    let place = if url.scheme() == "file" { url.path().into() } else { place(url) };
    Error::new(code, format!("the package index at {place} {deed}"))
}

/// The error for a response that is not the one hoped for.
pub(super) fn bad_status(response: &Response) -> Error {
    let (url, status) = (response.url(), response.status());
    let check = "Check the credentials in the host's pip settings or netrc";
    let (code, advice) = match status {
        StatusCode::UNAUTHORIZED => (Code::PermissionDenied, check),
        StatusCode::FORBIDDEN => (Code::Denied, check),
        StatusCode::NOT_FOUND | StatusCode::GONE => (Code::NotFound, "Check the name"),
        _ => (Code::Unavailable, "Try again later"),
    };
    failure(code, url, &format!("answered {status}. {advice}"))
}

/// The error for a request that failed, or for a body that did.
pub(super) fn broken(url: &Url, error: reqwest::Error) -> Error {
    if error.is_timeout() {
        return failure(
            Code::TimedOut,
            url,
            "stalled. Try again, or raise PIP_TIMEOUT on the host",
        );
    }
    let deed = if error.is_connect() { "cannot be reached" } else { "cut its answer off" };
    let cause = root_cause(&error.without_url());
    let advice = if cause.contains("certificate") {
        "Name its authority in PIP_CERT on the host"
    } else {
        "Check the host's network and pip settings, and try again"
    };
    failure(Code::Unavailable, url, &format!("{deed}: {cause}. {advice}"))
}

pub(super) struct Fetcher {
    pub transport: Transport,
    pub credentials: Credentials,
    /// A folder of packages or certificates may hold a workspace, or links into one.
    pub trust: Trust,
}

impl Fetcher {
    /// Makes a request and follows its redirects.
    pub async fn send(
        &self,
        method: &Method,
        mut url: Url,
        headers: &HeaderMap,
    ) -> Result<Response> {
        for _ in 0..=MAX_REDIRECTS {
            let login = self.credentials.login(&url);
            let _ = (url.set_username(""), url.set_password(None));
            let client = self.transport.client(&url, &self.trust).await?;
            let mut request = client.request(method.clone(), url.clone()).headers(headers.clone());
            if let Some(login) = login {
                request = request.basic_auth(login.user, Some(login.password));
            }
            let response = request.send().await.map_err(|error| broken(&url, error))?;
            let location = response.headers().get(header::LOCATION);
            let Some(location) = location.filter(|_| response.status().is_redirection()) else {
                return Ok(response);
            };
            let next = url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
            url = next
                .filter(|next| matches!(next.scheme(), "http" | "https"))
                .ok_or_else(|| failure(Code::Unavailable, &url, "redirected to no http(s) URL"))?;
        }
        Err(failure(Code::Unavailable, &url, "redirected too many times"))
    }
}

/// The whole body of a response, of at most `limit` bytes.
pub(super) async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>> {
    let (url, mut body) = (response.url().clone(), Vec::new());
    let too_large = || failure(Code::TooLarge, &url, &format!("sent over {} MiB", limit >> 20));
    if response.content_length().is_some_and(|length| length > limit as u64) {
        return Err(too_large());
    }
    while let Some(chunk) = response.chunk().await.map_err(|error| broken(&url, error))? {
        if body.len() + chunk.len() > limit {
            return Err(too_large());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
