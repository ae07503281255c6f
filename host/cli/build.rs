//! Lists the files under `templates/` for `runyard new` to embed.
//!
//! The templates reach the WIT and the SDKs by links, which `cargo package` follows. It leaves out
//! a folder that holds a `Cargo.toml` and obeys a `.gitignore`, so those files, and any that
//! would be ignored, go by other names.
#![expect(clippy::disallowed_methods, reason = "a build reads its own sources")]

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut files = Vec::new();
    walk(Path::new("templates"), &mut files)?;
    files.sort();
    let mut table = String::new();
    for source in files {
        let name = source.replacen("templates/", "", 1).replace("/dot-", "/.");
        let name = name.trim_end_matches(".in");
        let content =
            format!("include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {source:?}))");
        writeln!(table, "({name:?}, {content}),")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("templates.rs"), format!("&[{table}]"))?)
}

fn walk(folder: &Path, files: &mut Vec<String>) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", folder.display());
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        // Tools leave their caches in a checkout.
        if name == "__pycache__" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        if path.is_dir() {
            walk(&path, files)?;
        } else {
            files.push(path.display().to_string());
        }
    }
    Ok(())
}
