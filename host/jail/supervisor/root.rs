//! The root of the namespaces tier, built from the mount table.
//!
//! The tree holds what earlier runs left, and another program's runs may be changing it. So mount
//! points are reached one name at a time without following links, and mounts attach by descriptor.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs::{self, File},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{MetadataExt, symlink},
    },
    path::{Path, PathBuf},
};

use crate::{
    failure::{Failure, Step},
    sys::{self, *},
    wire::{Bind, Setup},
};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];

/// Builds the root and moves into it. Returns whether it has a `/proc`.
pub fn enter(setup: &Setup) -> Result<bool, Failure> {
    sys::mount("", "/", "", MS_REC | MS_PRIVATE, "").step("make mounts private")?;
    let sources = setup.binds.iter().map(open_source).collect::<Result<Vec<_>, _>>()?;

    let scratch = &setup.binds[0].source;
    let root =
        attach(&sources[0], &sources[0], || sys::open(scratch, O_PATH), MS_NOSUID | MS_NODEV)
            .step("mount the root")?;
    let mut writable = BTreeMap::from([(Path::new("/"), true)]);
    for (bind, source) in setup.binds.iter().zip(&sources).skip(1) {
        let flags = MS_NOSUID | MS_NODEV | if bind.writable { 0 } else { MS_RDONLY };
        pin_folders_above(&root, &bind.path, &mut writable)
            .and_then(|()| bind_at(&root, &bind.path, source, flags))
            .step(format_args!("mount {}", bind.path.display()))?;
        writable.insert(&bind.path, bind.writable);
    }
    mount_devices(&root, setup.max_memory).step("mount /dev")?;
    // Read-only, since root's uid could change the kernel's settings there without a capability.
    let flags = MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC;
    let proc = mount_new(&root, "/proc", "proc", flags, "");
    let has_proc = proc.is_ok();
    if setup.require_proc {
        proc.step("mount /proc")?;
    } else if !has_proc {
        mount_new(&root, "/proc", "tmpfs", flags, "").step("cover /proc")?;
    }

    std::env::set_current_dir(path_of(&root))
        .and_then(|()| pivot_here())
        .step("move into the new root")?;
    Ok(has_proc)
}

/// Opens a mount's source, and checks that it is what the host opened. The host's own descriptor
/// cannot serve: the kernel binds nothing from another mount namespace.
pub fn open_source(bind: &Bind) -> Result<File, Failure> {
    let source =
        sys::open(&bind.source, O_PATH).and_then(|file| check_identity(file, bind.identity));
    source.step(format_args!("open {}", bind.source.display()))
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}

fn check_identity(file: File, expected: (u64, u64)) -> io::Result<File> {
    if identity(&file)? == expected { Ok(file) } else { Err(errno(ESTALE)) }
}

fn reach(root: &File, path: &Path) -> io::Result<File> {
    let mut reached = None;
    for name in path.iter().skip(1) {
        reached = Some(open_at(reached.as_ref().unwrap_or(root), name, O_PATH | O_NOFOLLOW)?);
    }
    reached.ok_or_else(|| errno(EINVAL))
}

/// Makes mount points of the writable folders above `path`. A run could otherwise rename one, and
/// put files of its own where the mount was.
fn pin_folders_above<'a>(
    root: &File,
    path: &'a Path,
    writable: &mut BTreeMap<&'a Path, bool>,
) -> io::Result<()> {
    let unpinned: Vec<_> =
        path.ancestors().skip(1).take_while(|above| !writable.contains_key(above)).collect();
    if path.ancestors().skip(1).find_map(|above| writable.get(above)) == Some(&true) {
        for folder in unpinned.into_iter().rev() {
            bind_at(root, folder, &reach(root, folder)?, MS_NOSUID)?;
            writable.insert(folder, true);
        }
    }
    Ok(())
}

fn bind_at(root: &File, path: &Path, source: &File, flags: u64) -> io::Result<()> {
    attach(source, &reach(root, path)?, || reach(root, path), flags).map(drop)
}

/// Binds `source` on `target`, and adds `flags` to the new mount, which `reopen` finds.
fn attach(
    source: &File,
    target: &File,
    reopen: impl Fn() -> io::Result<File>,
    flags: u64,
) -> io::Result<File> {
    sys::mount(path_of(source), path_of(target), "", MS_BIND | MS_REC, "")?;
    let mount = check_identity(reopen()?, identity(source)?)?;
    restrict(&mount, flags)?;
    Ok(mount)
}

fn mount_new(root: &File, path: &str, kind: &str, flags: u64, data: &str) -> io::Result<File> {
    let target = reach(root, path.as_ref())?;
    sys::mount(kind, path_of(&target), kind, flags, data)?;
    reach(root, path.as_ref())
}

fn mount_devices(root: &File, max_memory: Option<u64>) -> io::Result<()> {
    let devices = mount_new(root, "/dev", "tmpfs", MS_NOSUID | MS_NOEXEC, "mode=755")?;
    let folder = path_of(&devices);
    for name in DEVICES {
        let path = Path::new("/dev").join(name);
        let Ok(device) = sys::open(&path, O_PATH) else { continue };
        File::create(folder.join(name))?;
        // A device on a read-only mount can be written, but its mode cannot be changed.
        bind_at(root, &path, &device, MS_RDONLY | MS_NOSUID)?;
    }
    for (name, target) in [
        ("fd", "/proc/self/fd"),
        ("stdin", "fd/0"),
        ("stdout", "fd/1"),
        ("stderr", "fd/2"),
        ("ptmx", "pts/ptmx"),
    ] {
        symlink(target, folder.join(name))?;
    }
    fs::create_dir(folder.join("pts"))?;
    fs::create_dir(folder.join("shm"))?;
    sys::mount("", &folder, "", MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NOEXEC, "")?;
    mount_new(
        root,
        "/dev/pts",
        "devpts",
        MS_NOSUID | MS_NOEXEC,
        "newinstance,ptmxmode=0666,mode=0620",
    )?;
    // Half the limit, so that files left here cannot keep later runs from starting.
    let size = max_memory.map(|bytes| format!("size={}", bytes.div_ceil(2))).unwrap_or_default();
    mount_new(root, "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, &size).map(drop)
}

/// Adds flags to a mount and to all below it.
fn restrict(mount: &File, flags: u64) -> io::Result<()> {
    match restrict_mount(mount, flags) {
        Err(error) if matches!(error.raw_os_error(), Some(ENOSYS | EPERM)) => {}
        result => return result,
    }
    // Before Linux 5.12 each is remounted in turn, and must keep the flags that it has.
    let top = fs::read_link(path_of(mount))?;
    let mut found = BTreeMap::new();
    for line in fs::read("/proc/self/mountinfo")?.split(|&byte| byte == b'\n') {
        if let [_, _, _, _, point, options, ..] =
            line.split(|&byte| byte == b' ').collect::<Vec<_>>()[..]
        {
            let kept = options.split(|&byte| byte == b',').map(|option| match option {
                b"ro" => MS_RDONLY,
                b"nosuid" => MS_NOSUID,
                b"nodev" => MS_NODEV,
                b"noexec" => MS_NOEXEC,
                _ => 0,
            });
            found.insert(unescape(point), kept.sum::<u64>());
        }
    }
    let remount =
        |path: &Path, kept: &u64| sys::mount("", path, "", MS_REMOUNT | MS_BIND | flags | kept, "");
    remount(&path_of(mount), &found.remove(&top).ok_or_else(|| errno(ESTALE))?)?;
    found
        .iter()
        .filter(|(point, _)| point.starts_with(&top))
        .try_for_each(|(point, kept)| remount(point, kept))
}

/// Undoes the octal escapes of `mountinfo`.
fn unescape(mut text: &[u8]) -> PathBuf {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        match (byte == b'\\').then(|| text.split_off(..3)).flatten() {
            Some(digits) => {
                bytes.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7))
            }
            None => bytes.push(byte),
        }
    }
    OsString::from_vec(bytes).into()
}
