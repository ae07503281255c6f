//! The WIT's functions: each makes one call and returns its reply.

use runyard_sandbox::call::{Call, Reply};
use wasmtime::{Result, component::Resource};

use super::{
    convert::Convert,
    wit::{
        files::{
            self, Edit, Entry, File, Found, Hits, Page, PageOptions, SearchOptions, Text, Transfer,
        },
        interpreter::{self, Cell, CellOptions},
        log,
        model::{self, ChatOptions, Completion, Message},
        packages::{self, InstallOptions, Package},
        process::{self, ByteOutput, Outcome, Program, RunOptions, TextOutput},
        snapshots::{self, Difference, Snapshot},
        types::{self, Error},
    },
};
use crate::RunyardCtxView;

/// `option<borrow<T>>`.
type Given<T> = Option<Resource<T>>;

macro_rules! operations {
    ($($interface:ident {
        $($variant:ident: $function:ident($($param:ident: $type:ty),*) -> $output:ty;)*
    })*) => {$(
        impl $interface::Host for RunyardCtxView<'_> {$(
            async fn $function(&mut self, $($param: $type),*) -> Result<Result<$output, Error>> {
                let call = Call::$variant { $($param: $param.convert(self)?),* };
                match self.ctx.backend.call(call).await? {
                    Ok(Reply::$variant(output)) => output.convert(self).map(Ok),
                    Ok(_) => unreachable!("each call is answered with its own reply"),
                    Err(error) => error.convert(self).map(Err),
                }
            }
        )*}
    )*};
}

operations! {
    types {}

    files {
        FilesWorkdir: workdir() -> String;
        FilesStat: stat(path: String) -> Entry;
        FilesReadText: read_text(path: String) -> Text;
        FilesReadBytes: read_bytes(path: String) -> Vec<u8>;
        FilesReadRange: read_range(path: String, offset: u64, length: u64) -> Vec<u8>;
        FilesReadPage: read_page(path: String, options: Given<PageOptions>) -> Page;
        FilesWriteText: write_text(path: String, content: String) -> ();
        FilesWriteBytes: write_bytes(path: String, content: Vec<u8>) -> ();
        FilesCreate: create(path: String, content: String) -> ();
        FilesMakeDirectory: make_directory(path: String) -> ();
        FilesReplace: replace(path: String, edits: Vec<Edit>) -> u64;
        FilesMove: move_(source: String, destination: String, overwrite: bool) -> ();
        FilesDelete: delete(path: String, recursive: bool) -> ();
        FilesList: list(path: String) -> Vec<Entry>;
        FilesFind: find(pattern: String, options: Given<SearchOptions>) -> Found;
        FilesGlob: glob(pattern: String, options: Given<SearchOptions>) -> Found;
        FilesGrep: grep(pattern: String, options: Given<SearchOptions>) -> Hits;
        FilesUpload: upload(files: Vec<File>) -> Vec<Transfer>;
        FilesDownload: download(paths: Vec<String>) -> Vec<Transfer>;
    }

    packages {
        PackagesAdd: add(requirements: Vec<String>, options: Given<InstallOptions>) -> Vec<Package>;
        PackagesRemove: remove(names: Vec<String>) -> Vec<Package>;
        PackagesList: list() -> Vec<Package>;
    }

    process {
        ProcessRun: run(program: Program, options: Given<RunOptions>) -> Resource<Outcome>;
        ProcessSpawn: spawn(program: Program, options: Given<RunOptions>) -> u32;
        ProcessReadText: read_text(handle: u32, wait_ms: u64) -> TextOutput;
        ProcessReadBytes: read_bytes(handle: u32, wait_ms: u64) -> ByteOutput;
        ProcessWrite: write(handle: u32, data: Vec<u8>) -> ();
        ProcessCloseInput: close_input(handle: u32) -> ();
        ProcessWait: wait(handle: u32, wait_ms: Option<u64>) -> Option<Resource<Outcome>>;
        ProcessKill: kill(handle: u32) -> Resource<Outcome>;
    }

    interpreter {
        InterpreterRun: run(code: String, options: Given<CellOptions>) -> Resource<Cell>;
        InterpreterRestart: restart() -> ();
    }

    snapshots {
        SnapshotsTake: take(label: Option<String>) -> Snapshot;
        SnapshotsList: list() -> Vec<Snapshot>;
        SnapshotsDiff: diff(id: String, later: Option<String>) -> Difference;
        SnapshotsRestore: restore(id: String) -> Snapshot;
        SnapshotsDelete: delete(id: String) -> ();
    }

    model {
        ModelChat: chat(messages: Vec<Message>, options: Given<ChatOptions>) -> Resource<Completion>;
    }

    log {
        LogInfo: info(message: String) -> ();
    }
}
