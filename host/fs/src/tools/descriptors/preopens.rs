//! Choosing the paths from which a program starts.

use std::path::{Path, PathBuf};

use runyard_contract::name;

use crate::view::{Last, View};

/// `.`, then the workdir and the mounts of the `sources`, each also by the host's path for it.
///
/// wasi-libc drops a path's first slash, so `/data` would also stand for `data`. A path that the
/// workspace has too is therefore left out.
pub(super) fn paths<'a>(view: &View, sources: impl Iterator<Item = &'a Path>) -> Vec<String> {
    let mounts =
        sources.flat_map(|source| view.mounts.iter().filter(move |it| it.source == source));
    let roots = mounts.map(|mount| &mount.path).chain([&view.workdir]);
    let mut paths: Vec<&PathBuf> =
        roots.flat_map(|root| view.aliases_of(root).chain([root])).collect();
    paths.sort_unstable();
    paths.dedup();
    let is_free = |path: &&PathBuf| {
        let place = view.locate(path.strip_prefix("/").unwrap_or(path), Last::Keep);
        !place.is_ok_and(|place| place.kind().is_some())
    };
    [".".into()].into_iter().chain(paths.into_iter().filter(is_free).map(name::encode)).collect()
}
