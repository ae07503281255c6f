//! The way in: servers of the sandbox, offered on the host's loopback.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
};

use futures_util::future::BoxFuture;
use runyard_contract::{Code, Context, Error, Result};
use tokio::{net::TcpStream, sync::Mutex};

use super::listen::Server;

/// Connects to a port inside the sandbox, if anything listens there.
pub type Connect = Arc<dyn Fn(u16) -> BoxFuture<'static, Option<TcpStream>> + Send + Sync>;

/// Offers the sandbox's servers on the host's loopback until it is closed or dropped.
pub struct Exposure {
    ports: Vec<(u16, u16)>,
    servers: Mutex<Vec<Server>>,
}

impl Exposure {
    /// Starts listening as the `expose` option says. With `shares_ports`, the sandbox's servers
    /// listen on the host's loopback themselves.
    pub fn open(wanted: &[String], shares_ports: bool, connect: &Connect) -> Result<Self> {
        let (mut ports, mut servers) = (Vec::new(), Vec::new());
        for text in wanted {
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
            ports.push((inner, listener.local_addr().context(&subject)?.port()));
            let connect = Arc::clone(connect);
            let serve = move |client| relay(client, Arc::clone(&connect), inner);
            servers.push(Server::start(listener, serve).context(&subject)?);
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

async fn relay(mut client: TcpStream, connect: Connect, port: u16) {
    if let Some(mut server) = connect(port).await {
        let _ = server.set_nodelay(true);
        let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn closing_frees_the_port_while_the_exposure_lives() {
        let connect: Connect = Arc::new(|_| Box::pin(async { None }));
        let exposure = Exposure::open(&["0:8000".into()], false, &connect).unwrap();
        let address = (Ipv4Addr::LOCALHOST, exposure.ports()[0].1);
        assert!(TcpListener::bind(address).is_err());
        exposure.close().await;
        assert!(TcpListener::bind(address).is_ok());
    }
}
