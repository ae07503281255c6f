//! One uv and one pip for all sandboxes, in a folder of the cache that runs may only read.

use std::{
    env::consts::ARCH,
    fs::{self, File, Permissions},
    io::{self, Cursor, Read},
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use zip::ZipArchive;

use super::{
    BYTECODE,
    python::{BasePython, Search, release},
    tree,
};
use crate::{
    Code, Error, Installer, Result, Sandbox,
    dispatch::blocking,
    error::About,
    net::{IndexFile, Policy},
    state::{Home, make_private, remove_tree},
    view::{Access, Layout, View},
};

/// Older ones may write a wheel's script wherever its name leads, as into the shared cache.
const OLDEST_UV: &[u32] = &[0, 11, 15];
/// How long an open waits for pip, and how long later opens go without after a failure.
const PIP_PATIENCE: Duration = Duration::from_secs(20);
const PIP_RETRY: Duration = Duration::from_secs(3600);

/// The folder of tools, at its path on the host or in a sandbox.
#[derive(Clone)]
pub(super) struct Tools(PathBuf);

impl Tools {
    pub fn of(home: &Home) -> Self {
        Self(home.cache().join("tools"))
    }

    /// Lets runs read the folder, and so whatever is put there later.
    pub fn mount(&self, layout: &mut Layout) -> Result<Self> {
        make_private(&self.0)?;
        layout.mount(&self.0, "/.runyard/tools", Access::Read).map(Self)
    }

    pub fn seen_in(&self, view: &View) -> Self {
        Self(super::seen_in(view, &self.0))
    }

    pub fn programs(&self) -> PathBuf {
        self.0.join("bin")
    }

    pub fn uv(&self) -> PathBuf {
        self.programs().join("uv")
    }

    /// The folder that holds the package `pip` for this Python.
    pub fn pip(&self, python: &BasePython) -> PathBuf {
        self.0.join(format!("pip-{}", python.id()))
    }

    fn has_pip(&self, python: &BasePython) -> bool {
        self.pip(python).join("pip/__main__.py").exists()
    }

    /// Takes the pip that came with a Python, if one did. Blocks.
    pub fn adopt_pip(&self, python: &BasePython) -> Result<()> {
        if self.has_pip(python) {
            return Ok(());
        }
        for source in &python.pips {
            // Some distributions take pip's own dependencies out of it.
            if source.join("_vendor/packaging").is_dir() {
                return self.put_pip(python, |draft| symlink(source, draft.join("pip")));
            }
            if let Ok(wheel) = fs::read(source) {
                return self.put_pip(python, |draft| unpack_pip(wheel, python, draft));
            }
        }
        Ok(())
    }

    fn put_pip(
        &self,
        python: &BasePython,
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<()> {
        let folder = self.pip(python);
        make_private(&self.0)?;
        let draft = tempfile::tempdir_in(&self.0).about(self.0.display())?;
        fill(draft.path()).about("preparing pip")?;
        if fs::rename(&draft, &folder).is_err() && !self.has_pip(python) {
            remove_tree(&folder).about(folder.display())?;
            fs::rename(&draft, &folder).about(folder.display())?;
        }
        Ok(())
    }

    /// Copies the user's own uv if it is newer than the one here, and says whether there is one here.
    fn adopt_uv(&self, search: &Search) -> Result<bool> {
        let age = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        let own = age(&self.uv());
        let Some(uv) = search.on_path("uv").find(|uv| age(uv) > own && is_usable_uv(uv)) else {
            return Ok(own.is_some());
        };
        self.put_uv(File::open(&uv).about(uv.display())?).map(|()| true)
    }

    fn put_uv(&self, mut content: impl Read) -> Result<()> {
        make_private(&self.programs())?;
        let mut write = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.programs())?;
            io::copy(&mut content, draft.as_file_mut())?;
            draft.as_file().set_permissions(Permissions::from_mode(0o755))?;
            // Closed first: a file that is open for writing cannot be run.
            draft.into_temp_path().persist(self.uv()).map_err(io::Error::from)
        };
        write().about(self.uv().display())
    }
}

/// The installer to use, fetched if need be.
pub(super) async fn installer(sandbox: &Sandbox) -> Result<Installer> {
    let chosen = sandbox.core.options.installer;
    if chosen != Some(Installer::Pip) {
        match provide_uv(sandbox).await {
            Err(error) if chosen.is_none() => tracing::debug!(%error, "going on with pip"),
            provided => return provided.map(|()| Installer::Uv),
        }
    }
    fetch_pip(sandbox).await.map(|()| Installer::Pip)
}

/// Fetches pip for a Python that came without, unless that failed a short while ago. The sandbox
/// works without pip, so a failure is no error.
pub(super) async fn provide_pip(sandbox: &Sandbox) {
    let (tools, python) = (Tools::of(sandbox.home()), &sandbox.core.python);
    if tools.has_pip(python) {
        return;
    }
    let tried = tools.pip(python).with_extension(sandbox.core.policy.index_fingerprint());
    let since = tried.metadata().and_then(|found| found.modified()).ok();
    if since.and_then(|time| time.elapsed().ok()).is_some_and(|since| since < PIP_RETRY) {
        return;
    }
    if !matches!(tokio::time::timeout(PIP_PATIENCE, fetch_pip(sandbox)).await, Ok(Ok(()))) {
        let _ = tree::publish(&tried, b"");
    }
}

async fn fetch_pip(sandbox: &Sandbox) -> Result<()> {
    let (tools, python) = (Tools::of(sandbox.home()), sandbox.core.python.clone());
    if tools.has_pip(&python) {
        return Ok(());
    }
    sandbox.progress("Fetching pip");
    let version = release(&python.version).unwrap_or_default();
    let suits = |file: &IndexFile| {
        let bounds = file.requires_python.iter().flat_map(|bounds| bounds.split(','));
        let mut lowest =
            bounds.filter_map(|bound| release(bound.trim().strip_prefix(">=")?.trim()));
        lowest.all(|lowest| lowest <= version).then_some(0)
    };
    let wheel = fetch(&sandbox.core.policy, "pip", &[], suits).await?;
    blocking(move || tools.put_pip(&python, |draft| unpack_pip(wheel, &python, draft))).await
}

async fn provide_uv(sandbox: &Sandbox) -> Result<()> {
    let (tools, core) = (Tools::of(sandbox.home()), Arc::clone(&sandbox.core));
    let adopter = tools.clone();
    if blocking(move || adopter.adopt_uv(&Search::new(&core.state, &core.options))).await? {
        return Ok(());
    }
    sandbox.progress("Fetching uv");
    // The musl build is static, so it runs wherever the other does and on NixOS too.
    let suits = |file: &IndexFile| {
        let libc = ["manylinux", "musllinux"].iter().rposition(|it| file.filename.contains(it));
        libc.filter(|_| file.filename.ends_with(&format!("_{ARCH}.whl")))
    };
    let wheel = fetch(&sandbox.core.policy, "uv", OLDEST_UV, suits).await?;
    blocking(move || {
        let about = "the uv wheel";
        let mut archive = ZipArchive::new(Cursor::new(wheel)).about(about)?;
        let name = archive.file_names().find(|name| name.ends_with("/scripts/uv"));
        let name = name.unwrap_or("uv").to_owned();
        tools.put_uv(archive.by_name(&name).about(about)?)
    })
    .await
}

/// Downloads the newest release's wheel that `suits` ranks highest.
async fn fetch(
    policy: &Policy,
    project: &str,
    oldest: &[u32],
    suits: impl Fn(&IndexFile) -> Option<usize>,
) -> Result<Vec<u8>> {
    let files = policy.project_files(project).await?;
    let wheels = files.iter().filter(|file| file.filename.ends_with(".whl") && !file.yanked);
    let ranked = wheels.filter_map(|file| {
        let version = release(file.filename.split('-').nth(1)?).filter(|it| &it[..] >= oldest)?;
        Some(((version, suits(file)?), file))
    });
    let (_, best) = ranked.max_by(|(one, _), (other, _)| one.cmp(other)).ok_or_else(|| {
        let message = format!(
            "{project} is not on this machine, and the package index offers none that suits it. \
             Install {project}, or allow the network"
        );
        Error::new(Code::Unavailable, message)
    })?;
    policy.download(best).await
}

fn unpack_pip(wheel: Vec<u8>, python: &BasePython, folder: &Path) -> io::Result<()> {
    ZipArchive::new(Cursor::new(wheel))?.extract(folder)?;
    // Without its metadata it is no package of the venv's, for pip or uv to list or to uninstall.
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name() != "pip" {
            remove_tree(&entry.path())?;
        }
    }
    // Should this fail, pip only starts more slowly.
    let mut compile = Command::new(&python.executable);
    compile.args(["-I", "-S", "-c", BYTECODE]).arg(folder);
    quietly(&mut compile).map(drop)
}

/// Whether a program is uv itself and new enough. A shim or wrapper would not work in a jail.
fn is_usable_uv(path: &Path) -> bool {
    let mut magic = [0; 4];
    let is_binary = File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
        && path.canonicalize().is_ok_and(|real| real.ends_with("uv"));
    is_binary
        && quietly(Command::new(path).arg("--version")).is_ok_and(|printed| {
            printed.split_whitespace().find_map(release).is_some_and(|it| &it[..] >= OLDEST_UV)
        })
}

/// Runs a trusted program on the host, away from the workspace, and returns what it printed.
fn quietly(command: &mut Command) -> io::Result<String> {
    let output = command.current_dir("/").env_clear().stdin(Stdio::null()).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
