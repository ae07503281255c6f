//! A running command as the host sees it: its streams, its time limit and its end.

use std::{
    future::pending,
    os::fd::{AsFd, OwnedFd},
    path::PathBuf,
    sync::{
        Arc, OnceLock, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use runyard_contract::{
    Code, Context, Error, Result,
    call::{ByteOutput, Outcome, TextOutput},
};
use runyard_jail::{Command, Exit, Jail, MAX_MESSAGE, Run, Streams};
use runyard_net::ProxyServer;
use runyard_state::{descriptors, lock};
use tokio::{
    io::AsyncWriteExt,
    net::unix::pipe,
    sync::Notify,
    time::{Instant, sleep, sleep_until},
};

use super::{
    capture::Capture,
    launch::{Input, Launch},
    streams::Output,
};
use crate::{
    jail_error,
    limits::{Limit, Limits},
    system::Environment,
};

/// What all runs of one executor start from.
pub(crate) struct Base {
    pub jail: Arc<Jail>,
    pub proxy: Arc<ProxyServer>,
    pub limits: Arc<Limits>,
    pub env: Environment,
    pub workdir: PathBuf,
}

/// A command and all that it starts. Dropping this ends them.
pub struct Child {
    shared: Arc<Shared>,
    /// Whether what the command left in the background outlives this handle.
    released: bool,
}

/// What a child shares with the task that tends it.
pub(crate) struct Shared {
    /// The task that tends it holds this, so that a run which is over costs no descriptor.
    run: Weak<Run>,
    input: tokio::sync::Mutex<Option<pipe::Sender>>,
    outputs: [Output; 2],
    /// Set when the command is given its input and time limit.
    began: OnceLock<Instant>,
    limits: Arc<Limits>,
    proxy: Arc<ProxyServer>,
    /// The position in the proxy's record from which refusals are this run's.
    proxy_mark: AtomicU64,
    /// The limit for which the host ended the run.
    stopped_by: OnceLock<Limit>,
    /// Set when the first process has exited.
    ending: OnceLock<Ending>,
    /// Set when no process is left, or those that are left are the supervisor's to end.
    gone: OnceLock<()>,
    /// Told of new output and of either end.
    changed: Notify,
}

/// What was known when a run's first process exited.
struct Ending {
    exit: Exit,
    duration: Duration,
    refusals: Vec<String>,
}

impl Child {
    /// Starts a command, whose input and clock wait for [`Child::begin`].
    pub(crate) async fn start(base: &Base, launch: &Launch) -> Result<Self> {
        let mut env = base.env.clone();
        env.extend(launch.env.clone());
        let cwd =
            launch.cwd.as_ref().map_or_else(|| base.workdir.clone(), |cwd| base.workdir.join(cwd));
        if launch
            .argv
            .iter()
            .map(AsRef::as_ref)
            .chain([cwd.as_os_str()])
            .any(|text| text.as_encoded_bytes().contains(&0))
        {
            return Err(Error::invalid(
                "a command, argument or path cannot hold a NUL. Pass such data as input or in a file",
            ));
        }
        let texts = launch.argv.iter().chain(env.iter().flat_map(<[_; 2]>::from));
        let size: usize = texts.map(|text| text.len() + size_of::<u64>()).sum();
        if size + cwd.as_os_str().len() > MAX_MESSAGE / 2 {
            return Err(Error::new(
                Code::TooLarge,
                "the arguments and variables are too long. Pass such data as input or in a file",
            ));
        }
        let no_input = matches!(launch.input, Input::Nothing);
        let command =
            Command { argv: launch.argv.clone(), env: env.into_iter().collect(), cwd, no_input };

        if launch.background {
            descriptors::check_spare()?;
        }
        let pipes = || {
            let (input, stdin) = pipe::pipe()?;
            let [stdout, stderr] =
                [(); 2].map(|()| Output::new(launch.max_output, launch.lossless));
            let ((out, stdout), (err, stderr)) = (stdout?, stderr?);
            let stderr = if launch.merge_output { stdout.try_clone()? } else { stderr };
            let extra = launch.channel.as_ref().map(OwnedFd::try_clone).transpose()?;
            let streams = Streams { stdin: stdin.into_blocking_fd()?, stdout, stderr, extra };
            std::io::Result::Ok((input, [out, err], streams))
        };
        let (input, outputs, streams) = pipes().context("making pipes")?;
        let proxy_mark = base.proxy.mark().into();
        let run = Arc::new(base.jail.spawn(&command, streams).await.map_err(jail_error::convert)?);
        let shared = Arc::new(Shared {
            run: Arc::downgrade(&run),
            input: Some(input).into(),
            outputs,
            began: OnceLock::new(),
            limits: Arc::clone(&base.limits),
            proxy: Arc::clone(&base.proxy),
            proxy_mark,
            stopped_by: OnceLock::new(),
            ending: OnceLock::new(),
            gone: OnceLock::new(),
            changed: Notify::new(),
        });
        tokio::spawn(Arc::clone(&shared).tend(run));
        Ok(Self { shared, released: false })
    }

    /// Readies a command that has been waiting for the work of `launch`, before it can print or
    /// connect. What the proxy refused while it waited was for other runs.
    pub fn assign(&self, launch: &Launch) {
        let shared = &self.shared;
        shared.outputs.iter().for_each(|output| lock(&output.capture).cap = launch.max_output);
        shared.proxy_mark.store(shared.proxy.mark(), Ordering::Relaxed);
    }

    /// Gives the command the input and time limit of `launch`.
    pub fn begin(&self, launch: Launch) {
        let _ = self.shared.began.set(Instant::now());
        let (shared, input, timeout) = (Arc::clone(&self.shared), launch.input, launch.timeout);
        tokio::spawn(async move {
            tokio::select! {
                _ = shared.until(|| shared.ending.get()) => {}
                _ = async { tokio::join!(shared.feed(input), shared.time_out(timeout), pending::<()>()) } => {}
            }
        });
    }

    pub(crate) fn watch(&self) -> Weak<Shared> {
        Arc::downgrade(&self.shared)
    }

    /// Whether the command itself has exited. What it started may live on.
    pub fn has_exited(&self) -> bool {
        self.shared.ending.get().is_some()
    }

    /// Whether no process of the tree is left.
    pub fn is_gone(&self) -> bool {
        self.shared.is_gone()
    }

    /// The limit that ended the command, if one has.
    pub fn limit(&self) -> Option<Limit> {
        let exit = &self.shared.ending.get()?.exit;
        let stopped_by = self.shared.stopped_by.get().copied().filter(|_| exit.code < 0);
        stopped_by.or(exit.limit.map(Limit::from))
    }

    /// Waits for the command to exit, and takes the output that is unread.
    pub async fn wait(&self) -> Outcome {
        let shared = &self.shared;
        let Ending { exit, duration, refusals } = shared.until(|| shared.ending.get()).await;
        let limit = self.limit();
        let timed_out = matches!(limit, Some(Limit::Time(_)));
        let [(stdout, cut), (stderr, more_cut)] = self.take(|capture| capture.take_text(false));
        let mut notices = refusals.clone();
        notices.extend(limit.map(|limit| shared.limits.explain(limit)));
        Outcome {
            stdout,
            stderr,
            exit_code: if timed_out { 124 } else { exit.code },
            timed_out,
            truncated: cut + more_cut > 0,
            dropped_bytes: cut + more_cut,
            limit: limit.and_then(Limit::name).map(Into::into),
            notices,
            duration_ms: duration.as_millis() as u64,
        }
    }

    /// Waits for the command to exit, and lets what it left in the background live on unheard.
    /// That passes to the supervisor, with `on_release` called first.
    pub async fn finish(mut self, on_release: impl FnOnce()) -> Outcome {
        let outcome = self.wait().await;
        self.take(|capture| *capture = Capture::new(0));
        self.released = true;
        let shared = &self.shared;
        if shared.ending.get().is_some_and(|ending| ending.exit.has_survivors)
            && let (Some(run), [Some(stdout), Some(stderr)]) =
                (shared.run.upgrade(), shared.outputs.each_ref().map(Output::pipe))
        {
            on_release();
            run.release([stdout.as_fd(), stderr.as_fd()]);
        }
        outcome
    }

    /// Ends the whole tree, and returns when it is gone.
    pub async fn kill(&self) {
        self.shared.stop(None);
        self.shared.vanished().await;
    }

    /// Begins to end the whole tree, perhaps for a limit.
    pub fn stop(&self, limit: Option<Limit>) {
        self.shared.stop(limit);
    }

    /// Sends SIGINT to the command's process group, as Ctrl-C would.
    pub fn interrupt(&self) {
        if let Some(run) = self.shared.run.upgrade() {
            run.interrupt();
        }
    }

    /// Takes unread output, waiting up to `wait` for some.
    pub async fn read_text(&self, wait: Duration) -> TextOutput {
        let done = self.await_output(wait, Capture::has_text).await;
        let [(stdout, cut), (stderr, more_cut)] = self.take(|capture| capture.take_text(!done));
        TextOutput { stdout, stderr, dropped_bytes: cut + more_cut, done }
    }

    /// Takes unread output as bytes, waiting up to `wait` for some.
    pub async fn read_bytes(&self, wait: Duration) -> ByteOutput {
        let done = self.await_output(wait, |capture| !capture.is_empty()).await;
        let [(stdout, cut), (stderr, more_cut)] = self.take(Capture::take_bytes);
        ByteOutput {
            stdout: stdout.into(),
            stderr: stderr.into(),
            dropped_bytes: cut + more_cut,
            done,
        }
    }

    /// Writes to the command's standard input.
    pub async fn write(&self, bytes: &[u8]) -> Result<()> {
        let closed = || Error::new(Code::Closed, "the process's input is closed");
        let mut input = self.shared.input.lock().await;
        input.as_mut().ok_or_else(closed)?.write_all(bytes).await.map_err(|_| closed())
    }

    /// Ends the command's standard input.
    pub async fn close_input(&self) {
        self.shared.input.lock().await.take();
    }

    /// Gathers all that has been written so far, waits if that is nothing, and says whether the
    /// command had exited by then.
    async fn await_output(&self, wait: Duration, has_some: fn(&Capture) -> bool) -> bool {
        let outputs = &self.shared.outputs;
        outputs.iter().for_each(Output::flush);
        let ready = || {
            (self.has_exited() || outputs.iter().any(|output| has_some(&lock(&output.capture))))
                .then_some(())
        };
        if !wait.is_zero() {
            let _ = tokio::time::timeout(wait, self.shared.until(ready)).await;
        }
        self.has_exited()
    }

    fn take<T>(&self, take: impl Fn(&mut Capture) -> T) -> [T; 2] {
        self.shared.outputs.each_ref().map(|output| {
            let taken = take(&mut lock(&output.capture));
            output.taken.notify_one();
            taken
        })
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.released {
            self.shared.stop(None);
        }
    }
}

impl Shared {
    /// Begins to end the tree, perhaps for a limit.
    pub fn stop(&self, limit: Option<Limit>) {
        if let Some(limit) = limit.filter(|_| self.ending.get().is_none()) {
            let _ = self.stopped_by.set(limit);
        }
        if let Some(run) = self.run.upgrade() {
            run.kill();
        }
    }

    pub fn is_gone(&self) -> bool {
        self.gone.get().is_some()
    }

    /// Waits until no process of the tree is left.
    pub async fn vanished(&self) {
        self.until(|| self.gone.get()).await;
    }

    async fn until<T>(&self, condition: impl Fn() -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(value) = condition() {
                return value;
            }
            changed.await;
        }
    }

    pub fn has_begun(&self) -> bool {
        self.began.get().is_some()
    }

    async fn feed(&self, input: Input) {
        let bytes = match input {
            Input::Open => return,
            Input::Nothing => Vec::new(),
            Input::Given(bytes) => bytes,
        };
        let pipe = self.input.lock().await.take();
        if let Some(mut pipe) = pipe {
            // A command need not read its input.
            let _ = pipe.write_all(&bytes).await;
        }
    }

    async fn time_out(&self, timeout: Option<Duration>) {
        if let Some(timeout) = timeout {
            sleep(timeout).await;
            if self.ending.get().is_none() {
                self.stop(Some(Limit::Time(timeout)));
            }
        }
    }

    /// Serves the output and the lifetime for as long as any process of the tree lives.
    async fn tend(self: Arc<Self>, run: Arc<Run>) {
        let life = async {
            let exit = run.exit().await;
            self.outputs.iter().for_each(Output::flush);
            let duration = self.began.get().map(Instant::elapsed).unwrap_or_default();
            let refusals = self.proxy.refusals_since(self.proxy_mark.load(Ordering::Relaxed));
            let _ = self.ending.set(Ending { exit, duration, refusals });
            self.changed.notify_waiters();
            run.gone().await;
        };
        let expire = async {
            if let Some(end) = self.limits.expiry {
                sleep_until(end).await;
                self.stop(Some(Limit::Lifetime));
            }
        };
        let chores = async {
            let [stdout, stderr] = self.outputs.each_ref().map(|output| output.pump(&self.changed));
            tokio::join!(stdout, stderr, expire);
            pending().await
        };
        tokio::select! {
            biased;
            () = life => {}
            () = chores => {}
        }
        drop(run);
        self.outputs.iter().for_each(Output::close);
        let _ = self.gone.set(());
        self.changed.notify_waiters();
        self.input.lock().await.take();
    }
}
