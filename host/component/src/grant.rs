//! What a plugin may be allowed.

use std::{fmt, str::FromStr};

use runyard_contract::call::Interface;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A power that a plugin lacks until it is granted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Grant {
    /// Reading the sandbox's files through `wasi:filesystem`.
    WasiRead,
    /// Changing them, and reading too.
    WasiWrite,
    /// Requests through `wasi:http`, under the sandbox's network policy.
    WasiHttp,
    /// An interface of `runyard:sandbox`. `process` implies all that runs can reach: `files` and
    /// the three grants of WASI.
    Interface(Interface),
}

impl Grant {
    /// Its name: `wasi-read`, `wasi-write`, `wasi-http`, or the interface's.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::WasiRead => "wasi-read",
            Self::WasiWrite => "wasi-write",
            Self::WasiHttp => "wasi-http",
            Self::Interface(interface) => interface.as_str(),
        }
    }

    /// Whether having this grant means having `other`.
    #[doc(hidden)]
    pub fn implies(self, other: Self) -> bool {
        match (self, other) {
            (Self::Interface(Interface::Process), Self::Interface(other)) => {
                matches!(other, Interface::Process | Interface::Files)
            }
            (Self::Interface(Interface::Process), _) | (Self::WasiWrite, Self::WasiRead) => true,
            _ => self == other,
        }
    }
}

impl From<Interface> for Grant {
    fn from(interface: Interface) -> Self {
        Self::Interface(interface)
    }
}

impl FromStr for Grant {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let interfaces = Interface::ALL.iter().copied().map(Self::Interface);
        let all = [Self::WasiRead, Self::WasiWrite, Self::WasiHttp].into_iter().chain(interfaces);
        all.clone().find(|grant| grant.as_str() == name).ok_or_else(|| {
            let names: Vec<_> = all.map(Self::as_str).collect();
            format!("there is no grant {name:?}. The grants are: {}", names.join(", "))
        })
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for Grant {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Grant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
