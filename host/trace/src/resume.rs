//! Going on with a run that was stopped: the trace answers for as long as it can, and then the
//! sandbox does.

use std::{collections::BTreeMap, path::Path, sync::Mutex};

use runyard_sandbox::{
    Code, Sandbox, Usage,
    call::{Call, ModelReply, Reply},
};
use runyard_state::lock;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Answer, Error, Player, Recorder, Result, Run,
    player::read,
    recorder::{PRIVATE, claim},
    script::{Script, Step},
};

const INTERRUPTED: &str = "the run was stopped during this call, and has been resumed. The call may \
    have had all of its effect, a part, or none. Check before you repeat it";
const LOST_VARIABLES: &str = "The run was resumed, so variables from earlier cells may be gone";

/// An agent's run that goes on from a trace, and adds to it.
pub struct Resumed {
    sandbox: Sandbox,
    recorder: Recorder,
    past: Mutex<Past>,
}

/// The trace, and what the agent has got from it so far.
struct Past {
    player: Player,
    /// The highest handle of a process. Those up to it have gone, unless the sandbox stayed open.
    last_process: u32,
    last_request: u32,
    /// The requests to the model that the agent has started and not closed.
    open_requests: BTreeMap<u32, Call>,
    has_variables: bool,
    is_over: bool,
}

impl Resumed {
    /// Opens a trace that no sandbox can have written. One that is missing or empty is of a run that
    /// has not begun. An empty task in `run` stands for the trace's.
    pub fn open(path: &Path, run: &Run, sandbox: &Sandbox) -> Result<Self> {
        let trust = sandbox.trust();
        let is_there = if run.task.is_empty() { trust.trusted(path).map(drop) } else { Ok(()) };
        // A forged trace would have the agent believe that calls were made and approved.
        let file = is_there.and_then(|()| trust.open_trusted(path, PRIVATE));
        let file = file.map_err(|error| Error::Refused(error.cannot("resume", path.display())))?;
        claim(&file, path)?;
        let bytes = read(&file, path)?;
        let is_new = bytes.is_empty();
        if is_new && run.task.is_empty() {
            return Err(Error::invalid(
                path,
                "it has no run to go on with. Give a task to begin one",
            ));
        }
        let mut player =
            if is_new { Player::empty(path, run) } else { Player::parse(&bytes, path)? };
        player.expect_plugin(false)?;
        check(&player.script, run).map_err(|fault| Error::invalid(path, fault))?;
        forget_last_failure(&mut player.script);
        let lines = bytes.split_inclusive(|&byte| byte == b'\n').take(player.script.lines);
        let kept = bytes[..lines.map(<[u8]>::len).sum()].trim_ascii_end().len();
        let recorder = Recorder::at(file, path, Some(kept as u64));
        if is_new {
            recorder.begin(run)?;
        }
        let past = Past {
            player,
            last_process: 0,
            last_request: 0,
            open_requests: BTreeMap::new(),
            has_variables: false,
            is_over: false,
        };
        Ok(Self { sandbox: recorder.listen_to(sandbox), recorder, past: past.into() })
    }

    /// The run's task.
    pub fn task(&self) -> String {
        lock(&self.past).player.task().into()
    }

    /// The name of the agent that began the run, if its hash is not `build`.
    pub fn other_maker(&self, build: &str) -> Option<String> {
        lock(&self.past).player.other_maker(build)
    }

    /// How many calls the trace has yet to answer.
    pub fn recorded_calls(&self) -> usize {
        lock(&self.past).player.script.calls.len()
    }

    /// What the model's replies have used, before the stop and since.
    pub fn usage(&self) -> Usage {
        lock(&self.past).player.usage() + self.sandbox.model_usage()
    }

    /// Answers an operation of the WIT.
    pub async fn call(&self, call: Call) -> Result<Answer> {
        if let Some(answer) = lock(&self.past).replay(&call)? {
            return Ok(answer);
        }
        let is_alive = |handle| self.sandbox.is_claimed(handle, self.recorder.identity());
        let refusal = lock(&self.past).refusal(&call, is_alive)?;
        self.take_over().await?;
        let mut answer = match refusal {
            Some(refusal) => Err(refusal),
            None => self.sandbox.call(call.clone()).await,
        };
        if let Ok(Reply::InterpreterRun(cell)) = &mut answer
            && std::mem::take(&mut lock(&self.past).has_variables)
        {
            cell.notices.push(LOST_VARIABLES.into());
        }
        self.recorder.call(&call, &answer).map(|()| answer)
    }

    /// Answers any other request, with `live` once the trace has run out.
    pub async fn exchange<T: Serialize + DeserializeOwned>(
        &self,
        method: &str,
        params: &(impl Serialize + Sync),
        live: impl Future<Output = T>,
    ) -> Result<T> {
        if let Some(mut past) = Some(lock(&self.past)).filter(|past| past.has_more()) {
            return past.player.exchange(method, params);
        }
        let answer = live.await;
        self.recorder.exchange(method, params, &answer).map(|()| answer)
    }

    /// The next recorded value of a clock or random source if it `fits`, or else `live`.
    pub fn reading<T: Serialize + DeserializeOwned>(
        &self,
        source: &str,
        live: T,
        fits: impl FnOnce(&T) -> bool,
    ) -> Result<T> {
        let mut past = lock(&self.past);
        match past.player.reading(source).filter(fits) {
            Some(recorded) => Ok(recorded),
            None if past.has_more() => Ok(live),
            None => self.recorder.reading(source, &live).map(|()| live),
        }
    }

    /// Takes note of what the agent returned.
    pub fn finish(&self, result: &Result<String, String>) -> Result<()> {
        let past = lock(&self.past);
        if past.has_more() { past.player.finish(result) } else { self.recorder.finish(result) }
    }

    /// Makes the sandbox fit the numbers that the agent holds, before its first live call.
    async fn take_over(&self) -> Result<()> {
        let Some(reopened) = lock(&self.past).end()? else { return Ok(()) };
        for (number, start, reply) in reopened {
            // Its line may have been cut off with a failure.
            reply.iter().try_for_each(|reply| self.recorder.arrived(number, reply))?;
            self.sandbox.reopen_request(number, start, reply).await;
        }
        let past = lock(&self.past);
        self.sandbox.continue_after(past.last_process, past.last_request);
        Ok(())
    }
}

/// A request's number, the call that started it, and its reply if that came.
type OpenRequest = (u32, Call, Option<ModelReply>);

impl Past {
    fn has_more(&self) -> bool {
        !self.player.script.calls.is_empty() || self.player.script.returned.is_some()
    }

    fn replay(&mut self, call: &Call) -> Result<Option<Answer>> {
        if !self.has_more() {
            return Ok(None);
        }
        let answer = self.player.call(call)?;
        match (call, &answer) {
            (_, Ok(Reply::ProcessSpawn(handle))) => {
                self.last_process = self.last_process.max(*handle);
            }
            (_, Ok(Reply::InterpreterRun(_))) => self.has_variables = true,
            (_, Ok(Reply::InterpreterRestart(()))) => self.has_variables = false,
            (_, Ok(Reply::ModelStart(number))) => {
                self.last_request = *number;
                self.open_requests.insert(*number, call.clone());
            }
            (Call::ModelWait { request }, Ok(_)) | (Call::ModelCancel { request }, Ok(_)) => {
                self.open_requests.remove(request);
            }
            // A failure closes it too, unless the call itself was refused.
            (Call::ModelWait { request }, Err(error)) if error.code() != Code::Denied => {
                self.open_requests.remove(request);
            }
            _ => {}
        }
        Ok(Some(answer))
    }

    /// The error for a call that may have happened already, or that names a process of the past.
    fn refusal(
        &mut self,
        call: &Call,
        is_alive: impl Fn(u32) -> bool,
    ) -> Result<Option<runyard_sandbox::Error>> {
        if let Some(started) = self.player.script.started.take() {
            self.player.script.calls.push_back(started);
            self.player.play(call)?;
            return Ok(Some(runyard_sandbox::Error::new(Code::Interrupted, INTERRUPTED)));
        }
        let lost = process_of(call).filter(|handle| (1..=self.last_process).contains(handle));
        Ok(lost.filter(|handle| !is_alive(*handle)).map(|handle| {
            let message = format!(
                "process {handle} is gone: the run was stopped, and has been resumed. Start it again"
            );
            runyard_sandbox::Error::new(Code::NotFound, message)
        }))
    }

    /// The requests that are open as the trace runs out. It gives them once.
    fn end(&mut self) -> Result<Option<Vec<OpenRequest>>> {
        if std::mem::replace(&mut self.is_over, true) {
            return Ok(None);
        }
        let open = std::mem::take(&mut self.open_requests).into_iter();
        let open = open.map(|(number, start)| Ok((number, start, self.player.arrived(number)?)));
        open.collect::<Result<_>>().map(Some)
    }
}

fn process_of(call: &Call) -> Option<u32> {
    match call {
        Call::ProcessReadText { handle, .. }
        | Call::ProcessReadBytes { handle, .. }
        | Call::ProcessWrite { handle, .. }
        | Call::ProcessCloseInput { handle }
        | Call::ProcessWait { handle, .. }
        | Call::ProcessKill { handle } => Some(*handle),
        _ => None,
    }
}

fn check(Script { header, .. }: &Script, run: &Run) -> Result<(), String> {
    if header.runyard_trace < 2 {
        return Err(
            "its format does not say which call was under way, so it can only be replayed".into()
        );
    }
    if let Some(workspace) = header.workspace.as_ref().filter(|it| **it != run.workspace) {
        return Err(format!(
            "its run was in {workspace}, and this one is in {}. Only if that is the same folder, moved, change \
             `workspace` in the first line",
            run.workspace
        ));
    }
    if !run.task.is_empty() && run.task != header.task {
        return Err(format!("its task is \"{:.200}\". Give that one, or none", header.task));
    }
    Ok(())
}

/// A run that ended for want of its model goes on from there, now that the server may be back or
/// the budget raised.
fn forget_last_failure(script: &mut Script) {
    let is_failure = |step: &Step| {
        let code = step.answer.as_ref().err().and_then(|error| error["code"].as_str());
        matches!(&*step.method, "model.chat" | "model.respond" | "model.wait")
            && matches!(
                code,
                Some("model-failed" | "budget-exceeded" | "denied" | "prompt-too-long")
            )
    };
    let tail = script.calls.iter().rev().take_while(|it| it.method == "log.info" || is_failure(it));
    let Some(line) = tail.filter(|step| is_failure(step)).last().map(|step| step.line) else {
        return;
    };
    if script.started.is_none() && !matches!(script.returned, Some(Ok(_))) {
        let waits = script.calls.iter().filter(|step| step.line >= line);
        let failed: Vec<_> =
            waits.filter_map(|step| step.params.get("request")?.as_u64()).collect();
        script.arrived.retain(|request, _| !failed.contains(&(*request).into()));
        script.calls.retain(|step| step.line < line);
        script.readings.values_mut().for_each(|values| values.retain(|it| it.0 < line));
        (script.returned, script.lines) = (None, line - 1);
    }
}
