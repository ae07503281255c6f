//! Packages that lie on this machine.

use std::{fs::Metadata, os::unix::fs::MetadataExt};

use url::Url;

/// The path that a `file:` URL names.
pub(super) fn local_path(url: &Url) -> Option<std::path::PathBuf> {
    (url.scheme() == "file").then(|| url.to_file_path().ok()).flatten()
}

/// Text that changes when a local file does.
pub(super) fn version(file: &Metadata) -> String {
    format!("{:x}-{:x}-{:x}", file.len(), file.ctime(), file.ctime_nsec())
}
