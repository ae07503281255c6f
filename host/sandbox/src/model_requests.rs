//! The requests to a model that one guest has open, and what its replies have used.

use std::{
    collections::BTreeMap,
    mem::take,
    sync::{Arc, Mutex},
    time::Duration,
};

use runyard_contract::{
    Code, Error, Result, Usage,
    call::{ModelReply, TextDelta},
};
use runyard_state::lock;
use tokio::{sync::watch, task::JoinSet};

const MAX_OPEN: usize = 64;

#[derive(Default)]
pub(crate) struct Requests {
    table: Mutex<Table>,
    usage: Arc<Mutex<Usage>>,
}

#[derive(Default)]
struct Table {
    /// Dropping a request's task ends it.
    open: BTreeMap<u32, (Inbox, JoinSet<()>)>,
    last: u32,
}

/// What has come for one request.
#[derive(Clone, Default)]
pub(crate) struct Inbox(watch::Sender<Received>);

#[derive(Default)]
struct Received {
    unread: String,
    was_read: bool,
    restarted: bool,
    outcome: Option<Result<ModelReply>>,
}

impl Requests {
    /// Opens a request, whose `work` gets its number and returns its outcome.
    pub fn open<Work>(&self, work: impl FnOnce(u32, Inbox) -> Work) -> Result<u32>
    where
        Work: Future<Output = Result<ModelReply>> + Send + 'static,
    {
        let mut table = lock(&self.table);
        if table.open.len() >= MAX_OPEN {
            let message = format!("{MAX_OPEN} requests are open. Wait for one, or cancel it");
            return Err(Error::new(Code::TooLarge, message));
        }
        table.last = table.last.wrapping_add(1);
        let (number, inbox, mut task) = (table.last, Inbox::default(), JoinSet::new());
        let (work, ending) = (work(number, inbox.clone()), Ending(inbox.clone()));
        task.spawn(async move {
            let outcome = work.await;
            ending.0.end(outcome);
        });
        table.open.insert(number, (inbox, task));
        Ok(number)
    }

    /// Has the next request numbered `last + 1`.
    pub fn continue_after(&self, last: u32) {
        lock(&self.table).last = last;
    }

    pub fn get(&self, number: u32) -> Result<Inbox> {
        lock(&self.table).open.get(&number).map(|(inbox, _)| inbox.clone()).ok_or_else(|| {
            let message = format!("there is no open request {number}. Use a number from `start`");
            Error::new(Code::NotFound, message)
        })
    }

    pub fn close(&self, number: u32) {
        lock(&self.table).open.remove(&number);
    }

    pub fn clear(&self) {
        lock(&self.table).open.clear();
    }

    pub fn usage(&self) -> Usage {
        *lock(&self.usage)
    }

    /// What adds a reply to the usage. It does not keep the requests open.
    pub fn counter(&self) -> impl Fn(&ModelReply) + Send + Sync + use<> {
        let usage = Arc::clone(&self.usage);
        move |reply| {
            let mut usage = lock(&usage);
            *usage = *usage + Usage::of(reply);
        }
    }
}

impl Inbox {
    pub fn add(&self, text: &str) {
        self.0.send_modify(|received| received.unread.push_str(text));
    }

    /// Makes the text so far void.
    pub fn restart(&self) {
        self.0.send_modify(|received| {
            received.unread.clear();
            received.restarted |= take(&mut received.was_read);
        });
    }

    /// Tells the reader that what it has read elsewhere is void.
    pub fn replace_earlier(&self) {
        self.0.send_modify(|received| received.restarted = true);
    }

    pub async fn read(&self, patience: Duration) -> TextDelta {
        let mut changes = self.0.subscribe();
        let news = changes.wait_for(|it| !it.unread.is_empty() || it.outcome.is_some());
        let _ = tokio::time::timeout(patience, news).await;
        let mut delta = TextDelta::default();
        self.0.send_modify(|received| {
            delta.text = take(&mut received.unread);
            delta.restarted = take(&mut received.restarted);
            delta.done = received.outcome.is_some();
            received.was_read |= !delta.text.is_empty();
        });
        delta
    }

    pub async fn wait(&self) -> Result<ModelReply> {
        let _ = self.0.subscribe().wait_for(|received| received.outcome.is_some()).await;
        self.0.borrow().outcome.clone().unwrap_or_else(|| Err(cancelled()))
    }

    fn end(&self, outcome: Result<ModelReply>) {
        self.0.send_modify(|received| _ = received.outcome.get_or_insert(outcome));
    }
}

/// Wakes whoever waits for a request whose task is dropped.
struct Ending(Inbox);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.end(Err(cancelled()));
    }
}

fn cancelled() -> Error {
    Error::new(Code::Closed, "the request was cancelled. Start it again")
}
