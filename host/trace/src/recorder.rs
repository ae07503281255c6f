//! Writing a trace.

use std::{
    fs::{File, TryLockError},
    future::ready,
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use runyard_sandbox::{
    Action, Approval, Ending, Event, Listener, ModelProgress, Sandbox,
    call::{Call, ModelReply, Reply},
};
use runyard_state::{Held, Trust, lock};
use serde::Serialize;
use serde_json::json;

use crate::{
    Answer, Error, MAX_SIZE, Result,
    script::{VERSION, condense},
};

/// The mode of a trace, which holds all that the guest read.
pub(crate) const PRIVATE: u32 = 0o600;

/// A plugin's trace needs nothing of the later formats.
const PLUGIN_VERSION: u64 = 1;

/// What the first line says of an agent's run.
#[derive(Clone, Serialize)]
pub struct Run {
    /// The task.
    pub task: String,
    /// The name of a built-in agent, or of the agent's file.
    pub agent: String,
    /// The BLAKE3 hash of the component.
    pub build: String,
    /// The workspace's path on the host.
    pub workspace: String,
}

/// Writes each line whole and unbuffered, before the guest sees the reply, so a crash loses none.
/// Clones share the trace.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Output>>);

struct Output {
    file: File,
    path: PathBuf,
    size: u64,
    /// Whether what follows `size` is still to be cut off. Until then the file is as it was found.
    has_tail: bool,
    /// Why the line for a call's start or a reply's arrival could not be written.
    failure: Option<Error>,
}

/// A call with its answer. Being a struct, it keeps the method at the start of the line.
#[derive(Serialize)]
struct Answered<Asked, T> {
    #[serde(flatten)]
    call: Asked,
    #[serde(flatten)]
    answer: Field<T>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Field<T> {
    Result(T),
    Error(runyard_sandbox::Error),
}

impl Recorder {
    /// Starts the trace of an agent.
    pub fn new(trust: &Trust, path: &Path, run: &Run) -> Result<Self> {
        let file = create(trust, path)?;
        // Any number of runs may write to a device such as `/dev/null`.
        if file.metadata().is_ok_and(|it| it.is_file()) {
            claim(&file, path)?;
        }
        let recorder = Self::at(file, path, None);
        recorder.begin(run).map(|()| recorder)
    }

    /// The same for the calls of the plugin of this name.
    pub fn of_plugin(trust: &Trust, path: &Path, name: &str) -> Result<Self> {
        let recorder = Self::at(create(trust, path)?, path, None);
        recorder.write(&json!({"runyard_trace": PLUGIN_VERSION, "plugin": name})).map(|()| recorder)
    }

    /// With `kept`, it goes on after that many bytes of a file that is open for appending.
    pub(crate) fn at(file: File, path: &Path, kept: Option<u64>) -> Self {
        let (size, has_tail) = (kept.unwrap_or(0), kept.is_some());
        Self(Arc::new(Output { file, path: path.into(), size, has_tail, failure: None }.into()))
    }

    pub(crate) fn begin(&self, run: &Run) -> Result<()> {
        #[derive(Serialize)]
        struct Header<'a> {
            runyard_trace: u64,
            #[serde(flatten)]
            run: &'a Run,
        }
        self.write(&Header { runyard_trace: VERSION, run })
    }

    /// The handle for the agent's calls, through which the trace learns what a resumed run must
    /// know. Add no listener to it: a call that one refuses has not started.
    pub fn listen_to(&self, sandbox: &Sandbox) -> Sandbox {
        sandbox
            .with_listener(Arc::new(Witness { recorder: self.clone(), sandbox: sandbox.clone() }))
    }

    /// Adds a request that is no operation of the WIT.
    pub fn exchange(
        &self,
        method: &str,
        params: &impl Serialize,
        result: &impl Serialize,
    ) -> Result<()> {
        self.write(&json!({"method": method, "params": params, "result": result}))
    }

    /// Adds a call that has been answered.
    pub fn call(&self, call: &Call, answer: &Answer) -> Result<()> {
        let answer =
            answer.as_ref().map_or_else(|error| Field::Error(error.clone()), Field::Result);
        if !matches!(call, Call::ModelRespond { .. } | Call::ModelStart { .. }) {
            return self.write(&Answered { call, answer });
        }
        let mut call = json!(call);
        condense(&mut call["params"]["turns"]);
        self.write(&Answered { call, answer })
    }

    /// Adds a value of a clock or a random source.
    pub fn reading(&self, source: &str, value: &impl Serialize) -> Result<()> {
        self.write(&json!({"reading": source, "result": value}))
    }

    /// Adds what the agent returned.
    pub fn finish(&self, result: &Result<String, String>) -> Result<()> {
        self.write(&match result {
            Ok(answer) => json!({"ok": answer}),
            Err(reason) => json!({"err": reason}),
        })
    }

    /// The file's device and inode.
    pub(crate) fn identity(&self) -> (u64, u64) {
        lock(&self.0).file.metadata().map(|it| (it.dev(), it.ino())).unwrap_or_default()
    }

    pub(crate) fn arrived(&self, request: u32, reply: &ModelReply) -> Result<()> {
        self.write(&json!({"arrived": request, "result": reply}))
    }

    /// The line is on the disk before the call has any effect, even if the power fails.
    fn start(&self, call: &Call) -> Result<()> {
        self.write(&json!({"start": call}))?;
        let output = lock(&self.0);
        match output.file.sync_data() {
            // A pipe or a terminal has no disk behind it.
            Err(error) if error.kind() == ErrorKind::InvalidInput => Ok(()),
            synced => synced.map_err(Error::io(&output.path)),
        }
    }

    /// Keeps a listener's failure for the next line, which then stops the guest.
    fn succeeded(&self, written: Result<()>) -> bool {
        written.map_err(|error| lock(&self.0).failure = Some(error)).is_ok()
    }

    fn write(&self, line: &impl Serialize) -> Result<()> {
        let Output { file, path, size, has_tail, failure } = &mut *lock(&self.0);
        failure.take().map_or(Ok(()), Err)?;
        let mut line = serde_json::to_vec(line).map_err(|error| Error::io(path)(error.into()))?;
        line.push(b'\n');
        if std::mem::take(has_tail) {
            // The last line that is kept gets its line end anew, as it may have had none.
            file.set_len(*size).map_err(Error::io(path))?;
            line.splice(..0, (*size > 0).then_some(b'\n'));
        }
        *size += line.len() as u64;
        if *size > MAX_SIZE {
            let message = "the trace passed its limit of 1 GiB. Run it without recording";
            return Err(Error::LimitExceeded(message.into()));
        }
        file.write_all(&line).map_err(Error::io(path))
    }
}

/// Opens a trace to write from its start, unless a run is adding to it.
fn create(trust: &Trust, path: &Path) -> Result<File> {
    let earlier = trust.hold(path).ok().filter(Held::is_file).and_then(|held| held.open().ok());
    earlier.map_or(Ok(()), |earlier| claim(&earlier, path))?;
    trust.create(path, PRIVATE).map_err(Error::io(path))
}

/// Keeps other runs from a trace for as long as `file` is open.
pub(crate) fn claim(file: &File, path: &Path) -> Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            Err(Error::invalid(path, "its run is still going on. Stop that, or name another file"))
        }
        _ => Ok(()),
    }
}

/// Hears what a resumed run must know, and the answers to calls do not tell.
struct Witness {
    recorder: Recorder,
    sandbox: Sandbox,
}

impl Listener for Witness {
    fn approve<'a>(&'a self, event: &'a Event) -> Approval<'a> {
        let may_start = match &event.action {
            Action::Call(call) if !call.is_read_only() => {
                self.recorder.succeeded(self.recorder.start(call))
            }
            _ => true,
        };
        Box::pin(ready(may_start.then_some(()).ok_or("the trace cannot be written".into())))
    }

    fn model_progress(&self, _: &Event, progress: ModelProgress<'_>) {
        if let ModelProgress::Reply { request: Some(request), reply, .. } = progress {
            self.recorder.succeeded(self.recorder.arrived(request, reply));
        }
    }

    fn ended(&self, _: &Event, ending: Ending<'_>) {
        if let Ending::Answered(Ok(Reply::ProcessSpawn(handle))) = ending {
            self.sandbox.claim_process(*handle, self.recorder.identity());
        }
    }
}
