//! Writing a trace.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use runyard_sandbox::call::{Call, Reply};
use serde::Serialize;
use serde_json::json;

use super::{MAX_SIZE, script::VERSION};
use crate::{Error, Result};

/// Writes each line whole and unbuffered, before the guest sees the reply, so a crash loses none.
pub(crate) struct Recorder {
    file: File,
    path: PathBuf,
    size: u64,
}

/// A call with its answer. Being a struct, it keeps the method at the start of the line.
#[derive(Serialize)]
struct Answered<'a, T> {
    #[serde(flatten)]
    call: &'a Call,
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
    /// Starts a trace in `file`, which errors call `path`.
    pub fn new(file: File, path: &Path, task: &str) -> Result<Self> {
        let mut recorder = Self { file, path: path.into(), size: 0 };
        recorder.write(&json!({"runyard_trace": VERSION, "task": task})).map(|()| recorder)
    }

    /// The same for the calls of the plugin of this name.
    pub fn of_plugin(file: File, path: &Path, name: &str) -> Result<Self> {
        let mut recorder = Self { file, path: path.into(), size: 0 };
        recorder.write(&json!({"runyard_trace": VERSION, "plugin": name})).map(|()| recorder)
    }

    pub fn exchange(
        &mut self,
        method: &str,
        params: &impl Serialize,
        result: &impl Serialize,
    ) -> Result<()> {
        self.write(&json!({"method": method, "params": params, "result": result}))
    }

    pub fn call(&mut self, call: &Call, answer: &runyard_sandbox::Result<Reply>) -> Result<()> {
        let answer =
            answer.as_ref().map_or_else(|error| Field::Error(error.clone()), Field::Result);
        self.write(&Answered { call, answer })
    }

    pub fn reading(&mut self, source: &str, value: &impl Serialize) -> Result<()> {
        self.write(&json!({"reading": source, "result": value}))
    }

    pub fn finish(&mut self, result: &Result<String, String>) -> Result<()> {
        self.write(&match result {
            Ok(answer) => json!({"ok": answer}),
            Err(reason) => json!({"err": reason}),
        })
    }

    fn write(&mut self, line: &impl Serialize) -> Result<()> {
        let mut line =
            serde_json::to_vec(line).map_err(|error| Error::io(&self.path)(error.into()))?;
        line.push(b'\n');
        self.size += line.len() as u64;
        if self.size > MAX_SIZE {
            let message = "the trace passed its limit of 1 GiB. Run it without recording";
            return Err(Error::LimitExceeded(message.into()));
        }
        self.file.write_all(&line).map_err(Error::io(&self.path))
    }
}
