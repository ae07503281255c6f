// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! The WIT's interfaces. Each re-exports its bindings, and shadows what involves a resource.

/// Files, as the sandbox's own processes see them.
pub mod files {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::files as raw};

    options! {
        /// How to list a folder.
        ListOptions {
            /// How many entries to return at most.
            max_results: u64 => set_max_results,
        }
    }

    result! {
        /// The entries of a folder, or the first of them.
        Listing {
            /// The entries, sorted by name.
            entries: Vec<Entry>,
            /// Why some are missing: `results`.
            cut: Option<String>,
        }
    }

    options! {
        /// Which page to read.
        PageOptions {
            /// How many lines to skip.
            offset: u64 => set_offset,
            /// How many lines to return at most.
            limit: u64 => set_limit,
            /// The size in bytes of the largest binary file to return.
            max_binary: u64 => set_max_binary,
            /// Whether the first line keeps a UTF-8 byte order mark, as U+FEFF.
            keep_bom: bool => set_keep_bom,
            /// Whether to leave the notice out of a page that was cut, which `truncated` still tells.
            omit_notice: bool => set_omit_notice,
        }
    }

    options! {
        /// Where and how to search.
        SearchOptions {
            /// The folder to search. For `grep` it may be a file.
            path: String => set_path[&],
            /// How many results to return at most.
            max_results: u64 => set_max_results,
            /// Whether upper and lower case are the same.
            ignore_case: bool => set_ignore_case,
            /// For `grep`: search only the files that match this glob.
            glob: String => set_glob[&],
            /// For `grep`: whether the pattern is a regular expression, not literal text.
            regex: bool => set_regex,
            /// For `grep`: how many lines to give before and after each match.
            context: u32 => set_context,
            /// Whether to leave out `.git`, and what `.gitignore`, `.ignore` and `.git/info/exclude` name.
            skip_ignored: bool => set_skip_ignored,
        }
    }

    /// Reads a page of lines. A binary file past the preview cap is `too-large`.
    pub fn read_page(path: &str, options: PageOptions) -> Result<Page> {
        raw::read_page(path, options.resource().as_ref())
    }

    /// Lists a folder as `list` does, up to a number of entries.
    pub fn list_entries(path: &str, options: ListOptions) -> Result<Listing> {
        raw::list_entries(path, options.resource().as_ref()).map(Listing::read)
    }

    /// Finds the files whose path below the search's folder matches a regular expression.
    pub fn find(pattern: &str, options: SearchOptions) -> Result<Found> {
        raw::find(pattern, options.resource().as_ref())
    }

    /// Finds the files that match a glob. Without a slash it matches a name at any depth.
    pub fn glob(pattern: &str, options: SearchOptions) -> Result<Found> {
        raw::glob(pattern, options.resource().as_ref())
    }

    /// Finds the lines that hold a pattern. Binary files and `.git` are skipped.
    pub fn grep(pattern: &str, options: SearchOptions) -> Result<Hits> {
        raw::grep(pattern, options.resource().as_ref())
    }
}

/// The Python packages in the sandbox's own venv.
pub mod packages {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::packages as raw};

    options! {
        /// How to install.
        InstallOptions {
            /// Requirements files in the sandbox to install as well.
            requirement_files: Vec<String> => set_requirement_files[&],
            /// Whether to refuse packages that must be built from source.
            wheels_only: bool => set_wheels_only,
            /// Whether to upgrade named packages that are already installed.
            upgrade: bool => set_upgrade,
            /// The time limit in milliseconds, or 0 for none.
            timeout_ms: u64 => set_timeout_ms,
        }
    }

    /// Installs requirements such as `pandas>=2`, and returns the packages that are new or changed.
    /// An option in place of a name is `invalid-input`; a failure has the code `install-failed`.
    pub fn add(
        requirements: impl IntoIterator<Item: Into<String>>,
        options: InstallOptions,
    ) -> Result<Vec<Package>> {
        raw::add(&crate::convenience::strings(requirements), options.resource().as_ref())
    }

    /// Removes packages by name, and returns those that were there.
    pub fn remove(names: impl IntoIterator<Item: Into<String>>) -> Result<Vec<Package>> {
        raw::remove(&crate::convenience::strings(names))
    }
}

/// Confined native processes.
pub mod process {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::process as raw};

    options! {
        /// How to run it.
        RunOptions {
            /// The program's arguments.
            args: Vec<String> => set_args[&],
            /// Its standard input, which then ends.
            #[serde(with = "crate::encoding::base64")]
            input: Vec<u8> => set_input[&],
            /// Environment variables to add.
            env: Vec<(String, String)> => set_env[&],
            /// Its working folder, in place of the workspace.
            cwd: String => set_cwd[&],
            /// The time limit in milliseconds, or 0 for none. By default `spawn` has none.
            timeout_ms: u64 => set_timeout_ms,
            /// How many bytes of each stream to keep. Past that the middle is dropped.
            max_output: u64 => set_max_output,
            /// Whether standard error goes to standard output, in the order written.
            merge_output: bool => set_merge_output,
            /// For `spawn`: whether the process waits when unread output reaches the cap, so that none
            /// is dropped.
            lossless: bool => set_lossless,
        }
    }

    result! {
        /// How a run ended.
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
    }

    /// Runs a program until it exits. A NUL in an argument is `invalid-input`. An executable that
    /// is missing or cannot be started exits with 127 or 126, as in a shell.
    pub fn run(program: Program, options: RunOptions) -> Result<Outcome> {
        raw::run(&program, options.resource().as_ref()).map(Outcome::read)
    }

    /// Starts a program in the background and returns its handle. Without `input`, its standard
    /// input stays open. An unknown handle is `not-found` in the calls below.
    pub fn spawn(program: Program, options: RunOptions) -> Result<u32> {
        raw::spawn(&program, options.resource().as_ref())
    }

    /// Waits for the process to exit, and returns none if `wait_ms` passes first. The outcome
    /// holds the output that is still unread.
    pub fn wait(handle: u32, wait_ms: Option<u64>) -> Result<Option<Outcome>> {
        raw::wait(handle, wait_ms).map(|found| found.map(Outcome::read))
    }

    /// Ends the process and everything it started.
    pub fn kill(handle: u32) -> Result<Outcome> {
        raw::kill(handle).map(Outcome::read)
    }
}

/// A confined Python that keeps its variables from one cell to the next.
pub mod interpreter {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::interpreter as raw};

    options! {
        /// How to run a cell.
        CellOptions {
            /// The time limit in milliseconds, or 0 for none. It interrupts the cell and keeps the state.
            timeout_ms: u64 => set_timeout_ms,
            /// How many bytes of each stream to keep. Past that the middle is dropped.
            max_output: u64 => set_max_output,
        }
    }

    result! {
        /// What a cell produced.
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
            #[serde(with = "crate::encoding::base64")]
            images: Vec<Vec<u8>>,
            /// Whether the time limit interrupted it.
            timed_out: bool,
            /// Whether any output was dropped.
            truncated: bool,
            /// Whether a crash or a limit ended the interpreter, so that its variables are gone.
            restarted: bool,
            /// What the sandbox has to say: why it restarted, or a host that was refused.
            notices: Vec<String>,
        }
    }

    /// Runs a cell. Top-level `await` works. An exception is in the result, not an `error`.
    pub fn run(code: &str, options: CellOptions) -> Result<Cell> {
        raw::run(code, options.resource().as_ref()).map(Cell::read)
    }
}

/// Saved states of the workspace and the packages, kept out of the sandbox's reach.
pub use crate::bindings::runyard::sandbox::snapshots;

/// Chat completion through the host, which chooses the model and keeps the key.
pub mod model {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::model as raw};

    options! {
        /// How to complete.
        ChatOptions {
            /// The tools on offer.
            tools: Vec<Tool> => set_tools[&],
            /// How many tokens the reply may have.
            max_tokens: u32 => set_max_tokens,
            /// The sampling temperature.
            temperature: f64 => set_temperature,
            /// A JSON Schema. The reply's text is then JSON that follows it, if the server can do that.
            response_schema: String => set_response_schema[&],
        }
    }

    result! {
        /// A model's reply.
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
    }

    result! {
        /// A model's reply to `respond` or `start`.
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
    }

    result! {
        /// What a model wrote since the last read.
        TextDelta {
            /// The new text.
            text: String,
            /// Whether the reply began again, so that this text replaces all that was read before.
            restarted: bool,
            /// Whether the request has ended and all its text is read.
            done: bool,
        }
    }

    /// Asks for the next message. With no model set up, the call is `denied`. Other failures have
    /// the code `model-failed` or `budget-exceeded`.
    pub fn chat(messages: &[Message], options: ChatOptions) -> Result<Completion> {
        raw::chat(messages, options.resource().as_ref()).map(Completion::read)
    }

    /// Asks for the next turn. It fails as `chat` does, and with the code `prompt-too-long`. A reply
    /// that the provider filtered or broke off is `model-failed`.
    pub fn respond(turns: &[Turn], options: ChatOptions) -> Result<ModelReply> {
        raw::respond(turns, options.resource().as_ref()).map(ModelReply::read)
    }

    /// Starts what `respond` would ask, and returns the request's number at once. Up to 64 may be
    /// open. An unknown number is `not-found` in the calls below.
    pub fn start(turns: &[Turn], options: ChatOptions) -> Result<u32> {
        raw::start(turns, options.resource().as_ref())
    }

    /// Takes a request's unread text, waiting up to `wait_ms` for some.
    pub fn read(request: u32, wait_ms: u64) -> Result<TextDelta> {
        raw::read(request, wait_ms).map(TextDelta::read)
    }

    /// Waits for the whole reply, or for its failure, and closes the request.
    pub fn wait(request: u32) -> Result<ModelReply> {
        raw::wait(request).map(ModelReply::read)
    }
}

/// Progress for the person who watches the agent.
pub use crate::bindings::runyard::sandbox::log;

/// The plugins and functions of the host that this agent was given.
pub use crate::bindings::runyard::sandbox::tools;

/// The person for whom the agent works. It is denied unless the host has a way to reach them.
pub use crate::bindings::runyard::sandbox::user;
