//! The WIT's functions and resources, in terms of their encoding.

use std::cell::RefCell;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

use crate::{
    Provider, backend,
    bindings::exports::runyard::sandbox::{
        files::{self, *},
        interpreter::{self, Cell, CellOptionsBorrow},
        log,
        model::{self, ChatOptionsBorrow, Completion, Message, Tool},
        packages::{self, InstallOptionsBorrow, Package},
        process::{self, ByteOutput, Outcome, Program, RunOptionsBorrow, TextOutput},
        snapshots::{self, Difference, Snapshot},
    },
    encoding::base64,
};

/// The encoding of a value, through `base64` where its type is marked so.
macro_rules! encode {
    ($value:ident) => {
        json!($value)
    };
    ($value:ident $codec:ident) => {
        json!($codec::Binary::encode(&$value))
    };
}

macro_rules! call {
    ($method:expr, $params:expr) => {
        backend::call($method, $params)
    };
    ($method:expr, $params:expr, $codec:ident) => {
        backend::call($method, $params).map(|Bytes(bytes)| bytes)
    };
}

#[derive(Deserialize)]
struct Bytes(#[serde(with = "base64")] Vec<u8>);

macro_rules! operations {
    ($($interface:ident $([$($resource:ident = $state:ty),*])? {$(
        $function:ident($($param:ident: $type:ty $(as $codec:ident)?),*)
            -> $output:ty $(as $output_codec:ident)?;
    )*})*) => {$(
        impl $interface::Guest for Provider {
            $($(type $resource = $state;)*)?

            $(fn $function($($param: $type),*) -> Result<$output, Error> {
                // The bindings put an underscore after a name that is a keyword.
                let method = concat!(stringify!($interface), ".", stringify!($function));
                let params = params([$((stringify!($param), encode!($param $($codec)?))),*]);
                call!(method.trim_end_matches('_'), params $(, $output_codec)?)
            })*
        }
    )*};
}

/// No options at all are encoded like options of which none is set.
fn params<const N: usize>(params: [(&str, Value); N]) -> Value {
    let filled = |(name, value)| match (name, value) {
        ("options", Value::Null) => (name, json!({})),
        param => param,
    };
    params.into_iter().map(filled).collect()
}

operations! {
    files [PageOptions = Options, SearchOptions = Options] {
        workdir() -> String;
        stat(path: String) -> Entry;
        read_text(path: String) -> Text;
        read_bytes(path: String) -> Vec<u8> as base64;
        read_range(path: String, offset: u64, length: u64) -> Vec<u8> as base64;
        read_page(path: String, options: Option<PageOptionsBorrow<'_>>) -> Page;
        write_text(path: String, content: String) -> ();
        write_bytes(path: String, content: Vec<u8> as base64) -> ();
        create(path: String, content: String) -> ();
        make_directory(path: String) -> ();
        replace(path: String, edits: Vec<Edit>) -> u64;
        move_(source: String, destination: String, overwrite: bool) -> ();
        delete(path: String, recursive: bool) -> ();
        list(path: String) -> Vec<Entry>;
        find(pattern: String, options: Option<SearchOptionsBorrow<'_>>) -> Found;
        glob(pattern: String, options: Option<SearchOptionsBorrow<'_>>) -> Found;
        grep(pattern: String, options: Option<SearchOptionsBorrow<'_>>) -> Hits;
        upload(files: Vec<File>) -> Vec<Transfer>;
        download(paths: Vec<String>) -> Vec<Transfer>;
    }

    packages [InstallOptions = Options] {
        add(requirements: Vec<String>, options: Option<InstallOptionsBorrow<'_>>) -> Vec<Package>;
        remove(names: Vec<String>) -> Vec<Package>;
        list() -> Vec<Package>;
    }

    process [RunOptions = Options, Outcome = OutcomeFields] {
        run(program: Program, options: Option<RunOptionsBorrow<'_>>) -> Outcome;
        spawn(program: Program, options: Option<RunOptionsBorrow<'_>>) -> u32;
        read_text(handle: u32, wait_ms: u64) -> TextOutput;
        read_bytes(handle: u32, wait_ms: u64) -> ByteOutput;
        write(handle: u32, data: Vec<u8> as base64) -> ();
        close_input(handle: u32) -> ();
        wait(handle: u32, wait_ms: Option<u64>) -> Option<Outcome>;
        kill(handle: u32) -> Outcome;
    }

    interpreter [CellOptions = Options, Cell = CellFields] {
        run(code: String, options: Option<CellOptionsBorrow<'_>>) -> Cell;
        restart() -> ();
    }

    snapshots {
        take(label: Option<String>) -> Snapshot;
        list() -> Vec<Snapshot>;
        diff(id: String, later: Option<String>) -> Difference;
        restore(id: String) -> Snapshot;
        delete(id: String) -> ();
    }

    model [ChatOptions = Options, Completion = CompletionFields] {
        chat(messages: Vec<Message>, options: Option<ChatOptionsBorrow<'_>>) -> Completion;
    }

    log {
        info(message: String) -> ();
    }
}

/// The options that have been set, encoded.
#[derive(Default)]
pub struct Options(RefCell<Map<String, Value>>);

macro_rules! options {
    ($($interface:ident::$guest:ident, $borrow:ident {
        $($setter:ident($type:ty $(as $codec:ident)?);)*
    })*) => {$(
        impl $interface::$guest for Options {
            fn new() -> Self {
                Self::default()
            }

            $(fn $setter(&self, value: $type) {
                let name = stringify!($setter).trim_start_matches("set_");
                self.0.borrow_mut().insert(name.into(), encode!(value $($codec)?));
            })*
        }

        impl Serialize for $borrow<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.get::<Options>().0.serialize(serializer)
            }
        }
    )*};
}

options! {
    files::GuestPageOptions, PageOptionsBorrow {
        set_offset(u64);
        set_limit(u64);
        set_max_binary(u64);
    }

    files::GuestSearchOptions, SearchOptionsBorrow {
        set_path(String);
        set_max_results(u64);
        set_ignore_case(bool);
        set_glob(String);
        set_regex(bool);
        set_context(u32);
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
        set_tools(Vec<Tool>);
        set_max_tokens(u32);
        set_temperature(f64);
    }
}

macro_rules! results {
    ($($interface:ident::$guest:ident, $handle:ident, $fields:ident {
        $($(#[$serde:meta])* $field:ident: $type:ty,)*
    })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default)]
        pub struct $fields {
            $($(#[$serde])* $field: $type,)*
        }

        impl $interface::$guest for $fields {
            $(fn $field(&self) -> $type {
                Clone::clone(&self.$field)
            })*
        }

        impl<'de> Deserialize<'de> for $handle {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $fields::deserialize(deserializer).map(Self::new)
            }
        }
    )*};
}

results! {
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
        #[serde(with = "base64")]
        images: Vec<Vec<u8>>,
        timed_out: bool,
        truncated: bool,
        restarted: bool,
        notices: Vec<String>,
    }

    model::GuestCompletion, Completion, CompletionFields {
        message: Message,
        finish_reason: String,
        input_tokens: u64,
        output_tokens: u64,
    }
}
