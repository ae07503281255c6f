//! The way in: servers of the sandbox, offered on the host's loopback.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::{Arc, Weak},
};

use runyard_jail::Jail;
use tokio::{net::TcpStream, sync::Mutex};

use super::listen::Server;
use crate::{Code, Error, Isolation, Network, Options, Result, error::About};

/// Offers the sandbox's servers on the host's loopback until it is closed or dropped.
pub(crate) struct Exposure {
    ports: Vec<(u16, u16)>,
    servers: Mutex<Vec<Server>>,
}

impl Exposure {
    /// Starts listening as the `expose` option says. `options` name the tier in force.
    pub fn open(options: &Options, jail: &Arc<Jail>) -> Result<Self> {
        let shares_ports = options.isolation != Some(Isolation::Namespaces)
            || options.network == Some(Network::Host);
        let (mut ports, mut servers) = (Vec::new(), Vec::new());
        for text in options.expose.iter().flatten() {
            let (outer, inner) = parse(text)?;
            if shares_ports && outer == inner {
                // The run's own listener is on the host's loopback, and needs the port for itself.
                ports.push((inner, inner));
                continue;
            }
            let subject = format!("cannot expose {text}");
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, outer)).map_err(|error| {
                if error.kind() != io::ErrorKind::AddrInUse {
                    return Error::io(&subject, error);
                }
                let way_out = format!("Name another, or 0:{inner} for any that is free");
                Error::new(Code::Busy, format!("{subject}: the host's port is in use. {way_out}"))
            })?;
            ports.push((inner, listener.local_addr().about(&subject)?.port()));
            let jail = Arc::downgrade(jail);
            let serve = move |client| relay(client, jail.clone(), inner);
            servers.push(Server::start(listener, serve).about(&subject)?);
        }
        Ok(Self { ports, servers: servers.into() })
    }

    /// Each exposed port of the sandbox, with the host's port for it.
    pub fn ports(&self) -> Vec<(u16, u16)> {
        self.ports.clone()
    }

    /// Gives the host's ports back, though handles of the closed sandbox may live on.
    pub async fn close(&self) {
        for server in self.servers.lock().await.drain(..) {
            server.stop().await;
        }
    }
}

/// The host's port and the sandbox's.
fn parse(text: &str) -> Result<(u16, u16)> {
    let (outer, inner) = text.split_once(':').unwrap_or((text, text));
    match (outer.parse(), inner.parse()) {
        (Ok(outer), Ok(inner @ 1..)) => Ok((outer, inner)),
        _ => Err(Error::invalid(format!("cannot expose {text:?}: write PORT or HOST_PORT:PORT"))),
    }
}

async fn relay(mut client: TcpStream, jail: Weak<Jail>, port: u16) {
    let connected = match jail.upgrade() {
        Some(jail) => jail.connect(port).await,
        None => return,
    };
    if let Ok(mut server) = connected {
        let _ = server.set_nodelay(true);
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sandbox;

    #[tokio::test]
    async fn closing_frees_the_port_while_a_handle_lives() {
        let home = tempfile::tempdir().unwrap();
        let (home, expose) = (Some(home.path().into()), Some(vec!["0:8000".into()]));
        let sandbox = Sandbox::open(Options { home, expose, ..Options::new() }).await.unwrap();
        let address = (Ipv4Addr::LOCALHOST, sandbox.info().exposed[0].1);
        assert!(TcpListener::bind(address).is_err());
        sandbox.close().await;
        assert!(TcpListener::bind(address).is_ok());
    }
}
