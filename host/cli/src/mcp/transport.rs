//! Standard input and output as a transport that refuses a message before it grows in memory.
//!
//! rmcp bounds the length of a line, but not what the line becomes when it is parsed.

use std::io;

use rmcp::{
    ErrorData, RoleServer,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::{
        Transport,
        async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH},
    },
};
use runyard_contract::{JsonBudget, request_id};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout},
    sync::mpsc,
};

const BUFFER: usize = 64 << 10;

type Reply = TxJsonRpcMessage<RoleServer>;

pub struct Stdio {
    inner: AsyncRwTransport<RoleServer, DuplexStream, Stdout>,
    refusals: mpsc::Receiver<Reply>,
}

impl Stdio {
    pub fn start() -> Self {
        let (admitted, input) = tokio::io::duplex(BUFFER);
        let (refuse, refusals) = mpsc::channel(1);
        // If it fails, `admitted` is dropped, and the server ends as when the client hangs up.
        tokio::spawn(admit(admitted, refuse));
        Self { inner: AsyncRwTransport::new(input, tokio::io::stdout()), refusals }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, reply: Reply) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.inner.send(reply)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            tokio::select! {
                biased;
                // A task of its own, since this future may be dropped at any moment.
                Some(refusal) = self.refusals.recv() => drop(tokio::spawn(self.inner.send(refusal))),
                message = self.inner.receive() => return message,
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.inner.close().await
    }
}

/// Passes on the lines of standard input that can be parsed cheaply, and refuses the others.
async fn admit(mut admitted: DuplexStream, refuse: mpsc::Sender<Reply>) -> anyhow::Result<()> {
    // rmcp drops a line that has not ended after this much, even allowing for a CRLF.
    const OVERLONG: usize = DEFAULT_MAX_LINE_LENGTH + 3;
    let mut input = BufReader::with_capacity(BUFFER, tokio::io::stdin());
    let mut in_overlong_line = false;
    loop {
        let mut part = Vec::new();
        if (&mut input).take(OVERLONG as u64).read_until(b'\n', &mut part).await? == 0 {
            return Ok(());
        }
        let is_cut = part.len() == OVERLONG && !part.ends_with(b"\n");
        let mut budget = JsonBudget::MESSAGE;
        let checked = if in_overlong_line || is_cut { Ok(()) } else { budget.spend(&part) };
        in_overlong_line = is_cut;
        match checked {
            Ok(()) => admitted.write_all(&part).await?,
            Err(excess) => {
                let message = format!("the request has {excess}. Send less at a time");
                let error = ErrorData::invalid_request(message, None);
                refuse.send(Reply::error(error, request_id(&part))).await?;
            }
        }
    }
}
