//! `runyard new`.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Context as _;
use runyard_sandbox::{Code, Error};
use runyard_state::Trust;
use serde_json::json;

use super::Context;

/// Each file of each template, by its path, which begins with the template's name.
const TEMPLATES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which must be new or hold nothing but .git
    path: PathBuf,
    /// The project's language
    #[arg(long, value_parser = ["rust", "python", "js"], default_value = "rust")]
    lang: String,
    /// Make a plugin with typed functions of its own, in place of an agent
    #[arg(long)]
    plugin: bool,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let shown = self.path.display().to_string();
        let trust = Trust::of_user()?;
        let names = trust.make_folder(&self.path).map_err(|it| it.cannot("use", &shown))?.names();
        if names.with_context(|| format!("cannot use {shown}"))?.iter().any(|name| name != ".git") {
            let message = format!("{shown} is not empty. Name a new folder");
            return Err(Error::new(Code::AlreadyExists, message).into());
        }
        let (template, usage) = match self.plugin {
            true => (format!("plugin-{}", self.lang), "call the plugin"),
            false => (self.lang.clone(), "run the agent"),
        };
        for (path, content) in TEMPLATES {
            if let Ok(name) = Path::new(path).strip_prefix(&template) {
                let path = self.path.join(name);
                write(&trust, &path, content)
                    .with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        context.show(&json!({"path": shown, "lang": self.lang}), |_| {
            format!("Made {shown}. Its README.md tells how to build, test and {usage}.\n")
        })?;
        Ok(0)
    }
}

fn write(trust: &Trust, path: &Path, content: &[u8]) -> anyhow::Result<()> {
    path.parent().map(|folder| trust.make_folder(folder)).transpose()?;
    Ok(trust.create(path, 0o666)?.write_all(content)?)
}
