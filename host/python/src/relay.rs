//! Progress lines, passed to Python's `logging`.

use std::sync::Arc;

use pyo3::prelude::*;
use runyard_sandbox::{
    Observer,
    call::{Call, Reply},
};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use crate::threads::Threads;

/// Takes lines on any thread. `None` follows the last.
pub struct Relay(UnboundedSender<Option<String>>);

tokio::task_local! {
    static CURRENT: Arc<Relay>;
}

/// The relay of whichever work is under way, for a plugin, which outlives each.
pub struct Current;

impl Observer for Current {
    fn answered(&self, call: &Call, reply: &runyard_sandbox::Result<Reply>) {
        let _ = CURRENT.try_with(|relay| relay.answered(call, reply));
    }

    fn progress(&self, line: &str) {
        let _ = CURRENT.try_with(|relay| relay.progress(line));
    }
}

impl Observer for Relay {
    fn answered(&self, call: &Call, reply: &runyard_sandbox::Result<Reply>) {
        if let (Call::LogInfo { message }, Ok(_)) = (call, reply) {
            self.progress(message);
        }
    }

    fn progress(&self, line: &str) {
        // A line that comes after the work has ended has no reader.
        let _ = self.0.send(Some(line.into()));
    }
}

/// Does `work`, and returns when it is done and each line that it gave the relay is logged.
pub async fn logged<F: Future>(
    threads: &'static Threads,
    work: impl FnOnce(Arc<Relay>) -> F,
) -> F::Output {
    let (sender, mut lines) = unbounded_channel();
    let work = async {
        let relay = Arc::new(Relay(sender.clone()));
        let output = CURRENT.scope(relay.clone(), work(relay)).await;
        let _ = sender.send(None);
        output
    };
    let relay = async {
        while let Some(Some(line)) = lines.recv().await {
            // Not on the calling thread, where a log handler could be the one to get Ctrl-C.
            threads.call_back(move |py| log(py, &line)).await;
        }
    };
    tokio::join!(work, relay).0
}

fn log(py: Python<'_>, line: &str) -> PyResult<()> {
    py.import("runyard._log")?.call_method1("progress", (line,)).map(drop)
}
