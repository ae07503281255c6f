//! The types of `runyard-contract`, and the typed methods of `runyard-sandbox`.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Function, Interface, Kind, Member, Named, Type},
    rust::{self, doc},
    text::{braced, each, first_paragraph, join, when},
};

/// Results that `runyard-sandbox` builds by struct literals, which `#[non_exhaustive]` forbids.
const BUILT_BY_LITERAL: [&str; 2] = ["outcome", "cell"];

/// Records that only callers pass, and that were released as ignoring unknown fields.
const LENIENT: [&str; 1] = ["tool"];

pub fn files(contract: &Contract) -> Vec<File> {
    vec![
        File::new("host/contract/src/codes.rs", codes(contract)),
        File::new("host/contract/src/call/types.rs", types(contract)),
        File::new("host/contract/src/call/operations.rs", operations(contract)),
        File::new("host/sandbox/src/call/methods.rs", methods(contract)),
    ]
}

fn spell(ty: &Type) -> String {
    rust::spell(ty, "Bytes", &|named| named.name.to_upper_camel_case())
}

fn codes(contract: &Contract) -> String {
    let codes = each(contract.error_cases.iter().chain(&contract.other_codes), |code| {
        format!("{}{} = {:?},\n", doc(&code.doc), code.name.to_upper_camel_case(), code.name)
    });
    format!("//! The kinds of failure.\n\n{}", braced("codes!", &codes))
}

fn types(contract: &Contract) -> String {
    let of_kinds = |kinds: [Kind; 2]| contract.types().filter(move |one| kinds.contains(&one.kind));
    let enums = join(of_kinds([Kind::Enum, Kind::Variant]), "\n", enumeration);
    let records = join(of_kinds([Kind::Record, Kind::Getters]), "\n", |one| record(contract, one));
    let options = join(contract.of_kind(Kind::Options), "\n", |one| structure(contract, one, ""));
    format!(
        "//! The types of the WIT.\n\n\
         use serde::{{Deserialize, Serialize}};\n\n\
         use super::Bytes;\n\
         use crate::Error;\n\n\
         {enums}\n{}\n{}",
        braced("records!", &records),
        braced("options!", &options),
    )
}

fn enumeration(named: &Named) -> String {
    let is_plain = named.kind == Kind::Enum;
    let cases = each(named.members.iter().enumerate(), |(index, case)| {
        let default = when(is_plain && index == 0, "#[default]\n");
        let (name, payload) = (case.name.to_upper_camel_case(), when(!is_plain, "(String)"));
        format!("{}{default}{name}{payload},\n", doc(&case.doc))
    });
    format!(
        "{}#[derive(Debug, Clone, {}PartialEq, Eq, Serialize, Deserialize)]\n\
         #[serde(rename_all = \"kebab-case\")]\n{}",
        doc(&named.doc),
        when(is_plain, "Copy, Default, "),
        braced(&format!("pub enum {}", named.name.to_upper_camel_case()), &cases),
    )
}

fn record(contract: &Contract, named: &Named) -> String {
    let (name, grows) = (named.name.as_str(), named.kind == Kind::Getters);
    let is_strict = !contract.is_output(named) && !LENIENT.contains(&name);
    let attributes = [
        when(named.has_default(), "#[derive(Default)]\n"),
        when(grows && !BUILT_BY_LITERAL.contains(&name), "#[non_exhaustive]\n"),
        when(grows, "#[serde(default)]\n"),
        when(is_strict, "#[serde(deny_unknown_fields)]\n"),
    ];
    structure(contract, named, &attributes.concat())
}

fn structure(contract: &Contract, named: &Named, attributes: &str) -> String {
    let fields = each(&named.members, |field| {
        let default = when(contract.may_omit(named, field), "#[serde(default)]\n");
        format!("{}{default}{},\n", doc(&field.doc), declare(field))
    });
    format!("{}{attributes}{}", doc(&named.doc), braced(&named.name.to_upper_camel_case(), &fields))
}

fn declare(member: &Member) -> String {
    let ty = member.options().map_or_else(|| spell(&member.ty), |it| it.name.to_upper_camel_case());
    format!("{}: {ty}", member.name.to_snake_case())
}

fn operations(contract: &Contract) -> String {
    let interfaces = join(&contract.interfaces, "\n", |interface| {
        table(interface, &format!(" since {:?}", interface.since), |function| {
            let params = join(&function.params, ", ", |param| {
                let has_default = param.options().is_some() || matches!(param.ty, Type::Bool);
                format!("{}{}", when(has_default, "#[serde(default)] "), declare(param))
            });
            format!("{:?} {}", function.method(), signature(function, &params))
        })
    });
    format!(
        "//! Every operation of the WIT.\n\n\
         use super::{{Bytes, types::*}};\n\n\
         /// The version of the WIT package.\n\
         pub const WIT_VERSION: (u64, u64, u64) = {:?};\n\n{}",
        contract.version,
        braced("operations!", &interfaces),
    )
}

fn methods(contract: &Contract) -> String {
    let interfaces = join(&contract.interfaces, "\n", |interface| {
        table(interface, "", |function| signature(function, &join(&function.params, ", ", declare)))
    });
    format!(
        "//! Every operation of the WIT.\n\nuse runyard_contract::call::*;\n\n{}",
        braced("methods!", &interfaces)
    )
}

fn table(interface: &Interface, suffix: &str, row: impl Fn(&Function) -> String) -> String {
    let rows = join(&interface.functions, "\n", |function| doc(&function.doc) + &row(function));
    let head = format!("{}: {}{suffix}", interface.name, interface.name.to_upper_camel_case());
    doc(first_paragraph(&interface.doc)) + &braced(&head, &rows)
}

fn signature(function: &Function, params: &str) -> String {
    let (variant, name) = (rust::variant(function), rust::own_name(function));
    format!("{variant}\nfn {name}({params}) -> {};\n", spell(&function.output))
}
