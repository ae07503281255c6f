//! The options that choose one of a few things. They are here since several crates act on each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How processes are confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Isolation {
    /// Own namespaces and root, with seccomp and Landlock.
    Namespaces,
    /// Landlock and seccomp alone, for machines that refuse user namespaces.
    Landlock,
    /// No confinement at all.
    None,
}

/// What runs may reach.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Network {
    /// Only the sandbox's own servers.
    None,
    /// Downloads from the user's package index.
    #[default]
    Packages,
    /// That, and any public address.
    Public,
    /// The host's network, unfiltered.
    Host,
}

/// The program that installs packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Installer {
    /// uv.
    Uv,
    /// pip.
    Pip,
}

named!(Isolation, Network, Installer);
