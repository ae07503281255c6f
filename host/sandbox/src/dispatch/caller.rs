//! What belongs to one handle, not to the sandbox behind it.

use std::sync::Arc;

use runyard_contract::{ChatModel, ModelProgress, ToolProvider, User, call::Interface};

use super::{audience::Audience, event::Event, grants::Grants};
use crate::model_requests::Requests;

#[derive(Clone, Default)]
pub(crate) struct Caller {
    pub grants: Grants,
    /// What was denied to this handle, and so is to its forks whatever their options say.
    pub denied: Vec<Interface>,
    pub audience: Audience,
    pub model: Option<Arc<dyn ChatModel>>,
    pub requests: Arc<Requests>,
    pub user: Option<Arc<dyn User>>,
    pub tools: Option<Arc<dyn ToolProvider>>,
    /// The event that the handle is being used for, if anyone listens.
    pub event: Option<Arc<Event>>,
}

impl Caller {
    /// The first handle to a sandbox whose options deny these interfaces.
    pub fn new(denied: impl Iterator<Item = Interface>) -> Self {
        let mut caller = Self::default();
        denied.for_each(|interface| caller.grants.deny(interface));
        caller
    }

    /// What tells the listeners of a model's progress, even once the call has been answered.
    pub fn model_reporter(&self) -> impl Fn(ModelProgress<'_>) + Send + Sync + use<> {
        let (audience, event) = (self.audience.clone(), self.event.clone());
        move |progress| event.iter().for_each(|event| audience.model_progress(event, progress))
    }

    /// Shows a line of a long operation.
    pub fn progress(&self, line: &str) {
        self.event.iter().for_each(|event| self.audience.progress(event, line));
    }
}
