//! Benchmarks and the soak.

use std::fs;

use anyhow::{Result, ensure};

use crate::tools::{Tools, run};

pub fn bench(tools: &Tools, groups: &[&str]) -> Result<()> {
    let python = tools.python("bench")?;
    if !["rg", "bwrap"].iter().all(|peer| tools.has(peer)) {
        let installed = tools
            .run("apt-get update")
            .and_then(|()| tools.run("apt-get install --yes ripgrep bubblewrap"));
        ensure!(installed.is_ok(), "install ripgrep and bubblewrap, which are among the peers");
    }
    tools.run("cargo build --release --workspace --lib --bin runyard --example read_cost")?;

    // The Python package as a wheel would lay it out, with the optimised module.
    let build = tools.target.join("release");
    let package = build.join("python/runyard");
    fs::create_dir_all(&package)?;
    run(tools.command("cp -RT --remove-destination host/python/runyard").arg(&package))?;
    run(tools
        .command("cp --remove-destination")
        .arg(build.join("lib_native.so"))
        .arg(package.join("_native.abi3.so")))?;

    let mut bench = tools.command("env");
    if groups.is_empty() || groups.contains(&"plugins") {
        // Without rustup, building the plugin tells whether the target is there.
        let _ = tools.run("rustup target add wasm32-wasip2");
        bench.env("WASMTIME", tools.optimised_wasmtime()?);
    }
    bench.arg(python).arg("tests/bench/main.py").args(groups);
    run(bench.env("PYTHONPATH", build.join("python")).env("RUNYARD_BUILD", build))
}

pub fn soak(tools: &Tools) -> Result<()> {
    tools.python("dev")?;
    tools.run("cargo build --workspace --lib --bins --examples")?;
    run(tools.command("pytest tests/soak -s").env("RUNYARD_SOAK", "full"))
}
