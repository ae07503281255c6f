//! The tools that are this agent's own.

use std::collections::BTreeMap;

use runyard_guest::{
    Result,
    files::{self, Edit, Occurrences, PageOptions, SearchOptions},
    interpreter::{self, CellOptions},
    model::{self, Attachment},
    packages::{self, InstallOptions},
    process::{self, Program, RunOptions},
    user,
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
    Python { code: String },
    ViewImage { path: String },
    AskUser { question: String },
}

/// What the model is told of a call.
pub struct Output {
    pub text: String,
    pub images: Vec<Attachment>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

const MAX_OUTPUT: u64 = 12_000;

/// Providers take 5 MB of base64.
const MAX_IMAGE: usize = 3_750_000;

pub fn offered() -> Vec<model::Tool> {
    #[derive(Deserialize)]
    struct Described {
        description: String,
        properties: Value,
        required: Value,
    }

    let mut tools: BTreeMap<String, Described> =
        serde_json::from_str(include_str!("tools.json")).expect("tools.json is valid");
    if user::check().is_err() {
        tools.remove("ask_user");
    }
    let offer = |(name, Described { description, properties, required })| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        model::Tool { name, description, parameters: schema.to_string() }
    };
    tools.into_iter().map(offer).collect()
}

/// The call that a model meant, or what to tell it.
pub fn parse(name: &str, arguments: &str) -> Result<Tool, String> {
    let arguments = if arguments.trim().is_empty() { "{}" } else { arguments };
    let arguments: serde_json::Map<_, _> = serde_json::from_str(arguments)
        .map_err(|error| format!("the arguments must be one JSON object: {error}"))?;
    serde_json::from_value(json!({name: arguments})).map_err(|error| error.to_string())
}

impl Tool {
    /// Carries the call out, and describes the result for the model.
    pub fn perform(self) -> Result<Output> {
        let text = match self {
            Self::ListFiles { glob } => {
                let options = SearchOptions::new().skip_ignored(true).max_results(300);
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
                let mut options =
                    SearchOptions::new().regex(true).skip_ignored(true).max_results(100);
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
                let options = RunOptions::new().merge_output(true).max_output(MAX_OUTPUT);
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
            Self::Python { code } => return python(&code),
            Self::ViewImage { path } => return view_image(&path),
            Self::AskUser { question } => format!("The user says: {}", user::ask(&question)?),
        };
        Ok(text.into())
    }
}

fn python(code: &str) -> Result<Output> {
    let cell = interpreter::run(code, CellOptions::new().max_output(MAX_OUTPUT))?;
    let (figures, too_large): (Vec<_>, Vec<_>) =
        cell.images.into_iter().partition(|data| data.len() <= MAX_IMAGE);
    let left_out = too_large.first().map(|_| "[A figure is too large to show.]".into());
    let parts = [cell.stdout, cell.stderr].into_iter().chain(cell.value).chain(cell.error);
    let parts = parts.chain(cell.notices).chain(left_out).filter(|part| !part.is_empty());
    let text = parts.map(|part| part.trim_end().to_owned()).collect::<Vec<_>>().join("\n");
    let png = |data| Attachment { media_type: "image/png".into(), data };
    let images = figures.into_iter().map(png).collect();
    Ok(Output { text: if text.is_empty() { "Done.".into() } else { text }, images })
}

fn view_image(path: &str) -> Result<Output> {
    let data = files::read_range(path, 0, MAX_IMAGE as u64 + 1)?;
    let format = match data[..] {
        [0x89, b'P', b'N', b'G', ..] => "png",
        [0xff, 0xd8, 0xff, ..] => "jpeg",
        [b'G', b'I', b'F', b'8', ..] => "gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
        _ => return Ok(format!("Error: {path} is no PNG, JPEG, GIF or WebP. Convert it").into()),
    };
    if data.len() > MAX_IMAGE {
        return Ok(format!("Error: {path} is too large to show. Save a smaller copy").into());
    }
    let images = vec![Attachment { media_type: format!("image/{format}"), data }];
    Ok(Output { text: format!("The image {path}."), images })
}

fn listing(mut lines: Vec<String>, cut: Option<String>) -> String {
    if lines.is_empty() {
        lines.push("Nothing found.".into());
    }
    lines.extend(cut.map(|why| format!("[Some may be missing ({why}). Narrow the search.]")));
    lines.join("\n")
}
