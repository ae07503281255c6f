//! A `TypedDict` for each set of options that Python takes as `**options`, and a table of the
//! options whose name or value is another in the call encoding.

use heck::ToShoutySnakeCase;

use super::{
    released,
    results::{self, in_seconds},
    spelling::Value,
    syntax::{block, documented, literal},
};
use crate::generate::{
    contract::{Contract, Kind, Member, Named},
    options::{Setting, Shape},
    text::{each, when},
};

const IMPORTS: &str = "from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, TypedDict
from ._values import Mount, write_mount
from ._wire import AnyPath, Data, Encoders, HostPath, data, each, milliseconds, spell, spell_all, variables
";

pub fn table_name(options: &Named) -> String {
    format!("{}_ENCODERS", options.name.trim_end_matches("-options").to_shouty_snake_case())
}

pub fn of_calls(contract: &Contract) -> String {
    let find = |name| contract.of_kind(Kind::Options).find(|options| options.name == name);
    let [cell, run] =
        ["cell-options", "run-options"].map(|name| find(name).expect("it is released"));
    let is_for_spawn = |option: &Member| option.doc.starts_with("For `spawn`");
    let class = |name, doc, options: &Named, wanted: &dyn Fn(&Member) -> bool| {
        let fields = each(options.members.iter().filter(|option| wanted(option)), |option| {
            let value = Value::of(&options.name, option);
            keyword(value.name(), &value.given(), &option.doc)
        });
        block(&format!("class {name}(TypedDict, total=False)"), doc, &fields)
    };
    let table = |options: &Named| {
        let rows = each(&options.members, |option| {
            let value = Value::of(&options.name, option);
            let encoded = value.encode("given");
            let encoder = match encoded.strip_suffix("(given)") {
                Some(function) => function.into(),
                None if encoded == "given" => return String::new(),
                None => format!("lambda given: {encoded}"),
            };
            format!("{:?}: ({:?}, {encoder}),\n", value.name(), value.key)
        });
        format!("{}: Encoders = {{\n{rows}}}\n", table_name(options))
    };
    [
        "\"\"\"The keywords of runs and cells.\"\"\"\n".into(),
        IMPORTS.into(),
        results::imports(contract),
        class("CellOptions", "How to run a cell.", cell, &|_| true),
        class("ShellOptions", "How to run a program.", run, &|option| !is_for_spawn(option)),
        class("BackgroundOptions", "What only `spawn` takes.", run, &is_for_spawn),
        table(cell),
        table(run),
    ]
    .concat()
}

fn keyword(name: &str, annotation: &str, doc: &str) -> String {
    documented(&format!("{name}: {annotation} | None"), &in_seconds(doc))
}

pub fn option_name(setting: &Setting) -> &str {
    setting.name.strip_suffix("_ms").unwrap_or(&setting.name)
}

fn spell(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "bool".into(),
        Shape::Integer => "int".into(),
        Shape::Number => "float".into(),
        Shape::Text => "str".into(),
        Shape::Path => "HostPath".into(),
        Shape::List(item) => format!("Iterable[{}]", spell(item)),
        // The native module reads a `dict` as a map, and any other iterable as a list.
        Shape::Map(value) => format!("dict[str, {}]", spell(value)),
        Shape::Choice(choice) => choice.name.clone(),
        Shape::Object { name, .. } => name.clone(),
    }
}

fn declare(shape: &Shape) -> String {
    match shape {
        Shape::Choice(choice) => documented(
            &format!("{}: TypeAlias = {}", choice.name, literal(&choice.cases)),
            &choice.doc,
        ),
        Shape::Object { name, doc, fields } if !released::OWN_OPTION_TYPES.contains(&&**name) => {
            let fields = each(fields, |field| {
                let doc = format!("{}{}", field.doc, when(field.is_required, " It is required."));
                documented(&format!("{}: {}", field.name, spell(&field.shape)), &doc)
            });
            block(&format!("class {name}(TypedDict, total=False)"), doc, &fields)
        }
        _ => String::new(),
    }
}

pub fn of_opening(settings: &[Setting]) -> String {
    let (mut fields, mut encoders) = (String::new(), String::new());
    // The workspace is a parameter of its own.
    for setting in settings.iter().filter(|setting| setting.name != "workspace") {
        let name = option_name(setting);
        let (annotation, encoder) = match released::OWN_OPTIONS.iter().find(|own| own.0 == name) {
            Some(&(_, annotation, encoder)) => (annotation.into(), encoder),
            None if name != setting.name => ("float".into(), "milliseconds"),
            None => (spell(&setting.shape), ""),
        };
        fields += &keyword(name, &annotation, &setting.doc);
        if !encoder.is_empty() {
            encoders += &format!("{name:?}: ({:?}, {encoder}),\n", setting.name);
        }
    }
    [
        "\"\"\"The keywords that a sandbox is opened with.\"\"\"\n".into(),
        IMPORTS.into(),
        each(Setting::named(settings), declare),
        block(
            "class SandboxOptions(TypedDict, total=False)",
            "Times are seconds and sizes bytes. A limit of 0 is none.",
            &fields,
        ),
        format!("OPEN_ENCODERS: Encoders = {{\n{encoders}}}\n"),
    ]
    .concat()
}
