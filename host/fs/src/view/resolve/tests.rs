//! The resolver on a small view: `w` at `/w`, a read-only `r` at `/m/r`, and `o` outside.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use std::{fs, io::Read, os::unix::fs::symlink, sync::Arc};

use rustix::fs::{Access, Mode, OFlags};

use super::*;
use crate::view::table::Alias;

struct Fixture {
    folder: tempfile::TempDir,
    view: View,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let real = |path: &str| folder.path().canonicalize().unwrap().join(path);
        for path in ["s", "o", "r", "w/d/e"] {
            fs::create_dir_all(real(path)).unwrap();
        }
        for path in ["o/f", "r/f", "w/f", "w/d/conf"] {
            fs::write(real(path), path).unwrap();
        }
        let mount = |(path, source, writable): (&str, &str, bool)| {
            let source = real(source);
            let handle = Arc::new(rustix::fs::open(&source, OFlags::PATH, Mode::empty()).unwrap());
            Mount { path: path.into(), is_dir: source.is_dir(), source, handle, writable }
        };
        let mounts = [
            ("/", "s", true),
            ("/m/r", "r", false),
            ("/w", "w", true),
            ("/w/d/conf", "w/d/conf", false),
        ];
        let mut view = View {
            mounts: mounts.map(mount).into(),
            workdir: "/w".into(),
            protected: Vec::new(),
            reserved: vec!["/proc".into()],
            guards: Vec::new(),
            aliases: vec![Alias { host: real("w"), path: "/w".into() }],
        };
        view.guards = view.find_guards(&["/".into()], &[]);
        Self { folder, view }
    }

    fn real(&self, path: &str) -> String {
        self.folder.path().canonicalize().unwrap().join(path).to_str().unwrap().into()
    }

    fn link(&self, path: &str, target: &str) {
        symlink(target, self.real(path)).unwrap();
    }

    fn path(&self, given: &str, last: Last) -> Result<String, Code> {
        let place = self.view.resolve(given, last).map_err(|error| error.code())?;
        Ok(name::encode(place.path()))
    }

    fn read(&self, given: &str) -> Option<String> {
        let mut text = String::new();
        let mut opened = self.view.resolve(given, Last::Follow).ok()?.open(Access::READ_OK).ok()?;
        opened.file.read_to_string(&mut text).unwrap();
        Some(text)
    }

    fn is_writable(&self, given: &str) -> bool {
        self.view.resolve(given, Last::Follow).unwrap().check_writable(given).is_ok()
    }
}

#[test]
fn dots_and_links_follow_the_mount_table() {
    let fixture = Fixture::new();
    fixture.link("w/deep", "d/e");
    fixture.link("w/across", "../m/r");
    for (given, expected) in [
        (".", "/w"),
        ("d//e/./", "/w/d/e"),
        ("deep/..", "/w/d"),
        ("across/f", "/m/r/f"),
        ("across/../r", "/m/r"),
        ("../../../w/f", "/w/f"),
        ("new/deeper/file", "/w/new/deeper/file"),
    ] {
        assert_eq!(fixture.path(given, Last::Follow).as_deref(), Ok(expected), "{given}");
    }
    assert_eq!(fixture.path("deep", Last::Keep).as_deref(), Ok("/w/deep"));
    assert!(fixture.is_writable("deep/new") && !fixture.is_writable("across/new"));
}

#[test]
fn no_link_leads_to_the_hosts_tree() {
    let fixture = Fixture::new();
    fixture.link("w/up", "../o/f");
    fixture.link("w/absolute", &fixture.real("o/f"));
    for link in ["up", "absolute"] {
        assert_eq!(fs::read_to_string(fixture.real(&format!("w/{link}"))).unwrap(), "o/f");
        assert_eq!(fixture.read(link), None);
    }
}

#[test]
fn a_path_that_means_nothing_gets_its_code() {
    let fixture = Fixture::new();
    fixture.link("w/circle", "circle");
    for (given, code) in [
        ("", Code::InvalidInput),
        ("a\0b", Code::InvalidInput),
        (&"a/".repeat(MAX_PATH), Code::InvalidInput),
        ("circle", Code::LinkLoop),
        ("f/", Code::NotDirectory),
        ("f/below", Code::NotDirectory),
        ("d/conf/below", Code::NotDirectory),
        ("missing/../f", Code::NotFound),
        ("/proc/self", Code::PermissionDenied),
    ] {
        assert_eq!(fixture.path(given, Last::Follow), Err(code), "{given:.20}");
    }
}

#[test]
fn as_many_links_are_followed_as_the_kernel_would() {
    let fixture = Fixture::new();
    fixture.link("w/1", "f");
    for count in 2..=MAX_LINKS + 1 {
        fixture.link(&format!("w/{count}"), &(count - 1).to_string());
    }
    for count in [MAX_LINKS, MAX_LINKS + 1] {
        let by_kernel = fs::read_to_string(fixture.real(&format!("w/{count}"))).ok();
        assert_eq!(fixture.read(&count.to_string()), by_kernel);
    }
}

#[test]
fn the_hosts_path_means_the_mount_with_or_without_the_runs_link() {
    let fixture = Fixture::new();
    fixture.link("w/home", &fixture.real("w"));
    for _ in 0..2 {
        for given in [&fixture.real("w/d/new"), "home/d/new"] {
            assert_eq!(fixture.path(given, Last::Keep).as_deref(), Ok("/w/d/new"), "{given}");
        }
        assert!(!fixture.is_writable(&fixture.real("w/d/conf")));
        assert_eq!(fixture.path(&fixture.real("w2"), Last::Follow), Ok(fixture.real("w2")));
        fixture.view.link_aliases();
    }
}

#[test]
fn a_read_only_path_means_what_has_its_name_now() {
    let fixture = Fixture::new();
    let conf = fixture.real("w/d/conf");
    fs::rename(fixture.real("w/f"), &conf).unwrap();
    assert_eq!(fixture.read("d/conf").as_deref(), Some("w/f"));
    fs::remove_file(&conf).unwrap();
    assert_eq!(fixture.read("d/conf"), None);
    assert!(!fixture.is_writable("d/conf"));
    fixture.link("w/d/conf", &fixture.real("o/f"));
    assert_eq!(fixture.read("d/conf"), None);
    fs::remove_file(&conf).unwrap();
    fs::rename(fixture.real("o"), &conf).unwrap();
    assert_eq!(fixture.read("d/conf/f").as_deref(), Some("o/f"));
    assert!(!fixture.is_writable("d/conf/f"));
}
