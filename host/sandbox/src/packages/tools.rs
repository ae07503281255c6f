//! One uv and one pip for all sandboxes, in a folder of the cache that runs may only read.

use std::{
    env::consts::ARCH,
    fs::Permissions,
    io::{self, Cursor, Read},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use zip::ZipArchive;

use super::{
    BYTECODE,
    python::{self, BasePython, release},
};
use crate::{
    Code, Error, Installer, Result, Sandbox,
    dispatch::blocking,
    error::About,
    net::{IndexFile, Policy},
    state::{Held, Home, OwnPath, Trust},
    view::{Access, Layout, View},
};

/// Older ones may write a wheel's script wherever its name leads, as into the shared cache.
const OLDEST_UV: &[u32] = &[0, 11, 15];
/// How long an open waits for pip, and how long later opens go without after a failure.
const PIP_PATIENCE: Duration = Duration::from_secs(20);
const PIP_RETRY: Duration = Duration::from_secs(3600);
const PROGRAMS: &str = "bin";
const PREPARING_PIP: &str = "preparing pip";

/// The folder of tools on the host.
#[derive(Clone)]
pub(super) struct Tools(OwnPath);

/// The folder of tools, at the path that runs know.
pub(super) struct SeenTools(PathBuf);

impl SeenTools {
    pub fn programs(&self) -> PathBuf {
        self.0.join(PROGRAMS)
    }

    pub fn uv(&self) -> PathBuf {
        self.programs().join("uv")
    }

    /// The folder that holds the package `pip` for this Python.
    pub fn pip(&self, python: &BasePython) -> PathBuf {
        self.0.join(pip_name(python))
    }
}

fn pip_name(python: &BasePython) -> String {
    format!("pip-{}", python.id())
}

impl Tools {
    pub fn of(home: &Home) -> Self {
        Self(home.own_cache().join("tools"))
    }

    /// Lets runs read the folder, and so whatever is put there later.
    pub fn mount(&self, layout: &mut Layout) -> Result<SeenTools> {
        self.0.make_folder()?;
        layout.mount(&self.0.hold()?, "/.runyard/tools", Access::Read).map(SeenTools)
    }

    pub fn seen_in(&self, view: &View) -> SeenTools {
        SeenTools(super::seen_in(view, &self.0))
    }

    fn uv(&self) -> OwnPath {
        self.0.join(PROGRAMS).join("uv")
    }

    fn pip(&self, python: &BasePython) -> OwnPath {
        self.0.join(pip_name(python))
    }

    fn has_pip(&self, python: &BasePython) -> bool {
        self.pip(python).join("pip/__main__.py").exists()
    }

    /// Takes the pip that came with a Python, if one did. Blocks.
    pub fn adopt_pip(&self, python: &BasePython, trust: &Trust) -> Result<()> {
        if self.has_pip(python) {
            return Ok(());
        }
        for source in &python.pips {
            let Ok(found) = trust.trusted(source) else { continue };
            // Some distributions take pip's own dependencies out of it.
            if source.join("_vendor/packaging").is_dir() {
                return self.put_pip(python, |draft| {
                    draft.join("pip").link_to(source).about(PREPARING_PIP)
                });
            }
            if let Ok(wheel) = found.read() {
                return self.put_pip(python, |draft| unpack_pip(wheel, python, trust, draft));
            }
        }
        Ok(())
    }

    fn put_pip(
        &self,
        python: &BasePython,
        fill: impl FnOnce(&OwnPath) -> Result<()>,
    ) -> Result<()> {
        let folder = self.pip(python);
        self.0.make_folder()?;
        let (draft, _guard) = self.0.draft_folder().about(self.0.display())?;
        fill(&draft)?;
        if draft.rename(&folder).is_err() && !self.has_pip(python) {
            folder.remove_all()?;
            draft.rename(&folder).about(folder.display())?;
        }
        Ok(())
    }

    /// Copies the user's own uv if it is newer than the one here, and says whether there is one here.
    fn adopt_uv(&self, trust: &Trust) -> Result<bool> {
        let age = |path: &Path| path.metadata().and_then(|found| found.modified()).ok();
        let own = age(&self.uv());
        let mut programs = trust.programs("uv").map(|(_, program)| program);
        let Some(uv) = programs.find(|uv| age(uv.path()) > own && is_usable_uv(uv, trust)) else {
            return Ok(own.is_some());
        };
        self.put_uv(uv.open().about(uv.path().display())?).map(|()| true)
    }

    fn put_uv(&self, mut content: impl Read) -> Result<()> {
        let programs = self.0.join(PROGRAMS);
        programs.make_folder()?;
        let mut write = || {
            let mut draft = programs.draft_file()?;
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
        let _ = tried.publish("");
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
    let trust = sandbox.core.state.trust().clone();
    blocking(move || tools.put_pip(&python, |draft| unpack_pip(wheel, &python, &trust, draft)))
        .await
}

async fn provide_uv(sandbox: &Sandbox) -> Result<()> {
    let (tools, core) = (Tools::of(sandbox.home()), Arc::clone(&sandbox.core));
    let adopter = tools.clone();
    if blocking(move || adopter.adopt_uv(core.state.trust())).await? {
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

fn unpack_pip(wheel: Vec<u8>, python: &BasePython, trust: &Trust, folder: &OwnPath) -> Result<()> {
    ZipArchive::new(Cursor::new(wheel))
        .and_then(|mut it| it.extract(folder))
        .about(PREPARING_PIP)?;
    // Without its metadata it is no package of the venv's, for pip or uv to list or to uninstall.
    for entry in folder.entries()?.iter().filter(|entry| !entry.ends_with("pip")) {
        entry.remove_all()?;
    }
    // Should this fail, pip only starts more slowly.
    let mut compile = python::command(&python.executable, trust)?;
    compile.args(["-c", BYTECODE]).arg(&**folder).output().map(drop).about(PREPARING_PIP)
}

/// Whether a program is uv itself and new enough. A shim or wrapper would not work in a jail.
fn is_usable_uv(program: &Held, trust: &Trust) -> bool {
    let mut magic = [0; 4];
    let is_binary = program.open().and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"\x7fELF"
        && program.path().ends_with("uv");
    let version = || {
        let output = trust.command(program.path()).ok()?.arg("--version").output().ok()?;
        String::from_utf8_lossy(&output.stdout).split_whitespace().find_map(release)
    };
    is_binary && version().is_some_and(|version| &version[..] >= OLDEST_UV)
}
