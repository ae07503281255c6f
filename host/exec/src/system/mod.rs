//! The parts of the host's system that every run may read.

mod environment;
mod nix_shell;
mod nixos;

use std::path::{Path, PathBuf};

use runyard_contract::{Context, Result};
use runyard_fs::Layout;
use runyard_net::Policy;
use runyard_state::{HomeFolders, OwnPath, State};

pub use environment::{Environment, prepend};

const HOME: &str = "/home/agent";
const TOP_FOLDERS: &[&str] = &["usr", "bin", "sbin", "lib", "lib32", "lib64"];

/// The entries of `/etc` that programs need and that hold no secret.
const ETC: &[&str] = &[
    "alternatives",
    "ca-certificates",
    "crypto-policies",
    "debian_version",
    "fonts",
    "ld-musl-aarch64.path",
    "ld-musl-x86_64.path",
    "ld.so.cache",
    "localtime",
    "mime.types",
    "os-release",
    "pki/ca-trust",
    "pki/tls/cert.pem",
    "pki/tls/certs",
    "pki/tls/openssl.cnf",
    "protocols",
    "services",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
];

/// What runs need of the host beside its system folders.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// More files and folders, such as an interpreter's, to show where they are.
    pub paths: Vec<PathBuf>,
    /// Whether runs use the host's network, and so its name servers.
    pub host_network: bool,
    /// On NixOS, more nixpkgs attributes whose libraries and programs runs get.
    pub nix_packages: Vec<String>,
}

/// Adds the system to a layout, and returns the variables that go with it. Blocks.
pub fn lay_out(
    layout: &mut Layout,
    state: &State,
    policy: &Policy,
    needs: &Needs,
) -> Result<Environment> {
    let (home, trust) = (state.home(), state.trust());
    for name in TOP_FOLDERS {
        let path = Path::new("/").join(name);
        match path.read_link() {
            _ if nixos::replaces(layout, &path) => {}
            Ok(target) if layout.has_own_root() => layout.link(name, &target)?,
            _ if path.exists() => {
                home.check_apart(&path)?;
                layout.show(&path, trust)?;
            }
            _ => {}
        }
    }
    let mut etc = ETC.to_vec();
    let host_network = needs.host_network;
    if host_network {
        etc.push("resolv.conf");
    }
    if host_network || !layout.has_own_root() {
        etc.push("hosts");
    }
    if layout.has_own_root() {
        layout.mount_frame(&own_etc(home)?.hold()?, "/etc")?;
    } else {
        etc.extend(["passwd", "group", "nsswitch.conf"]);
    }
    let etc = etc.into_iter().map(|name| Path::new("/etc").join(name));
    for path in etc.chain([PathBuf::from("/sys/devices/system/cpu")]).filter(|path| path.exists()) {
        layout.show(&path, trust)?;
    }
    for root in &needs.paths {
        home.check_apart(root)?;
        layout.show(root, trust)?;
    }

    let mut env = Environment::new();
    for (name, value) in [
        ("PATH", "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"),
        ("LANG", "C.UTF-8"),
        ("USER", "agent"),
        ("LOGNAME", "agent"),
        // What a script printed before a limit ended it must not be lost in its buffer.
        ("PYTHONUNBUFFERED", "1"),
    ] {
        env.insert(name.into(), value.into());
    }
    env.insert("HOME".into(), layout.scratch_folder(HOME)?.into());
    env.insert("TMPDIR".into(), layout.scratch_folder("/tmp")?.into());
    if !layout.has_own_root() {
        // git stops at a system configuration that it can see but not read.
        env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
    }
    nixos::extend(layout, &mut env, state, &needs.nix_packages)?;
    for (name, path) in policy.certificate_bundles() {
        layout.show(path, trust)?;
        env.insert(name.into(), path.into());
    }
    Ok(env)
}

/// A folder to serve as `/etc`, which knows of no user but the sandbox's own.
fn own_etc(home: &HomeFolders) -> Result<OwnPath> {
    let (uid, gid) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    let folder = home.cache().join(format!("etc-1-{uid}-{gid}"));
    if folder.exists() {
        return Ok(folder);
    }
    let (draft, _guard) = home.cache().draft_folder().context(folder.display())?;
    for (name, content) in [
        (
            "passwd",
            format!("agent:x:{uid}:{gid}::{HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"),
        ),
        ("group", format!("agent:x:{gid}:\nnogroup:x:65534:\n")),
        ("hosts", "127.0.0.1 localhost runyard\n::1 localhost\n".into()),
        ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".into()),
    ] {
        draft.join(name).write(content).context(draft.display())?;
    }
    match draft.rename(&folder) {
        Err(_) if folder.exists() => Ok(()),
        renamed => renamed,
    }
    .context(folder.display())?;
    Ok(folder)
}
