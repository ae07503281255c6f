// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! Every operation of the WIT.

use runyard_contract::call::*;

methods! {
    /// Files, as the sandbox's own processes see them.
    files: Files {
        /// The workspace's absolute path, which is also the working folder of runs.
        FilesWorkdir
        fn workdir() -> String;

        /// Describes what a path leads to, following links.
        FilesStat
        fn stat(path: String) -> Entry;

        /// Reads a whole text file. Fails with `not-text` or `too-large`.
        FilesReadText
        fn read_text(path: String) -> Text;

        /// Reads a whole file. Fails with `too-large`.
        FilesReadBytes
        fn read_bytes(path: String) -> Bytes;

        /// Reads up to `length` bytes from byte `offset` on. Fails with `too-large`.
        FilesReadRange
        fn read_range(path: String, offset: u64, length: u64) -> Bytes;

        /// Reads a page of lines. A binary file past the preview cap is `too-large`.
        FilesReadPage
        fn read_page(path: String, options: PageOptions) -> Page;

        /// Creates or overwrites a file with UTF-8 text.
        FilesWriteText
        fn write_text(path: String, content: String) -> ();

        /// Creates or overwrites a file.
        FilesWriteBytes
        fn write_bytes(path: String, content: Bytes) -> ();

        /// Creates a file with UTF-8 text. Fails with `already-exists`.
        FilesCreate
        fn create(path: String, content: String) -> ();

        /// Makes a folder and its parents, unless it is there. A file in its place is `already-exists`.
        FilesMakeDirectory
        fn make_directory(path: String) -> ();

        /// Applies edits in order, all or none, and returns how many occurrences were replaced. No
        /// other byte changes. Fails with `no-match`, `ambiguous`, `not-text`, `too-large` or, for an
        /// empty `old_text`, `invalid-input`.
        FilesReplace
        fn replace(path: String, edits: Vec<Edit>) -> u64;

        /// Moves a file, link or folder. Without `overwrite`, fails with `already-exists`.
        FilesMove
        fn r#move(source: String, destination: String, overwrite: bool) -> ();

        /// Deletes a file, or a link and not its target. A folder needs `recursive`, or the call fails
        /// with `is-directory`.
        FilesDelete
        fn delete(path: String, recursive: bool) -> ();

        /// Lists a folder, sorted by name. Links in it are not followed.
        FilesList
        fn list(path: String) -> Vec<Entry>;

        /// Lists a folder as `list` does, up to a number of entries.
        FilesListEntries
        fn list_entries(path: String, options: ListOptions) -> Listing;

        /// Finds the files whose path below the search's folder matches a regular expression.
        FilesFind
        fn find(pattern: String, options: SearchOptions) -> Found;

        /// Finds the files that match a glob. Without a slash it matches a name at any depth.
        FilesGlob
        fn glob(pattern: String, options: SearchOptions) -> Found;

        /// Finds the lines that hold a pattern. Binary files and `.git` are skipped.
        FilesGrep
        fn grep(pattern: String, options: SearchOptions) -> Hits;

        /// Writes several files, with an outcome for each in the same order.
        FilesUpload
        fn upload(files: Vec<File>) -> Vec<Transfer>;

        /// Reads several files, with an outcome for each in the same order.
        FilesDownload
        fn download(paths: Vec<String>) -> Vec<Transfer>;
    }

    /// The Python packages in the sandbox's own venv.
    packages: Packages {
        /// Installs requirements such as `pandas>=2`, and returns the packages that are new or changed.
        /// An option in place of a name is `invalid-input`; a failure has the code `install-failed`.
        PackagesAdd
        fn add(requirements: Vec<String>, options: InstallOptions) -> Vec<Package>;

        /// Removes packages by name, and returns those that were there.
        PackagesRemove
        fn remove(names: Vec<String>) -> Vec<Package>;

        /// Lists the installed packages, sorted by name.
        PackagesList
        fn list() -> Vec<Package>;
    }

    /// Confined native processes.
    process: Process {
        /// Runs a program until it exits. A NUL in an argument is `invalid-input`. An executable that
        /// is missing or cannot be started exits with 127 or 126, as in a shell.
        ProcessRun
        fn run(program: Program, options: RunOptions) -> Outcome;

        /// Starts a program in the background and returns its handle. Without `input`, its standard
        /// input stays open. An unknown handle is `not-found` in the calls below.
        ProcessSpawn
        fn spawn(program: Program, options: RunOptions) -> u32;

        /// Takes unread output, waiting up to `wait_ms` for some.
        ProcessReadText
        fn read_text(handle: u32, wait_ms: u64) -> TextOutput;

        /// Takes unread output as bytes, waiting up to `wait_ms` for some.
        ProcessReadBytes
        fn read_bytes(handle: u32, wait_ms: u64) -> ByteOutput;

        /// Writes to the process's standard input. If that is closed, the code is `closed`.
        ProcessWrite
        fn write(handle: u32, data: Bytes) -> ();

        /// Ends the process's standard input.
        ProcessCloseInput
        fn close_input(handle: u32) -> ();

        /// Waits for the process to exit, and returns none if `wait_ms` passes first. The outcome
        /// holds the output that is still unread.
        ProcessWait
        fn wait(handle: u32, wait_ms: Option<u64>) -> Option<Outcome>;

        /// Ends the process and everything it started.
        ProcessKill
        fn kill(handle: u32) -> Outcome;
    }

    /// A confined Python that keeps its variables from one cell to the next.
    interpreter: Interpreter {
        /// Runs a cell. Top-level `await` works. An exception is in the result, not an `error`.
        InterpreterRun
        fn run(code: String, options: CellOptions) -> Cell;

        /// Forgets all variables.
        InterpreterRestart
        fn restart() -> ();
    }

    /// Saved states of the workspace and the packages, kept out of the sandbox's reach.
    snapshots: Snapshots {
        /// Saves the present state.
        SnapshotsTake
        fn take(label: Option<String>) -> Snapshot;

        /// Lists the snapshots, oldest first.
        SnapshotsList
        fn list() -> Vec<Snapshot>;

        /// Compares a snapshot with a later one, or with the present state.
        SnapshotsDiff
        fn diff(id: String, later: Option<String>) -> Difference;

        /// Goes back to a snapshot, and returns a new one of the state that it replaced. It ends all
        /// runs. While another program has the sandbox open, the code is `busy`.
        SnapshotsRestore
        fn restore(id: String) -> Snapshot;

        /// Deletes a snapshot.
        SnapshotsDelete
        fn delete(id: String) -> ();
    }

    /// Chat completion through the host, which chooses the model and keeps the key.
    model: Model {
        /// Asks for the next message. With no model set up, the call is `denied`. Other failures have
        /// the code `model-failed` or `budget-exceeded`.
        ModelChat
        fn chat(messages: Vec<Message>, options: ChatOptions) -> Completion;

        /// Asks for the next turn. It fails as `chat` does, and with the code `prompt-too-long`. A reply
        /// that the provider filtered or broke off is `model-failed`.
        ModelRespond
        fn respond(turns: Vec<Turn>, options: ChatOptions) -> ModelReply;

        /// Starts what `respond` would ask, and returns the request's number at once. Up to 64 may be
        /// open. An unknown number is `not-found` in the calls below.
        ModelStart
        fn start(turns: Vec<Turn>, options: ChatOptions) -> u32;

        /// Takes a request's unread text, waiting up to `wait_ms` for some.
        ModelRead
        fn read(request: u32, wait_ms: u64) -> TextDelta;

        /// Waits for the whole reply, or for its failure, and closes the request.
        ModelWait
        fn wait(request: u32) -> ModelReply;

        /// Closes a request without waiting.
        ModelCancel
        fn cancel(request: u32) -> ();
    }

    /// Progress for the person who watches the agent.
    log: Log {
        /// Shows a line of progress. The host treats it as plain text.
        LogInfo
        fn info(message: String) -> ();
    }

    /// The plugins and functions of the host that this agent was given.
    tools: Tools {
        /// Lists the tools. If the agent was given none, the call is `denied`.
        ToolsList
        fn list() -> Vec<ToolInfo>;

        /// Calls a tool with a JSON object of named arguments, and returns its result as JSON.
        ///
        /// An unknown name is `not-found`, and a wrong argument `invalid-input`. A tool that fails,
        /// crashes or passes a limit gives the code `tool-failed`.
        ToolsCall
        fn call(name: String, arguments: String) -> String;
    }

    /// The person for whom the agent works. It is denied unless the host has a way to reach them.
    user: User {
        /// Succeeds if questions can be asked, and asks nothing.
        UserCheck
        fn check() -> ();

        /// Asks a question and waits for the answer. If none can come, the code is `unavailable`.
        UserAsk
        fn ask(question: String) -> String;
    }
}
