//! How messages name an option: as the package's keyword.

use runyard_contract::{Hint, hint::Owner};

/// `max_memory`, `allow=["example.org"]`, `model={"url": …}`.
pub fn as_keyword(hint: &Hint) -> String {
    // Times are seconds in Python.
    let name = hint.option.trim_end_matches("_ms");
    match hint.owner {
        Owner::Sandbox => hint.as_code(name, "="),
        Owner::Agent => format!("`run_agent({name}=…)`"),
        Owner::Plugin if hint.value.is_some() => hint.as_code(name, "="),
        Owner::Plugin => format!("`plugin({name}=…)`"),
        Owner::Model if name == "name" => "`model`".into(),
        Owner::Model => format!("`model={{{name:?}: …}}`"),
    }
}
