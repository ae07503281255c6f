//! What answers each interface of the WIT.
//!
//! A call that the grants and the listeners allow goes to the function here that is named after its
//! interface, and then to the method of its own name on what that returns.

use runyard_contract::{
    Code, Error, Result, ToolProvider, User,
    call::{Interface, ToolInfo},
};
use runyard_fs::Files;
use runyard_venv::{Interpreter, Packages};

use crate::{model::Model, process::Processes, sandbox::Sandbox, snapshots::SnapshotCalls};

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
    Model(&sandbox.caller)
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

pub(crate) fn user(sandbox: &Sandbox) -> Questions<'_> {
    Questions(sandbox.caller.user.as_deref())
}

pub(crate) struct Log;

impl Log {
    /// Listeners see the call itself, so nothing is left to do.
    pub async fn info(&self, _message: String) -> Result<()> {
        Ok(())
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

/// The way to the user that the embedder gave a handle.
pub(crate) struct Questions<'a>(Option<&'a dyn User>);

impl Questions<'_> {
    pub async fn check(&self) -> Result<()> {
        self.user().map(drop)
    }

    pub async fn ask(&self, question: String) -> Result<String> {
        self.user()?.ask(question).await
    }

    fn user(&self) -> Result<&dyn User> {
        self.0.ok_or_else(|| Error::new(Code::Denied, "nobody can be asked. Decide by yourself"))
    }
}
