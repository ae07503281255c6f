//! What a saved venv needs: a series of Python, and perhaps a shared base.

use std::{ffi::OsStr, io};

use runyard_contract::{Code, Context, Error, Result};
use runyard_snapshots::{
    Store,
    capture::Capture,
    tree::{Hash, Node},
};
use runyard_state::{OwnPath, State};
use runyard_venv::{base, is_series};

use crate::sandbox::Core;

/// The shared packages that a sandbox's venv and snapshots may link to.
pub(super) fn shared_base(state: &State) -> Option<OwnPath> {
    base::packages_of(state.home(), state.folder())
}

/// The listing of a venv that has its own copy of the packages in `shared`, if it links to them.
pub(super) fn with_own_base(
    capture: &mut Capture<'_>,
    venv: Hash,
    shared: Option<&OwnPath>,
) -> Result<Hash> {
    let mut tree = capture.store.tree(venv).context("the venv")?;
    let link = tree.get_mut(OsStr::new(base::LINK)).filter(|it| matches!(it, Node::Link { .. }));
    let (Some(link), Some(shared)) = (link, shared) else { return Ok(venv) };
    let listing = capture.tree(shared.hold()?, "the shared base", Vec::new())?;
    *link = Node::Folder { mode: 0o755, listing };
    capture.store.put_tree(&tree).context("the venv")
}

/// Refuses a saved venv whose packages this sandbox's Python cannot use.
pub(super) fn check_python(core: &Core, store: &Store, venv: Hash) -> Result<()> {
    match other_python(core, store, venv)? {
        Some(series) => Err(Error::new(
            Code::Unavailable,
            format!(
                "the snapshot's packages are for {series}, and this sandbox has Python {}. \
                 Fork the snapshot instead",
                core.venv.python().version
            ),
        )),
        None => Ok(()),
    }
}

/// The series, such as `python3.12`, that a saved venv's packages need if it is not this sandbox's.
pub(super) fn other_python(core: &Core, store: &Store, venv: Hash) -> Result<Option<String>> {
    let mut needed = pythons(store, venv).context("the saved venv")?;
    let is_ours =
        |series: &String| core.venv.python().site().iter().any(|part| part == series.as_str());
    Ok(if needed.iter().any(is_ours) { None } else { needed.pop() })
}

/// The series for which a saved venv has packages.
pub(super) fn pythons(store: &Store, venv: Hash) -> io::Result<Vec<String>> {
    let below = |listing: Option<Hash>, name: &str| {
        store.tree(store.tree(listing)?.get(OsStr::new(name)).and_then(Node::listing))
    };
    let mut found = Vec::new();
    for (name, node) in below(Some(venv), "lib")? {
        // The name is a run's or an archive's to choose, and the host may start a program by it.
        let Some(series) = name.to_str().filter(|name| is_series(name)) else { continue };
        let site = below(node.listing(), "site-packages")?;
        if site.keys().any(|name| name.as_encoded_bytes().ends_with(b"-info")) {
            found.push(series.into());
        }
    }
    Ok(found)
}
