//! The server's own messages to its client: requests and notifications.

use std::{
    collections::HashMap,
    mem,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use runyard_state::lock;
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};

/// How the ids of the server's requests begin, which tells their responses from any other line.
pub(super) const ID_PREFIX: &str = "host-";

/// Past this many unwritten bytes, [`Client::has_room`] waits.
const MAX_UNSENT: usize = 1 << 20;

/// The `result` or the `error` of a response.
pub(super) type Outcome = Result<Value, Value>;

tokio::task_local! {
    static CURRENT: Client;
}

/// What the tasks of one connection share with the loop that reads and writes it.
pub(super) struct Link {
    unsent: watch::Sender<Vec<u8>>,
    /// The server's requests that have no response yet. `None` once the input has ended.
    waiting: Mutex<Option<HashMap<String, oneshot::Sender<Outcome>>>>,
    last_id: AtomicU64,
}

impl Link {
    pub fn new() -> Self {
        let (unsent, waiting) = (watch::Sender::default(), Mutex::new(Some(HashMap::new())));
        Self { unsent, waiting, last_id: 0.into() }
    }

    pub async fn has_unsent(&self) {
        let _ = self.unsent.subscribe().wait_for(|lines| !lines.is_empty()).await;
    }

    pub fn take_unsent(&self) -> Vec<u8> {
        let mut taken = Vec::new();
        self.unsent.send_if_modified(|lines| {
            taken = mem::take(lines);
            !taken.is_empty()
        });
        taken
    }

    /// Passes a response on. One that comes after its request was cancelled is dropped.
    pub fn settle(&self, id: &str, outcome: Outcome) {
        if let Some(waiter) = self.forget(id) {
            let _ = waiter.send(outcome);
        }
    }

    /// Fails every request of the server, now and later.
    pub fn end_input(&self) {
        lock(&self.waiting).take();
    }

    fn forget(&self, id: &str) -> Option<oneshot::Sender<Outcome>> {
        lock(&self.waiting).as_mut()?.remove(id)
    }

    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let line = format!("{message}\n");
        self.unsent.send_modify(|lines| lines.extend_from_slice(line.as_bytes()));
    }
}

/// The client, as one of its requests sees it. Each message names that request in `request`, and is
/// written before its response. Send a client only what it has asked for.
#[derive(Clone)]
pub struct Client {
    link: Arc<Link>,
    request: Value,
}

impl Client {
    /// The client whose request this task is answering.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    /// Queues a notification, whose `params` are an object.
    pub fn notify(&self, method: &str, params: Value) {
        self.link.send(self.message(method, params));
    }

    /// Waits while the client is behind with reading.
    pub async fn has_room(&self) {
        let _ = self.link.unsent.subscribe().wait_for(|lines| lines.len() < MAX_UNSENT).await;
    }

    /// Sends a request, and returns the response's `result` or `error`. Dropping the future tells the
    /// client that it is cancelled.
    pub async fn ask(&self, method: &str, params: Value) -> Result<Value, Value> {
        let id = format!("{ID_PREFIX}{}", self.link.last_id.fetch_add(1, Ordering::Relaxed) + 1);
        let (waiter, response) = oneshot::channel();
        let entered = lock(&self.link.waiting).as_mut().map(|all| all.insert(id.clone(), waiter));
        if entered.is_some() {
            let mut message = self.message(method, params);
            message["id"] = id.as_str().into();
            self.link.send(message);
        }
        let _asking = Asking { link: &self.link, id };
        let ended = |_| Err(json!({"message": "the client's input ended before it answered"}));
        response.await.unwrap_or_else(ended)
    }

    /// Does `work` as the answer to `request`.
    pub(super) fn during<Work: Future>(
        link: Arc<Link>,
        request: Value,
        work: Work,
    ) -> impl Future<Output = Work::Output> {
        CURRENT.scope(Self { link, request }, work)
    }

    fn message(&self, method: &str, mut params: Value) -> Value {
        params["request"] = self.request.clone();
        let mut message = json!({"method": method});
        message["params"] = params;
        message
    }
}

/// A request of the server, which is cancelled if it is dropped unanswered.
struct Asking<'a> {
    link: &'a Link,
    id: String,
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        if self.link.forget(&self.id).is_some() {
            self.link.send(json!({"method": "$/cancelRequest", "params": {"id": self.id}}));
        }
    }
}
