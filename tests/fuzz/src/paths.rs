//! Paths, as callers spell them and as links hold them. They are resolved and never opened.

use std::{
    ffi::OsStr,
    fs,
    os::unix::{
        ffi::OsStrExt,
        fs::{MetadataExt, symlink},
    },
    path::{Component, Path},
};

use runyard_contract::{Isolation, name};
use runyard_state::Trust;

use crate::{
    scratch::Scratch,
    view::{Access, Last, Layout},
};

/// Reads the input as a path, and on a second line the target of the link `l`.
pub fn check(input: &[u8]) {
    let whole = OsStr::from_bytes(input);
    assert_eq!(name::decode(&name::encode(whole)), whole);

    // `o` is beside the mounts, where the kernel would take `..` to lead.
    let state = Scratch::new();
    let real = |path| state.folder().join(path).to_path_buf();
    for folder in ["o", "s", "w", "w/d", "r"] {
        fs::create_dir(real(folder)).unwrap();
    }
    fs::write(real("w/f"), "").unwrap();
    symlink("../../o", real("w/d/u")).unwrap();
    let mut lines = input.splitn(2, |&byte| byte == b'\n').map(OsStr::from_bytes);
    let path = name::encode(lines.next().unwrap());
    // The kernel refuses an empty target, or one with a NUL. Then there is no link.
    let _ = symlink(lines.next().unwrap_or_default(), real("w/l"));

    let held = |path| Trust::default().hold(&real(path)).unwrap();
    let mut layout = Layout::new(Isolation::Namespaces, &held("s")).unwrap();
    layout.mount(&held("r"), "/r", Access::Read).unwrap();
    let workdir = layout.mount(&held("w"), "/w", Access::Write).unwrap();
    layout.alias(Path::new("/h/w"), &workdir);
    let view = layout.finish(workdir).unwrap();

    for last in [Last::Follow, Last::Keep] {
        let Ok(place) = view.resolve(&path, last) else { continue };
        let mut steps = place.path().components();
        assert_eq!(steps.next(), Some(Component::RootDir));
        assert!(steps.all(|step| matches!(step, Component::Normal(_))));
        assert_eq!(place.check_writable(&path).is_err(), place.path().starts_with("/r"));

        let on_host = place.identity();
        assert!(["s", "w", "r"].iter().any(|mount| on_host.starts_with(real(mount))));
        if let Some(parent) = on_host.parent().filter(|parent| parent.exists()) {
            assert_eq!(parent.canonicalize().unwrap(), parent, "no link is left on the way");
        }
        let found = on_host.symlink_metadata().ok();
        assert_eq!(place.stat().ok().map(|stat| stat.st_ino), found.as_ref().map(MetadataExt::ino));
        assert!(last == Last::Keep || !found.is_some_and(|found| found.is_symlink()));
    }
}
