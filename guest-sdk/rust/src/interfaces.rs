//! The WIT's interfaces. Each re-exports its bindings, and shadows what involves a resource.

/// Numbers are taken as they are, so that a literal needs no suffix.
macro_rules! argument {
    ($type:ty) => { $type };
    ($type:ty, &) => { impl Into<$type> };
}

/// A plain struct for a resource with setters. `[&]` marks a setter that borrows its value.
macro_rules! options {
    ($(#[$doc:meta])* $name:ident {$(
        $(#[doc = $field_doc:literal])* $(#[serde($($serde:tt)*)])?
        $field:ident: $type:ty => $setter:ident $([$borrow:tt])?,
    )*}) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct $name {$(
            $(#[doc = $field_doc])*
            #[serde(skip_serializing_if = "Option::is_none" $(, $($serde)*)?)]
            pub $field: Option<$type>,
        )*}

        impl $name {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }

            $(
                $(#[doc = $field_doc])*
                #[must_use]
                pub fn $field(mut self, value: argument!($type $(, $borrow)?)) -> Self {
                    self.$field = Some(Into::into(value));
                    self
                }
            )*

            fn resource(self) -> Option<raw::$name> {
                (self != Self::default()).then(|| {
                    let resource = raw::$name::new();
                    $(if let Some(value) = self.$field {
                        resource.$setter($($borrow)? value);
                    })*
                    resource
                })
            }
        }
    };
}

/// A plain struct for a resource with getters.
macro_rules! result {
    ($(#[$doc:meta])* $name:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$meta])* pub $field: $type,)*
        }

        impl $name {
            fn read(resource: raw::$name) -> Self {
                Self { $($field: resource.$field()),* }
            }
        }
    };
}

pub use crate::bindings::runyard::sandbox::{log, snapshots};

/// Files, as the sandbox's own processes see them. A relative path starts at the workspace.
pub mod files {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::files as raw};

    options! {
        /// Which page to read: by default the first 2,000 lines.
        PageOptions {
            /// How many lines to skip.
            offset: u64 => set_offset,
            /// How many lines to return at most.
            limit: u64 => set_limit,
            /// The size in bytes of the largest binary file to return.
            max_binary: u64 => set_max_binary,
        }
    }

    options! {
        /// Where and how to search: by default the whole workspace.
        SearchOptions {
            /// The folder to search, or for `grep` a file.
            path: String => set_path[&],
            /// How many results to return at most.
            max_results: u64 => set_max_results,
            /// Whether upper and lower case are the same.
            ignore_case: bool => set_ignore_case,
            /// For `grep`: only the files that match this glob.
            glob: String => set_glob[&],
            /// For `grep`: whether the pattern is a regular expression.
            regex: bool => set_regex,
            /// For `grep`: how many lines to give around each match.
            context: u32 => set_context,
        }
    }

    /// Reads a page of lines.
    pub fn read_page(path: &str, options: PageOptions) -> Result<Page> {
        raw::read_page(path, options.resource().as_ref())
    }

    /// Finds the files whose path matches a regular expression.
    pub fn find(pattern: &str, options: SearchOptions) -> Result<Found> {
        raw::find(pattern, options.resource().as_ref())
    }

    /// Finds the files that match a glob. Without a slash it matches a name at any depth.
    pub fn glob(pattern: &str, options: SearchOptions) -> Result<Found> {
        raw::glob(pattern, options.resource().as_ref())
    }

    /// Finds the lines that hold a pattern.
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
    pub fn add(
        requirements: impl IntoIterator<Item: Into<String>>,
        options: InstallOptions,
    ) -> Result<Vec<Package>> {
        raw::add(&strings(requirements), options.resource().as_ref())
    }

    /// Removes packages by name, and returns those that were there.
    pub fn remove(names: impl IntoIterator<Item: Into<String>>) -> Result<Vec<Package>> {
        raw::remove(&strings(names))
    }

    fn strings(items: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
        items.into_iter().map(Into::into).collect()
    }
}

/// Confined native processes. A program that fails is an `Outcome`, not an error.
pub mod process {
    pub use self::raw::*;
    use crate::{Result, bindings::runyard::sandbox::process as raw};

    options! {
        /// How to run a program.
        RunOptions {
            /// Its arguments.
            args: Vec<String> => set_args[&],
            /// Its standard input, which then ends.
            #[serde(with = "crate::encoding::base64")]
            input: Vec<u8> => set_input[&],
            /// Environment variables to add.
            env: Vec<(String, String)> => set_env[&],
            /// Its working folder, in place of the workspace.
            cwd: String => set_cwd[&],
            /// The time limit in milliseconds, or 0 for none.
            timeout_ms: u64 => set_timeout_ms,
            /// How many bytes of each stream to keep.
            max_output: u64 => set_max_output,
            /// Whether standard error goes to standard output.
            merge_output: bool => set_merge_output,
            /// For `spawn`: whether the process waits for its output to be read.
            lossless: bool => set_lossless,
        }
    }

    result! {
        /// How a run ended.
        Outcome {
            /// Standard output, with a marker where bytes were dropped.
            stdout: String,
            /// Standard error, likewise.
            stderr: String,
            /// The exit code, minus the signal's number if one killed it, or 124 after a timeout.
            exit_code: i32,
            /// Whether the time limit ended it.
            timed_out: bool,
            /// Whether any output was dropped.
            truncated: bool,
            /// How many bytes were dropped.
            dropped_bytes: u64,
            /// The limit that ended it, such as `time` or `memory`.
            limit: Option<String>,
            /// What the sandbox has to say about the run.
            notices: Vec<String>,
            /// How long it ran, in milliseconds.
            duration_ms: u64,
        }
    }

    /// Runs a program until it exits.
    pub fn run(program: Program, options: RunOptions) -> Result<Outcome> {
        raw::run(&program, options.resource().as_ref()).map(Outcome::read)
    }

    /// Starts a program in the background and returns its handle.
    pub fn spawn(program: Program, options: RunOptions) -> Result<u32> {
        raw::spawn(&program, options.resource().as_ref())
    }

    /// Waits for a process to exit, and returns `None` if `wait_ms` passes first.
    pub fn wait(handle: u32, wait_ms: Option<u64>) -> Result<Option<Outcome>> {
        Ok(raw::wait(handle, wait_ms)?.map(Outcome::read))
    }

    /// Ends a process and everything it started.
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
            /// The time limit in milliseconds, or 0 for none.
            timeout_ms: u64 => set_timeout_ms,
            /// How many bytes of each stream to keep.
            max_output: u64 => set_max_output,
        }
    }

    result! {
        /// What a cell produced.
        Cell {
            /// Standard output.
            stdout: String,
            /// Standard error.
            stderr: String,
            /// The last expression's value as text.
            value: Option<String>,
            /// The traceback if it raised, or why the interpreter ended in it.
            error: Option<String>,
            /// Its figures and images, as PNG.
            #[serde(with = "crate::encoding::base64")]
            images: Vec<Vec<u8>>,
            /// Whether the time limit interrupted it.
            timed_out: bool,
            /// Whether any output was dropped.
            truncated: bool,
            /// Whether the interpreter ended, so that its variables are gone.
            restarted: bool,
            /// What the sandbox has to say about the cell.
            notices: Vec<String>,
        }
    }

    /// Runs a cell. An exception is in the result, not an error.
    pub fn run(code: &str, options: CellOptions) -> Result<Cell> {
        raw::run(code, options.resource().as_ref()).map(Cell::read)
    }
}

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

    impl Message {
        /// A message of plain text from `system`, `user` or `assistant`.
        pub fn new(role: &str, content: impl Into<String>) -> Self {
            Self { role: role.into(), content: content.into(), ..Self::default() }
        }

        /// The answer to a tool call.
        pub fn answer(call: &ToolCall, content: impl Into<String>) -> Self {
            Self { tool_call_id: Some(call.id.clone()), ..Self::new("tool", content) }
        }
    }

    /// Asks for the next message.
    pub fn chat(messages: &[Message], options: ChatOptions) -> Result<Completion> {
        raw::chat(messages, options.resource().as_ref()).map(Completion::read)
    }
}
