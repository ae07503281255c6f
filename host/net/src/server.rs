//! The server at a jail's one way out.

use std::{convert::Infallible, net::TcpListener, sync::Arc, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper::{
    Method, Request, StatusCode,
    body::Incoming,
    header::{HeaderValue, PROXY_AUTHENTICATE, PROXY_AUTHORIZATION},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use runyard_contract::{Context, Network, Result};
use runyard_state::{descriptors, random_id};
use tokio::{net::TcpStream, sync::mpsc};

use super::{
    Policy,
    index::gateway,
    listen::Server,
    notices::Notices,
    proxy::{self, MAX_HEADER_BYTES, Tunnel},
    reply::{self, Reply},
};

/// How long a connection may be held without a whole request.
const IDLE_LIMIT: Duration = Duration::from_secs(120);
/// A run's own servers, which it reaches without the proxy.
const OWN_HOSTS: &str = "localhost,127.0.0.1,::1,0.0.0.0";

/// Serves one jail until it is dropped.
pub struct ProxyServer {
    notices: Arc<Notices>,
    _server: Server,
}

struct Handler {
    policy: Arc<Policy>,
    notices: Arc<Notices>,
    /// The hash of the credentials that runs hold. Hashes compare in constant time.
    password: blake3::Hash,
}

impl ProxyServer {
    /// Starts serving on a jail's listener. Returns the variables that lead pip, uv and HTTP clients
    /// there too.
    pub fn start(
        policy: &Arc<Policy>,
        listener: TcpListener,
    ) -> Result<(Self, Vec<(String, String)>)> {
        const SUBJECT: &str = "the sandbox's proxy";
        let port = listener.local_addr().context(SUBJECT)?.port();
        // Outside the namespaces tier, every user of the machine can connect.
        let credentials = format!("runyard:{}{}", random_id()?, random_id()?);
        let mut variables =
            proxy_variables(policy, &format!("http://{credentials}@127.0.0.1:{port}"));
        variables.extend(gateway::variables(policy));

        let notices = Arc::<Notices>::default();
        let handler = Arc::new(Handler {
            policy: Arc::clone(policy),
            notices: Arc::clone(&notices),
            password: blake3::hash(BASE64_STANDARD.encode(credentials).as_bytes()),
        });
        let server = Server::start(listener, move |stream| Arc::clone(&handler).serve(stream));
        Ok((Self { notices, _server: server.context(SUBJECT)? }, variables))
    }

    /// A position in the record of refusals.
    pub fn mark(&self) -> u64 {
        self.notices.mark()
    }

    /// A notice for each host refused since `mark`, which names it and says how to allow it, and for
    /// each failure of the package index.
    pub fn refusals_since(&self, mark: u64) -> Vec<String> {
        self.notices.since(mark)
    }
}

fn proxy_variables(policy: &Policy, url: &str) -> Vec<(String, String)> {
    // Even with the host's network, plain HTTP comes here, as that is the way to the gateway.
    let mut variables = vec![("http_proxy", url), ("no_proxy", OWN_HOSTS)];
    let own = policy.upstream.https.as_str();
    match policy.rules.network {
        Network::Host if own.is_empty() => {}
        Network::Host if !proxy::can_use(own) => variables.push(("https_proxy", own)),
        _ => variables.push(("https_proxy", url)),
    }
    let both_cases = |(name, value): (&str, &str)| {
        [name.into(), name.to_uppercase()].map(|name| (name, value.into()))
    };
    variables.into_iter().flat_map(both_cases).collect()
}

impl Handler {
    async fn serve(self: Arc<Self>, stream: TcpStream) {
        if let Err(error) = descriptors::check_spare() {
            return self.notices.add(&format!("the proxy closed a connection: {error}"));
        }
        let (tunnels, mut opened) = mpsc::channel(1);
        let service = service_fn(|request| async {
            Ok::<_, Infallible>(self.answer(request, &tunnels).await)
        });
        let served = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(IDLE_LIMIT)
            .max_header_size(MAX_HEADER_BYTES)
            .preserve_header_case(true)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
            .await;
        // Carried by this task, a tunnel counts as a connection and ends with the server.
        if let (Ok(()), Ok(tunnel)) = (served, opened.try_recv()) {
            tunnel.carry().await;
        }
    }

    async fn answer(&self, request: Request<Incoming>, tunnels: &mpsc::Sender<Tunnel>) -> Reply {
        if !self.admits(&request) {
            let mut reply = reply::text(
                StatusCode::PROXY_AUTHENTICATION_REQUIRED,
                "this proxy needs the user and password that are in $http_proxy",
            );
            let challenge = HeaderValue::from_static("Basic realm=\"runyard\"");
            reply.headers_mut().insert(PROXY_AUTHENTICATE, challenge);
            return reply;
        }
        if let Err(error) = descriptors::check_spare() {
            let message = format!("the proxy refused a request: {error}");
            return reply::noted(&self.notices, StatusCode::SERVICE_UNAVAILABLE, &message);
        }
        if gateway::is_addressed(request.uri()) {
            return gateway::answer(&self.policy, &self.notices, &request.into_parts().0).await;
        }
        let answered = if request.method() == Method::CONNECT {
            proxy::tunnel(&self.policy, request).await.map(|tunnel| {
                let _ = tunnels.try_send(tunnel);
                reply::whole(StatusCode::OK, "")
            })
        } else {
            proxy::forward(&self.policy, request).await
        };
        answered.unwrap_or_else(|stop| reply::noted(&self.notices, stop.status(), &stop.message))
    }

    fn admits(&self, request: &Request<Incoming>) -> bool {
        let header = request.headers().get(PROXY_AUTHORIZATION);
        header.and_then(|value| value.to_str().ok()?.split_once(' ')).is_some_and(
            |(scheme, given)| {
                scheme.eq_ignore_ascii_case("basic")
                    && blake3::hash(given.trim().as_bytes()) == self.password
            },
        )
    }
}
