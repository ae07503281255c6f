//! Fetching uv and pip from the user's index, where the machine has none.

use std::{env::consts::ARCH, io::Cursor, time::Duration};

use runyard_contract::{Code, Context, Error, Installer, Result};
use runyard_net::{IndexFile, Policy};
use runyard_state::blocking;
use zip::ZipArchive;

use super::{
    python::release,
    tools::OLDEST_UV,
    venv::{Progress, Venv},
};

/// How long an open waits for pip, and how long later opens go without after a failure.
const PIP_PATIENCE: Duration = Duration::from_secs(20);
const PIP_RETRY: Duration = Duration::from_secs(3600);

/// The installer to use, fetched if need be.
pub(super) async fn installer(venv: &Venv, progress: Progress<'_>) -> Result<Installer> {
    let chosen = venv.recipe.settings.installer;
    if chosen != Some(Installer::Pip) {
        match provide_uv(venv, progress).await {
            Err(error) if chosen.is_none() => tracing::debug!(%error, "going on with pip"),
            provided => return provided.map(|()| Installer::Uv),
        }
    }
    fetch_pip(venv, progress).await.map(|()| Installer::Pip)
}

/// Fetches pip for a Python that came without, unless that failed a short while ago. The sandbox
/// works without pip, so a failure is no error.
pub(super) async fn pip(venv: &Venv, progress: Progress<'_>) {
    let (tools, python) = (venv.tools(), venv.python());
    if tools.has_pip(python) {
        return;
    }
    let tried = tools.pip(python).with_extension(venv.recipe.policy.index_fingerprint());
    let since = tried.metadata().and_then(|found| found.modified()).ok();
    if since.and_then(|time| time.elapsed().ok()).is_some_and(|since| since < PIP_RETRY) {
        return;
    }
    if !matches!(tokio::time::timeout(PIP_PATIENCE, fetch_pip(venv, progress)).await, Ok(Ok(()))) {
        let _ = tried.publish("");
    }
}

async fn fetch_pip(venv: &Venv, progress: Progress<'_>) -> Result<()> {
    let (tools, python) = (venv.tools(), venv.python().clone());
    if tools.has_pip(&python) {
        return Ok(());
    }
    progress("Fetching pip");
    let version = release(&python.version).unwrap_or_default();
    let suits = |file: &IndexFile| {
        let bounds = file.requires_python.iter().flat_map(|bounds| bounds.split(','));
        let mut lowest =
            bounds.filter_map(|bound| release(bound.trim().strip_prefix(">=")?.trim()));
        lowest.all(|lowest| lowest <= version).then_some(0)
    };
    let wheel = fetch(&venv.recipe.policy, "pip", &[], suits).await?;
    let trust = venv.state().trust().clone();
    blocking(move || tools.put_pip_wheel(wheel, &python, &trust)).await
}

async fn provide_uv(venv: &Venv, progress: Progress<'_>) -> Result<()> {
    let (tools, trust) = (venv.tools(), venv.state().trust().clone());
    let adopter = tools.clone();
    if blocking(move || adopter.adopt_uv(&trust)).await? {
        return Ok(());
    }
    progress("Fetching uv");
    // The musl build is static, so it runs wherever the other does and on NixOS too.
    let suits = |file: &IndexFile| {
        let libc = ["manylinux", "musllinux"].iter().rposition(|it| file.filename.contains(it));
        libc.filter(|_| file.filename.ends_with(&format!("_{ARCH}.whl")))
    };
    let wheel = fetch(&venv.recipe.policy, "uv", OLDEST_UV, suits).await?;
    blocking(move || {
        let about = "the uv wheel";
        let mut archive = ZipArchive::new(Cursor::new(wheel)).context(about)?;
        let name = archive.file_names().find(|name| name.ends_with("/scripts/uv"));
        let name = name.unwrap_or("uv").to_owned();
        tools.put_uv(archive.by_name(&name).context(about)?)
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
