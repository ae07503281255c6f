//! The programs that tasks need. They are installed on first use, outside the checkout.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};

const WASMTIME_CLI: &str = "48.0.8";
/// The oldest and the newest base Python, as `tests/conftest.py` names them.
const BASE_PYTHONS: [&str; 2] = ["3.10", "3.14"];
const CONDA_CREATE: &str = "micromamba create --quiet --yes --override-channels -c conda-forge";

pub struct Tools {
    /// The repository.
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target: PathBuf,
    cache: PathBuf,
}

impl Tools {
    pub fn locate() -> Result<Self> {
        // Not `env!`: a build that is cached outside the checkout serves other checkouts too.
        let root =
            Path::new(&env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?)
                .join("..")
                .canonicalize()?;
        let cache = env::var_os("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        let target = root.join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()));
        Ok(Self {
            root,
            target,
            cache: cache.context("there is no home folder")?.join("runyard-dev"),
        })
    }

    /// A command line of plain words, to run in the repository with the installed programs on `PATH`.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap_or_default());
        let own = ["dev/bin", "tools/bin", "conda/bin"].map(|folder| self.cache.join(folder));
        let path = env::var_os("PATH").unwrap_or_default();
        command.envs(
            env::join_paths(own.into_iter().chain(env::split_paths(&path)))
                .map(|path| ("PATH", path)),
        );
        // Build scripts that watch these would run again, as they would not under plain cargo.
        for (name, _) in env::vars_os().filter(|(name, _)| {
            ["CARGO_PKG_", "CARGO_MANIFEST_"]
                .iter()
                .any(|set| name.as_encoded_bytes().starts_with(set.as_bytes()))
        }) {
            command.env_remove(name);
        }
        command.args(words).current_dir(&self.root).env("CARGO_TARGET_DIR", &self.target);
        command
    }

    pub fn run(&self, line: &str) -> Result<()> {
        run(&mut self.command(line))
    }

    /// The Python of a venv that holds a dependency group of `pyproject.toml`.
    pub fn python(&self, group: &str) -> Result<PathBuf> {
        let venv = self.cache.join(group);
        let (python, stamp) = (venv.join("bin/python"), venv.join("pyproject.toml"));
        let wanted = fs::read(self.root.join("pyproject.toml"))?;
        if fs::read(&stamp).is_ok_and(|installed| installed == wanted) && python.exists() {
            return Ok(python);
        }
        if !venv.join("bin/pip").exists() || !python.exists() {
            let made = run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv));
            made.context("a Python with venv is needed. On Debian, install python3-venv")?;
        }
        for wanted in [&["pip>=25.1"][..], &["--group", group]] {
            run(Command::new(&python)
                .args(["-m", "pip", "install", "--quiet"])
                .args(wanted)
                .current_dir(&self.root))?;
        }
        fs::write(stamp, wanted)?;
        Ok(python)
    }

    /// Builds the stock wasmtime CLI from its makers' crate, unless one is on `PATH`.
    pub fn wasmtime(&self) -> Result<()> {
        if self.has("wasmtime") {
            return Ok(());
        }
        let mut install = self.command("cargo install --locked --debug --no-default-features --features run,cranelift,component-model,parallel-compilation");
        for package in ["cranelift-codegen", "regalloc2"] {
            install.arg(format!("--config=profile.dev.package.{package}.opt-level=1"));
        }
        install.env("CARGO_PROFILE_DEV_DEBUG", "false").env_remove("CARGO_TARGET_DIR");
        run(install
            .arg("--root")
            .arg(self.cache.join("tools"))
            .arg(format!("wasmtime-cli@{WASMTIME_CLI}")))
    }

    /// The stock wasmtime CLI as a peer to measure against: a release build, with its cache.
    pub fn optimised_wasmtime(&self) -> Result<PathBuf> {
        let root = self.cache.join(format!("wasmtime-{WASMTIME_CLI}"));
        let program = root.join("bin/wasmtime");
        if !program.exists() {
            let mut install = self.command("cargo install --locked --no-default-features --features run,cranelift,component-model,parallel-compilation,cache");
            install.env_remove("CARGO_TARGET_DIR").arg("--root").arg(root);
            run(install.arg(format!("wasmtime-cli@{WASMTIME_CLI}")))?;
        }
        Ok(program)
    }

    /// Installs cargo-deny, unless one is on `PATH`: built by conda-forge, or else here.
    pub fn cargo_deny(&self) -> Result<()> {
        if self.has("cargo-deny") {
            return Ok(());
        }
        let (install, folder) = if self.has("micromamba") {
            (format!("{CONDA_CREATE} cargo-deny --prefix"), "conda")
        } else {
            ("cargo install --locked cargo-deny --root".into(), "tools")
        };
        run(self.command(&install).arg(self.cache.join(folder)))
    }

    /// Installs more base Pythons to test with. Without micromamba, their tests say what is missing.
    pub fn base_pythons(&self) -> Result<()> {
        for version in BASE_PYTHONS {
            let prefix = self.cache.join(format!("python{version}"));
            if !prefix.join("bin/python").exists() && self.has("micromamba") {
                run(self
                    .command(&format!("{CONDA_CREATE} python={version} pip --prefix"))
                    .arg(prefix))?;
            }
        }
        Ok(())
    }

    /// The folder in which conda-forge's llama.cpp is installed.
    pub fn llama_cpp(&self) -> Result<PathBuf> {
        let prefix = self.cache.join("llama.cpp");
        if !prefix.join("bin/llama-server").exists() {
            ensure!(self.has("micromamba"), "install micromamba, which installs llama.cpp");
            run(self.command(&format!("{CONDA_CREATE} llama.cpp=*=cpu* --prefix")).arg(&prefix))?;
        }
        Ok(prefix)
    }

    pub fn has(&self, program: &str) -> bool {
        self.command(program)
            .arg("--version")
            .stdout(Stdio::null())
            .status()
            .is_ok_and(|status| status.success())
    }
}

/// Shows a command, and runs it to a successful end.
pub fn run(command: &mut Command) -> Result<()> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("+ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}
