//! A response's body on its way to a guest.

use std::{
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::Frame;
use runyard_contract::Error;
use tokio::{
    sync::{oneshot, watch},
    time::{Sleep, sleep},
};

use crate::{
    failure::{Failure, Fault},
    reply,
};

/// The body of a request or a response.
pub type Body = UnsyncBoxBody<Bytes, Failure>;

/// It reads only as fast as it is read.
pub(super) struct Download {
    pub body: reply::Body,
    pub host: String,
    /// How long the server may be silent while the reader waits.
    pub patience: Option<Duration>,
    pub timer: Option<Pin<Box<Sleep>>>,
    pub closed: watch::Receiver<bool>,
    /// Dropping this ends the connection.
    pub _holder: oneshot::Sender<()>,
}

impl hyper::body::Body for Download {
    type Data = Bytes;
    type Error = Failure;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Failure>>> {
        let fail = |fault, message: String| Poll::Ready(Some(Err(Failure::new(fault, message))));
        if *self.closed.borrow() {
            return fail(Fault::Denied, Error::closed().to_string());
        }
        let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) else {
            let Some(patience) = self.patience else { return Poll::Pending };
            let timer = self.timer.get_or_insert_with(|| Box::pin(sleep(patience)));
            ready!(timer.as_mut().poll(context));
            let (host, seconds) = (&self.host, patience.as_secs_f64());
            return fail(Fault::ReadTimeout, format!("{host} sent nothing for {seconds} s"));
        };
        self.timer = None;
        match frame.transpose() {
            Ok(frame) => Poll::Ready(frame.map(Ok)),
            Err(error) => {
                fail(Fault::Incomplete, format!("{} cut its answer off: {error}", self.host))
            }
        }
    }
}
