//! How messages name an option: as a flag, or for the Node package as it spells them.

use heck::ToLowerCamelCase;
use runyard_contract::{
    Hint,
    hint::{Owner, Value},
};

/// `--max-memory`, `--allow example.org`.
pub fn as_flag(hint: &Hint) -> String {
    let name = hint.option.trim_end_matches("_ms");
    let flag = match (hint.owner, name) {
        (Owner::Plugin, "imports") => return "a program in Python, JavaScript or Rust".into(),
        (Owner::Plugin, "grants") => "--plugin-grant".into(),
        (_, "compile_timeout" | "compile_memory" | "record" | "resume") => {
            format!("--{}", name.replace('_', "-"))
        }
        (Owner::Plugin, _) => format!("--plugin-{}", name.trim_start_matches("max_")),
        (Owner::Agent, _) => format!("--agent-{}", name.trim_start_matches("max_")),
        (Owner::Model, "name") => "--model".into(),
        (Owner::Model, "url") => "--model-url".into(),
        (Owner::Model, "parameters") => "--model-param".into(),
        _ => format!("--{}", name.replace('_', "-")),
    };
    match &hint.value {
        Some(Value::Text(value) | Value::Item(value)) => format!("{flag} {value}"),
        None => flag,
    }
}

/// `max_memory`, `allow: ["example.org"]`, for a client that gave the sandbox's options as JSON.
pub fn as_json(hint: &Hint) -> String {
    if hint.owner == Owner::Model { as_flag(hint) } else { hint.as_code(hint.option, ": ") }
}

/// `maxMemory`, `allow: ["example.org"]`.
pub fn as_javascript(hint: &Hint) -> String {
    let name = match (hint.owner, hint.option) {
        (Owner::Model, "name") => "model".into(),
        (Owner::Model, "url") => "modelUrl".into(),
        (Owner::Model, "parameters") => "modelParameters".into(),
        (_, name) => name.to_lower_camel_case(),
    };
    hint.as_code(&name, ": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_owners_options_are_spelled_as_its_flags() {
        let spelled = [
            Hint::sandbox("lifetime_ms"),
            Hint::sandbox("allow").including("a.test"),
            Hint::agent("max_compute_ms"),
            Hint::model("call_budget"),
        ];
        let flags = ["--lifetime", "--allow a.test", "--agent-compute", "--call-budget"];
        assert_eq!(spelled.each_ref().map(as_flag), flags);
        assert_eq!(as_javascript(&spelled[2]), "`maxComputeMs`");
    }
}
