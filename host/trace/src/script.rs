//! The format of a trace, and the rule by which a call matches a line of it.
//!
//! The provider for the stock wasmtime CLI compiles this file too, so it uses serde alone.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;
use serde_json::{Map, Value};

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u64 = 2;

/// A trace that is being played.
#[derive(Default)]
pub struct Script {
    /// The first line.
    pub header: Header,
    /// How many lines were read.
    pub lines: usize,
    /// The call that had started, and had no answer, when the trace ended.
    pub started: Option<Step>,
    /// The replies that came for `model.start`, by the request's number, each with its line.
    pub arrived: HashMap<u32, (usize, Value)>,
    /// The calls that are still to come.
    pub calls: VecDeque<Step>,
    /// The values of each clock and random source in order, each with its line.
    pub readings: HashMap<String, VecDeque<(usize, Value)>>,
    /// What the agent returned, if the trace goes that far.
    pub returned: Option<Result<String, String>>,
    played: usize,
}

/// One call of a trace.
pub struct Step {
    /// Its line in the file.
    pub line: usize,
    /// What was called.
    pub method: String,
    /// The arguments that a call must have to match.
    pub params: Map<String, Value>,
    /// The encoded reply, or the encoded error.
    pub answer: Result<Value, Value>,
}

/// What a trace is of.
#[derive(Default, Deserialize)]
#[cfg_attr(target_family = "wasm", expect(dead_code, reason = "the provider needs only some"))]
pub struct Header {
    /// The version of the format.
    pub runyard_trace: u64,
    /// The task that the agent was given.
    #[serde(default)]
    pub task: String,
    /// The agent's name.
    pub agent: Option<String>,
    /// The hash of its component.
    pub build: Option<String>,
    /// The workspace's path on the host.
    pub workspace: Option<String>,
    /// The name of the plugin whose calls it has, in place of an agent's run.
    pub plugin: Option<String>,
    /// Whether it leaves out `log.info`.
    #[serde(default)]
    pub ignore_log: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    method: String,
    #[serde(default)]
    params: Map<String, Value>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Line {
    method: Option<String>,
    params: Map<String, Value>,
    reading: Option<String>,
    result: Value,
    error: Option<Value>,
    ok: Option<String>,
    err: Option<String>,
    start: Option<Start>,
    arrived: Option<u32>,
}

impl Script {
    /// Reads a trace. A last line that a crash cut short is left out.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
        let mut lines = lines.filter(|(_, text)| !text.trim_ascii().is_empty());
        let read = |(number, text)| Some((number, serde_json::from_slice::<Header>(text).ok()?));
        let Some((number, header)) = lines.next().and_then(read) else {
            return Err(format!(
                r#"not a trace: the first line must be like {{"runyard_trace": {VERSION}, "task": "…"}}, in UTF-8"#
            ));
        };
        let version = header.runyard_trace;
        if version > VERSION {
            return Err(format!("the trace has the format {version}. Upgrade Runyard to read it"));
        }
        let mut script = Self::new(header, number);
        for (number, text) in lines {
            match serde_json::from_slice(text) {
                Ok(line) => script.push(number, line)?,
                Err(error) if error.is_eof() && !text.ends_with(b"\n") => break,
                Err(error) => {
                    let error = error.to_string();
                    let (cause, _) = error.rsplit_once(" at line ").unwrap_or((&error, ""));
                    return Err(format!("line {number}: {cause}. Each line is one JSON object"));
                }
            }
        }
        Ok(script)
    }

    /// A trace that ends with its header, which is line number `lines`.
    pub fn new(header: Header, lines: usize) -> Self {
        Self { header, lines, ..Self::default() }
    }

    fn push(&mut self, number: usize, line: Line) -> Result<(), String> {
        self.lines = number;
        match line {
            Line { method: Some(method), .. } if self.ignores(&method) => {}
            Line { method: Some(method), params, result, error, .. } => {
                let answer = error.map_or(Ok(result), Err);
                self.calls.push_back(Step { line: number, method, params, answer });
                self.started = None;
            }
            Line { start: Some(Start { method, params }), .. } => {
                self.started = Some(Step { line: number, method, params, answer: Ok(Value::Null) });
            }
            Line { arrived: Some(request), result, .. } => {
                self.arrived.insert(request, (number, result));
            }
            Line { reading: Some(source), result, .. } => {
                self.readings.entry(source).or_default().push_back((number, result));
            }
            Line { ok: Some(answer), .. } => self.returned = Some(Ok(answer)),
            Line { err: Some(reason), .. } => self.returned = Some(Err(reason)),
            _ => return Err(format!("line {number} needs `method`, `reading`, `ok` or `err`")),
        }
        Ok(())
    }

    fn ignores(&self, method: &str) -> bool {
        self.header.ignore_log && method == "log.info"
    }

    /// The next call of the trace, if it is this one, or else how they differ. A parameter that
    /// the line leaves out matches anything.
    pub fn play(&mut self, method: &str, params: &Value) -> Result<Step, String> {
        if self.ignores(method) {
            let (method, params) = Default::default();
            return Ok(Step { line: 0, method, params, answer: Ok(Value::Null) });
        }
        self.played += 1;
        let call = self.played;
        let Some(step) = self.calls.pop_front() else {
            let why = if self.returned.is_none() { ", which has no end line" } else { "" };
            return Err(format!(
                "call {call} is past the end of the trace{why}\n  agent: {method} {}",
                excerpt(&params.to_string(), 0)
            ));
        };
        let difference = if step.method == method {
            step.params.iter().find_map(|(name, value)| {
                let path = format!("{method}'s {name}");
                if name != "turns" {
                    return difference(&path, value, &params[name]);
                }
                let mut both = [value.clone(), params[name].clone()];
                both.iter_mut().for_each(condense);
                difference(&path, &both[0], &both[1])
            })
        } else {
            let made = excerpt(&params.to_string(), 0);
            Some(format!("the method\n  trace: {}\n  agent: {method} {made}", step.describe()))
        };
        match difference {
            Some(how) => Err(format!("call {call} differs from line {} in {how}", step.line)),
            None => Ok(step),
        }
    }

    /// Checks that the agent made every call, and returned what the trace has.
    #[cfg(not(target_family = "wasm"))]
    pub fn finish(&self, result: &Result<String, String>) -> Result<(), String> {
        if let Some(step) = self.calls.front() {
            let (call, line, missed) = (self.played + 1, step.line, step.describe());
            return Err(format!("the agent returned before call {call}, at line {line}: {missed}"));
        }
        let (expected, actual) = (serde_json::json!(self.returned), serde_json::json!(result));
        match self.returned.as_ref().and(difference("the result", &expected, &actual)) {
            Some(how) => Err(format!("every call is the same, but the agent differs in {how}")),
            None => Ok(()),
        }
    }
}

impl Step {
    fn describe(&self) -> String {
        format!("{} {}", self.method, excerpt(&Value::from(self.params.clone()).to_string(), 0))
    }
}

/// Puts a digest in place of each image of a request to a model, as every later request repeats it.
pub fn condense(turns: &mut Value) {
    const MARK: &str = "fnv1a:";
    let turns = turns.as_array_mut().into_iter().flatten();
    let images = turns.filter_map(|turn| turn.get_mut("attachments")?.as_array_mut()).flatten();
    for data in images.filter_map(|image| image.get_mut("data")) {
        if let Some(base64) = data.as_str().filter(|text| !text.starts_with(MARK)) {
            let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            *data =
                format!("{MARK}{:016x}", base64.bytes().fold(0xcbf2_9ce4_8422_2325, step)).into();
        }
    }
}

/// The first place below `path` where two values differ, with both sides of it.
fn difference(path: &str, expected: &Value, actual: &Value) -> Option<String> {
    match (expected, actual) {
        _ if expected == actual => return None,
        // Printing and parsing a float may move its last bit.
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            let (a, b) = (a.as_f64()?, b.as_f64()?);
            if (a - b).abs() <= a.abs() * f64::EPSILON * 2.0 {
                return None;
            }
        }
        (Value::Object(a), Value::Object(b)) => {
            return a.keys().chain(b.keys()).find_map(|key| {
                difference(&format!("{path}.{key}"), &expected[key], &actual[key])
            });
        }
        (Value::Array(a), Value::Array(b)) => {
            return (0..a.len().max(b.len())).find_map(|index| {
                difference(&format!("{path}[{index}]"), &expected[index], &actual[index])
            });
        }
        _ => {}
    }
    let (expected, actual) = (expected.to_string(), actual.to_string());
    let same = expected.chars().zip(actual.chars()).take_while(|(a, b)| a == b).count();
    let start = same.saturating_sub(60);
    Some(format!(
        "{path}\n  trace: {}\n  agent: {}",
        excerpt(&expected, start),
        excerpt(&actual, start)
    ))
}

/// A line's worth of `text`, from character `start` on.
fn excerpt(text: &str, start: usize) -> String {
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(200).collect();
    let mark = |cut| if cut { "…" } else { "" };
    format!("{}{shown}{}", mark(start > 0), mark(rest.next().is_some()))
}
