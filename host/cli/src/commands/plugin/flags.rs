//! The flags that name plugins, and say what each is given.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, bail};
use runyard_sandbox::Sandbox;
use runyard_wasm::{AgentOptions, Grant, Plugin, PluginOptions, Toolset};

use crate::{
    flags::{milliseconds, size},
    terminal::{self, Spinner},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Plugins")]
pub struct PluginFiles {
    /// Offer this component's functions as tools. NAME is by default the file's stem
    #[arg(long, value_name = "[NAME=]FILE")]
    plugin: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What a plugin is given (NAME is needed with several)")]
pub struct PluginFlags {
    /// Grant wasi-read, wasi-write, wasi-http, or an interface such as files or process
    #[arg(long, value_name = "[NAME=]GRANT")]
    plugin_grant: Vec<String>,
    /// A setting that it reads through wasi:config
    #[arg(long, value_name = "[NAME.]KEY=VALUE")]
    plugin_config: Vec<String>,
    #[command(flatten)]
    limits: PluginLimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits of a plugin (0 is none)")]
pub struct PluginLimitFlags {
    /// The time for one call [default: none]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    plugin_timeout: Option<u64>,
    /// The time that its own code may take in one call [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    plugin_compute: Option<u64>,
    /// Its memory [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    plugin_memory: Option<u64>,
}

/// A component with its options.
pub struct Planned {
    pub file: PathBuf,
    pub options: PluginOptions,
}

impl PluginFiles {
    pub fn is_empty(&self) -> bool {
        self.plugin.is_empty()
    }

    /// Each plugin's name and file. What comes before `=` is a name only if it could be one.
    pub fn named(&self) -> Vec<(String, PathBuf)> {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '.']);
        let split = |given: &String| match given.split_once('=') {
            Some((name, file)) if is_name(name) => (name.into(), file.into()),
            _ => by_stem(given.as_ref()),
        };
        self.plugin.iter().map(split).collect()
    }
}

pub fn by_stem(file: &Path) -> (String, PathBuf) {
    (file.file_stem().unwrap_or_default().to_string_lossy().into(), file.into())
}

impl PluginLimitFlags {
    /// These limits, with those of `base` on compiling.
    pub fn options(&self, base: &AgentOptions) -> AgentOptions {
        let mut limits = AgentOptions::new().on_print(terminal::note);
        limits.timeout_ms = self.plugin_timeout;
        limits.max_compute_ms = self.plugin_compute;
        limits.max_memory = self.plugin_memory;
        limits.compile_timeout_ms = base.compile_timeout_ms;
        limits.compile_memory = base.compile_memory;
        limits
    }
}

impl PluginFlags {
    pub fn has_grants(&self) -> bool {
        !self.plugin_grant.is_empty()
    }

    /// The options of each plugin. `base` has the limits on compiling.
    pub fn plan(
        &self,
        named: Vec<(String, PathBuf)>,
        base: &AgentOptions,
    ) -> anyhow::Result<Vec<Planned>> {
        let names: Vec<_> = named.iter().map(|(name, _)| name.clone()).collect();
        let mut planned: Vec<_> = named.into_iter().map(|it| self.bare(it, base)).collect();
        if let Some(name) =
            names.iter().find(|name| names.iter().filter(|it| it == name).count() > 1)
        {
            bail!("two plugins are called {name}. Name one: --plugin NAME=FILE");
        }
        for given in &self.plugin_grant {
            let (index, grant) = address(given, '=', &names).context("--plugin-grant")?;
            let grant = grant.parse::<Grant>().map_err(anyhow::Error::msg);
            planned[index].options.grants.push(grant.context("--plugin-grant")?);
        }
        for given in &self.plugin_config {
            let (key, value) = given.split_once('=').context("--plugin-config needs KEY=VALUE")?;
            let (index, key) = address(key, '.', &names).context("--plugin-config")?;
            planned[index].options.config.insert(key.into(), value.into());
        }
        Ok(planned)
    }

    fn bare(&self, (name, file): (String, PathBuf), base: &AgentOptions) -> Planned {
        let compiling = format!("Compiling {}", file.display());
        let options = PluginOptions::new().name(name).limits(self.limits.options(base));
        Planned { file, options: options.on_compile(move || Spinner::start(&compiling)) }
    }
}

/// The plugin that a flag's value is for, and the rest of the value.
fn address<'a>(given: &'a str, mark: char, names: &[String]) -> anyhow::Result<(usize, &'a str)> {
    let rest = |name: &String| given.strip_prefix(name.as_str())?.strip_prefix(mark);
    let named = names.iter().enumerate().filter_map(|(index, name)| Some((index, rest(name)?)));
    match (named.min_by_key(|(_, rest)| rest.len()), names) {
        (Some(found), _) => Ok(found),
        (None, [_]) => Ok((0, given)),
        (None, []) => bail!("there is no plugin. Add --plugin FILE"),
        (None, _) => bail!(
            "say whose {given:?} is, as in {}{mark}{given}. The plugins are: {}",
            names[0],
            names.join(", ")
        ),
    }
}

/// Loads plugins as tools.
pub async fn toolset(planned: Vec<Planned>, sandbox: &Sandbox) -> anyhow::Result<Toolset> {
    let mut tools = Toolset::new();
    for Planned { file, options } in planned {
        tools.add_plugin(&Plugin::load(file, sandbox, options).await?)?;
    }
    Ok(tools)
}
