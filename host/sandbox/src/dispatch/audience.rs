//! Who hears of an event, and telling them.

use std::sync::{
    Arc, Mutex, Weak,
    atomic::{AtomicU64, Ordering},
};

use runyard_contract::{Code, Error, ModelProgress, Result};
use runyard_net::{Gate, Passing, Report, Request};
use runyard_state::lock;

use super::{
    event::{Action, Ending, Event, Listener},
    observer::{Observer, Observing},
};

/// One attachment of a listener. It lasts as long as a handle has it.
struct Subscription {
    listener: Arc<dyn Listener>,
    /// Whether it also hears of forks' calls and of the proxy. An observer does not.
    hears_all: bool,
}

/// The listeners of one handle.
#[derive(Clone, Default)]
pub(crate) struct Audience(Vec<Arc<Subscription>>);

impl Audience {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_observer(&mut self, observer: Arc<dyn Observer>) {
        let listener = Arc::new(Observing(observer));
        self.0.push(Arc::new(Subscription { listener, hears_all: false }));
    }

    pub fn add_listener(&mut self, listener: Arc<dyn Listener>, proxy: &ProxyAudience) {
        let subscription = Arc::new(Subscription { listener, hears_all: true });
        let mut subscriptions = lock(&proxy.subscriptions);
        subscriptions.retain(|it| it.strong_count() > 0);
        subscriptions.push(Arc::downgrade(&subscription));
        self.0.push(subscription);
    }

    /// The listeners that a fork inherits.
    pub fn listeners(&self) -> impl Iterator<Item = Arc<dyn Listener>> {
        self.0.iter().filter(|it| it.hears_all).map(|it| Arc::clone(&it.listener))
    }

    /// Tells everyone that something is asked.
    pub fn announce(&self, sandbox: &str, action: Action) -> Announcement {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let event = Arc::new(Event { id, sandbox: sandbox.into(), action });
        self.each().for_each(|listener| listener.started(&event));
        Announcement { audience: self.clone(), event }
    }

    pub fn progress(&self, event: &Event, line: &str) {
        self.each().for_each(|listener| listener.progress(event, line));
    }

    pub fn model_progress(&self, event: &Event, progress: ModelProgress<'_>) {
        self.each().for_each(|listener| listener.model_progress(event, progress));
    }

    fn each(&self) -> impl Iterator<Item = &dyn Listener> {
        self.0.iter().map(|it| &*it.listener)
    }
}

/// An event that has started. Dropping it tells the listeners that it was cancelled.
pub(crate) struct Announcement {
    audience: Audience,
    pub event: Arc<Event>,
}

impl Announcement {
    /// Asks each listener in turn, until one refuses.
    pub async fn approve(&self) -> Result<()> {
        for subscription in &self.audience.0 {
            let approval = subscription.listener.approve(&self.event).await;
            approval.map_err(|reason| Error::new(Code::Denied, reason))?;
        }
        Ok(())
    }

    pub fn end(mut self, ending: Ending<'_>) {
        self.tell(ending);
    }

    fn tell(&mut self, ending: Ending<'_>) {
        let audience = std::mem::take(&mut self.audience);
        audience.each().for_each(|listener| listener.ended(&self.event, ending));
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        self.tell(Ending::Cancelled);
    }
}

/// The listeners of all a sandbox's handles. A connection belongs to no handle, so all hear of it.
pub(crate) struct ProxyAudience {
    sandbox: String,
    subscriptions: Mutex<Vec<Weak<Subscription>>>,
}

impl ProxyAudience {
    pub fn new(sandbox: &str) -> Self {
        Self { sandbox: sandbox.into(), subscriptions: Mutex::default() }
    }
}

impl Gate for ProxyAudience {
    fn pass(&self, request: Request, granted: Result<()>) -> Passing<'_> {
        let audience =
            Audience(lock(&self.subscriptions).iter().filter_map(Weak::upgrade).collect());
        let action = match request {
            Request::Connect { host, port } => Action::Connect { host, port },
            Request::Download { path } => Action::Download { path },
        };
        Box::pin(async move {
            let announcement = audience.announce(&self.sandbox, action);
            let approved = async {
                granted?;
                announcement.approve().await
            }
            .await;
            let report: Report = Box::new(|outcome| announcement.end(Ending::Finished(outcome)));
            match approved {
                Ok(()) => Ok(report),
                Err(error) => {
                    report(Err(&error));
                    Err(error)
                }
            }
        })
    }
}
