//! Builds the supervisor, which the library embeds so that an embedder needs no second program.
//!
//! It calls rustc directly, since a nested cargo would break vendored builds. That is why the
//! supervisor depends on nothing but std.
#![expect(clippy::disallowed_methods, reason = "a build reads its own sources")]

use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=supervisor");
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("cargo sets {name}"));
    assert!(
        variable("CARGO_CFG_TARGET_OS") == "linux"
            && ["x86_64", "aarch64"].contains(&variable("CARGO_CFG_TARGET_ARCH").as_str()),
        "Runyard runs on Linux, on x86_64 or aarch64. On Windows use WSL2; on macOS use a Linux VM or container."
    );
    let build = |linking: &[&str]| {
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.args(["supervisor/main.rs", "--edition=2024", "--crate-name=supervisor"]);
        rustc.args([
            "-Copt-level=s",
            "-Clto",
            "-Ccodegen-units=1",
            "-Cpanic=abort",
            "-Cstrip=symbols",
        ]);
        rustc.args(linking).arg("--target").arg(variable("TARGET"));
        rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
        rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("supervisor"));
        rustc.output().expect("rustc starts")
    };
    // A static program starts sooner and needs no loader, but not every machine has a static libc.
    // Data that starts on a page takes fewer pages in each process. GNU ld ignores that flag.
    let compact = ["-Ctarget-feature=+crt-static", "-Clink-arg=-Wl,-z,separate-loadable-segments"];
    if !build(&compact).status.success() {
        let output = build(&[]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}
