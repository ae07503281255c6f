//! Starting the embedded supervisor.
#![expect(
    clippy::disallowed_methods,
    reason = "the program is embedded, and its copy lies in the cache"
)]

use std::{
    fs::{self, File},
    hash::{DefaultHasher, Hasher},
    io::{self, Write},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::{fs::OpenOptionsExt, process::CommandExt},
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::LazyLock,
};

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

const NAME: &str = "runyard-supervisor";
static PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/supervisor"));

/// Starts a supervisor on `control`: from memory, or where that is forbidden, from a file in `cache`.
///
/// With no `pre_exec`, std starts it vfork-style, so the host's size and threads do not matter.
pub(crate) fn start(control: &OwnedFd, cache: &Path) -> io::Result<Child> {
    static MEMORY: LazyLock<Option<File>> = LazyLock::new(|| in_memory().ok());
    let start = |path: PathBuf| {
        let mut command = Command::new(path);
        command.arg0(NAME).env_clear().current_dir("/");
        command.stdin(control.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
    };
    let started = MEMORY
        .as_ref()
        .and_then(|file| start(format!("/proc/self/fd/{}", file.as_raw_fd()).into()).ok());
    started.map_or_else(|| start(on_disk(cache)?), Ok)
}

fn in_memory() -> io::Result<File> {
    let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
    let mut file = File::from(
        memfd_create(NAME, flags | MemfdFlags::EXEC).or_else(|_| memfd_create(NAME, flags))?,
    );
    file.write_all(PROGRAM)?;
    fcntl_add_seals(
        &file,
        SealFlags::WRITE | SealFlags::GROW | SealFlags::SHRINK | SealFlags::SEAL,
    )?;
    Ok(file)
}

fn on_disk(cache: &Path) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(PROGRAM);
    let path = cache.join(format!("supervisor-{:016x}", hasher.finish()));
    // A file cannot be sealed, and a run can reach it through `/proc/self/exe`: check it each time.
    if !fs::read(&path).is_ok_and(|found| found == PROGRAM) {
        let draft = path.with_extension(rustix::thread::gettid().as_raw_nonzero().to_string());
        File::options()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o700)
            .open(&draft)?
            .write_all(PROGRAM)?;
        fs::rename(draft, &path)?;
    }
    Ok(path)
}
