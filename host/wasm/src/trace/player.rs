//! Answering a guest from a trace.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
};

use runyard_sandbox::call::Call;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{MAX_SIZE, script::Script};
use crate::{Error, Result, backend::Answer};

pub(crate) struct Player {
    path: PathBuf,
    script: Script,
}

impl Player {
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes))
            .map_err(Error::io(path))?;
        let script = match bytes.len() as u64 {
            0..=MAX_SIZE => Script::parse(&bytes),
            _ => Err("the trace is larger than 1 GiB".into()),
        };
        let script =
            script.map_err(|fault| Error::InvalidTrace(format!("{}: {fault}", path.display())))?;
        Ok(Self { path: path.into(), script })
    }

    pub fn task(&self) -> &str {
        &self.script.task
    }

    pub fn call(&mut self, call: &Call) -> Result<Answer> {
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
