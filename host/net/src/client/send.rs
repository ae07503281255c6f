//! Sending one request under a policy.

use std::{sync::Arc, time::Duration};

use http_body_util::BodyExt;
use hyper::{Method, http::request::Parts};
use runyard_contract::Error;
use runyard_state::{Trust, descriptors};
use tokio::{
    sync::{oneshot, watch},
    time::timeout,
};

use super::{
    download::{Body, Download},
    tls::Tls,
};
use crate::{
    Policy,
    failure::{Failure, Fault},
    index::gateway,
    notices::Notices,
    proxy::{self, Connection, Duplex, MAX_HEADER_BYTES},
    reply::Reply,
};

/// A request with a whole `http://` or `https://` URL.
pub type Request = hyper::Request<Body>;
/// A response whose body is still to come. Dropping it ends its connection.
pub type Response = hyper::Response<Body>;

/// How long a request's sender will wait.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timeouts {
    /// For the connection, with its approval and its TLS handshake.
    pub connect: Option<Duration>,
    /// From then until the response's headers.
    pub first_byte: Option<Duration>,
    /// For each further part of the response.
    pub between_bytes: Option<Duration>,
}

/// Sends requests for one sandbox. Making it reads nothing.
pub struct Client {
    policy: Arc<Policy>,
    tls: Tls,
    closed: watch::Sender<bool>,
}

impl Client {
    /// A client that reaches what `policy` lets runs reach.
    pub fn new(policy: Arc<Policy>, trust: Trust) -> Self {
        let bundles = policy.certificate_bundles().iter().map(|(_, file)| file.clone()).collect();
        Self { policy, tls: Tls::new(trust, bundles), closed: watch::Sender::new(false) }
    }

    /// Ends the open requests, and refuses later ones.
    pub fn close(&self) {
        self.closed.send_replace(true);
    }

    /// Sends a request on a connection of its own, and follows no redirect. The package index
    /// answers its failures with a status, and `notify` is told their causes.
    pub async fn send(
        &self,
        request: Request,
        timeouts: Timeouts,
        notify: &(dyn Fn(&str) + Sync),
    ) -> Result<Response, Failure> {
        let host = request.uri().host().unwrap_or_default().to_owned();
        let (_holder, dropped) = oneshot::channel();
        let answer = async {
            let (head, body) = request.into_parts();
            admit(&head)?;
            if gateway::is_addressed(&head.uri) {
                return self.ask_gateway(head, notify).await;
            }
            self.exchange(Request::from_parts(head, body), timeouts, dropped).await
        };
        let reply = tokio::select! {
            biased;
            () = self.closing() => Err(Failure::new(Fault::Denied, Error::closed())),
            reply = answer => reply,
        };
        let (patience, closed) = (timeouts.between_bytes, self.closed.subscribe());
        let watched = |body| Download { body, host, patience, timer: None, closed, _holder };
        Ok(reply?.map(|body| watched(body).boxed_unsync()))
    }

    fn closing(&self) -> impl Future<Output = ()> + Send + use<> {
        let mut closed = self.closed.subscribe();
        async move { drop(closed.wait_for(|closed| *closed).await) }
    }

    async fn ask_gateway(
        &self,
        mut head: Parts,
        notify: &(dyn Fn(&str) + Sync),
    ) -> Result<Reply, Failure> {
        // A run would ask for a tunnel, which the gateway refuses.
        if head.uri.scheme_str() != Some("http") {
            head.method = Method::CONNECT;
        }
        let notices = Arc::<Notices>::default();
        let reply = gateway::answer(&self.policy, &notices, &head).await;
        let notices = notices.since(0);
        if head.method == Method::CONNECT {
            return Err(Failure::new(Fault::Denied, notices.concat()));
        }
        notices.iter().for_each(|notice| notify(notice));
        Ok(reply)
    }

    async fn exchange(
        &self,
        mut request: Request,
        timeouts: Timeouts,
        dropped: oneshot::Receiver<()>,
    ) -> Result<Reply, Failure> {
        let is_secure = request.uri().scheme_str() == Some("https");
        let usual_port = if is_secure { 443 } else { 80 };
        let to = match is_secure {
            true => proxy::destination(request.uri(), usual_port)?,
            false => proxy::plain_destination(&request)?,
        };
        let connect = async {
            if is_secure {
                let tunnel = proxy::open_tunnel(&self.policy, &to).await?;
                return Ok((self.tls.secure(tunnel, &to).await?, None));
            }
            let (stream, upstream) = proxy::open(&self.policy, &to, "http").await?;
            Ok((Box::new(stream) as Box<dyn Duplex>, upstream))
        };
        let late = |fault, what: &str, limit: Duration| {
            Failure::unreached(fault, &to, format!("no {what} within {} s", limit.as_secs_f64()))
        };
        let slow = |limit| late(Fault::ConnectTimeout, "connection", limit);
        let (stream, upstream) = within(timeouts.connect, slow, connect).await?;

        proxy::readdress(&mut request, &to, usual_port, upstream.is_some())?;
        let connection = Connection { stream, upstream, to: &to, max_head: Some(MAX_HEADER_BYTES) };
        let closing = self.closing();
        let ended = async move {
            tokio::select! {
                _ = dropped => {}
                () = closing => {}
            }
        };
        let slow = |limit| late(Fault::ResponseTimeout, "answer", limit);
        let response = within(timeouts.first_byte, slow, connection.send(request, ended)).await?;
        Ok(proxy::to_reply(response))
    }
}

/// The checks that the proxy's server makes before it looks at the destination.
fn admit(head: &Parts) -> Result<(), Failure> {
    let headers = head.headers.iter().map(|(name, value)| name.as_str().len() + value.len() + 4);
    let size = head.method.as_str().len() + head.uri.to_string().len() + headers.sum::<usize>();
    if size > MAX_HEADER_BYTES {
        let message = format!("a request's URL and headers pass {} KiB", MAX_HEADER_BYTES >> 10);
        return Err(Failure::new(Fault::RequestHeadSize, message));
    }
    if head.method == Method::CONNECT {
        let message = "CONNECT is not passed on. Ask for an https:// URL";
        return Err(Failure::new(Fault::InvalidMethod, message));
    }
    descriptors::check_spare()
        .map_err(|error| Failure::new(Fault::TooMany, format!("a request was refused: {error}")))
}

async fn within<T>(
    limit: Option<Duration>,
    late: impl FnOnce(Duration) -> Failure,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    match limit {
        Some(limit) => timeout(limit, work).await.map_err(|_| late(limit))?,
        None => work.await,
    }
}
