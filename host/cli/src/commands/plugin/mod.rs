//! `runyard plugin`.

mod document;
mod flags;

use std::{fmt::Write as _, path::PathBuf, sync::Arc};

use anyhow::Context as _;
pub use flags::{Planned, PluginFiles, PluginFlags, PluginLimitFlags, by_stem, toolset};
use runyard_contract::JsonBudget;
use runyard_sandbox::{Code, Error, Home};
use runyard_wasm::{Description, Plugin};
use serde_json::Value;
use tokio::io::AsyncReadExt;

use super::{
    Context,
    component_flags::{CompileFlags, ModelFlags},
    steps::Steps,
};

/// The most JSON that is read from standard input.
const MAX_ARGUMENTS: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a component's functions, its imports and the grants that they need, without compiling it
    Inspect {
        /// A .wasm component
        file: PathBuf,
    },
    /// Call one function, and print its result
    Call(Box<Call>),
    /// Copy a WIT package's doc comments into a component, which toolchains build without them
    Document {
        /// A .wasm component, which is changed in place
        file: PathBuf,
        /// The package's folder, or its one file
        #[arg(long, value_name = "PATH", default_value = "wit")]
        wit: PathBuf,
    },
}

#[derive(clap::Args)]
struct Call {
    /// A .wasm component
    file: PathBuf,
    /// A function that it exports
    function: String,
    /// An object of named arguments. With `-`, standard input
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    /// Write a trace of the call to this file, for `runyard replay`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    #[command(flatten)]
    plugin: PluginFlags,
    #[command(flatten)]
    compile: CompileFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Args {
    /// If not, nothing runs beside the plugin, and it needs no worker threads.
    pub fn opens_sandbox(&self) -> bool {
        matches!(&self.command, Command::Call(call) if call.plugin.has_grants())
    }

    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        match self.command {
            Command::Inspect { file } => context.show(&runyard_wasm::inspect(file)?, describe)?,
            Command::Call(call) => call.run(context).await?,
            Command::Document { file, wit } => document::run(context, &file, &wit)?,
        }
        Ok(0)
    }
}

impl Call {
    async fn run(self, context: &Context) -> anyhow::Result<()> {
        let arguments = self.arguments().await?;
        let planned = self.plugin.plan(vec![by_stem(&self.file)], &self.compile.options())?;
        let Planned { file, mut options } = planned.into_iter().next().context("no plugin")?;
        options.limits.record = self.record;
        let is_alone = options.grants.is_empty();
        let plugin = if is_alone {
            Plugin::load_alone(file, &Home::locate(None)?, options).await?
        } else {
            let model = self.model.connect()?;
            let sandbox = context.open().await?.with_observer(Arc::new(Steps::default()));
            let sandbox = model.map_or(sandbox.clone(), |model| sandbox.with_model(model));
            Plugin::load(file, &sandbox, options).await?
        };
        let result = plugin.call_json(&self.function, arguments).await?;
        if is_alone {
            // The program is about to end, which frees its memory sooner than dropping would.
            std::mem::forget(plugin);
        }
        context.show(&result, |result| match result {
            Value::Null => String::new(),
            Value::String(text) if text.ends_with('\n') => text.clone(),
            Value::String(text) => format!("{text}\n"),
            other => format!("{other:#}\n"),
        })
    }

    async fn arguments(&self) -> anyhow::Result<Value> {
        let invalid = |why: String| Error::new(Code::InvalidInput, format!("the arguments {why}"));
        let mut json = self.arguments.clone().into_bytes();
        if self.arguments == "-" {
            json.clear();
            if tokio::io::stdin().take(MAX_ARGUMENTS + 1).read_to_end(&mut json).await? as u64
                > MAX_ARGUMENTS
            {
                return Err(invalid("are over 256 MiB. Pass a file's path".into()).into());
            }
        }
        let mut budget = JsonBudget::MESSAGE;
        budget.spend(&json).map_err(|excess| invalid(format!("have {excess}")))?;
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
        let advice = r#"Give an object in UTF-8, such as '{"text": "a b"}'"#;
        Ok(serde_json::from_slice(json)
            .map_err(|it| invalid(format!("are not JSON: {it}. {advice}")))?)
    }
}

fn describe(description: &Description) -> String {
    let mut text = String::from("Functions:\n");
    for tool in &description.tools {
        let _ = writeln!(text, "  {}: {}", tool.name, tool.signature);
        tool.description.lines().for_each(|line| _ = writeln!(text, "      {line}"));
    }
    if description.is_command {
        text += "  It is a command: start it with `runyard run`.\n";
    }
    text += "Imports:\n";
    for import in &description.imports {
        let grants: Vec<_> = import.grants.iter().map(|grant| grant.as_str()).collect();
        let note = match (import.built_in, grants.join(", ")) {
            (false, _) => "  (your own program must serve this)".into(),
            (true, grants) if grants.is_empty() => grants,
            (true, grants) => format!("  (needs {grants})"),
        };
        let _ = writeln!(text, "  {}{note}", import.name);
    }
    let grants: Vec<_> = description.grants.iter().map(|grant| grant.as_str()).collect();
    let grants = if grants.is_empty() { "none".into() } else { grants.join(", ") };
    text + &format!("Grants that it can use: {grants}\n")
}
