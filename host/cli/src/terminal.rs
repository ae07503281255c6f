//! Showing things to the user. Text from an agent or a package must not drive their terminal.

use std::{
    borrow::Cow,
    io::{self, BufRead, IsTerminal, Read, Write},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use runyard_state::Trust;
use rustix::termios::{QueueSelector, tcflush};
use tokio::{
    sync::Mutex,
    task::{JoinHandle, spawn_blocking},
};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt::format::FmtSpan,
    prelude::*,
};

/// `text` with its control characters spelled out, but for line ends and tabs.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_command = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if !text.contains(is_command) {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        if is_command(character) {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    plain.into()
}

/// Spells out the characters that would make a line read in another order than it runs in.
pub fn without_reordering(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain.extend(character.escape_unicode())
            }
            _ => plain.push(character),
        }
    }
    plain
}

/// Lets a stream keep its colours and progress lines, and spells out every other terminal command:
/// those can write the clipboard, or make the terminal type an answer into the user's shell.
#[derive(Default)]
pub struct Colours {
    /// The start of a character or command that the next piece may complete.
    unfinished: Vec<u8>,
}

impl Colours {
    /// The next piece of the stream, made safe.
    pub fn pass(&mut self, piece: &[u8], is_last: bool) -> String {
        let mut bytes = std::mem::take(&mut self.unfinished);
        bytes.extend(piece);
        if !is_last {
            let cut_character = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            let escape = bytes.iter().rposition(|&byte| byte == 0x1b);
            let cut_command = escape.filter(|&start| {
                bytes.len() - start < 64 && !bytes[start..].iter().any(u8::is_ascii_alphabetic)
            });
            self.unfinished = bytes.split_off(cut_command.unwrap_or(bytes.len() - cut_character));
        }
        let text = String::from_utf8_lossy(&bytes);
        let mut safe = String::with_capacity(text.len());
        for (index, character) in text.char_indices() {
            let is_harmless = match text[index..].strip_prefix("\x1b[") {
                Some(command) => command
                    .trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                    .starts_with(['m', 'K']),
                None => !character.is_control() || matches!(character, '\n' | '\r' | '\t' | '\x08'),
            };
            if is_harmless {
                safe.push(character);
            } else {
                safe.extend(character.escape_default());
            }
        }
        safe
    }
}

/// Writes a result to standard output: unchanged into a file or pipe, as plain text on a terminal.
pub fn print(bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if stdout.is_terminal() {
        stdout.write_all(plain(&String::from_utf8_lossy(bytes.as_ref())).as_bytes())?;
    } else {
        stdout.write_all(bytes.as_ref())?;
    }
    stdout.flush()
}

/// Writes a line to standard error.
pub fn note(line: &str) {
    let _ = writeln!(io::stderr(), "{}", plain(line));
}

/// Asks on standard error, and returns the next line of standard input, unless that has ended.
pub async fn ask(prompt: &str) -> Option<String> {
    // A read cannot be cancelled, so that of a question which was given up serves the next.
    static READ: Mutex<Option<JoinHandle<Option<String>>>> = Mutex::const_new(None);
    let mut read = READ.lock().await;
    // What was typed before the question is no answer. Only a terminal has such input to drop.
    read.take_if(|read| read.is_finished());
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
    write!(io::stderr(), "{prompt}").ok()?;
    let line = read.get_or_insert_with(|| spawn_blocking(read_line)).await.ok().flatten();
    *read = None;
    if line.is_none() || !io::stdin().is_terminal() {
        note("");
    }
    line
}

fn read_line() -> Option<String> {
    const MAX_ANSWER: u64 = 1 << 20;
    let line = io::stdin().lock().take(MAX_ANSWER).split(b'\n').next()?.ok()?;
    Some(String::from_utf8_lossy(line.trim_ascii_end()).into())
}

/// Has `RUNYARD_LOG=LEVEL` print Runyard's spans, each with its duration, on standard error.
pub fn log_calls() {
    let Some(level) =
        Trust::settings().get("RUNYARD_LOG").and_then(|level| level.parse::<LevelFilter>().ok())
    else {
        return;
    };
    let lines =
        tracing_subscriber::fmt::layer().with_writer(io::stderr).with_span_events(FmtSpan::CLOSE);
    // This fails if the program that called `main` has a subscriber, which then gets the spans.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("runyard", level))
        .try_init();
}

/// Shows that slow work is under way, on standard error, until it is dropped.
pub struct Spinner(ProgressBar);

impl Spinner {
    /// On a terminal this is a spinner, and elsewhere one line.
    pub fn start(what: &str) -> Self {
        let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        if let Ok(style) = ProgressStyle::with_template("{spinner} {prefix} {wide_msg:.dim}") {
            bar.set_style(style);
        }
        bar.set_prefix(plain(what).into_owned());
        if bar.is_hidden() {
            note(what);
        } else {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self(bar)
    }

    /// Writes a line above the spinner.
    pub fn note(&self, line: &str) {
        self.0.suspend(|| note(line));
    }

    /// Shows the latest detail beside the spinner.
    pub fn detail(&self, line: &str) {
        self.0.set_message(plain(line.trim()).replace('\n', " "));
    }
}

/// Tells the user why the command failed. Returns an exit code if the failure has its own.
pub fn report(error: &anyhow::Error, json: bool) -> Option<u8> {
    if error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return Some(141);
    }
    let message = format!("{error:#}");
    if json {
        let code = error
            .downcast_ref::<runyard_sandbox::Error>()
            .map(|error| error.code().as_str())
            .or(error.downcast_ref().map(runyard_wasm::Error::code))
            .unwrap_or("other");
        let mut fields = serde_json::json!({"code": code, "message": message});
        if let Some(runyard_wasm::Error::Failed { value, .. }) = error.downcast_ref() {
            fields["value"] = value.to_json();
        }
        let _ = print(format!("{}\n", serde_json::json!({"error": fields})));
    }
    note(&format!("runyard: {message}"));
    None
}
