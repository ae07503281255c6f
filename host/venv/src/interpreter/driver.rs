//! The task that drives a kernel. It outlives a cancelled call, so that the cell is always seen to
//! its end, and it keeps reading between cells, so that background threads can go on printing.

use std::{mem, sync::Arc, time::Duration};

use runyard_contract::call::Cell;
use runyard_exec::{Capture, Child};
use runyard_net::ProxyServer;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
    sync::{mpsc, oneshot},
    time::{sleep, timeout},
};

use super::wire::{self, Report, Terms};

/// How long an interrupted cell has to end.
const GRACE: Duration = Duration::from_secs(3);
/// How long a kernel has to start, or to take a cell's code.
const PATIENCE: Duration = Duration::from_secs(60);
/// How much of each stream is kept before the first cell sets a cap.
const START_OUTPUT: usize = 4 << 10;

/// A cell to run. Dropping the receiver of `answer` interrupts it.
pub(super) struct Job {
    pub request: Vec<u8>,
    pub terms: Terms,
    pub timeout: Option<Duration>,
    pub max_output: usize,
    pub answer: oneshot::Sender<Cell>,
}

/// Why a kernel can serve no more.
enum Fault {
    Exited,
    HungUp,
    Malformed,
    Silent,
    Stubborn,
}

pub(super) struct Driver {
    streams: Streams,
    channel: UnixStream,
    received: Vec<u8>,
    proxy: Arc<ProxyServer>,
}

/// The process, and what it has printed that no cell has returned yet.
struct Streams {
    process: Arc<Child>,
    kept: [Capture; 2],
    truncated: bool,
}

impl Driver {
    pub fn new(process: Arc<Child>, channel: UnixStream, proxy: Arc<ProxyServer>) -> Self {
        let kept = [START_OUTPUT; 2].map(Capture::new);
        let streams = Streams { process, kept, truncated: false };
        Self { streams, channel, received: Vec::new(), proxy }
    }

    /// Waits for the kernel's greeting. The error says why none came.
    pub async fn ready(&mut self) -> Result<(), String> {
        let greeting = timeout(PATIENCE, self.report(Terms { cell: 0, max_text: 0 })).await;
        let Err(fault) = greeting.unwrap_or(Err(Fault::Silent)) else { return Ok(()) };
        let cause = self.end(fault).await;
        Err(match self.streams.take().await.stderr.trim() {
            "" => cause,
            printed => format!("{cause} ({printed})"),
        })
    }

    /// Runs jobs until the kernel ends, and returns why it did unless a caller has been told.
    pub async fn serve(mut self, mut jobs: mpsc::UnboundedReceiver<Job>) -> Option<String> {
        loop {
            let mut job = tokio::select! {
                biased;
                () = self.streams.until_exit() => return Some(self.end(Fault::Exited).await),
                job = jobs.recv() => job?,
            };
            if job.answer.is_closed() {
                continue;
            }
            let (cell, cause) = self.run(&mut job).await;
            let told = job.answer.send(cell).is_ok();
            if cause.is_some() {
                return cause.filter(|_| !told);
            }
        }
    }

    /// Runs a cell. If the kernel ended, the cause comes with the result.
    async fn run(&mut self, job: &mut Job) -> (Cell, Option<String>) {
        let proxy_mark = self.proxy.mark();
        self.streams.set_cap(job.max_output);
        let (report, timed_out) = self.exchange(job).await;
        let (report, cause) = match report {
            Ok(report) => (report, None),
            Err(fault) => (Report::default(), Some(self.end(fault).await)),
        };

        let printed = self.streams.take().await;
        let mut notices = self.proxy.refusals_since(proxy_mark);
        if let Some(limit) = job.timeout.filter(|_| timed_out) {
            let kept = if cause.is_none() { ", and its variables are kept" } else { "" };
            let seconds = limit.as_secs_f64();
            notices.push(format!(
                "the cell timed out after {seconds} s{kept}. Raise the timeout, or do less in a cell"
            ));
        }
        notices.extend(cause.iter().map(|cause| restart_notice("during this cell", cause)));
        let cell = Cell {
            value: report.value,
            error: report
                .error
                .or(cause.as_ref().map(|cause| format!("the interpreter ended: {cause}"))),
            images: report.images.into_iter().map(Into::into).collect(),
            timed_out,
            truncated: printed.truncated || report.truncated,
            restarted: cause.is_some(),
            notices,
            ..printed
        };
        (cell, cause)
    }

    /// Sends the cell and waits for the report, and says whether the time limit passed.
    async fn exchange(&mut self, job: &mut Job) -> (Result<Report, Fault>, bool) {
        if let Err(fault) = self.send(&job.request).await {
            return (Err(fault), false);
        }
        let timed_out = tokio::select! {
            biased;
            report = self.report(job.terms) => return (report, false),
            () = job.answer.closed() => false,
            () = sleep(job.timeout.unwrap_or(Duration::MAX)) => true,
        };
        let interrupted = async {
            self.send(wire::STOP).await?;
            self.streams.process.interrupt();
            self.report(job.terms).await
        };
        (timeout(GRACE, interrupted).await.unwrap_or(Err(Fault::Stubborn)), timed_out)
    }

    async fn send(&mut self, frame: &[u8]) -> Result<(), Fault> {
        tokio::select! {
            biased;
            sent = self.channel.write_all(frame) => sent.map_err(|_| Fault::HungUp),
            () = self.streams.until_exit() => Err(Fault::Exited),
            () = sleep(PATIENCE) => Err(Fault::Silent),
        }
    }

    /// Waits for a report. Nothing is lost if the future is dropped.
    async fn report(&mut self, terms: Terms) -> Result<Report, Fault> {
        loop {
            self.received.reserve(4096);
            tokio::select! {
                biased;
                read = self.channel.read_buf(&mut self.received) => if !matches!(read, Ok(1..)) {
                    return Err(Fault::HungUp);
                },
                // A fork may hold the channel open after the kernel is gone.
                () = self.streams.until_exit() => return Err(Fault::Exited),
            }
            if let Some(report) = wire::parse(&self.received, terms).or(Err(Fault::Malformed))? {
                self.received = Vec::new();
                return Ok(report);
            }
        }
    }

    /// Ends the kernel with all that it started, and puts the cause in words.
    async fn end(&mut self, fault: Fault) -> String {
        // A process that dies closes its channel a moment before its exit is known.
        let fault = match fault {
            Fault::HungUp if timeout(GRACE, self.streams.until_exit()).await.is_ok() => {
                Fault::Exited
            }
            fault => fault,
        };
        self.streams.process.kill().await;
        self.streams.gather(Duration::ZERO).await;
        let mut outcome = self.streams.process.wait().await;
        if let Some(explanation) = self.streams.process.limit().and_then(|_| outcome.notices.pop())
        {
            return explanation;
        }
        match (fault, outcome.exit_code) {
            (Fault::Exited, code @ 0..) => format!("it exited with code {code}"),
            (Fault::Exited, -9) => "it was killed, as by a restore or a restart".into(),
            (Fault::Exited, code) => format!("it crashed with signal {}", -code),
            (Fault::HungUp, _) => "its channel to the host was closed".into(),
            (Fault::Malformed, _) => "it sent a malformed message".into(),
            (Fault::Silent, _) => format!("it did not answer for {} s", PATIENCE.as_secs()),
            (Fault::Stubborn, _) => {
                format!("a cell went on for {} s after it was interrupted", GRACE.as_secs())
            }
        }
    }
}

impl Streams {
    /// Keeps what the process prints until it exits. Nothing is lost if the future is dropped.
    async fn until_exit(&mut self) {
        while !self.gather(Duration::MAX).await {
            // A flood must not keep the time limit from being seen.
            tokio::task::yield_now().await;
        }
    }

    /// Keeps what has been printed, waiting up to `wait` for some. Says whether the process exited.
    async fn gather(&mut self, wait: Duration) -> bool {
        let output = self.process.read_bytes(wait).await;
        self.kept[0].push(&output.stdout);
        self.kept[1].push(&output.stderr);
        output.done
    }

    /// Changes the cap. What was printed since the last cell stays, and goes to the next.
    fn set_cap(&mut self, cap: usize) {
        for kept in &mut self.kept {
            let (text, dropped) = mem::replace(kept, Capture::new(cap)).take_text(false);
            kept.push(text.as_bytes());
            self.truncated |= dropped > 0;
        }
    }

    /// All that has been printed, as a result with nothing else in it.
    async fn take(&mut self) -> Cell {
        self.gather(Duration::ZERO).await;
        let [(stdout, cut), (stderr, more_cut)] =
            self.kept.each_mut().map(|kept| kept.take_text(false));
        let truncated = mem::take(&mut self.truncated) || cut + more_cut > 0;
        Cell { stdout, stderr, truncated, ..Cell::default() }
    }
}

/// Tells a caller that the variables are gone.
pub(super) fn restart_notice(when: &str, cause: &str) -> String {
    format!("the interpreter restarted {when}, so its variables are gone: {cause}")
}
