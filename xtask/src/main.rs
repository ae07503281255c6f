//! Development tasks: `cargo xtask TASK`.

mod guests;
mod wasm_target;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").canonicalize()?;
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["guests"] => guests::build(&root),
        ["guests", "--check"] => guests::check(&root),
        _ => anyhow::bail!("usage: cargo xtask guests [--check]"),
    }
}
