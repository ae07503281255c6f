//! Bindings whose types have the call encoding. The provider compiles this module too.

pub mod base64;
mod error;

pub use error::{Error, OtherError};

/// `wit_bindgen::generate!` with these options and serde's traits.
macro_rules! generate_bindings {
    ($($options:tt)*) => {
        wit_bindgen::generate!({
            $($options)*
            additional_derives: [Clone, PartialEq, serde::Serialize, serde::Deserialize],
            with: {
                "runyard:sandbox/types@1.0.0/error": crate::encoding::Error,
                "runyard:sandbox/types@1.0.0/other-error": crate::encoding::OtherError,
            },
            additional_type_attributes: {
                "runyard:sandbox/files@1.0.0/kind": [#[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/files@1.0.0/occurrences": [
                    #[derive(Default)] #[serde(rename_all = "kebab-case")]
                ],
                "runyard:sandbox/process@1.0.0/program": [#[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/snapshots@1.0.0/change-kind": [#[serde(rename_all = "kebab-case")]],
                "runyard:sandbox/model@1.0.0/message": [#[derive(Default)]],
            },
            additional_member_attributes: {
                "runyard:sandbox/files@1.0.0/occurrences.only": [#[default]],
                "runyard:sandbox/files@1.0.0/edit.occurrences": [#[serde(default)]],
                "runyard:sandbox/model@1.0.0/message.tool-calls": [#[serde(default)]],
                "runyard:sandbox/files@1.0.0/page.binary": [
                    #[serde(default, with = "crate::encoding::base64")]
                ],
                "runyard:sandbox/files@1.0.0/transfer.content": [
                    #[serde(default, with = "crate::encoding::base64")]
                ],
                "runyard:sandbox/files@1.0.0/file.content": [
                    #[serde(with = "crate::encoding::base64")]
                ],
                "runyard:sandbox/process@1.0.0/byte-output.stdout": [
                    #[serde(with = "crate::encoding::base64")]
                ],
                "runyard:sandbox/process@1.0.0/byte-output.stderr": [
                    #[serde(with = "crate::encoding::base64")]
                ],
            },
        });
    };
}
