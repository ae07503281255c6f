//! `runyard new`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::Context as _;
use runyard_sandbox::{Code, Error};
use serde_json::json;

use super::Context;

/// Each file of each template, by its path, which begins with the language.
const TEMPLATES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which must be new or hold nothing but .git
    path: PathBuf,
    /// The agent's language
    #[arg(long, value_parser = ["rust", "python", "js"], default_value = "rust")]
    lang: String,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let shown = self.path.display().to_string();
        if is_taken(&self.path).with_context(|| format!("cannot use {shown}"))? {
            let message = format!("{shown} is not empty. Name a new folder");
            return Err(Error::new(Code::AlreadyExists, message).into());
        }
        for (path, content) in TEMPLATES {
            if let Ok(name) = Path::new(path).strip_prefix(&self.lang) {
                let path = self.path.join(name);
                write(&path, content)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        context.show(&json!({"path": shown, "lang": self.lang}), |_| {
            format!("Made {shown}. Its README.md tells how to build, test and run the agent.\n")
        })?;
        Ok(0)
    }
}

fn is_taken(folder: &Path) -> io::Result<bool> {
    match fs::read_dir(folder) {
        Ok(mut names) => Ok(names.any(|name| !name.is_ok_and(|name| name.file_name() == ".git"))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

fn write(path: &Path, content: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}
