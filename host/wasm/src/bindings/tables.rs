// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! Every operation and type of the WIT.

use runyard_sandbox::call;
use wasmtime::{Result, component::Resource};

use self::world::runyard::sandbox::{
    files, interpreter, log, model, packages, process, snapshots, tools,
    types::{self, Error},
    user,
};
use super::{convert::Convert, resources::Weigh};
use crate::RunyardCtxView;

pub(super) mod world {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "agent",
        imports: { default: async | trappable },
        exports: { default: async },
        with: {
            "runyard:sandbox/files.list-options": runyard_sandbox::call::ListOptions,
            "runyard:sandbox/files.listing": runyard_sandbox::call::Listing,
            "runyard:sandbox/files.page-options": runyard_sandbox::call::PageOptions,
            "runyard:sandbox/files.search-options": runyard_sandbox::call::SearchOptions,
            "runyard:sandbox/packages.install-options": runyard_sandbox::call::InstallOptions,
            "runyard:sandbox/process.run-options": runyard_sandbox::call::RunOptions,
            "runyard:sandbox/process.outcome": runyard_sandbox::call::Outcome,
            "runyard:sandbox/interpreter.cell-options": runyard_sandbox::call::CellOptions,
            "runyard:sandbox/interpreter.cell": runyard_sandbox::call::Cell,
            "runyard:sandbox/model.chat-options": runyard_sandbox::call::ChatOptions,
            "runyard:sandbox/model.completion": runyard_sandbox::call::Completion,
            "runyard:sandbox/model.model-reply": runyard_sandbox::call::ModelReply,
            "runyard:sandbox/model.text-delta": runyard_sandbox::call::TextDelta,
        },
    });
}

impl types::Host for RunyardCtxView<'_> {}

operations! {
    files {
        FilesWorkdir: workdir() -> String;
        FilesStat: stat(path: String) -> files::Entry;
        FilesReadText: read_text(path: String) -> files::Text;
        FilesReadBytes: read_bytes(path: String) -> Vec<u8>;
        FilesReadRange: read_range(path: String, offset: u64, length: u64) -> Vec<u8>;
        FilesReadPage: read_page(path: String, options: Option<Resource<call::PageOptions>>) -> files::Page;
        FilesWriteText: write_text(path: String, content: String) -> ();
        FilesWriteBytes: write_bytes(path: String, content: Vec<u8>) -> ();
        FilesCreate: create(path: String, content: String) -> ();
        FilesMakeDirectory: make_directory(path: String) -> ();
        FilesReplace: replace(path: String, edits: Vec<files::Edit>) -> u64;
        FilesMove: move_(source: String, destination: String, overwrite: bool) -> ();
        FilesDelete: delete(path: String, recursive: bool) -> ();
        FilesList: list(path: String) -> Vec<files::Entry>;
        FilesListEntries: list_entries(path: String, options: Option<Resource<call::ListOptions>>) -> Resource<call::Listing>;
        FilesFind: find(pattern: String, options: Option<Resource<call::SearchOptions>>) -> files::Found;
        FilesGlob: glob(pattern: String, options: Option<Resource<call::SearchOptions>>) -> files::Found;
        FilesGrep: grep(pattern: String, options: Option<Resource<call::SearchOptions>>) -> files::Hits;
        FilesUpload: upload(files: Vec<files::File>) -> Vec<files::Transfer>;
        FilesDownload: download(paths: Vec<String>) -> Vec<files::Transfer>;
    }

    packages {
        PackagesAdd: add(requirements: Vec<String>, options: Option<Resource<call::InstallOptions>>) -> Vec<packages::Package>;
        PackagesRemove: remove(names: Vec<String>) -> Vec<packages::Package>;
        PackagesList: list() -> Vec<packages::Package>;
    }

    process {
        ProcessRun: run(program: process::Program, options: Option<Resource<call::RunOptions>>) -> Resource<call::Outcome>;
        ProcessSpawn: spawn(program: process::Program, options: Option<Resource<call::RunOptions>>) -> u32;
        ProcessReadText: read_text(handle: u32, wait_ms: u64) -> process::TextOutput;
        ProcessReadBytes: read_bytes(handle: u32, wait_ms: u64) -> process::ByteOutput;
        ProcessWrite: write(handle: u32, data: Vec<u8>) -> ();
        ProcessCloseInput: close_input(handle: u32) -> ();
        ProcessWait: wait(handle: u32, wait_ms: Option<u64>) -> Option<Resource<call::Outcome>>;
        ProcessKill: kill(handle: u32) -> Resource<call::Outcome>;
    }

    interpreter {
        InterpreterRun: run(code: String, options: Option<Resource<call::CellOptions>>) -> Resource<call::Cell>;
        InterpreterRestart: restart() -> ();
    }

    snapshots {
        SnapshotsTake: take(label: Option<String>) -> snapshots::Snapshot;
        SnapshotsList: list() -> Vec<snapshots::Snapshot>;
        SnapshotsDiff: diff(id: String, later: Option<String>) -> snapshots::Difference;
        SnapshotsRestore: restore(id: String) -> snapshots::Snapshot;
        SnapshotsDelete: delete(id: String) -> ();
    }

    model {
        ModelChat: chat(messages: Vec<model::Message>, options: Option<Resource<call::ChatOptions>>) -> Resource<call::Completion>;
        ModelRespond: respond(turns: Vec<model::Turn>, options: Option<Resource<call::ChatOptions>>) -> Resource<call::ModelReply>;
        ModelStart: start(turns: Vec<model::Turn>, options: Option<Resource<call::ChatOptions>>) -> u32;
        ModelRead: read(request: u32, wait_ms: u64) -> Resource<call::TextDelta>;
        ModelWait: wait(request: u32) -> Resource<call::ModelReply>;
        ModelCancel: cancel(request: u32) -> ();
    }

    log {
        LogInfo: info(message: String) -> ();
    }

    tools {
        ToolsList: list() -> Vec<tools::ToolInfo>;
        ToolsCall: call(name: String, arguments: String) -> String;
    }

    user {
        UserCheck: check() -> ();
        UserAsk: ask(question: String) -> String;
    }
}

options! {
    files::HostListOptions for ListOptions {
        set_max_results(max_results: u64);
    }

    files::HostPageOptions for PageOptions {
        set_offset(offset: u64);
        set_limit(limit: u64);
        set_max_binary(max_binary: u64);
        set_keep_bom(keep_bom: bool);
        set_omit_notice(omit_notice: bool);
    }

    files::HostSearchOptions for SearchOptions {
        set_path(path: String);
        set_max_results(max_results: u64);
        set_ignore_case(ignore_case: bool);
        set_glob(glob: String);
        set_regex(regex: bool);
        set_context(context: u32);
        set_skip_ignored(skip_ignored: bool);
    }

    packages::HostInstallOptions for InstallOptions {
        set_requirement_files(requirement_files: Vec<String>);
        set_wheels_only(wheels_only: bool);
        set_upgrade(upgrade: bool);
        set_timeout_ms(timeout_ms: u64);
    }

    process::HostRunOptions for RunOptions {
        set_args(args: Vec<String>);
        set_input(input: Vec<u8>);
        set_env(env: Vec<(String, String)>);
        set_cwd(cwd: String);
        set_timeout_ms(timeout_ms: u64);
        set_max_output(max_output: u64);
        set_merge_output(merge_output: bool);
        set_lossless(lossless: bool);
    }

    interpreter::HostCellOptions for CellOptions {
        set_timeout_ms(timeout_ms: u64);
        set_max_output(max_output: u64);
    }

    model::HostChatOptions for ChatOptions {
        set_tools(tools: Vec<model::Tool>);
        set_max_tokens(max_tokens: u32);
        set_temperature(temperature: f64);
        set_response_schema(response_schema: String);
    }
}

results! {
    files::HostListing for Listing {
        entries: Vec<files::Entry>,
        cut: Option<String>,
    }

    process::HostOutcome for Outcome {
        stdout: String,
        stderr: String,
        exit_code: i32,
        timed_out: bool,
        truncated: bool,
        dropped_bytes: u64,
        limit: Option<String>,
        notices: Vec<String>,
        duration_ms: u64,
    }

    interpreter::HostCell for Cell {
        stdout: String,
        stderr: String,
        value: Option<String>,
        error: Option<String>,
        images: Vec<Vec<u8>>,
        timed_out: bool,
        truncated: bool,
        restarted: bool,
        notices: Vec<String>,
    }

    model::HostCompletion for Completion {
        message: model::Message,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }

    model::HostModelReply for ModelReply {
        turn: model::Turn,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }

    model::HostTextDelta for TextDelta {
        text: String,
        restarted: bool,
        done: bool,
    }
}

twins! {
    lower: files::Kind [File, Directory, Link, Other]
    lower: files::Entry { name, kind, size, modified_ms }
    lower: files::Text { content, encoding }
    lower: files::Page { content, encoding, binary, start_line, end_line, total_lines, next_offset, truncated }
    lift: files::Occurrences [Only, First, All]
    lift: files::Edit { old_text, new_text, occurrences, start_line, end_line }
    lower: files::Found { paths, cut }
    lower: files::Hit { path, line, text, before, after }
    lower: files::Hits { hits, cut }
    lift: files::File { path, content }
    lower: files::Transfer { path, content, error }
    lower: packages::Package { name, version }
    lift: process::Program [File(text), Module(text), Source(text), Shell(text), Exec(text)]
    lower: process::TextOutput { stdout, stderr, dropped_bytes, done }
    lower: process::ByteOutput { stdout, stderr, dropped_bytes, done }
    lower: snapshots::Snapshot { id, label, created_ms }
    lower: snapshots::ChangeKind [Added, Removed, Modified]
    lower: snapshots::Change { name, kind }
    lower: snapshots::Difference { files, packages, patch, truncated }
    lift lower: model::ToolCall { id, name, arguments }
    lift lower: model::Message { role, content, tool_calls, tool_call_id }
    lift: model::Tool { name, description, parameters }
    lift lower: model::Attachment { media_type, data }
    lift lower: model::Turn { role, content, attachments, tool_calls, tool_call_id, provider_state }
    lower: tools::ToolInfo { name, description, parameters }
}

error_cases! {
    NotFound
    PermissionDenied
    Denied
    AlreadyExists
    IsDirectory
    NotDirectory
    NotAFile
    NotText
    InvalidInput
    TooLarge
    NoMatch
    Ambiguous
}

impl Weigh for call::Kind {}
weigh_fields!(call::Entry: name kind size modified_ms);
weigh_fields!(call::ToolCall: id name arguments);
weigh_fields!(call::Message: role content tool_calls tool_call_id);
weigh_fields!(call::Tool: name description parameters);
weigh_fields!(call::Attachment: media_type data);
weigh_fields!(call::Turn: role content attachments tool_calls tool_call_id provider_state);
