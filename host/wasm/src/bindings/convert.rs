//! The WIT's values and their twins in the call encoding.

use runyard_sandbox::{
    Code,
    call::{self, Bytes},
};
use wasmtime::Result;

use super::wit::{files, model, packages, process, snapshots, types};
use crate::RunyardCtxView;

/// Turns a value into its twin. Resources need the guest's table for that, and may fail.
pub(super) trait Convert<Twin> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Twin>;
}

macro_rules! plain {
    ($($from:ty => $to:ty),*) => {$(
        impl Convert<$to> for $from {
            fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<$to> {
                Ok(self.into())
            }
        }
    )*};
    ($($type:ty),*) => {
        plain!($($type => $type),*);
    };
}

plain!((), bool, u32, u64, i32, i64, f64, String, (String, String));
plain!(Vec<u8> => Bytes, Bytes => Vec<u8>);

impl<T: Convert<Twin>, Twin> Convert<Vec<Twin>> for Vec<T> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Vec<Twin>> {
        self.into_iter().map(|item| item.convert(view)).collect()
    }
}

impl<T: Convert<Twin>, Twin> Convert<Option<Twin>> for Option<T> {
    fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<Option<Twin>> {
        self.map(|item| item.convert(view)).transpose()
    }
}

/// `lift` is from the guest, and `lower` is to it.
macro_rules! twins {
    ($($($way:ident)+: $interface:ident::$name:ident $members:tt)*) => {
        $($(twins!(@$way $interface $name $members);)+)*
    };
    (@lift $interface:ident $name:ident $members:tt) => {
        twins!(@convert $interface call $name $members);
    };
    (@lower $interface:ident $name:ident $members:tt) => {
        twins!(@convert call $interface $name $members);
    };
    (@convert $from:ident $to:ident $name:ident { $($field:ident),* }) => {
        impl Convert<$to::$name> for $from::$name {
            fn convert(self, view: &mut RunyardCtxView<'_>) -> Result<$to::$name> {
                Ok($to::$name { $($field: self.$field.convert(view)?),* })
            }
        }
    };
    (@convert $from:ident $to:ident $name:ident [$($case:ident $(($payload:ident))?),*]) => {
        impl Convert<$to::$name> for $from::$name {
            fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<$to::$name> {
                Ok(match self {
                    $(Self::$case $(($payload))? => $to::$name::$case $(($payload))?),*
                })
            }
        }
    };
}

twins! {
    lower: files::Kind [File, Directory, Link, Other]
    lower: files::Entry { name, kind, size, modified_ms }
    lower: files::Text { content, encoding }
    lower: files::Page {
        content, encoding, binary, start_line, end_line, total_lines, next_offset, truncated
    }
    lift: files::Occurrences [Only, First, All]
    lift: files::Edit { old_text, new_text, occurrences, start_line, end_line }
    lower: files::Found { paths, cut }
    lower: files::Hit { path, line, text, before, after }
    lower: files::Hits { hits, cut }
    lift: files::File { path, content }
    lower: files::Transfer { path, content, error }
    lower: packages::Package { name, version }
    lift: process::Program [File(path), Module(name), Source(text), Shell(command), Exec(path)]
    lower: process::TextOutput { stdout, stderr, dropped_bytes, done }
    lower: process::ByteOutput { stdout, stderr, dropped_bytes, done }
    lower: snapshots::Snapshot { id, label, created_ms }
    lower: snapshots::ChangeKind [Added, Removed, Modified]
    lower: snapshots::Change { name, kind }
    lower: snapshots::Difference { files, packages, patch, truncated }
    lift lower: model::ToolCall { id, name, arguments }
    lift lower: model::Message { role, content, tool_calls, tool_call_id }
    lift: model::Tool { name, description, parameters }
}

impl Convert<types::Error> for runyard_sandbox::Error {
    fn convert(self, _: &mut RunyardCtxView<'_>) -> Result<types::Error> {
        use types::Error;
        let message = self.message().to_owned();
        Ok(match self.code() {
            Code::NotFound => Error::NotFound(message),
            Code::PermissionDenied => Error::PermissionDenied(message),
            Code::Denied => Error::Denied(message),
            Code::AlreadyExists => Error::AlreadyExists(message),
            Code::IsDirectory => Error::IsDirectory(message),
            Code::NotDirectory => Error::NotDirectory(message),
            Code::NotAFile => Error::NotAFile(message),
            Code::NotText => Error::NotText(message),
            Code::InvalidInput => Error::InvalidInput(message),
            Code::TooLarge => Error::TooLarge(message),
            Code::NoMatch => Error::NoMatch(message),
            Code::Ambiguous => Error::Ambiguous(message),
            code => Error::Other(types::OtherError { code: code.as_str().into(), message }),
        })
    }
}
