//! The HTTP proxy: tunnels and plain requests, to the destinations that the policy grants.

use std::{
    fmt,
    future::pending,
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use http_body_util::{BodyExt, Empty};
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode, Uri,
    body::{Body, Bytes, Incoming},
    client::conn::http1,
    header::{self, HeaderValue},
    upgrade::{self, OnUpgrade},
};
use hyper_util::{client::proxy::matcher::Intercept, rt::TokioIo};
use runyard_contract::Hint;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpStream, lookup_host},
    time::{sleep, timeout},
};
use url::Host;

use super::{
    Policy,
    address::Scope,
    failure::{Failure, Fault},
    gate,
    reply::Reply,
    rules::Destination,
};

pub(super) const MAX_HEADER_BYTES: usize = 64 << 10;
const CONNECT_LIMIT: Duration = Duration::from_secs(30);
/// The head start that each address of a name has over the next.
const STAGGER: Duration = Duration::from_millis(250);
const MAX_ADDRESSES: usize = 8;
/// The last labels of names that only a private network resolves.
const PRIVATE_DOMAINS: &[&str] =
    &["arpa", "corp", "home", "internal", "lan", "local", "localdomain"];

fn malformed(fault: Fault, cause: &str) -> Failure {
    Failure::new(fault, format!("the proxy {cause}"))
}

fn refused(policy: &Policy, to: &Destination, found: Option<(IpAddr, Scope)>) -> Failure {
    Failure::new(Fault::Denied, to.refusal(policy.rules.network, found))
}

fn unreachable(to: &Destination, cause: impl fmt::Display) -> Failure {
    Failure::unreached(Fault::Unreachable, to, cause)
}

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

/// A granted `CONNECT`, which starts once the client has its answer.
pub(super) struct Tunnel {
    client: OnUpgrade,
    server: Box<dyn Duplex>,
}

impl Tunnel {
    pub async fn carry(mut self) {
        if let Ok(client) = self.client.await {
            let _ =
                tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut self.server).await;
        }
    }
}

/// Whether requests can be passed on to the proxy at this URL.
pub(super) fn can_use(proxy: &str) -> bool {
    proxy.split_once("://").is_none_or(|(scheme, _)| scheme.eq_ignore_ascii_case("http"))
}

pub(super) async fn tunnel(policy: &Policy, request: Request<Incoming>) -> Result<Tunnel, Failure> {
    let server = open_tunnel(policy, &destination(request.uri(), 443)?).await?;
    Ok(Tunnel { client: upgrade::on(request), server })
}

/// A stream to the destination itself, even if it leads through the user's proxy.
pub(super) async fn open_tunnel(
    policy: &Policy,
    to: &Destination,
) -> Result<Box<dyn Duplex>, Failure> {
    let (stream, upstream) = open(policy, to, "https").await?;
    if upstream.is_none() {
        return Ok(Box::new(stream));
    }
    let onward = Request::connect(to.to_string()).header(header::HOST, to.to_string());
    let onward = onward.body(Empty::<Bytes>::new()).map_err(|error| unreachable(to, error))?;
    let connection = Connection { stream: Box::new(stream), upstream, to, max_head: None };
    let response = timeout(CONNECT_LIMIT, connection.send(onward, pending())).await;
    let response = response.map_err(|_| unreachable(to, "your proxy is silent"))??;
    if !response.status().is_success() {
        return Err(unreachable(to, format!("your proxy answered {}", response.status())));
    }
    let upgraded = upgrade::on(response).await.map_err(|error| unreachable(to, error))?;
    Ok(Box::new(TokioIo::new(upgraded)))
}

pub(super) async fn forward(
    policy: &Policy,
    mut request: Request<Incoming>,
) -> Result<Reply, Failure> {
    let to = plain_destination(&request)?;
    let (stream, upstream) = open(policy, &to, "http").await?;
    readdress(&mut request, &to, 80, upstream.is_some())?;
    let connection = Connection { stream: Box::new(stream), upstream, to: &to, max_head: None };
    connection.send(request, pending()).await.map(to_reply)
}

/// Where a request leads that is to be passed on without a tunnel.
pub(super) fn plain_destination<B>(request: &Request<B>) -> Result<Destination, Failure> {
    if request.uri().scheme_str() != Some("http") {
        let cause = "takes whole http:// URLs, and CONNECT for anything else";
        return Err(malformed(Fault::InvalidUrl, cause));
    }
    if request.method() == Method::TRACE {
        // The echo would hold the password of the user's own proxy.
        return Err(malformed(Fault::InvalidMethod, "does not pass TRACE on"));
    }
    destination(request.uri(), 80)
}

pub(super) fn destination(uri: &Uri, default_port: u16) -> Result<Destination, Failure> {
    let to =
        uri.host().and_then(|host| Destination::new(host, uri.port_u16().unwrap_or(default_port)));
    to.ok_or_else(|| malformed(Fault::InvalidUrl, "got a malformed host name"))
}

/// Gives the next hop the host that was judged, however the client spelt it.
pub(super) fn readdress<B>(
    request: &mut Request<B>,
    to: &Destination,
    default_port: u16,
    is_for_proxy: bool,
) -> Result<(), Failure> {
    let host = if to.port == default_port { to.host.to_string() } else { to.to_string() };
    let origin = if is_for_proxy { format!("http://{host}") } else { String::new() };
    let query = request.uri().query().map(|query| format!("?{query}")).unwrap_or_default();
    let target = format!("{origin}{}{query}", request.uri().path()).parse();
    let (Ok(target), Ok(host)) = (target, HeaderValue::try_from(host)) else {
        return Err(malformed(Fault::InvalidUrl, "got a malformed URL"));
    };
    *request.uri_mut() = target;
    drop_hop_headers(request.headers_mut());
    request.headers_mut().insert(header::HOST, host);
    Ok(())
}

pub(super) fn to_reply(mut response: Response<Incoming>) -> Reply {
    drop_hop_headers(response.headers_mut());
    response.map(|body| body.map_err(io::Error::other).boxed_unsync())
}

/// Connects to a destination, or to the user's proxy for it, if the rules and the gate allow that.
pub(super) async fn open(
    policy: &Policy,
    to: &Destination,
    scheme: &str,
) -> Result<(TcpStream, Option<Intercept>), Failure> {
    let grant = policy.rules.grant(to).ok_or_else(|| refused(policy, to, None));
    let request = gate::Request::Connect { host: to.host.to_string(), port: to.port };
    let passed =
        policy.gate.pass(request, grant.as_ref().map(drop).map_err(Failure::to_error)).await;
    let report = passed.map_err(|error| Failure::new(Fault::Denied, error))?;
    let opened = reach(policy, to, scheme, grant?).await;
    report(opened.as_ref().err().map(Failure::to_error).as_ref().map_or(Ok(()), Err));
    opened
}

/// Looks a destination up, and connects if its addresses are within `grant`.
async fn reach(
    policy: &Policy,
    to: &Destination,
    scheme: &str,
    grant: Scope,
) -> Result<(TcpStream, Option<Intercept>), Failure> {
    let upstream = policy.upstream.route(scheme, &to.to_string()).filter(|_| !to.is_on_loopback());
    let found = match resolve(to).await {
        Ok(found) => found,
        // Behind a proxy, the host often cannot resolve outside names at all.
        Err(_) if upstream.is_some() && (grant > Scope::Public || looks_public(to)) => Vec::new(),
        Err(_) if upstream.is_some() => return Err(refused(policy, to, None)),
        Err(error) => return Err(Failure::unreached(Fault::UnknownName, to, error)),
    };
    let (granted, guarded): (Vec<_>, Vec<_>) = found
        .into_iter()
        .map(|address| (address, Scope::here(address)))
        .partition(|&(_, scope)| scope <= grant);
    // The user's proxy may pick any of the addresses, so for it all must pass.
    if !guarded.is_empty() && (granted.is_empty() || upstream.is_some()) {
        return Err(refused(policy, to, guarded.first().copied()));
    }
    let stream = match &upstream {
        Some(upstream) => connect_upstream(upstream.uri())
            .await
            .map_err(|error| unreachable(to, format!("your proxy: {error}")))?,
        None => connect(granted.into_iter().map(|(address, _)| (address, to.port).into()))
            .await
            .map_err(|error| Failure::of_connecting(to, error))?,
    };
    Ok((stream, upstream))
}

fn looks_public(to: &Destination) -> bool {
    let top = to.name().and_then(|name| name.rsplit_once('.'));
    top.is_some_and(|(_, top)| !PRIVATE_DOMAINS.contains(&top))
}

async fn resolve(to: &Destination) -> io::Result<Vec<IpAddr>> {
    Ok(match to.host {
        _ if to.is_host_alias() => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Host::Ipv4(address) => vec![address.into()],
        Host::Ipv6(address) => vec![address.into()],
        Host::Domain(ref name) => {
            lookup_host((name.as_str(), to.port)).await?.map(|found| found.ip()).collect()
        }
    })
}

async fn connect_upstream(proxy: &Uri) -> io::Result<TcpStream> {
    if !can_use(&proxy.to_string()) {
        let host = Hint::sandbox("network").set_to("host");
        return Err(io::Error::other(format!("only an http:// proxy can be used. Or use {host}")));
    }
    let address = format!("{}:{}", proxy.host().unwrap_or(""), proxy.port_u16().unwrap_or(80));
    connect(lookup_host(address).await?).await
}

/// The first connection that succeeds. They overlap, so that a dead IPv6 route costs little.
async fn connect(addresses: impl Iterator<Item = SocketAddr>) -> io::Result<TcpStream> {
    let attempt = |(address, place): (SocketAddr, u32)| async move {
        if place > 0 {
            sleep(STAGGER * place).await;
        }
        timeout(CONNECT_LIMIT, TcpStream::connect(address)).await?
    };
    let mut attempts: FuturesUnordered<_> =
        addresses.take(MAX_ADDRESSES).zip(0..).map(attempt).collect();
    let mut first_error = None;
    while let Some(outcome) = attempts.next().await {
        match outcome {
            Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| io::Error::other("the name has no address")))
}

/// A connection for one request.
pub(super) struct Connection<'a> {
    pub stream: Box<dyn Duplex>,
    /// The user's proxy, if that is who reads the request.
    pub upstream: Option<Intercept>,
    pub to: &'a Destination,
    /// A limit on the response's line and headers, below hyper's own.
    pub max_head: Option<usize>,
}

impl Connection<'_> {
    /// Sends the request. The connection closes with the response, or once `ended` is ready.
    pub async fn send<B>(
        self,
        mut request: Request<B>,
        ended: impl Future<Output = ()> + Send + 'static,
    ) -> Result<Response<Incoming>, Failure>
    where
        B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        let Self { stream, upstream, to, max_head } = self;
        if let Some(credentials) = upstream.as_ref().and_then(Intercept::basic_auth) {
            request.headers_mut().insert(header::PROXY_AUTHORIZATION, credentials.clone());
        }
        let failed = |error| Failure::of_exchange(to, error);
        let mut builder = http1::Builder::new();
        builder.preserve_header_case(true).title_case_headers(true);
        if let Some(size) = max_head {
            builder.max_header_size(size);
        }
        let (mut sender, connection) =
            builder.handshake(TokioIo::new(stream)).await.map_err(failed)?;
        tokio::spawn(async {
            tokio::select! {
                _ = connection.with_upgrades() => {}
                () = ended => {}
            }
        });
        let response = sender.send_request(request).await.map_err(failed)?;
        if upstream.is_some() && response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Err(unreachable(to, "your proxy wants a user and password in its URL"));
        }
        Ok(response)
    }
}

/// Removes the headers that concern one connection alone.
fn drop_hop_headers(headers: &mut HeaderMap) {
    let named = headers.get_all(header::CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let named: Vec<_> = named.flat_map(|list| list.split(',')).map(str::to_owned).collect();
    let always = [
        "connection",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "upgrade",
    ];
    for name in named.iter().map(|name| name.trim()).chain(always) {
        headers.remove(name);
    }
}
