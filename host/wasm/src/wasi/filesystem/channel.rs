//! The one way from a guest to the files, which passes through the trace.

use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use runyard_fs::descriptors::{Answer, Failure, Identity, Operation};
use runyard_sandbox::PluginFiles;
use wasmtime_wasi::p2::{FsError, FsResult};

use super::convert;
use crate::{
    Error,
    backend::Backend,
    limits::{Budget, Limits},
    printed::Printed,
    wasi::Reach,
};

/// What one instance keeps for `wasi:filesystem`.
pub(crate) struct State {
    pub(super) channel: Arc<Channel>,
    /// The entries that it has listed and not yet dropped.
    pub(super) listings: Budget,
    /// The path of the entry that it has just read. wasi-libc asks for each entry's hash, and would
    /// fail the whole listing if one had gone since.
    pub(super) listed: Option<(String, Identity)>,
}

impl State {
    pub fn new(backend: &Backend, reach: Reach, limits: &Limits, printed: &Printed) -> Self {
        let sandbox = backend.sandbox().filter(|_| reach.read);
        let files = sandbox.map(|sandbox| PluginFiles::new(sandbox, reach.write));
        let channel =
            Arc::new(Channel { backend: backend.clone(), files, printed: printed.clone() });
        Self { channel, listings: Budget::new("of open folders", limits), listed: None }
    }
}

pub(super) struct Channel {
    backend: Backend,
    /// There are none without a grant, or in a replay.
    files: Option<PluginFiles>,
    printed: Printed,
}

impl Channel {
    pub async fn ask(&self, operation: Operation) -> FsResult<Answer> {
        let live = async {
            match &self.files {
                Some(files) => files.perform(&operation).await,
                // With no descriptor, a guest can ask nothing else.
                None => {
                    self.printed.lacks_files();
                    Ok(Answer::Preopens { paths: Vec::new(), writable: false })
                }
            }
        };
        let method = format!("filesystem.{}", operation.name());
        let answer: Result<Answer, Failure> =
            self.backend.exchange(&method, &operation, live).await.map_err(FsError::trap)?;
        answer.map_err(|failure| convert::error_code(failure.errno).into())
    }

    /// The same for an operation that never waits. So streams are always ready, and what a guest
    /// sees of them does not depend on timing.
    pub fn ask_at_once(&self, operation: Operation) -> FsResult<Answer> {
        match pin!(self.ask(operation)).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => answer,
            Poll::Pending => Err(FsError::trap(wasmtime::format_err!("a file operation waited"))),
        }
    }
}

/// An open file. Its descriptor and streams share it, and it closes with the last of them.
pub(super) struct File {
    pub channel: Arc<Channel>,
    pub number: u64,
}

impl File {
    pub fn read(&self, offset: u64, length: u64) -> FsResult<Vec<u8>> {
        match self.channel.ask_at_once(Operation::Read { file: self.number, offset, length })? {
            Answer::Data(data) if data.len() as u64 <= length => Ok(data.0),
            _ => Err(misfit()),
        }
    }

    /// Writes at `offset`, or else at the end.
    pub fn write(&self, offset: Option<u64>, data: Vec<u8>) -> FsResult<()> {
        let (file, data) = (self.number, data.into());
        let operation = match offset {
            Some(offset) => Operation::Write { file, offset, data },
            None => Operation::Append { file, data },
        };
        self.channel.ask_at_once(operation).map(drop)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        self.channel.files.iter().for_each(|files| files.close(self.number));
    }
}

/// Stops a guest whose answer is of the wrong kind, as only an edited trace has it.
pub(super) fn misfit() -> FsError {
    FsError::trap(Error::InvalidTrace("an answer in the trace does not fit its operation".into()))
}
