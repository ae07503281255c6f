//! The WIT's `error`, written out so that it displays as its message.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Error;

/// A failure that has no case of its own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherError {
    /// Such as `install-failed` or `budget-exceeded`. More may come.
    pub code: String,
    /// The cause and the way out.
    pub message: String,
}

macro_rules! cases {
    ($($(#[$doc:meta])* $case:ident = $code:literal,)*) => {
        /// Why a call failed. Each message names the cause and the way out, in words fit for a model.
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(from = "OtherError", into = "OtherError")]
        pub enum Error {
            $($(#[$doc])* $case(String),)*
            /// Any other failure.
            Other(OtherError),
        }

        impl Error {
            /// The case as the WIT spells it, or the code of an [`Error::Other`].
            pub fn code(&self) -> &str {
                match self {
                    $(Self::$case(_) => $code,)*
                    Self::Other(other) => &other.code,
                }
            }

            /// The cause and the way out.
            pub fn message(&self) -> &str {
                match self {
                    $(Self::$case(message))|* | Self::Other(OtherError { message, .. }) => message,
                }
            }
        }

        impl From<OtherError> for Error {
            fn from(error: OtherError) -> Self {
                match error.code.as_str() {
                    $($code => Self::$case(error.message),)*
                    _ => Self::Other(error),
                }
            }
        }
    };
}

impl From<Error> for OtherError {
    fn from(error: Error) -> Self {
        Self { code: error.code().into(), message: error.message().into() }
    }
}

/// So that `?` works in a `run` that fails with a `String`.
impl From<Error> for String {
    fn from(error: Error) -> Self {
        error.message().into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
