//! Getting a Rust toolchain that builds for Wasm.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Result, bail};

/// Both rustup and conda-forge have this target, and what it builds imports no WASI of its own.
pub const TARGET: &str = "wasm32-unknown-unknown";

const CONDA_RUST: &str = "1.96.0";

/// A `cargo` that builds components for [`TARGET`]. It sets the target up if it is missing: by
/// rustup, or else from conda-forge into `scratch`.
pub fn cargo(scratch: &Path) -> Result<Command> {
    let mut cargo =
        if installed() || succeeds(Command::new("rustup").args(["target", "add", TARGET])) {
            Command::new("cargo")
        } else {
            conda_cargo(&scratch.join("toolchain"))?
        };
    cargo.env("CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_LINKER", "wasm-component-ld");
    Ok(cargo)
}

fn installed() -> bool {
    let output =
        Command::new("rustc").args(["--print", "target-libdir", "--target", TARGET]).output();
    output.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir())
}

fn conda_cargo(prefix: &Path) -> Result<Command> {
    let bin = prefix.join("bin");
    let create = |program| {
        let packages = [format!("rust={CONDA_RUST}"), format!("rust-std-{TARGET}={CONDA_RUST}")];
        let args =
            ["create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix"];
        succeeds(Command::new(program).args(args).arg(prefix).args(packages))
    };
    if !bin.join("cargo").exists() && !["micromamba", "mamba", "conda"].into_iter().any(create) {
        bail!("there is no {TARGET} target. Install it with rustup, or put micromamba on PATH");
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let path: Vec<PathBuf> = [bin.clone()].into_iter().chain(env::split_paths(&path)).collect();
    let mut cargo = Command::new(bin.join("cargo"));
    cargo.env("PATH", env::join_paths(path)?).env("RUSTC", bin.join("rustc"));
    // Its default linker for macros is on PATH only in an activated environment.
    let arch = env::consts::ARCH.to_uppercase();
    cargo.env(format!("CARGO_TARGET_{arch}_UNKNOWN_LINUX_GNU_LINKER"), "gcc");
    Ok(cargo)
}

fn succeeds(command: &mut Command) -> bool {
    command.status().is_ok_and(|status| status.success())
}
