//! Answering a guest from a trace.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use runyard_contract::JsonBudget;
use runyard_sandbox::{
    Usage,
    call::{Call, ModelReply, Reply},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use crate::{
    Answer, Error, MAX_SIZE, Result, Run,
    script::{Header, Script, Step, VERSION},
};

/// A trace that is being played.
pub struct Player {
    path: PathBuf,
    pub(crate) script: Script,
    usage: Usage,
}

impl Player {
    /// Reads the trace in `file`, which errors call `path`.
    pub fn open(file: &File, path: &Path) -> Result<Self> {
        Self::parse(&read(file, path)?, path)
    }

    pub(crate) fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        let script = check_density(bytes).and_then(|()| Script::parse(bytes));
        let script = script.map_err(|fault| Error::invalid(path, fault))?;
        Ok(Self { path: path.into(), script, usage: Usage::default() })
    }

    pub(crate) fn empty(path: &Path, run: &Run) -> Self {
        let header = Header { runyard_trace: VERSION, task: run.task.clone(), ..Header::default() };
        Self { path: path.into(), script: Script::new(header, 0), usage: Usage::default() }
    }

    /// Whether a file begins as a plugin's trace does.
    pub fn is_of_plugin(file: File, path: &Path) -> Result<bool> {
        let (mut start, mut header) = (BufReader::new(file.take(64 << 10)), Vec::new());
        while header.trim_ascii().is_empty()
            && start.read_until(b'\n', &mut header).map_err(Error::io(path))? > 0
        {}
        match Script::parse(&header) {
            Ok(script) => Ok(script.header.plugin.is_some()),
            // Only an agent's task makes the line so long.
            Err(_) if !header.ends_with(b"\n") && start.get_ref().limit() == 0 => Ok(false),
            Err(fault) => Err(Error::invalid(path, fault)),
        }
    }

    /// The agent's task.
    pub fn task(&self) -> &str {
        &self.script.header.task
    }

    /// The version of the trace's format.
    pub fn version(&self) -> u64 {
        self.script.header.runyard_trace
    }

    /// The name of the agent that made the trace, if its hash is known not to be `build`.
    pub fn other_maker(&self, build: &str) -> Option<String> {
        let Header { agent, build: recorded, .. } = &self.script.header;
        agent.clone().filter(|_| recorded.as_ref().is_some_and(|recorded| recorded != build))
    }

    /// What the model's replies that have been played used.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// Answers an operation of the WIT.
    pub fn call(&mut self, call: &Call) -> Result<Answer> {
        let step = self.play(call)?;
        let answer = match step.answer {
            Ok(result) => call.decode_reply(result).map(Ok),
            Err(error) => serde_json::from_value(error).map(Err),
        };
        let answer = answer.map_err(self.no_answer(step.line, call.method()))?;
        self.usage = self.usage
            + match &answer {
                Ok(Reply::ModelChat(it)) => Usage::of(&ModelReply::of_completion(it.clone())),
                Ok(Reply::ModelRespond(it) | Reply::ModelWait(it)) => Usage::of(it),
                _ => Usage::default(),
            };
        Ok(answer)
    }

    pub(crate) fn play(&mut self, call: &Call) -> Result<Step> {
        self.script.play(call.method(), &json!(call)["params"]).map_err(Error::Diverged)
    }

    /// The reply that came for a request that was started.
    pub(crate) fn arrived(&mut self, request: u32) -> Result<Option<ModelReply>> {
        let Some((line, reply)) = self.script.arrived.remove(&request) else { return Ok(None) };
        serde_json::from_value(reply).map_err(self.no_answer(line, "model.start"))
    }

    /// Answers any other request.
    pub fn exchange<T: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &impl Serialize,
    ) -> Result<T> {
        let step = self.script.play(method, &json!(params)).map_err(Error::Diverged)?;
        let answer = step.answer.unwrap_or_else(|error| error);
        serde_json::from_value(answer).map_err(self.no_answer(step.line, method))
    }

    /// Refuses an agent's trace for a plugin, and a plugin's for an agent.
    pub fn expect_plugin(&self, is_plugin: bool) -> Result<()> {
        let path = self.path.display();
        match (self.script.header.plugin.is_some(), is_plugin) {
            (true, false) => Err(Error::InvalidTrace(format!("{path} is the trace of a plugin"))),
            (false, true) => Err(Error::InvalidTrace(format!("{path} is the trace of an agent"))),
            _ => Ok(()),
        }
    }

    /// The parameters of the next line, which must be a `method`.
    pub fn peek<T: DeserializeOwned>(&self, method: &str) -> Result<Option<T>> {
        let Some(step) = self.script.calls.front() else { return Ok(None) };
        let params = serde_json::from_value(step.params.clone().into()).ok();
        params.filter(|_| step.method == method).map(Some).ok_or_else(|| {
            let (path, line) = (self.path.display(), step.line);
            Error::InvalidTrace(format!("{path}: line {line} must be a valid {method}"))
        })
    }

    /// Leaves out the lines from an `opening` that has no `ending`, or one with parameters that say
    /// that it was stopped. Says whether there were such lines.
    pub fn skip_unfinished(
        &mut self,
        opening: &str,
        ending: &str,
        is_stopped: impl Fn(&Map<String, Value>) -> bool,
    ) -> bool {
        let calls = &mut self.script.calls;
        let is_boundary = |step: &Step| step.method == opening || step.method == ending;
        let next = calls.iter().skip(1).position(is_boundary).map(|index| index + 1);
        let is_unfinished = calls.front().is_some_and(|step| step.method == opening)
            && next.is_none_or(|next| {
                calls[next].method == opening || is_stopped(&calls[next].params)
            });
        if is_unfinished {
            let end = next.map(|next| next + usize::from(calls[next].method == ending));
            calls.drain(..end.unwrap_or(calls.len()));
            let line = calls.front().map_or(usize::MAX, |step| step.line);
            self.script.readings.values_mut().for_each(|values| values.retain(|it| it.0 > line));
        }
        is_unfinished
    }

    fn no_answer(&self, line: usize, method: &str) -> impl FnOnce(serde_json::Error) -> Error {
        move |error| {
            let path = self.path.display();
            Error::InvalidTrace(format!("{path}: line {line} is no answer to {method}: {error}"))
        }
    }

    /// The next value of a clock or a random source.
    pub fn reading<T: DeserializeOwned>(&mut self, source: &str) -> Option<T> {
        serde_json::from_value(self.script.readings.get_mut(source)?.pop_front()?.1).ok()
    }

    /// Checks that the agent has made every call, and returned what the trace has.
    pub fn finish(&self, result: &Result<String, String>) -> Result<()> {
        self.script.finish(result).map_err(Error::Diverged)
    }
}

pub(crate) fn read(file: &File, path: &Path) -> Result<Vec<u8>> {
    let bytes = read_within_limit(file).map_err(Error::io(path))?;
    bytes.ok_or_else(|| Error::invalid(path, "the trace is larger than 1 GiB"))
}

/// The file, unless it is too large. Of one that cannot be a trace, the start is enough to say so.
fn read_within_limit(file: &File) -> io::Result<Option<Vec<u8>>> {
    if file.metadata()?.len() > MAX_SIZE {
        return Ok(None);
    }
    let mut file = BufReader::new(file.take(MAX_SIZE + 1));
    let start = file.fill_buf()?;
    let first = start.iter().find(|byte| byte.is_ascii() && !byte.is_ascii_whitespace());
    if first.is_some_and(|first| !b"{[".contains(first)) {
        return Ok(Some(start.into()));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(Some(bytes).filter(|bytes| bytes.len() as u64 <= MAX_SIZE))
}

/// Refuses text that would take more memory for its length than any recording does. In those, the
/// shortest object is a changed path, of 28 bytes, and the shortest value an empty line, of 3.
fn check_density(trace: &[u8]) -> Result<(), String> {
    let JsonBudget { values, objects } = JsonBudget::MESSAGE;
    JsonBudget { values: values + trace.len() / 3, objects: objects + trace.len() / 24 }
        .spend(trace)
        .map_err(|excess| format!("not a trace: it has {excess}, which no run of its length makes"))
}
