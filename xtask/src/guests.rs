//! The components that are committed as built files, so that the host needs no Wasm target.
//!
//! Two compilers make different bytes, so a file is not checked by building it again. A record
//! holds the hash of the sources and of each file that was built from them.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wasm_encoder::{ComponentSection, CustomSection};
use wit_parser::{PackageMetadata, Resolve};

use crate::{
    tools::{Tools, run},
    wasm_target::{self, TARGET},
};

/// Each component, as cargo names it and where it is committed.
const BUILT: [(&str, &str); 8] = [
    ("coder.wasm", "host/wasm/agents/coder.wasm"),
    ("embedded.wasm", "examples/embedding/agent.wasm"),
    ("profile_csv.wasm", EXAMPLE_PLUGIN),
    ("provider.wasm", "host/wasm/agents/provider.wasm"),
    ("runner.wasm", "host/wasm/agents/runner.wasm"),
    ("examples/conformance.wasm", "tests/guests/built/conformance.wasm"),
    ("examples/probe.wasm", "tests/guests/built/probe.wasm"),
    ("examples/relay.wasm", "tests/guests/built/relay.wasm"),
];

/// It gets the doc comments of the WIT beside it, as `runyard plugin document` would give it.
const EXAMPLE_PLUGIN: &str = "examples/profile-csv/profile-csv.wasm";

/// A library of the Python SDK, as text and as it is committed.
const HASH_SEED: (&str, &str) =
    ("guest-sdk/python/hash_seed.wat", "guest-sdk/python/runyard_guest/_hash_seed.abi3.so.in");

const SOURCES: [&str; 17] = [
    "examples/embedding/guest",
    "examples/embedding/orders.wit",
    "examples/profile-csv/Cargo.toml",
    "examples/profile-csv/src",
    "examples/profile-csv/wit",
    "guest-sdk/Cargo.lock",
    "guest-sdk/Cargo.toml",
    "guest-sdk/coder",
    "guest-sdk/provider",
    HASH_SEED.0,
    "guest-sdk/runner",
    "guest-sdk/rust/Cargo.toml",
    "guest-sdk/rust/src",
    "host/trace/src/script.rs",
    "tests/guests/Cargo.toml",
    "tests/guests/src",
    "wit",
];

const RECORD: &str = "guest-sdk/built.lock";

/// Builds every component, and writes it and the record into the repository.
pub fn build(tools: &Tools) -> Result<()> {
    let (root, target) = (&tools.root, target_folder(tools));
    let status = cargo(tools)?
        .args(["build", "--release", "--workspace", "--lib", "--examples", "--target", TARGET])
        .env("CARGO_ENCODED_RUSTFLAGS", remaps(root).join("\x1f"))
        .status()?;
    ensure!(status.success(), "the guests do not build");
    for (name, path) in BUILT {
        let mut bytes = fs::read(target.join(TARGET).join("release").join(name))?;
        if path == EXAMPLE_PLUGIN {
            document(&mut bytes, &root.join(path).with_file_name("wit"))?;
        }
        save(root, path, bytes)?;
    }
    save(root, HASH_SEED.1, wat::parse_file(root.join(HASH_SEED.0))?)?;
    fs::write(root.join(RECORD), record(root)?).context(RECORD)
}

fn document(component: &mut Vec<u8>, wit: &Path) -> Result<()> {
    let mut resolve = Resolve::new();
    let (package, _) = resolve.push_dir(wit)?;
    let data = PackageMetadata::extract(&resolve, package).encode()?.into();
    CustomSection { name: PackageMetadata::SECTION_NAME.into(), data }
        .append_to_component(component);
    Ok(())
}

/// Cargo rebuilds the host if a file that it embeds is so much as touched.
fn save(root: &Path, path: &'static str, bytes: Vec<u8>) -> Result<()> {
    if fs::read(root.join(path)).ok().as_ref() != Some(&bytes) {
        fs::write(root.join(path), bytes).context(path)?;
    }
    Ok(())
}

/// Fails if the sources or the built files have changed since they were last built.
pub fn check(root: &Path) -> Result<()> {
    let fresh = fs::read_to_string(root.join(RECORD)).context(RECORD)? == record(root)?;
    ensure!(fresh, "the built guests are stale. Run `cargo xtask guests` and commit the result");
    Ok(())
}

/// Runs rustfmt and clippy on the guests, which are a workspace of their own.
pub fn lint(tools: &Tools) -> Result<()> {
    tools.run("cargo fmt --all --check --manifest-path guest-sdk/Cargo.toml")?;
    let clippy = ["clippy", "--locked", "--workspace", "--lib", "--examples", "--target", TARGET];
    run(cargo(tools)?.args(clippy).args(["--", "-D", "warnings"]))
}

/// The same for the tests' plugins, which build as their users' would.
pub fn lint_plugins(tools: &Tools) -> Result<()> {
    const WORKSPACE: &str = "--manifest-path tests/plugins/guests/Cargo.toml";
    tools.run(&format!("cargo fmt --all --check {WORKSPACE}"))?;
    // Without rustup, the build tells whether the target is there.
    let _ = tools.run("rustup target add wasm32-wasip2");
    let mut clippy = tools.command(&format!(
        "cargo clippy --locked --release --target wasm32-wasip2 {WORKSPACE} -- -D warnings"
    ));
    run(clippy.env("CARGO_TARGET_DIR", tools.target.join("plugins")))
}

fn target_folder(tools: &Tools) -> PathBuf {
    tools.target.join("guests")
}

fn cargo(tools: &Tools) -> Result<Command> {
    let target = target_folder(tools);
    let mut cargo = wasm_target::cargo(&target)?;
    cargo.current_dir(tools.root.join("guest-sdk")).env("CARGO_TARGET_DIR", target);
    Ok(cargo)
}

/// Flags that keep this machine's paths out of panic messages.
fn remaps(root: &Path) -> Vec<String> {
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let cargo_home = cargo_home.or(env::home_dir().map(|home| home.join(".cargo")));
    let registries = cargo_home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    let registries = registries.into_iter().flatten().flatten().map(|entry| entry.path());
    // Of the prefixes that match, the last one counts.
    let prefixes = env::home_dir().into_iter().chain([root.into()]).chain(registries);
    prefixes.map(|prefix| format!("--remap-path-prefix={}=", prefix.display())).collect()
}

fn record(root: &Path) -> Result<String> {
    let mut sources = blake3::Hasher::new();
    for source in SOURCES {
        hash_tree(root, source.as_ref(), &mut sources)?;
    }
    let mut record =
        format!("# Written by `cargo xtask guests`.\n{} sources\n", sources.finalize());
    for (_, path) in BUILT.into_iter().chain([HASH_SEED]) {
        record += &format!("{} {path}\n", blake3::hash(&fs::read(root.join(path)).context(path)?));
    }
    Ok(record)
}

fn hash_tree(root: &Path, path: &Path, hasher: &mut blake3::Hasher) -> Result<()> {
    let Ok(entries) = fs::read_dir(root.join(path)) else {
        let content = fs::read(root.join(path)).with_context(|| path.display().to_string())?;
        hasher.update(format!("{} {}\n", blake3::hash(&content), path.display()).as_bytes());
        return Ok(());
    };
    let mut names = entries.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    // Editors keep their own files under such names.
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    names.iter().try_for_each(|name| hash_tree(root, &path.join(name), hasher))
}
