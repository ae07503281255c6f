// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! The types of the WIT.

use serde::{Deserialize, Serialize};

use super::Bytes;
use crate::Error;

/// What is at a path.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A regular file.
    #[default]
    File,
    /// A folder.
    Directory,
    /// A symbolic link.
    Link,
    /// A FIFO, a socket or a device.
    Other,
}

/// Which occurrences an edit replaces.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occurrences {
    /// The only one. Several are `ambiguous`.
    #[default]
    Only,
    /// The first.
    First,
    /// All, without overlap.
    All,
}

/// What to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Program {
    /// A Python file, by path.
    File(String),
    /// A Python module, as with `python -m`.
    Module(String),
    /// Python source text.
    Source(String),
    /// A shell command.
    Shell(String),
    /// An executable, by path or by its name on `PATH`.
    Exec(String),
}

/// How something differs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    /// It is only in the later state.
    #[default]
    Added,
    /// It is only in the earlier state.
    Removed,
    /// Its content, mode, type or version differs.
    Modified,
}

records! {
    /// A name in a folder.
    #[derive(Default)]
    Entry {
        /// The last part of the path.
        name: String,
        /// What it is.
        kind: Kind,
        /// Its length in bytes.
        size: u64,
        /// When it last changed, in milliseconds since 1970.
        modified_ms: i64,
    }

    /// The entries of a folder, or the first of them.
    #[derive(Default)]
    #[non_exhaustive]
    #[serde(default)]
    Listing {
        /// The entries, sorted by name.
        entries: Vec<Entry>,
        /// Why some are missing: `results`.
        cut: Option<String>,
    }

    /// A whole text file.
    #[derive(Default)]
    Text {
        /// The text, with its own line ends.
        content: String,
        /// The encoding that was found or assumed, such as `utf-8`.
        encoding: String,
    }

    /// Some lines of a file, or all of a small binary one.
    #[derive(Default)]
    Page {
        /// The lines with their own line ends, so that pages joined give the text.
        content: String,
        /// The encoding that was found or assumed, or `binary`.
        encoding: String,
        /// The bytes of a binary file. The other fields are then empty.
        binary: Option<Bytes>,
        /// The number of the first line: the offset plus one.
        start_line: u64,
        /// The number of the last line. It is below `start_line` if the page has no lines.
        end_line: u64,
        /// The number of lines in the file. It is absent if a large file was not read to its end.
        total_lines: Option<u64>,
        /// The offset of the next page, if there is one.
        next_offset: Option<u64>,
        /// Whether the size cap cut the page. A notice then follows the lines in `content`.
        truncated: bool,
    }

    /// One exact replacement.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    Edit {
        /// The text to find. Its line ends also match the file's own.
        old_text: String,
        /// The text to put in its place.
        new_text: String,
        /// Which occurrences to replace.
        #[serde(default)]
        occurrences: Occurrences,
        /// The first line to search.
        start_line: Option<u64>,
        /// The last line to search.
        end_line: Option<u64>,
    }

    /// The files that a search found.
    #[derive(Default)]
    Found {
        /// Their paths, sorted, each beginning with the search's `path` as it was given.
        paths: Vec<String>,
        /// Why some may be missing: `unreadable`, `results`, `time` or `depth`.
        cut: Option<String>,
    }

    /// A line that holds a match.
    #[derive(Default)]
    Hit {
        /// The file, spelled as in `found`.
        path: String,
        /// The line's number.
        line: u64,
        /// The line, without its line end.
        text: String,
        /// The context lines before it.
        before: Vec<String>,
        /// The context lines after it.
        after: Vec<String>,
    }

    /// The lines that a search found.
    #[derive(Default)]
    Hits {
        /// The lines, by path and number.
        hits: Vec<Hit>,
        /// Why some may be missing, as in `found`.
        cut: Option<String>,
    }

    /// A file to upload.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    File {
        /// Where to put it.
        path: String,
        /// Its bytes.
        content: Bytes,
    }

    /// What became of one file of a batch.
    #[derive(Default)]
    Transfer {
        /// The path as it was given.
        path: String,
        /// The bytes of a file that was downloaded.
        content: Option<Bytes>,
        /// Why this file failed.
        error: Option<Error>,
    }

    /// An installed distribution.
    #[derive(Default)]
    Package {
        /// Its name, as its metadata spells it.
        name: String,
        /// Its version.
        version: String,
    }

    /// How a run ended.
    #[derive(Default)]
    #[serde(default)]
    Outcome {
        /// Standard output as UTF-8, with a marker where bytes were dropped.
        stdout: String,
        /// Standard error, likewise.
        stderr: String,
        /// The exit code, minus the signal's number if one killed it, or 124 after a timeout.
        exit_code: i32,
        /// Whether the time limit ended it.
        timed_out: bool,
        /// Whether any output was dropped.
        truncated: bool,
        /// How many bytes were dropped from both streams.
        dropped_bytes: u64,
        /// The limit that ended it: `time`, `memory`, `processes`, `disk` or `lifetime`.
        limit: Option<String>,
        /// What the sandbox has to say: the limit that was hit, or a host that was refused.
        notices: Vec<String>,
        /// How long it ran, in milliseconds.
        duration_ms: u64,
    }

    /// What a background process wrote since the last read, as text.
    #[derive(Default)]
    TextOutput {
        /// New standard output.
        stdout: String,
        /// New standard error.
        stderr: String,
        /// How many bytes were dropped unread.
        dropped_bytes: u64,
        /// Whether the process has ended and all its output is read.
        done: bool,
    }

    /// What a background process wrote since the last read, byte for byte.
    #[derive(Default)]
    ByteOutput {
        /// New standard output.
        stdout: Bytes,
        /// New standard error.
        stderr: Bytes,
        /// How many bytes were dropped unread.
        dropped_bytes: u64,
        /// Whether the process has ended and all its output is read.
        done: bool,
    }

    /// What a cell produced.
    #[derive(Default)]
    #[serde(default)]
    Cell {
        /// Standard output, including that of subprocesses and C code.
        stdout: String,
        /// Standard error, likewise.
        stderr: String,
        /// The last expression's value as text, unless it is `None`.
        value: Option<String>,
        /// The traceback of the cell's own frames if it raised, or why the interpreter ended in it.
        error: Option<String>,
        /// Its matplotlib figures and PIL images, as PNG.
        images: Vec<Bytes>,
        /// Whether the time limit interrupted it.
        timed_out: bool,
        /// Whether any output was dropped.
        truncated: bool,
        /// Whether a crash or a limit ended the interpreter, so that its variables are gone.
        restarted: bool,
        /// What the sandbox has to say: why it restarted, or a host that was refused.
        notices: Vec<String>,
    }

    /// A saved state.
    #[derive(Default)]
    Snapshot {
        /// Its name in the calls below.
        id: String,
        /// The label it was given.
        label: Option<String>,
        /// When it was taken, in milliseconds since 1970.
        created_ms: i64,
    }

    /// A path or package that differs.
    #[derive(Default)]
    Change {
        /// The path below the workspace, or the package's name.
        name: String,
        /// How it differs.
        kind: ChangeKind,
    }

    /// What differs between two states.
    #[derive(Default)]
    Difference {
        /// The paths of the workspace, sorted.
        files: Vec<Change>,
        /// The packages, sorted.
        packages: Vec<Change>,
        /// A unified diff of the text files.
        patch: String,
        /// Whether the size cap cut the patch.
        truncated: bool,
    }

    /// A model's request to use a tool.
    #[derive(Default)]
    ToolCall {
        /// The id that the answering message repeats.
        id: String,
        /// The tool's name.
        name: String,
        /// The arguments as the model wrote them: JSON, if all went well.
        arguments: String,
    }

    /// One turn of a conversation.
    #[derive(Default)]
    Message {
        /// `system`, `user`, `assistant` or `tool`.
        role: String,
        /// The text.
        content: String,
        /// In an `assistant` message, the tools that it asks for.
        #[serde(default)]
        tool_calls: Vec<ToolCall>,
        /// In a `tool` message, the call that it answers.
        tool_call_id: Option<String>,
    }

    /// A tool that the model may ask for.
    #[derive(Default)]
    Tool {
        /// Its name.
        name: String,
        /// What it does.
        description: String,
        /// A JSON Schema of its arguments.
        parameters: String,
    }

    /// A model's reply.
    #[derive(Default)]
    #[non_exhaustive]
    #[serde(default)]
    Completion {
        /// The next message.
        message: Message,
        /// Why the model stopped, such as `stop`, `tool_calls` or `length`.
        finish_reason: String,
        /// The tokens that the request used.
        input_tokens: u64,
        /// The tokens that the reply used.
        output_tokens: u64,
    }

    /// An image for the model to look at.
    #[derive(Default)]
    Attachment {
        /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
        media_type: String,
        /// The file's content.
        data: Bytes,
    }

    /// A message that can also hold images, and what the provider needs to see again.
    #[derive(Default)]
    Turn {
        /// `system`, `user`, `assistant` or `tool`.
        role: String,
        /// The text.
        content: String,
        /// In a `user` or `tool` turn, its images.
        #[serde(default)]
        attachments: Vec<Attachment>,
        /// In an `assistant` turn, the tools that it asks for.
        #[serde(default)]
        tool_calls: Vec<ToolCall>,
        /// In a `tool` turn, the call that it answers.
        tool_call_id: Option<String>,
        /// In an `assistant` turn, the model's reasoning and signatures. Send it back unchanged.
        provider_state: Option<String>,
    }

    /// A model's reply to `respond` or `start`.
    #[derive(Default)]
    #[non_exhaustive]
    #[serde(default)]
    ModelReply {
        /// The next turn.
        turn: Turn,
        /// Why the model stopped, such as `stop` or `tool_calls`. After `length`, the text or the
        /// last tool call is cut short.
        finish_reason: String,
        /// The tokens that the request used.
        input_tokens: u64,
        /// The tokens that the reply used.
        output_tokens: u64,
    }

    /// What a model wrote since the last read.
    #[derive(Default)]
    #[non_exhaustive]
    #[serde(default)]
    TextDelta {
        /// The new text.
        text: String,
        /// Whether the reply began again, so that this text replaces all that was read before.
        restarted: bool,
        /// Whether the request has ended and all its text is read.
        done: bool,
    }

    /// A tool, described as models expect it.
    #[derive(Default)]
    ToolInfo {
        /// Its name: at most 64 letters, digits, `_` and `-`.
        name: String,
        /// What it does.
        description: String,
        /// A JSON Schema of its arguments.
        parameters: String,
    }
}

options! {
    /// How to list a folder.
    ListOptions {
        /// How many entries to return at most.
        max_results: u64,
    }

    /// Which page to read.
    PageOptions {
        /// How many lines to skip.
        offset: u64,
        /// How many lines to return at most.
        limit: u64,
        /// The size in bytes of the largest binary file to return.
        max_binary: u64,
        /// Whether the first line keeps a UTF-8 byte order mark, as U+FEFF.
        keep_bom: bool,
        /// Whether to leave the notice out of a page that was cut, which `truncated` still tells.
        omit_notice: bool,
    }

    /// Where and how to search.
    SearchOptions {
        /// The folder to search. For `grep` it may be a file.
        path: String,
        /// How many results to return at most.
        max_results: u64,
        /// Whether upper and lower case are the same.
        ignore_case: bool,
        /// For `grep`: search only the files that match this glob.
        glob: String,
        /// For `grep`: whether the pattern is a regular expression, not literal text.
        regex: bool,
        /// For `grep`: how many lines to give before and after each match.
        context: u32,
        /// Whether to leave out `.git`, and what `.gitignore`, `.ignore` and `.git/info/exclude` name.
        skip_ignored: bool,
    }

    /// How to install.
    InstallOptions {
        /// Requirements files in the sandbox to install as well.
        requirement_files: Vec<String>,
        /// Whether to refuse packages that must be built from source.
        wheels_only: bool,
        /// Whether to upgrade named packages that are already installed.
        upgrade: bool,
        /// The time limit in milliseconds, or 0 for none.
        timeout_ms: u64,
    }

    /// How to run it.
    RunOptions {
        /// The program's arguments.
        args: Vec<String>,
        /// Its standard input, which then ends.
        input: Bytes,
        /// Environment variables to add.
        env: Vec<(String, String)>,
        /// Its working folder, in place of the workspace.
        cwd: String,
        /// The time limit in milliseconds, or 0 for none. By default `spawn` has none.
        timeout_ms: u64,
        /// How many bytes of each stream to keep. Past that the middle is dropped.
        max_output: u64,
        /// Whether standard error goes to standard output, in the order written.
        merge_output: bool,
        /// For `spawn`: whether the process waits when unread output reaches the cap, so that none
        /// is dropped.
        lossless: bool,
    }

    /// How to run a cell.
    CellOptions {
        /// The time limit in milliseconds, or 0 for none. It interrupts the cell and keeps the state.
        timeout_ms: u64,
        /// How many bytes of each stream to keep. Past that the middle is dropped.
        max_output: u64,
    }

    /// How to complete.
    ChatOptions {
        /// The tools on offer.
        tools: Vec<Tool>,
        /// How many tokens the reply may have.
        max_tokens: u32,
        /// The sampling temperature.
        temperature: f64,
        /// A JSON Schema. The reply's text is then JSON that follows it, if the server can do that.
        response_schema: String,
    }
}
