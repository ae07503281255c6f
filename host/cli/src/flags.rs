//! The flags that all commands share, and the sandbox options that they stand for.

use std::path::PathBuf;

use anyhow::{Context, bail};
use runyard_sandbox::{Installer, Isolation, Mount, Network, Options, call::Interface};

#[derive(clap::Args)]
#[command(next_help_heading = "Sandbox")]
pub struct Flags {
    /// The folder that the sandbox works in [default: the current one]
    #[arg(long, short, global = true, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// What runs may reach: none, packages, public or host [default: packages]
    #[arg(long, global = true, value_name = "POLICY")]
    network: Option<Network>,
    /// Also let runs reach host[:port] or *.domain
    #[arg(long, global = true, value_name = "HOST")]
    allow: Vec<String>,
    /// Offer a server of the sandbox on this machine's loopback
    #[arg(long, global = true, value_name = "[HOST_PORT:]PORT")]
    expose: Vec<String>,
    /// The confinement: namespaces, landlock or none [default: the strongest that works]
    #[arg(long, global = true, value_name = "TIER")]
    isolation: Option<Isolation>,
    /// The time limit of each run, or 0 for none [default: 120, and none for exec]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = milliseconds)]
    timeout: Option<u64>,
    /// The base Python: a path, a name or a version
    #[arg(long, global = true)]
    python: Option<String>,
    /// Install this requirement first
    #[arg(long, global = true, value_name = "REQUIREMENT")]
    with: Vec<String>,
    /// The installer: uv or pip [default: uv if it can be had]
    #[arg(long, global = true, value_name = "NAME")]
    installer: Option<Installer>,
    /// Let the sandbox read a file or folder, or with :rw change it
    #[arg(long, global = true, value_name = "SOURCE[:PATH][:rw]", value_parser = mount)]
    mount: Vec<Mount>,
    /// Make a path in the workspace read-only; . is all of it
    #[arg(long, global = true, value_name = "PATH")]
    read_only: Vec<String>,
    /// Let the sandbox change the workspace's .git
    #[arg(long, global = true)]
    writable_git: bool,
    /// Give runs a variable; without a value, the one it has here
    #[arg(long, global = true, value_name = "NAME[=VALUE]", value_parser = variable)]
    env: Vec<(String, String)>,
    /// Have an interface answer "denied", such as process or packages
    #[arg(long, global = true, value_name = "INTERFACE")]
    deny: Vec<Interface>,
    /// The output kept of each stream [default: 500K]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_output: Option<u64>,
    /// The memory of all runs together [default: 4G]
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    /// The processes that may live at once [default: 512]
    #[arg(long, global = true, value_name = "COUNT")]
    max_processes: Option<u64>,
    /// The size of the workspace, venv and scratch space together
    #[arg(long, global = true, value_name = "SIZE", value_parser = size)]
    max_disk: Option<u64>,
    /// End all runs this long after opening
    #[arg(long, global = true, value_name = "SECONDS", value_parser = milliseconds)]
    lifetime: Option<u64>,
    /// Import this module ahead of each Python run
    #[arg(long, global = true, value_name = "MODULE")]
    preload: Vec<String>,
    /// Start each Python afresh, never ahead of its run
    #[arg(long, global = true)]
    no_warm_start: bool,
    /// On NixOS, add a nixpkgs attribute's libraries and programs
    #[arg(long, global = true, value_name = "ATTRIBUTE")]
    nix_package: Vec<String>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

impl Flags {
    pub fn options(&self) -> Options {
        fn given<T: Clone>(list: &[T]) -> Option<Vec<T>> {
            (!list.is_empty()).then(|| list.to_vec())
        }
        let mut options =
            Options::new().workspace(self.workspace.clone().unwrap_or_else(|| ".".into()));
        options.network = self.network;
        options.allow = given(&self.allow);
        options.expose = given(&self.expose);
        options.isolation = self.isolation;
        options.timeout_ms = self.timeout;
        options.python = self.python.clone();
        options.packages = given(&self.with);
        options.installer = self.installer;
        options.mounts = given(&self.mount);
        options.read_only = given(&self.read_only);
        options.writable_git = self.writable_git.then_some(true);
        options.env = given(&self.env).map(FromIterator::from_iter);
        options.deny = given(&self.deny);
        options.max_output = self.max_output;
        options.max_memory = self.max_memory;
        options.max_processes = self.max_processes;
        options.max_disk = self.max_disk;
        options.lifetime_ms = self.lifetime;
        options.preload = given(&self.preload);
        options.warm_start = self.no_warm_start.then_some(false);
        options.nix_packages = given(&self.nix_package);
        options
    }
}

/// Seconds, which may have a fraction, as milliseconds.
pub fn milliseconds(seconds: &str) -> anyhow::Result<u64> {
    match seconds.parse::<f64>() {
        Ok(seconds) if seconds >= 0.0 => Ok((seconds * 1000.0).ceil() as u64),
        _ => bail!("give a number of seconds, such as 30 or 0.5"),
    }
}

/// A size such as `4096`, `512M` or `1.5GiB`, as bytes. All units are powers of 1024.
pub fn size(text: &str) -> anyhow::Result<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = unit.to_ascii_lowercase();
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|&name| unit.trim_end_matches("ib").trim_end_matches('b') == name);
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number >= 0.0 => {
            Ok((number * (1u64 << (10 * power)) as f64).ceil() as u64)
        }
        _ => bail!("give a size such as 4096, 512M or 2G"),
    }
}

fn mount(text: &str) -> anyhow::Result<Mount> {
    let (text, writable) = match text.strip_suffix(":rw") {
        Some(text) => (text, true),
        None => (text.strip_suffix(":ro").unwrap_or(text), false),
    };
    let (source, path) =
        text.rfind(":/").map_or((text, None), |colon| (&text[..colon], Some(&text[colon + 1..])));
    let mut mount = Mount::read_only(source);
    mount.writable = writable;
    mount.path = path.map(PathBuf::from);
    Ok(mount)
}

#[expect(clippy::disallowed_methods, reason = "the value is only passed on to runs")]
fn variable(text: &str) -> anyhow::Result<(String, String)> {
    match text.split_once('=') {
        Some((name, value)) => Ok((name.into(), value.into())),
        None => Ok((
            text.into(),
            std::env::var(text)
                .with_context(|| format!("{text} is not set here. Give {text}=VALUE"))?,
        )),
    }
}
