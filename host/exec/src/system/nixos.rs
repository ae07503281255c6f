//! What binary wheels need on NixOS, which has no libraries at the usual paths.

use std::{env, path::Path};

use runyard_contract::Result;
use runyard_fs::{Access, Layout};
use runyard_state::State;

use super::nix_shell::{STORE, SYSTEM, Shell};
use crate::system::{Environment, prepend};

const CERTIFICATES: &str = "/etc/ssl/certs/ca-certificates.crt";

pub(super) fn is_running() -> bool {
    Path::new("/etc/NIXOS").exists()
}

/// The folder in which programs built for other distributions look for their loader.
fn loader_folder() -> &'static str {
    if env::consts::ARCH == "x86_64" { "/lib64" } else { "/lib" }
}

/// Whether [`extend`] fills this folder. The host's own has at best a stand-in for the loader.
pub(super) fn replaces(layout: &Layout, folder: &Path) -> bool {
    folder == Path::new(loader_folder()) && layout.has_own_root() && is_running()
}

/// On NixOS, adds the store and the libraries that wheels expect. Blocks.
pub(super) fn extend(
    layout: &mut Layout,
    env: &mut Environment,
    state: &State,
    packages: &[String],
) -> Result<()> {
    if !is_running() {
        return Ok(());
    }
    let shell = Shell::load(state, packages)?;
    let trust = state.trust();
    // The entries of `/etc` are links through `/etc/static`, which is itself a part of the store.
    for path in [STORE, SYSTEM, "/etc/static", "/etc/zoneinfo"].map(Path::new) {
        if path.exists() {
            layout.show(path, trust)?;
        }
    }
    if let Some(name) = shell.loader.file_name().filter(|_| layout.has_own_root()) {
        let place = Path::new(loader_folder()).join(name);
        layout.mount(&trust.trusted(&shell.loader)?, place, Access::Read)?;
    }

    prepend(env, "PATH", &Path::new(SYSTEM).join("sw/bin"));
    for folder in shell.programs.iter().rev() {
        prepend(env, "PATH", folder);
    }
    for folder in shell.libraries.iter().rev() {
        prepend(env, "LD_LIBRARY_PATH", folder);
    }
    // Without a root of its own a run gets the host's loader, and if that is nix-ld, it asks this.
    env.insert("NIX_LD".into(), shell.loader.into());
    for name in ["SSL_CERT_FILE", "NIX_SSL_CERT_FILE"] {
        env.insert(name.into(), CERTIFICATES.into());
    }
    Ok(())
}
