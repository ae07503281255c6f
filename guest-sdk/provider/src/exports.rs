// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! Every function and resource of the WIT.

use self::bindings::exports::runyard::sandbox::{
    files, interpreter, log, model, packages, process, snapshots, tools, user,
};
use crate::{encoding::Error, forward::Options};

pub mod bindings {
    generate_bindings! {
        path: "../../wit",
        inline: "
            package runyard:provider;

            world provider {
                export runyard:sandbox/types@1.1.0;
                export runyard:sandbox/files@1.1.0;
                export runyard:sandbox/packages@1.1.0;
                export runyard:sandbox/process@1.1.0;
                export runyard:sandbox/interpreter@1.1.0;
                export runyard:sandbox/snapshots@1.1.0;
                export runyard:sandbox/model@1.1.0;
                export runyard:sandbox/log@1.1.0;
                export runyard:sandbox/tools@1.1.0;
                export runyard:sandbox/user@1.1.0;
            }
        ",
    }
}

operations! {
    files [ListOptions = Options, Listing = ListingFields, PageOptions = Options, SearchOptions = Options] {
        workdir() -> String;
        stat(path: String) -> files::Entry;
        read_text(path: String) -> files::Text;
        read_bytes(path: String) -> Vec<u8> as base64;
        read_range(path: String, offset: u64, length: u64) -> Vec<u8> as base64;
        read_page(path: String, options: Option<files::PageOptionsBorrow<'_>>) -> files::Page;
        write_text(path: String, content: String) -> ();
        write_bytes(path: String, content: Vec<u8> as base64) -> ();
        create(path: String, content: String) -> ();
        make_directory(path: String) -> ();
        replace(path: String, edits: Vec<files::Edit>) -> u64;
        move_(source: String, destination: String, overwrite: bool) -> ();
        delete(path: String, recursive: bool) -> ();
        list(path: String) -> Vec<files::Entry>;
        list_entries(path: String, options: Option<files::ListOptionsBorrow<'_>>) -> files::Listing;
        find(pattern: String, options: Option<files::SearchOptionsBorrow<'_>>) -> files::Found;
        glob(pattern: String, options: Option<files::SearchOptionsBorrow<'_>>) -> files::Found;
        grep(pattern: String, options: Option<files::SearchOptionsBorrow<'_>>) -> files::Hits;
        upload(files: Vec<files::File>) -> Vec<files::Transfer>;
        download(paths: Vec<String>) -> Vec<files::Transfer>;
    }

    packages [InstallOptions = Options] {
        add(requirements: Vec<String>, options: Option<packages::InstallOptionsBorrow<'_>>) -> Vec<packages::Package>;
        remove(names: Vec<String>) -> Vec<packages::Package>;
        list() -> Vec<packages::Package>;
    }

    process [RunOptions = Options, Outcome = OutcomeFields] {
        run(program: process::Program, options: Option<process::RunOptionsBorrow<'_>>) -> process::Outcome;
        spawn(program: process::Program, options: Option<process::RunOptionsBorrow<'_>>) -> u32;
        read_text(handle: u32, wait_ms: u64) -> process::TextOutput;
        read_bytes(handle: u32, wait_ms: u64) -> process::ByteOutput;
        write(handle: u32, data: Vec<u8> as base64) -> ();
        close_input(handle: u32) -> ();
        wait(handle: u32, wait_ms: Option<u64>) -> Option<process::Outcome>;
        kill(handle: u32) -> process::Outcome;
    }

    interpreter [CellOptions = Options, Cell = CellFields] {
        run(code: String, options: Option<interpreter::CellOptionsBorrow<'_>>) -> interpreter::Cell;
        restart() -> ();
    }

    snapshots {
        take(label: Option<String>) -> snapshots::Snapshot;
        list() -> Vec<snapshots::Snapshot>;
        diff(id: String, later: Option<String>) -> snapshots::Difference;
        restore(id: String) -> snapshots::Snapshot;
        delete(id: String) -> ();
    }

    model [ChatOptions = Options, Completion = CompletionFields, ModelReply = ModelReplyFields, TextDelta = TextDeltaFields] {
        chat(messages: Vec<model::Message>, options: Option<model::ChatOptionsBorrow<'_>>) -> model::Completion;
        respond(turns: Vec<model::Turn>, options: Option<model::ChatOptionsBorrow<'_>>) -> model::ModelReply;
        start(turns: Vec<model::Turn>, options: Option<model::ChatOptionsBorrow<'_>>) -> u32;
        read(request: u32, wait_ms: u64) -> model::TextDelta;
        wait(request: u32) -> model::ModelReply;
        cancel(request: u32) -> ();
    }

    log {
        info(message: String) -> ();
    }

    tools {
        list() -> Vec<tools::ToolInfo>;
        call(name: String, arguments: String) -> String;
    }

    user {
        check() -> ();
        ask(question: String) -> String;
    }
}

options! {
    files::GuestListOptions, ListOptionsBorrow {
        set_max_results(u64);
    }

    files::GuestPageOptions, PageOptionsBorrow {
        set_offset(u64);
        set_limit(u64);
        set_max_binary(u64);
        set_keep_bom(bool);
        set_omit_notice(bool);
    }

    files::GuestSearchOptions, SearchOptionsBorrow {
        set_path(String);
        set_max_results(u64);
        set_ignore_case(bool);
        set_glob(String);
        set_regex(bool);
        set_context(u32);
        set_skip_ignored(bool);
    }

    packages::GuestInstallOptions, InstallOptionsBorrow {
        set_requirement_files(Vec<String>);
        set_wheels_only(bool);
        set_upgrade(bool);
        set_timeout_ms(u64);
    }

    process::GuestRunOptions, RunOptionsBorrow {
        set_args(Vec<String>);
        set_input(Vec<u8> as base64);
        set_env(Vec<(String, String)>);
        set_cwd(String);
        set_timeout_ms(u64);
        set_max_output(u64);
        set_merge_output(bool);
        set_lossless(bool);
    }

    interpreter::GuestCellOptions, CellOptionsBorrow {
        set_timeout_ms(u64);
        set_max_output(u64);
    }

    model::GuestChatOptions, ChatOptionsBorrow {
        set_tools(Vec<model::Tool>);
        set_max_tokens(u32);
        set_temperature(f64);
        set_response_schema(String);
    }
}

results! {
    files::GuestListing, Listing, ListingFields {
        entries: Vec<files::Entry>,
        cut: Option<String>,
    }

    process::GuestOutcome, Outcome, OutcomeFields {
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

    interpreter::GuestCell, Cell, CellFields {
        stdout: String,
        stderr: String,
        value: Option<String>,
        error: Option<String>,
        #[serde(with = "crate::encoding::base64")]
        images: Vec<Vec<u8>>,
        timed_out: bool,
        truncated: bool,
        restarted: bool,
        notices: Vec<String>,
    }

    model::GuestCompletion, Completion, CompletionFields {
        message: model::Message,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }

    model::GuestModelReply, ModelReply, ModelReplyFields {
        turn: model::Turn,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }

    model::GuestTextDelta, TextDelta, TextDeltaFields {
        text: String,
        restarted: bool,
        done: bool,
    }
}
