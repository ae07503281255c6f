//! What the user's options add to the view, or take from it.

use std::path::{Component, Path, PathBuf};

use runyard_contract::{Code, Error, Isolation, Network, Result, name};
use runyard_fs::{Access, Layout};
use runyard_state::{Held, State};

use crate::{Mount, Options};

/// Mounts the workspace and the user's extra mounts, and returns the working folder. A request that
/// the tier cannot enforce is refused; a default that it cannot enforce is added to `notices`.
pub(super) fn lay_out(
    layout: &mut Layout,
    state: &State,
    options: &Options,
    ancestors: &[PathBuf],
    notices: &mut Vec<String>,
) -> Result<PathBuf> {
    let tier = layout.isolation();
    let cannot = |what: &str| {
        Error::new(
            Code::Unavailable,
            format!(
                "the `{tier}` tier cannot {what}. Drop that request, or use the `namespaces` tier"
            ),
        )
    };
    let read_only = options
        .read_only
        .iter()
        .flatten()
        .map(|path| below_workspace(path, state.workspace().path()));
    let read_only = read_only.collect::<Result<Vec<_>>>()?;
    if tier == Isolation::None {
        if options.network.is_some_and(|network| network != Network::Host) {
            return Err(cannot("limit the network"));
        }
        if !read_only.is_empty() {
            return Err(cannot("keep anything read-only"));
        }
        notices.push("isolation is `none`: runs can do all that you can".into());
    }

    let access = if is_read_only(options, state) { Access::Read } else { Access::Write };
    let workdir = layout.mount(state.workspace(), "/workspace", access)?;
    layout.alias(state.workspace().path(), &workdir);
    // The user's own spelling may pass through links.
    let spelled = options.workspace.as_ref().and_then(|given| std::path::absolute(given).ok());
    if let Some(spelled) = spelled.filter(|path| is_plain(path) && path != state.workspace().path())
    {
        layout.alias(&spelled, &workdir);
    }
    if layout.has_own_root() {
        layout.alias(state.venv().path(), Path::new("/venv"));
    }
    if access == Access::Write {
        for path in &read_only {
            if !layout.has_own_root() {
                return Err(cannot(&format!(
                    "keep {} read-only inside a writable workspace",
                    path.display()
                )));
            }
            protect(layout, &workdir, path)?;
        }
        if options.writable_git != Some(true)
            && !protect_git(layout, &workdir, state.workspace().path())?
            && tier != Isolation::None
        {
            notices.push(".git is read-only to the file tools, but runs can change it".into());
        }
    }

    let protections = layout.protections(&workdir);

    let mounts = options
        .mounts
        .iter()
        .flatten()
        .zip(state.mounts())
        .map(|(mount, source)| resolve(mount, source))
        .collect::<Result<Vec<_>>>()?;
    for (held, path, access) in &mounts {
        let source = held.path();
        if !layout.has_own_root() && !state.trust().hold(path).is_ok_and(|it| it.path() == source) {
            return Err(cannot(&format!("show {} at {}", source.display(), path.display())));
        }
        let mut writable = mounts
            .iter()
            .filter(|other| other.2 == Access::Write)
            .map(|other| other.0.path())
            .chain([state.workspace().path()]);
        if tier == Isolation::Landlock
            && *access == Access::Read
            && writable.any(|other| source.starts_with(other))
        {
            return Err(cannot(&format!(
                "keep {} read-only inside a writable folder",
                source.display()
            )));
        }
        if tier == Isolation::Landlock
            && *access == Access::Write
            && is_read_only(options, state)
            && state.workspace().path().parent().is_some_and(|above| above.starts_with(source))
        {
            return Err(cannot(&format!(
                "keep the workspace read-only inside the writable {}",
                source.display()
            )));
        }
        let seen = layout.mount(held, path, *access)?;
        layout.alias(source, &seen);
    }
    // A fork inherits its mounts, which may show the workspaces that it was forked from.
    for workspace in ancestors.iter().map(PathBuf::as_path).chain([state.workspace().path()]) {
        layout.protect_everywhere(workspace, &protections)?;
    }
    Ok(workdir)
}

/// Whether the options make the whole workspace read-only.
pub(super) fn is_read_only(options: &Options, state: &State) -> bool {
    let is_whole = |given: &String| {
        below_workspace(given, state.workspace().path()).is_ok_and(|it| it.as_os_str().is_empty())
    };
    options.read_only.iter().flatten().any(is_whole)
}

/// A path of the `read_only` option, relative to the workspace.
pub(super) fn below_workspace(given: &str, workspace: &Path) -> Result<PathBuf> {
    let path = PathBuf::from(name::decode(given));
    let below =
        path.strip_prefix(workspace).or_else(|_| path.strip_prefix("/workspace")).unwrap_or(&path);
    let parts = below.components().filter(|part| *part != Component::CurDir);
    if given.is_empty() || !parts.clone().all(|part| matches!(part, Component::Normal(_))) {
        return Err(Error::invalid(format!(
            "cannot make {given:?} read-only: give a path inside the workspace, or `.` for all of it"
        )));
    }
    Ok(parts.collect())
}

fn protect(layout: &mut Layout, workdir: &Path, path: &Path) -> Result<()> {
    let cause = match layout.protect(workdir, path) {
        Ok(true) => return Ok(()),
        Ok(false) => "it does not exist. Make it first",
        Err(error) if error.code() == Code::LinkLoop => "a link is on the way. Name its target",
        Err(error) => return Err(error),
    };
    Err(Error::invalid(format!("cannot make {} read-only: {cause}", path.display())))
}

/// Makes `.git` read-only as far as it can be, and says whether runs cannot change an existing one.
fn protect_git(layout: &mut Layout, workdir: &Path, workspace: &Path) -> Result<bool> {
    match layout.protect_by_default(workdir, Path::new(".git")) {
        Ok(exists) => Ok(!exists || layout.has_own_root()),
        // A link can be replaced, but the folder that it leads to can still be kept.
        Err(error) if error.code() == Code::LinkLoop => {
            #[expect(clippy::disallowed_methods, reason = "what it leads to only loses access")]
            let target = workspace.join(".git").canonicalize().unwrap_or_default();
            if let Some(below) =
                target.strip_prefix(workspace).ok().filter(|below| !below.as_os_str().is_empty())
            {
                layout.protect_by_default(workdir, below)?;
            }
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// A mount's real source, the path at which it is wanted, and its access.
fn resolve<'a>(mount: &Mount, held: &'a Held) -> Result<(&'a Held, PathBuf, Access)> {
    let source = held.path().to_owned();
    let as_given = Some(&mount.source).filter(|path| is_plain(path));
    let path = mount.path.as_ref().or(as_given).unwrap_or(&source).clone();
    if ["/proc", "/dev"].iter().any(|kept| {
        path.starts_with(kept) || source.starts_with(kept) && !source.starts_with("/dev/shm")
    }) {
        return Err(Error::invalid(format!(
            "cannot mount {}: /proc and /dev are the sandbox's own",
            path.display()
        )));
    }
    Ok((held, path, if mount.writable { Access::Write } else { Access::Read }))
}

/// Whether a path is absolute and has no `..`.
fn is_plain(path: &Path) -> bool {
    path.is_absolute() && !path.iter().any(|part| part == "..")
}
