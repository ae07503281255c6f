//! Gathering the body of a request that goes to a trace.
//!
//! The body's waker does the reading, inside the guest's own write. With a task of its own, how much
//! the guest can write at a time, and when the body counts as whole, would depend on the scheduler.

use std::{
    mem::take,
    pin::pin,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use http_body_util::BodyExt;
use hyper::{Method, header::CONTENT_LENGTH, http::request::Parts};
use runyard_sandbox::http::{Body, Fault};
use runyard_state::lock;
use tokio::task::coop::unconstrained;

use super::message::{self, Content, MAX_BODY};

pub(super) struct Upload(Arc<Mutex<Gathering>>);

struct Gathering {
    body: Body,
    waker: Waker,
    content: Content,
    /// The size at which a server would answer, whether or not the guest finishes the body.
    announced: Option<usize>,
    has_ended: bool,
    /// The bytes in all of an instance's uploads.
    held: Arc<AtomicUsize>,
}

struct Reader(Weak<Mutex<Gathering>>);

impl Upload {
    pub fn start(head: &Parts, body: Body, held: Arc<AtomicUsize>) -> Self {
        let length = head.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
        let announced = length.or(matches!(head.method, Method::GET | Method::HEAD).then_some(0));
        let gathering = Arc::new_cyclic(|own| {
            let (waker, content) = (Arc::new(Reader(own.clone())).into(), Content::default());
            Mutex::new(Gathering { body, waker, content, announced, has_ended: false, held })
        });
        lock(&gathering).read();
        Self(gathering)
    }

    pub fn is_whole(&self) -> bool {
        let gathering = lock(&self.0);
        let is_announced = |size| gathering.content.data.len() >= size;
        gathering.has_ended || gathering.announced.is_some_and(is_announced)
    }

    pub fn finish(self) -> Content {
        let mut gathering = lock(&self.0);
        gathering.held.fetch_sub(gathering.content.data.len(), Ordering::Relaxed);
        take(&mut gathering.content)
    }
}

impl Gathering {
    fn read(&mut self) {
        let mut context = Context::from_waker(&self.waker);
        while !self.has_ended {
            let Poll::Ready(frame) = pin!(unconstrained(self.body.frame())).poll(&mut context)
            else {
                return;
            };
            match frame {
                Some(Ok(frame)) => {
                    let size = frame.data_ref().map_or(0, |data| data.len());
                    if self.held.load(Ordering::Relaxed) + size > MAX_BODY {
                        self.content.failure = Some(message::too_large(Fault::RequestBodySize));
                    } else if self.content.failure.is_none() {
                        self.held.fetch_add(size, Ordering::Relaxed);
                        self.content.add(frame);
                    }
                }
                Some(Err(failure)) => {
                    (self.content.failure, self.has_ended) = (Some(failure), true)
                }
                None => self.has_ended = true,
            }
        }
    }
}

impl Wake for Reader {
    fn wake(self: Arc<Self>) {
        if let Some(gathering) = self.0.upgrade() {
            lock(&gathering).read();
        }
    }
}
