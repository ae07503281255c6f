//! What `runyard-wasm` needs of a sandbox to host a plugin.

use std::fmt::Display;

use runyard_contract::{Code, Error, Result, call::Interface};

use crate::{
    Sandbox,
    dispatch::{Action, Ending},
};

#[doc(hidden)]
impl Sandbox {
    /// Whether this handle may use an interface.
    pub fn is_granted(&self, interface: Interface) -> bool {
        self.caller.grants.has(interface)
    }

    /// Does `work`, which is a call of a plugin's function, unless a listener refuses.
    pub async fn as_plugin_call<T, E: Display>(
        &self,
        plugin: &str,
        function: &str,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<Result<T, E>> {
        let action = Action::CallPlugin { plugin: plugin.into(), function: function.into() };
        let announcement = self.caller.audience.announce(self.core.state.id(), action);
        let outcome = async {
            self.core.state.check_open()?;
            announcement.approve().await?;
            Ok::<_, Error>(work.await)
        };
        let outcome = outcome.await;
        let failure = match &outcome {
            Ok(Ok(_)) => None,
            Ok(Err(failure)) => Some(Error::new(Code::ToolFailed, failure.to_string())),
            Err(refusal) => Some(refusal.clone()),
        };
        announcement.end(Ending::Finished(failure.as_ref().map_or(Ok(()), Err)));
        outcome
    }
}
