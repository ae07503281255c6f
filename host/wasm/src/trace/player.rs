//! Answering a guest from a trace.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use runyard_contract::JsonBudget;
use runyard_sandbox::call::{Call, Reply};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{MAX_SIZE, script::Script};
use crate::{
    Error, Result,
    source::{self, FindTrust},
};

pub(crate) struct Player {
    path: PathBuf,
    script: Script,
}

impl Player {
    pub fn open(path: &Path, trust: impl FindTrust) -> Result<Self> {
        let script = match source::open(path, trust).and_then(read).map_err(Error::io(path))? {
            Some(bytes) => check_density(&bytes).and_then(|()| Script::parse(&bytes)),
            None => Err("the trace is larger than 1 GiB".into()),
        };
        let script =
            script.map_err(|fault| Error::InvalidTrace(format!("{}: {fault}", path.display())))?;
        Ok(Self { path: path.into(), script })
    }

    pub fn task(&self) -> &str {
        &self.script.task
    }

    pub fn call(&mut self, call: &Call) -> Result<runyard_sandbox::Result<Reply>> {
        let method = call.method();
        let step = self.script.play(method, &json!(call)["params"]).map_err(Error::Diverged)?;
        let answer = match step.answer {
            Ok(result) => call.decode_reply(result).map(Ok),
            Err(error) => serde_json::from_value(error).map(Err),
        };
        answer.map_err(|error| {
            let (path, line) = (self.path.display(), step.line);
            Error::InvalidTrace(format!("{path}: line {line} is no answer to {method}: {error}"))
        })
    }

    pub fn reading<T: DeserializeOwned>(&mut self, source: &str) -> Option<T> {
        serde_json::from_value(self.script.readings.get_mut(source)?.pop_front()?).ok()
    }

    pub fn finish(&self, result: &Result<String, String>) -> Result<()> {
        self.script.finish(result).map_err(Error::Diverged)
    }
}

/// The file, unless it is too large. Of one that cannot be a trace, the start is enough to say so.
fn read(file: File) -> io::Result<Option<Vec<u8>>> {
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
