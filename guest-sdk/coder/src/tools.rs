//! The tools that the model is always offered.

use std::collections::BTreeMap;

use runyard_guest::{
    Result,
    files::{self, Edit, Occurrences, PageOptions, SearchOptions},
    model,
    packages::{self, InstallOptions},
    process::{self, Program, RunOptions},
};
use serde::Deserialize;
use serde_json::{Value, json};

/// A valid call of a tool in `tools.json`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    ListFiles { glob: Option<String> },
    ReadFile { path: String, offset: Option<u64> },
    Search { pattern: String, glob: Option<String> },
    WriteFile { path: String, content: String },
    EditFile { path: String, old_text: String, new_text: String },
    Shell { command: String },
    Install { packages: Vec<String> },
}

pub fn offered() -> Vec<model::Tool> {
    #[derive(Deserialize)]
    struct Described {
        description: String,
        properties: Value,
        required: Value,
    }

    let tools: BTreeMap<String, Described> =
        serde_json::from_str(include_str!("tools.json")).expect("tools.json is valid");
    let offer = |(name, Described { description, properties, required })| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        model::Tool { name, description, parameters: schema.to_string() }
    };
    tools.into_iter().map(offer).collect()
}

/// The call that a model meant, or what to tell it. It could also have meant one of `others`.
pub fn parse(name: &str, arguments: &str, others: &[model::Tool]) -> Result<Tool, String> {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let arguments: serde_json::Map<_, _> = serde_json::from_str(arguments)
        .map_err(|error| format!("the arguments must be one JSON object: {error}"))?;
    serde_json::from_value(json!({name: arguments})).map_err(|error| {
        let fault = error.to_string().replace("unknown variant", "unknown tool");
        if offered().iter().any(|tool| tool.name == name) {
            return fault;
        }
        others.iter().fold(fault, |fault, other| format!("{fault}, `{}`", other.name))
    })
}

impl Tool {
    /// Carries the call out, and describes the result for the model.
    pub fn perform(self) -> Result<String> {
        Ok(match self {
            Self::ListFiles { glob } => {
                let options = SearchOptions::new().max_results(300);
                let found = files::glob(glob.as_deref().unwrap_or("**/*"), options)?;
                listing(found.paths, found.cut)
            }
            Self::ReadFile { path, offset } => {
                let options = PageOptions::new().offset(offset.unwrap_or(0)).limit(300);
                let page = files::read_page(&path, options)?;
                match (page.binary, page.next_offset) {
                    (Some(bytes), _) => format!("A binary file of {} bytes.", bytes.len()),
                    (None, Some(next)) => {
                        format!("{}[More follows at offset {next}.]", page.content)
                    }
                    (None, None) if page.content.is_empty() => "There are no lines.".into(),
                    (None, None) => page.content,
                }
            }
            Self::Search { pattern, glob } => {
                let mut options = SearchOptions::new().regex(true).max_results(100);
                options.glob = glob;
                let found = files::grep(&pattern, options)?;
                let line =
                    |hit: &files::Hit| format!("{}:{}:{:.300}", hit.path, hit.line, hit.text);
                listing(found.hits.iter().map(line).collect(), found.cut)
            }
            Self::WriteFile { path, content } => {
                files::write_text(&path, &content)?;
                format!("Wrote {path}.")
            }
            Self::EditFile { path, old_text, new_text } => {
                let (occurrences, start_line, end_line) = (Occurrences::Only, None, None);
                let edit = Edit { old_text, new_text, occurrences, start_line, end_line };
                files::replace(&path, &[edit])?;
                format!("Edited {path}.")
            }
            Self::Shell { command } => {
                let options = RunOptions::new().merge_output(true).max_output(12_000);
                let outcome = process::run(Program::Shell(command), options)?;
                let mut lines = vec![outcome.stdout.trim_end().to_owned()];
                lines.extend(outcome.notices);
                format!("{}\n[exit code {}]", lines.join("\n"), outcome.exit_code).trim().into()
            }
            Self::Install { packages } => {
                let added = packages::add(packages, InstallOptions::new())?;
                let names = added.iter().map(|new| format!("{} {}", new.name, new.version));
                match names.collect::<Vec<_>>().join(", ") {
                    names if names.is_empty() => "Already installed.".into(),
                    names => format!("Installed {names}."),
                }
            }
        })
    }
}

fn listing(mut lines: Vec<String>, cut: Option<String>) -> String {
    if lines.is_empty() {
        lines.push("Nothing found.".into());
    }
    lines.extend(cut.map(|why| format!("[Some may be missing ({why}). Narrow the search.]")));
    lines.join("\n")
}
