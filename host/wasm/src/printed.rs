//! A guest's standard output and standard error, captured up to a cap.

use std::{
    io,
    mem::take,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Context, Poll},
};

use bytes::Bytes;
use runyard_contract::Hint;
use tokio::io::AsyncWrite;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamResult},
};

use crate::{AgentEvent, AgentOptions, limits::Limits, options::OnPrint};

/// How many different notices one call shows.
const MAX_NOTICES: usize = 8;

/// How many bytes are remembered to explain a crash.
pub(crate) const LAST_WORDS: usize = 2000;

/// A stream that never fails or blocks, so that printing too much does not change what a guest does.
#[derive(Clone)]
pub(crate) struct Printed(Arc<Mutex<Capture>>);

struct Capture {
    kept: Vec<u8>,
    /// How much of `kept` has been passed to `on_print`.
    shown: usize,
    dropped: u64,
    /// The last bytes, whether or not they were kept.
    tail: Vec<u8>,
    limit: usize,
    on_print: Option<OnPrint>,
    notices: Vec<String>,
    /// Whether the guest has looked for files, and was granted none. It asks only once.
    lacks_files: bool,
}

impl Printed {
    pub fn new(options: &AgentOptions, limits: &Limits) -> Self {
        let (limit, mut on_print) = (limits.printed, options.on_print.clone());
        if let Some(on_event) = options.on_event.clone() {
            on_print = Some(Arc::new(move |line| {
                on_print.iter().for_each(|on_print| on_print(line));
                on_event(AgentEvent::Print { text: line.into() });
            }));
        }
        let (kept, tail, notices) = Default::default();
        let capture = Capture {
            kept,
            shown: 0,
            dropped: 0,
            tail,
            limit,
            on_print,
            notices,
            lacks_files: false,
        };
        Self(Arc::new(Mutex::new(capture)))
    }

    /// The text that was kept, and how many bytes were dropped. The count then starts again.
    pub fn finish(&self) -> (String, u64) {
        let mut capture = self.capture();
        let end = capture.kept.len();
        capture.show(end);
        capture.shown = 0;
        let kept = take(&mut capture.kept);
        capture.tail.clear();
        (text(&kept, &take(&mut capture.notices)), take(&mut capture.dropped))
    }

    /// Adds a line of the host's own, however much the guest has printed.
    pub fn notice(&self, message: &str) {
        let mut capture = self.capture();
        let is_full = capture.notices.len() >= MAX_NOTICES;
        let shown = if is_full { "more requests were refused or failed" } else { message };
        let (line, own) = (format!("runyard: {shown}"), format!("runyard: {message}"));
        if !capture.notices.iter().any(|earlier| *earlier == line || *earlier == own) {
            tracing::info!("{shown}");
            capture.on_print.iter().for_each(|on_print| on_print(&line));
            capture.notices.push(line);
        }
    }

    /// Remembers that the guest looked for files that it was not granted. Many do so to no purpose,
    /// so this is told only with a failure.
    pub fn lacks_files(&self) {
        self.capture().lacks_files = true;
    }

    /// What the guest was refused, to explain its failure.
    pub fn notices(&self) -> Vec<String> {
        let files = self.lack().map(|lack| format!("runyard: {lack}"));
        self.capture().notices.iter().cloned().chain(files).collect()
    }

    /// The grant that the guest has missed, if any.
    pub fn lack(&self) -> Option<String> {
        let hint = Hint::plugin("grants").including("wasi-read");
        self.capture().lacks_files.then(|| format!("it has no files without {hint}"))
    }

    /// The end of what was printed since the last [`finish`](Self::finish), even past the cap.
    pub fn last_words(&self) -> String {
        let notices = self.notices();
        text(&self.capture().tail, &notices)
    }

    fn append(&self, bytes: &[u8]) {
        let mut capture = self.capture();
        capture.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(LAST_WORDS)..]);
        let excess = capture.tail.len().saturating_sub(LAST_WORDS);
        capture.tail.drain(..excess);
        let start = capture.kept.len();
        let (kept, dropped) = bytes.split_at(bytes.len().min(capture.limit - start));
        capture.kept.extend_from_slice(kept);
        capture.dropped += dropped.len() as u64;
        if let Some(newline) = kept.iter().rposition(|&byte| byte == b'\n') {
            capture.show(start + newline + 1);
        }
    }

    fn capture(&self) -> MutexGuard<'_, Capture> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text(printed: &[u8], notices: &[String]) -> String {
    let mut text = String::from_utf8_lossy(printed).into_owned();
    for notice in notices {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        text += &format!("{gap}{notice}\n");
    }
    text
}

impl Capture {
    fn show(&mut self, end: usize) {
        if let Some(on_print) = &self.on_print {
            String::from_utf8_lossy(&self.kept[self.shown..end]).lines().for_each(&**on_print);
        }
        self.shown = end;
    }
}

impl IsTerminal for Printed {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Printed {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Printed {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Printed {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Printed {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.append(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
