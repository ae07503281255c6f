//! The `sandbox.*` methods, which are no part of the contract and never reach an agent.

use std::path::PathBuf;

use serde::Deserialize;

use super::server::Server;
use crate::Options;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fork {
    snapshot: Option<String>,
    #[serde(default)]
    options: Options,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Export {
    id: String,
    path: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Import {
    path: PathBuf,
}

impl Server {
    /// Adds the `sandbox.*` methods. They take paths and grants of the host, so the client must be
    /// trusted.
    #[must_use]
    pub fn with_host_methods(self) -> Self {
        let (opening, closing) = (self.forks.clone(), self.forks.clone());
        self.method("sandbox.info", |sandbox, Nothing {}| async move { Ok(sandbox.info()) })
            .method("sandbox.fork", move |sandbox, Fork { snapshot, options }| {
                opening.clone().open(sandbox, snapshot, options)
            })
            .method("sandbox.close", move |sandbox, Nothing {}| closing.clone().close(sandbox))
            .method("sandbox.export_snapshot", |sandbox, Export { id, path }| async move {
                Ok(sandbox.export_snapshot(&id, path).await?)
            })
            .method("sandbox.import_snapshot", |sandbox, Import { path }| async move {
                Ok(sandbox.import_snapshot(path).await?)
            })
    }

    /// Has `tell` called with the id of each sandbox that `sandbox.close` is about to close.
    #[doc(hidden)]
    #[must_use]
    pub fn on_close(self, tell: impl Fn(&str) + Send + 'static) -> Self {
        self.forks.on_close(Box::new(tell));
        self
    }
}
