//! The reference page of the options.

use heck::ToKebabCase;

use super::{
    File,
    options::{Setting, Shape},
    python,
    text::{each, join},
    typescript,
};

/// The page that says which flags there are. A test holds it against the command.
pub const CLI_PAGE: &str = "docs/reference/cli.md";

/// The flags whose names do not follow from their options'.
const IRREGULAR_FLAGS: [(&str, &str); 1] = [("packages", "with")];

const INTRODUCTION: &str = r#"# Options of a sandbox

Every front end opens a sandbox with the same options, and spells them in its own way. These all
give each run five seconds:

| Front end | Example |
|---|---|
| Rust | `Options::new().timeout_ms(5000)` |
| JSON | `{"timeout_ms": 5000}` |
| Python | `Sandbox(timeout=5)` |
| Node | `Sandbox.open({ timeoutMs: 5000 })` |
| [Command line](cli.md) | `runyard exec --timeout 5 -- make` |

Python and the command line take times in seconds. For every limit, 0 means none. A value after a
colon is the default.

| Rust and JSON | Python | Node | Flag | Type | Meaning |
|---|---|---|---|---|---|
"#;

pub fn files(settings: &[Setting], cli_page: &str) -> Vec<File> {
    let rows = each(settings, |setting| {
        format!(
            "| `{}` | `{}` | `{}` | {} | {} | {} |\n",
            setting.name,
            python::option_name(setting),
            typescript::option_name(setting),
            flag(setting, cli_page).map_or("none".into(), |flag| format!("`--{flag}`")),
            describe(&setting.shape),
            setting.doc.replace('\n', " ").replace('|', "\\|"),
        )
    });
    vec![File::new("docs/reference/options.md", format!("{INTRODUCTION}{rows}"))]
}

/// A flag has its option's name, or the singular of that, or turns it off.
fn flag(setting: &Setting, cli_page: &str) -> Option<String> {
    let irregular = IRREGULAR_FLAGS.iter().find(|(option, _)| *option == setting.name);
    let name = irregular.map_or(python::option_name(setting), |(_, flag)| flag).to_kebab_case();
    let singulars = [("ies", "y"), ("s", "")]
        .map(|(plural, singular)| name.strip_suffix(plural).map(|stem| stem.to_owned() + singular));
    let shared = cli_page.split("\n## ").nth(1)?;
    let lines =
        shared.lines().map(|line| line.split_whitespace().find(|word| !word.ends_with(',')));
    let offered: Vec<_> = lines.filter_map(|word| word?.strip_prefix("--")).collect();
    let mut candidates =
        [format!("no-{name}"), name].into_iter().chain(singulars.into_iter().flatten());
    candidates.find(|candidate| offered.contains(&candidate.as_str()))
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "boolean".into(),
        Shape::Integer => "integer".into(),
        Shape::Number => "number".into(),
        Shape::Text => "text".into(),
        Shape::Path => "path".into(),
        Shape::List(item) => format!("list of {}", describe(item)),
        Shape::Map(value) => format!("map of names to {}", describe(value)),
        Shape::Choice(choice) => join(&choice.cases, ", ", |case| format!("`{case}`")),
        Shape::Object { fields, .. } => {
            format!("`{{{}}}`", join(fields, ", ", |field| field.name.clone()))
        }
    }
}
