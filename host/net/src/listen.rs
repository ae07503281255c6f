//! Serving a listener, with a bound on what its clients can hold in the host.

use std::{io, time::Duration};

use tokio::{
    net::{TcpListener, TcpStream},
    task::{JoinHandle, JoinSet},
};

/// Further clients wait in the kernel's queue.
const MAX_CONNECTIONS: usize = 256;

/// Dropping it closes the listener and every connection.
pub(super) struct Server(JoinHandle<()>);

impl Server {
    pub fn start<F: Future<Output = ()> + Send + 'static>(
        listener: std::net::TcpListener,
        serve: impl Fn(TcpStream) -> F + Send + 'static,
    ) -> io::Result<Self> {
        listener.set_nonblocking(true)?;
        let listener = TcpListener::from_std(listener)?;
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    Some(_) = connections.join_next() => {}
                    accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => {
                        if let Ok((stream, _)) = accepted {
                            let _ = stream.set_nodelay(true);
                            connections.spawn(serve(stream));
                        } else {
                            // Out of descriptors, most likely, which trying at once will not mend.
                            tokio::time::sleep(Duration::from_millis(50)).await;
                        }
                    }
                }
            }
        });
        Ok(Self(task))
    }

    /// Like dropping it, but returns only when the port is free.
    pub async fn stop(mut self) {
        self.0.abort();
        let _ = (&mut self.0).await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.abort();
    }
}
