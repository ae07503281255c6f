//! The Rust guest SDK, and the test guests' way of calling it by a method's name.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Function, Interface, Kind, Member, Named, Type},
    rust::{self, doc},
    text::{braced, each, first_paragraph, indent, join, when},
};

pub const BASE64: &str = "#[serde(with = \"crate::encoding::base64\")]\n";

pub fn files(contract: &Contract) -> Vec<File> {
    let modules = join(&contract.interfaces, "\n", module);
    let interfaces = format!(
        "//! The WIT's interfaces. Each re-exports its bindings, and shadows what involves a \
         resource.\n\n{modules}"
    );
    vec![
        File::new("guest-sdk/rust/src/interfaces.rs", interfaces),
        File::new("guest-sdk/rust/src/encoding/tables.rs", encoding(contract)),
        File::new("tests/guests/src/calls.rs", calls_by_name(contract)),
    ]
}

fn encoding(contract: &Contract) -> String {
    let (mut on_types, mut on_members) = (String::new(), String::new());
    for named in contract.types().filter(|named| !named.is_resource()) {
        let key = format!("{}/{}", contract.import_name(&named.interface), named.name);
        let attributes = [
            when(named.has_default(), "#[derive(Default)] "),
            when(named.kind != Kind::Record, "#[serde(rename_all = \"kebab-case\")]"),
        ];
        if !attributes.concat().is_empty() {
            on_types += &format!("{key:?}: [{}],\n", attributes.concat().trim_end());
        }
        for (index, member) in named.members.iter().enumerate() {
            let has_default =
                contract.may_omit(named, member) || matches!(member.ty, Type::Option(_));
            let attribute = match named.kind {
                Kind::Enum if index == 0 => "#[default]".into(),
                _ if member.ty.wraps_bytes() => {
                    when(has_default, "#[serde(default)] ").to_owned() + BASE64.trim_end()
                }
                _ if contract.may_omit(named, member) => "#[serde(default)]".into(),
                _ => continue,
            };
            on_members += &format!("\"{key}.{}\": [{attribute}],\n", member.name);
        }
    }
    let types = contract.import_name("types");
    let own_errors = format!(
        "\"{types}/error\": crate::encoding::Error,\n\
         \"{types}/other-error\": crate::encoding::OtherError,\n"
    );
    let sections = [
        ("with:", own_errors),
        ("additional_type_attributes:", on_types),
        ("additional_member_attributes:", on_members),
    ];
    let settings = format!(
        "$($options)*\n\
         additional_derives: [Clone, PartialEq, serde::Serialize, serde::Deserialize],\n{}",
        each(sections, |(head, body)| format!("{},\n", braced(head, &body).trim_end()))
    );
    let expansion = format!("wit_bindgen::generate!({});\n", braced("", &settings).trim());
    let rule = format!("($($options:tt)*) => {{\n{}}};\n", indent(&expansion));
    let cases = each(&contract.error_cases, |case| {
        format!("{}{} = {:?},\n", doc(&case.doc), case.name.to_upper_camel_case(), case.name)
    });
    format!(
        "//! The cases of `error`, and the attributes that give the bindings the call encoding.\n\n\
         use serde::{{Deserialize, Serialize}};\n\n\
         use super::OtherError;\n\n{}\n\
         /// `wit_bindgen::generate!` with these options and serde's traits.\n{}",
        braced("cases!", &cases),
        braced("macro_rules! generate_bindings", &rule),
    )
}

fn owned(ty: &Type, interface: &str) -> String {
    let spelled = rust::spell(ty, "Vec<u8>", &|named| match named.interface == interface {
        true => named.name.to_upper_camel_case(),
        false => format!("crate::{}", rust::path(named)),
    });
    if matches!(ty.innermost(), Type::Error) {
        spelled.replace("Error", "crate::Error")
    } else {
        spelled
    }
}

/// Whether wit-bindgen takes an argument of this type by reference.
fn is_lent(ty: &Type) -> bool {
    match ty {
        Type::String | Type::Bytes | Type::Pair | Type::Error | Type::List(_) => true,
        Type::Option(inner) => is_lent(inner),
        Type::Named(named) => named.members.iter().any(|member| is_lent(&member.ty)),
        _ => false,
    }
}

/// A parameter's type in wit-bindgen's bindings.
fn lent(ty: &Type, interface: &str) -> String {
    match ty {
        Type::String => "&str".into(),
        Type::Bytes => "&[u8]".into(),
        Type::List(item) => format!("&[{}]", owned(item, interface)),
        Type::Option(inner) => format!("Option<{}>", lent(inner, interface)),
        _ => format!("{}{}", when(is_lent(ty), "&"), owned(ty, interface)),
    }
}

/// An owned value as an argument of the type [`lent`].
fn lend(ty: &Type, value: &str) -> String {
    match ty {
        _ if !is_lent(ty) => value.into(),
        Type::Option(inner) if matches!(**inner, Type::Named(_)) => format!("{value}.as_ref()"),
        Type::Option(_) => format!("{value}.as_deref()"),
        _ => format!("&{value}"),
    }
}

/// Names of packages are mostly literals, so those functions take any collection of text.
fn takes_any_strings(function: &Function, param: &Member) -> bool {
    function.interface == "packages"
        && matches!(&param.ty, Type::List(item) if matches!(**item, Type::String))
}

fn is_shadowed(function: &Function) -> bool {
    function.options().is_some()
        || function.output.wraps(Kind::Getters)
        || function.params.iter().any(|param| takes_any_strings(function, param))
}

fn module(interface: &Interface) -> String {
    let (name, summary) = (&interface.name, doc(first_paragraph(&interface.doc)));
    let resources = interface.types.iter().filter(|named| named.is_resource());
    let functions = interface.functions.iter().filter(|function| is_shadowed(function));
    let items: Vec<_> =
        resources.map(|named| resource(named)).chain(functions.map(shadow)).collect();
    if items.is_empty() {
        return format!("{summary}pub use crate::bindings::runyard::sandbox::{name};\n");
    }
    let body = format!(
        "pub use self::raw::*;\n\
         use crate::{{Result, bindings::runyard::sandbox::{name} as raw}};\n\n{}",
        items.join("\n")
    );
    summary + &braced(&format!("pub mod {name}"), &body)
}

fn resource(named: &Named) -> String {
    let has_setters = named.kind == Kind::Options;
    let fields = each(&named.members, |member| {
        let (field, ty) = (member.name.to_snake_case(), owned(&member.ty, &named.interface));
        let setter = format!(" => set_{field}{}", when(is_lent(&member.ty), "[&]"));
        let codec = when(member.ty.wraps_bytes(), BASE64);
        format!("{}{codec}{field}: {ty}{},\n", doc(&member.doc), when(has_setters, &setter))
    });
    let body = doc(&named.doc) + &braced(&named.name.to_upper_camel_case(), &fields);
    braced(if has_setters { "options!" } else { "result!" }, &body)
}

fn shadow(function: &Function) -> String {
    let interface = &function.interface;
    let (mut params, mut arguments) = (Vec::new(), Vec::new());
    for param in &function.params {
        let name = param.name.to_snake_case();
        let (ty, argument) = if let Some(options) = param.options() {
            (options.name.to_upper_camel_case(), "options.resource().as_ref()".into())
        } else if takes_any_strings(function, param) {
            let ty = "impl IntoIterator<Item: Into<String>>";
            (ty.into(), format!("&crate::convenience::strings({name})"))
        } else if param.ty.is(Kind::Variant) {
            (owned(&param.ty, interface), format!("&{name}"))
        } else {
            (lent(&param.ty, interface), name.clone())
        };
        params.push(format!("{name}: {ty}"));
        arguments.push(argument);
    }
    let (name, output) = (rust::bound_name(function), &function.output);
    let read = match output.wraps(Kind::Getters) {
        true => format!(".map({})", reader(output, interface)),
        false => String::new(),
    };
    format!(
        "{}pub fn {name}({}) -> Result<{}> {{ raw::{name}({}){read} }}\n",
        doc(&function.doc),
        params.join(", "),
        owned(output, interface),
        arguments.join(", "),
    )
}

/// A function that reads the getters of each resource in a value.
fn reader(ty: &Type, interface: &str) -> String {
    match ty {
        Type::Option(inner) => format!("|found| found.map({})", reader(inner, interface)),
        Type::List(item) => {
            format!("|all| all.into_iter().map({}).collect()", reader(item, interface))
        }
        _ => format!("{}::read", owned(ty, interface)),
    }
}

fn calls_by_name(contract: &Contract) -> String {
    let arms = each(contract.functions(), |function| {
        let arguments = join(&function.params, ", ", |param| {
            let name = param.name.to_snake_case();
            let ty = rust::spell(&param.ty, "Vec<u8>", &rust::path);
            let value = match param.ty {
                _ if param.options().is_some() => return format!("params.or_default({name:?})?"),
                Type::Bool => format!("params.or_default({name:?})?"),
                _ if param.ty.wraps_bytes() => format!("params.get::<Bytes<{ty}>>({name:?})?.0"),
                _ => format!("params.get::<{ty}>({name:?})?"),
            };
            let is_taken = takes_any_strings(function, param)
                || param.ty.is(Kind::Variant) && is_shadowed(function);
            if is_taken { value } else { lend(&param.ty, &value) }
        });
        format!(
            "{:?} => reply({}::{}({arguments}){}),\n",
            function.method(),
            function.interface,
            rust::bound_name(function),
            when(function.output.wraps_bytes(), ".map(Bytes)"),
        )
    });
    format!(
        "//! Every function of the SDK, by its method's name.\n\n\
         use runyard_guest::*;\n\n\
         use crate::{{Bytes, Params, reply}};\n\n\
         pub fn call(method: &str, params: &Params) -> Result<serde_json::Value> {{\n\
         match method {{\n{arms}\
         _ => Err(Error::InvalidInput(format!(\"there is no method `{{method}}`\"))),\n}}}}\n"
    )
}
