//! What `runyard-wasm` needs of a sandbox to serve `wasi:filesystem`.

use std::sync::Arc;

use runyard_fs::descriptors::{Answer, Descriptors, Failure, Operation};
use runyard_state::blocking;

use crate::{
    Sandbox,
    dispatch::{Action, Ending},
};

/// The sandbox's files, for one instance of a plugin.
#[doc(hidden)]
pub struct PluginFiles {
    sandbox: Sandbox,
    descriptors: Arc<Descriptors>,
}

impl PluginFiles {
    /// The caller has checked the plugin's grants.
    pub fn new(sandbox: &Sandbox, writable: bool) -> Self {
        let (executor, state) = (&sandbox.core.executor, Arc::clone(&sandbox.core.state));
        let (view, disk) = (Arc::clone(executor.view()), executor.limits().disk.clone());
        let descriptors = Arc::new(Descriptors::new(view, state, disk, writable));
        Self { sandbox: sandbox.clone(), descriptors }
    }

    /// Carries an operation out. One that concerns a path is an event, which a listener can refuse.
    ///
    /// Listing the preopens, and a read or write of an open file, end without waiting.
    pub async fn perform(&self, operation: &Operation) -> Result<Answer, Failure> {
        use Operation::{Append, Preopens, Read, Write};
        if matches!(operation, Preopens {} | Read { .. } | Write { .. } | Append { .. }) {
            return self.descriptors.perform(operation);
        }
        let Sandbox { core, caller } = &self.sandbox;
        let announcement = self.descriptors.paths(operation).map(|(path, to)| {
            let (writes, operation) = (operation.writes(), operation.name());
            let action = Action::AccessFile { operation, path, to, writes };
            caller.audience.announce(core.state.id(), action)
        });
        let outcome = async {
            self.descriptors.admit(operation)?;
            if let Some(announcement) = &announcement {
                announcement.approve().await?;
            }
            let (descriptors, operation) = (Arc::clone(&self.descriptors), operation.clone());
            blocking(move || Ok(descriptors.perform(&operation))).await?
        };
        let outcome = outcome.await;
        if let Some(announcement) = announcement {
            announcement.end(Ending::Finished(outcome.as_ref().map(drop).map_err(|it| &it.error)));
        }
        outcome
    }

    /// Closes a file.
    pub fn close(&self, file: u64) {
        self.descriptors.close(file);
    }
}
