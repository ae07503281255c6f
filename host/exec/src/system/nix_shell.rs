//! Evaluating the built-in `nix-shell` expression outside the jail, once for each system generation.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use runyard_contract::{Code, Context, Error, Result};
use runyard_state::{Lock, OwnPath, State, Trust};
use serde::{Deserialize, Serialize};

pub(super) const STORE: &str = "/nix/store";
pub(super) const SYSTEM: &str = "/run/current-system";
const EXPRESSION: &str = include_str!("shell.nix");
/// The first NUL sets the answer apart from whatever set-up hooks print.
const REPORT: &str = r#"printf '\0%s' "$RUNYARD_LIBRARIES" "$RUNYARD_PROGRAMS" "$RUNYARD_LOADER""#;
const CHANNEL: &str = "/nix/var/nix/profiles/per-user/root/channels/nixos";
const ERROR_LINES: usize = 8;

/// The store paths that the expression gives.
#[derive(Serialize, Deserialize)]
pub(super) struct Shell {
    /// The system generation under which it was evaluated.
    generation: PathBuf,
    pub libraries: Vec<PathBuf>,
    pub programs: Vec<PathBuf>,
    pub loader: PathBuf,
}

impl Shell {
    /// The cached result, or a new one if the system has changed or a path was collected. Blocks.
    pub fn load(state: &State, packages: &[String]) -> Result<Self> {
        let trust = state.trust();
        let packages = serde_json::json!(packages);
        let (packages, search_path) = (packages.to_string(), search_path(trust));
        let key = blake3::hash([EXPRESSION, &packages, &search_path].join("\0").as_bytes());
        let folder = state.home().cache().join("nix-1").join(&key.to_hex()[..20]);
        let record = folder.join("shell.json");
        let generation = Path::new(SYSTEM).read_link().unwrap_or_default();
        let is_current = |shell: &Self| shell.generation == generation;
        if let Some(shell) = Self::read(&record).filter(is_current) {
            return Ok(shell);
        }

        folder.make_folder()?;
        let _alone = Lock::wait(&folder.join("lock"))?;
        let earlier = match Self::read(&record) {
            Some(shell) if is_current(&shell) => return Ok(shell),
            earlier => earlier,
        };
        match Self::evaluate(trust, &packages, &search_path, generation) {
            Ok(shell) => {
                shell.keep_from_collection(trust, &folder)?;
                let json = serde_json::to_vec(&shell).context(record.display())?;
                record.publish(json)?;
                Ok(shell)
            }
            // An upgraded machine that is now offline does better with the old libraries than none.
            Err(error) => earlier.ok_or(error),
        }
    }

    /// The record at `path`, if it is whole and all that it names is still in the store.
    fn read(path: &OwnPath) -> Option<Self> {
        let shell: Self = serde_json::from_slice(&path.read().ok()?).ok()?;
        let is_whole = shell.paths().all(|path| path.exists());
        is_whole.then_some(shell)
    }

    fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.libraries.iter().chain(&self.programs).chain([&self.loader])
    }

    fn evaluate(
        trust: &Trust,
        packages: &str,
        search_path: &str,
        generation: PathBuf,
    ) -> Result<Self> {
        tracing::info!("fetching the libraries that wheels need, with nix-shell");
        let failed = |cause: &str| {
            let message = format!(
                "nix-shell could not provide the libraries that wheels need. Check nix_packages, \
                 NIX_PATH and the network:\n{cause}"
            );
            Error::new(Code::InstallFailed, message)
        };
        let output = nix(trust, "nix-shell")
            .map_err(|error| failed(error.message()))?
            .args([
                "--pure", "--argstr", "packages", packages, "--run", REPORT, "--expr", EXPRESSION,
            ])
            .env("NIX_PATH", search_path)
            .output()
            .map_err(|error| failed(&error.to_string()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let existing = |list| env::split_paths(list).filter(|path| path.exists()).collect();
        match printed.split('\0').collect::<Vec<_>>()[..] {
            [.., libraries, programs, loader] if output.status.success() => Ok(Self {
                generation,
                libraries: existing(libraries),
                programs: existing(programs),
                loader: loader.into(),
            }),
            _ => Err(failed(&last_lines(&String::from_utf8_lossy(&output.stderr)))),
        }
    }

    /// Registers the paths as roots. If that fails, [`Self::read`] notices their collection.
    fn keep_from_collection(&self, trust: &Trust, folder: &Path) -> Result<()> {
        let depth = Path::new(STORE).components().count() + 1;
        let packages = self.paths().map(|path| path.components().take(depth).collect::<PathBuf>());
        let mut command = nix(trust, "nix-store")?;
        command.arg("--realise").args(packages).arg("--add-root").arg(folder.join("root"));
        if !command.arg("--indirect").output().is_ok_and(|output| output.status.success()) {
            tracing::warn!(
                "nix-store could not keep the wheels' libraries from garbage collection"
            );
        }
        Ok(())
    }
}

/// The end of nix's log, without the colours that it uses even in a pipe.
fn last_lines(log: &str) -> String {
    let mut pieces = log.trim().split("\x1b[");
    let mut plain = String::from(pieces.next().unwrap_or(""));
    plain.extend(pieces.filter_map(|piece| Some(piece.split_once(char::is_alphabetic)?.1)));
    let lines: Vec<_> = plain.lines().collect();
    lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n")
}

/// One of the system's own nix programs, with the user's settings.
fn nix(trust: &Trust, program: &str) -> Result<Command> {
    let mut command = trust.command(&Path::new(SYSTEM).join("sw/bin").join(program))?;
    command.envs(trust.variables(|_| true));
    Ok(command)
}

/// The user's `NIX_PATH` without what a sandbox can write, or else NixOS's own nixpkgs, since
/// services and MCP clients start programs without the variable.
fn search_path(trust: &Trust) -> String {
    let given = trust.variables(|name| name == "NIX_PATH").into_values().next();
    match given.and_then(|given| given.into_string().ok()).unwrap_or_default() {
        kept if !kept.is_empty() => kept,
        _ if Path::new(CHANNEL).exists() => format!("nixpkgs={CHANNEL}"),
        _ => "nixpkgs=flake:nixpkgs".into(),
    }
}
