//! The root of the namespaces tier, built from the mount table.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::Path,
};

use crate::{
    failure::{Failure, Step},
    mounts::{attach, bind_at, check_identity, flags_for, mount_new, reach},
    stash::Stash,
    sys::{self, *},
    wire::{Bind, Setup},
};

const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];

/// The root that this process has moved into.
pub struct Root {
    pub top: File,
    pub has_proc: bool,
    /// There is one if the set-up has guards.
    pub stash: Option<Stash>,
}

/// Builds the root and moves into it.
pub fn enter(setup: &Setup) -> Result<Root, Failure> {
    sys::mount("", "/", "", MS_REC | MS_PRIVATE, "").step("make mounts private")?;
    let sources = setup.binds.iter().map(open_source).collect::<Result<Vec<_>, _>>()?;

    let scratch = &setup.binds[0].source;
    let root =
        attach(&sources[0], &sources[0], || sys::open(scratch, O_PATH), MS_NOSUID | MS_NODEV)
            .step("mount the root")?;
    let mut writable = BTreeMap::from([(Path::new("/"), true)]);
    for (index, (bind, source)) in setup.binds.iter().zip(&sources).enumerate().skip(1) {
        // The stash pins the folders above a mount point that the host may replace.
        let is_guarded = setup.guards.iter().any(|it| it.mount == index && it.point.is_some());
        if is_guarded { Ok(()) } else { pin_folders_above(&root, &bind.path, &mut writable) }
            .and_then(|()| bind_at(&root, &bind.path, source, flags_for(bind.writable)))
            .step(format_args!("mount {}", bind.path.display()))?;
        writable.insert(&bind.path, bind.writable);
    }
    // The devices cover it.
    let stash = (!setup.guards.is_empty()).then(|| {
        Stash::fill(mount_new(&root, "/dev", "tmpfs", MS_NOSUID, "mode=700")?, setup, &sources)
    });
    let stash = stash.transpose().step("guard the read-only paths")?;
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
    Ok(Root { top: root, has_proc, stash })
}

/// Opens a mount's source, and checks that it is what the host opened. The host's own descriptor
/// cannot serve: the kernel binds nothing from another mount namespace.
pub fn open_source(bind: &Bind) -> Result<File, Failure> {
    let source =
        sys::open(&bind.source, O_PATH).and_then(|file| check_identity(file, bind.identity));
    source.step(format_args!("open {}", bind.source.display()))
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
