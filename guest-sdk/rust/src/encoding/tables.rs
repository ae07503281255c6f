// Generated from the WIT by `cargo xtask generate`. Do not edit.

//! The cases of `error`, and the attributes that give the bindings the call encoding.

use serde::{Deserialize, Serialize};

use super::OtherError;

cases! {
    /// The path, process or snapshot does not exist.
    NotFound = "not-found",
    /// The file's mode or a read-only mount forbids it, as it would for a script.
    PermissionDenied = "permission-denied",
    /// The sandbox does not grant this interface to the caller.
    Denied = "denied",
    /// Something is already at the path.
    AlreadyExists = "already-exists",
    /// The path is a folder, and the call needs a file.
    IsDirectory = "is-directory",
    /// The path, or a part of it, is not a folder.
    NotDirectory = "not-directory",
    /// The path is a FIFO, a socket or a device.
    NotAFile = "not-a-file",
    /// The file is binary, and the call needs text.
    NotText = "not-text",
    /// An argument is malformed.
    InvalidInput = "invalid-input",
    /// The input or the result is past a limit.
    TooLarge = "too-large",
    /// The text to replace is not in the file.
    NoMatch = "no-match",
    /// The text to replace is in the file more than once.
    Ambiguous = "ambiguous",
}

/// `wit_bindgen::generate!` with these options and serde's traits.
macro_rules! generate_bindings {
    ($($options:tt)*) => {
        wit_bindgen::generate!({
            $($options)*
            additional_derives: [Clone, PartialEq, serde::Serialize, serde::Deserialize],
            with: {
                "runyard:sandbox/types@1.1.0/error": crate::encoding::Error,
                "runyard:sandbox/types@1.1.0/other-error": crate::encoding::OtherError,
            },
            additional_type_attributes: {
                "runyard:sandbox/files@1.1.0/kind": [#[derive(Default)] #[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/files@1.1.0/entry": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/text": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/page": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/occurrences": [#[derive(Default)] #[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/files@1.1.0/edit": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/found": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/hit": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/hits": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/file": [#[derive(Default)]],
                "runyard:sandbox/files@1.1.0/transfer": [#[derive(Default)]],
                "runyard:sandbox/packages@1.1.0/package": [#[derive(Default)]],
                "runyard:sandbox/process@1.1.0/program": [#[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/process@1.1.0/text-output": [#[derive(Default)]],
                "runyard:sandbox/process@1.1.0/byte-output": [#[derive(Default)]],
                "runyard:sandbox/snapshots@1.1.0/snapshot": [#[derive(Default)]],
                "runyard:sandbox/snapshots@1.1.0/change-kind": [#[derive(Default)] #[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/snapshots@1.1.0/change": [#[derive(Default)]],
                "runyard:sandbox/snapshots@1.1.0/difference": [#[derive(Default)]],
                "runyard:sandbox/model@1.1.0/tool-call": [#[derive(Default)]],
                "runyard:sandbox/model@1.1.0/message": [#[derive(Default)]],
                "runyard:sandbox/model@1.1.0/tool": [#[derive(Default)]],
                "runyard:sandbox/model@1.1.0/attachment": [#[derive(Default)]],
                "runyard:sandbox/model@1.1.0/turn": [#[derive(Default)]],
                "runyard:sandbox/tools@1.1.0/tool-info": [#[derive(Default)]],
            },
            additional_member_attributes: {
                "runyard:sandbox/files@1.1.0/kind.file": [#[default]],
                "runyard:sandbox/files@1.1.0/page.binary": [#[serde(default)] #[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/files@1.1.0/occurrences.only": [#[default]],
                "runyard:sandbox/files@1.1.0/edit.occurrences": [#[serde(default)]],
                "runyard:sandbox/files@1.1.0/file.content": [#[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/files@1.1.0/transfer.content": [#[serde(default)] #[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/process@1.1.0/byte-output.stdout": [#[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/process@1.1.0/byte-output.stderr": [#[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/snapshots@1.1.0/change-kind.added": [#[default]],
                "runyard:sandbox/model@1.1.0/message.tool-calls": [#[serde(default)]],
                "runyard:sandbox/model@1.1.0/attachment.data": [#[serde(with = "crate::encoding::base64")]],
                "runyard:sandbox/model@1.1.0/turn.attachments": [#[serde(default)]],
                "runyard:sandbox/model@1.1.0/turn.tool-calls": [#[serde(default)]],
            },
        });
    };
}
