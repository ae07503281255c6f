//! Recording and replaying requests.
//!
//! Requests overlap, but lines are written and played only when the guest waits: an `http.request`
//! for each that has become whole, then an `http.wait` with what was ready and the answers that had
//! come. So a replay shows the guest all things in the order in which it first saw them.

use std::{
    collections::BTreeMap,
    mem::take,
    sync::{Arc, Mutex, atomic::AtomicUsize},
};

use hyper::http::request::Parts;
use runyard_sandbox::http::{Failure, Request, Response, Timeouts};
use runyard_state::lock;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::oneshot;

use super::{
    message::{self, Answer},
    sender::{self, MAX_OPEN, Sender},
    upload::Upload,
};
use crate::{Error, Result, backend::Backend};

const REQUEST: &str = "http.request";
const WAIT: &str = "http.wait";

/// The requests of one instance, which are numbered from 1.
pub(super) struct Tape {
    backend: Backend,
    count: u64,
    unsent: Vec<Unsent>,
    /// In a replay, each with the way to hand it its answer.
    unanswered: BTreeMap<u64, Option<oneshot::Sender<Cue>>>,
    /// The answers that have come since the last line.
    arrivals: Arc<Mutex<Vec<Arrival>>>,
    held: Arc<AtomicUsize>,
}

struct Unsent {
    number: u64,
    head: Parts,
    upload: Upload,
    cue: oneshot::Sender<Cue>,
}

enum Cue {
    Send(Result<Box<Request>, Failure>),
    Replay(Answer),
}

#[derive(Serialize, Deserialize)]
struct Arrival {
    request: u64,
    #[serde(flatten)]
    answer: Answer,
}

#[derive(Serialize, Deserialize)]
struct Woken {
    ready: Vec<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    answers: Vec<Arrival>,
}

impl Tape {
    pub fn new(backend: Backend) -> Self {
        let (unsent, unanswered, arrivals, held) = Default::default();
        Self { backend, count: 0, unsent, unanswered, arrivals, held }
    }

    pub fn has_begun(&self) -> bool {
        self.count > 0
    }

    pub fn is_idle(&self) -> bool {
        self.unsent.is_empty() && self.unanswered.is_empty()
    }

    /// Takes a request, which goes no further until the guest waits.
    pub fn send(
        &mut self,
        sender: Sender,
        request: Request,
        timeouts: Timeouts,
    ) -> impl Future<Output = Result<Response, Failure>> + Send + use<> {
        self.count += 1;
        let (number, arrivals) = (self.count, Arc::clone(&self.arrivals));
        let (cue, cued) = oneshot::channel();
        if self.unsent.len() < MAX_OPEN {
            let (head, body) = request.into_parts();
            let upload = Upload::start(&head, body, Arc::clone(&self.held));
            self.unsent.push(Unsent { number, head, upload, cue });
        }
        async move {
            let response = match cued.await {
                Ok(Cue::Send(Ok(request))) => sender.send(*request, timeouts).await,
                Ok(Cue::Send(Err(failure))) => Err(sender.noted(failure)),
                Ok(Cue::Replay(answer)) => return answer.into_outcome(),
                Err(_) => return Err(sender.noted(sender::too_many())),
            };
            let answer = match response {
                Ok(response) => Answer::read(response, |failure| sender.noted(failure)).await,
                Err(failure) => Answer::Failure(failure),
            };
            lock(&arrivals).push(Arrival { request: number, answer: answer.clone() });
            answer.into_outcome()
        }
    }

    /// Which of so many pollables are ready. `live` finds that out, unless this is a replay.
    pub async fn wait(
        &mut self,
        pollables: usize,
        live: impl Future<Output = Vec<u32>>,
    ) -> Result<Vec<u32>> {
        self.start_whole_requests().await?;
        let arrivals = &self.arrivals;
        let live = async {
            let ready = live.await;
            Woken { ready, answers: take(&mut lock(arrivals)) }
        };
        let woken = self.backend.exchange(WAIT, &json!({"pollables": pollables}), live).await?;
        let invalid = |what: String| Error::InvalidTrace(format!("an {WAIT} of the trace {what}"));
        for Arrival { request, answer } in woken.answers {
            let cue = self.unanswered.remove(&request);
            let cue = cue.ok_or_else(|| invalid(format!("answers no open request ({request})")))?;
            if let Some(cue) = cue {
                let _ = cue.send(Cue::Replay(answer));
            }
        }
        match woken.ready.iter().find(|&&index| index as usize >= pollables) {
            Some(index) => Err(invalid(format!("names pollable {index} of {pollables}"))),
            None => Ok(woken.ready),
        }
    }

    async fn start_whole_requests(&mut self) -> Result<()> {
        let whole: Vec<_> = self.unsent.extract_if(.., |it| it.upload.is_whole()).collect();
        for Unsent { number, head, upload, cue } in whole {
            let (mut content, mut cue) = (upload.finish(), Some(cue));
            let params = message::describe(number, &head, &content);
            let start = async {
                let request = match content.failure.take() {
                    Some(failure) => Err(failure),
                    None => Ok(Box::new(Request::from_parts(head, content.into_body()))),
                };
                // The guest may have dropped the request by now.
                let _ = cue.take().map(|cue| cue.send(Cue::Send(request)).is_ok());
            };
            self.backend.exchange(REQUEST, &params, start).await?;
            self.unanswered.insert(number, cue);
        }
        Ok(())
    }
}
