//! What answers each interface of the WIT.
//!
//! A call that the grants and the listeners allow goes to the function here that is named after its
//! interface, and then to the method of its own name on what that returns.

use runyard_contract::{
    Code, Error, Hint, Result, ToolProvider,
    call::{ChatOptions, Completion, Interface, Message, ToolInfo},
};
use runyard_fs::Files;
use runyard_venv::{Interpreter, Packages};

use crate::{process::Processes, sandbox::Sandbox, snapshots::SnapshotCalls};

pub(crate) fn files(sandbox: &Sandbox) -> &Files {
    &sandbox.core.files
}

pub(crate) fn interpreter(sandbox: &Sandbox) -> &Interpreter {
    &sandbox.core.interpreter
}

pub(crate) fn log(_: &Sandbox) -> Log {
    Log
}

pub(crate) fn model(sandbox: &Sandbox) -> Model<'_> {
    Model(sandbox)
}

pub(crate) fn packages(sandbox: &Sandbox) -> Packages<'_> {
    let Sandbox { core, caller } = sandbox;
    Packages {
        venv: &core.venv,
        may_run: caller.grants.has(Interface::Process),
        files: caller.grants.reach_files().then_some(&core.files),
        progress: Box::new(|line| caller.progress(line)),
    }
}

pub(crate) fn process(sandbox: &Sandbox) -> Processes<'_> {
    Processes(&sandbox.core)
}

pub(crate) fn snapshots(sandbox: &Sandbox) -> SnapshotCalls<'_> {
    SnapshotCalls(sandbox)
}

pub(crate) fn tools(sandbox: &Sandbox) -> Tools<'_> {
    Tools(sandbox.caller.tools.as_deref())
}

pub(crate) struct Log;

impl Log {
    /// Listeners see the call itself, so nothing is left to do.
    pub async fn info(&self, _message: String) -> Result<()> {
        Ok(())
    }
}

/// The model that the embedder gave a handle.
pub(crate) struct Model<'a>(&'a Sandbox);

impl Model<'_> {
    pub async fn chat(&self, messages: Vec<Message>, options: ChatOptions) -> Result<Completion> {
        let model = self.0.caller.model.as_ref().ok_or_else(|| {
            let message = format!("no model is set up. Name one with {}", Hint::model("name"));
            Error::new(Code::Denied, message)
        })?;
        model.chat(messages, options).await
    }
}

/// The tools that the embedder gave a handle.
pub(crate) struct Tools<'a>(Option<&'a dyn ToolProvider>);

impl Tools<'_> {
    pub async fn list(&self) -> Result<Vec<ToolInfo>> {
        Ok(self.provider()?.list())
    }

    pub async fn call(&self, name: String, arguments: String) -> Result<String> {
        self.provider()?.call(name, arguments).await
    }

    fn provider(&self) -> Result<&dyn ToolProvider> {
        self.0.ok_or_else(|| Error::new(Code::Denied, "no tools were given. Do without them"))
    }
}
