//! The Node package's types and options, and what it shares with the JavaScript guest SDK.

use heck::{ToLowerCamelCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Function, Interface, Kind, Member, Named, Type},
    options::{Setting, Shape},
    text::{each, join, when},
};

pub fn files(contract: &Contract) -> Vec<File> {
    vec![
        File::new("host/node/src/contract.ts", types(contract)),
        File::new("host/node/src/schema.ts", schema(contract)),
        File::new("guest-sdk/js/interfaces.js", guest_interfaces(contract)),
    ]
}

pub fn option_files(settings: &[Setting]) -> Vec<File> {
    vec![File::new("host/node/src/sandbox-options.ts", sandbox_options(settings))]
}

pub fn option_name(setting: &Setting) -> String {
    setting.name.to_lower_camel_case()
}

fn spell(ty: &Type) -> String {
    match ty {
        Type::Unit => "void".into(),
        Type::Bool => "boolean".into(),
        Type::U32 | Type::U64 | Type::S32 | Type::S64 | Type::F64 => "number".into(),
        Type::String => "string".into(),
        Type::Bytes => "Uint8Array".into(),
        Type::Pair => "[string, string]".into(),
        Type::Error => "{ code: string; message: string }".into(),
        Type::List(item) => format!("Array<{}>", spell(item)),
        Type::Option(inner) => format!("{} | undefined", spell(inner)),
        Type::Named(named) => named.name.to_upper_camel_case(),
    }
}

fn comment(doc: &str) -> String {
    if !doc.contains('\n') {
        return format!("/** {doc} */\n");
    }
    let lines = each(doc.lines(), |line| format!(" *{}{line}\n", when(!line.is_empty(), " ")));
    format!("/**\n{lines} */\n")
}

fn indent(text: &str) -> String {
    textwrap::indent(text, "  ")
}

fn interface(doc: &str, name: &str, body: &str) -> String {
    format!("{}export interface {name} {{\n{}}}\n", comment(doc), indent(body))
}

fn field(member: &Member, is_optional: bool) -> String {
    let ty = match &member.ty {
        Type::Option(inner) if is_optional => inner,
        ty => ty,
    };
    format!("{}{}: {}", member.name.to_lower_camel_case(), when(is_optional, "?"), spell(ty))
}

fn declare(named: &Named) -> String {
    let (name, members) = (named.name.to_upper_camel_case(), &named.members);
    let cases = match named.kind {
        Kind::Enum => join(members, " |", |case| format!(" {:?}", case.name)),
        Kind::Variant => each(members, |case| {
            indent(&format!("\n{}| {{ {} }}", comment(&case.doc), field(case, false)))
        }),
        kind => {
            let fields = each(members, |member| {
                let is_optional = kind == Kind::Options || matches!(member.ty, Type::Option(_));
                format!("{}{};\n", comment(&member.doc), field(member, is_optional))
            });
            return interface(&named.doc, &name, &fields);
        }
    };
    format!("{}export type {name} ={cases};\n", comment(&named.doc))
}

fn method(function: &Function) -> String {
    let params = join(function.params.iter().enumerate(), ", ", |(index, param)| {
        let field = field(param, index >= function.first_optional());
        // A module cannot have a parameter of this name.
        if param.name == "arguments" { field.replacen("arguments", "args", 1) } else { field }
    });
    let (name, output) = (function.name.to_lower_camel_case(), spell(&function.output));
    format!("{}{name}({params}): {output};\n", comment(&function.doc))
}

fn types(contract: &Contract) -> String {
    let interfaces =
        each(&contract.interfaces, |Interface { name, doc, types, functions, .. }| {
            let own = interface(doc, &name.to_upper_camel_case(), &each(functions, method));
            format!("{}{own}\n", each(types, |named| declare(named) + "\n"))
        });
    let all = each(&contract.interfaces, |Interface { name, .. }| {
        format!("{name}: {};\n", name.to_upper_camel_case())
    });
    interfaces + &interface("Every interface, by its name.", "Contract", &all)
}

/// A type as the schema gives it.
fn shape(ty: &Type) -> String {
    let name = match ty {
        Type::Unit => "unit",
        Type::Bool => "bool",
        Type::U32 => "u32",
        Type::U64 => "u64",
        Type::S32 => "s32",
        Type::S64 => "s64",
        Type::F64 => "f64",
        Type::String => "string",
        Type::Bytes => "bytes",
        Type::Error => "error",
        Type::Named(named) => &named.name,
        Type::Pair => return r#"["tuple", "string", "string"]"#.into(),
        Type::List(item) => return format!(r#"["list", {}]"#, shape(item)),
        Type::Option(inner) => return format!(r#"["option", {}]"#, shape(inner)),
    };
    format!("{name:?}")
}

fn shapes(members: &[Member]) -> String {
    let pairs = join(members, ", ", |member| {
        format!("{:?}: {}", member.name.to_lower_camel_case(), shape(&member.ty))
    });
    format!("{{{pairs}}}")
}

fn schema(contract: &Contract) -> String {
    let types = each(contract.types(), |Named { interface, name, kind, members, .. }| {
        let kind = match kind {
            Kind::Enum => "enum",
            Kind::Variant => "variant",
            Kind::Record => "record",
            Kind::Options => "options",
            Kind::Getters => "getters",
        };
        let (class, fields) = (name.to_upper_camel_case(), shapes(members));
        format!(
            "  {name:?}: {{\"kind\": {kind:?}, \"interface\": {interface:?}, \
             \"name\": {class:?}, \"fields\": {fields}}},\n"
        )
    });
    let interfaces = each(&contract.interfaces, |interface| {
        let functions = each(&interface.functions, |Function { name, params, output, .. }| {
            let (name, params, result) =
                (name.to_lower_camel_case(), shapes(params), shape(output));
            format!("    {name}: {{\"params\": {params}, \"result\": {result}}},\n")
        });
        format!("  {}: {{\n{functions}  }},\n", interface.name)
    });
    let cases = join(&contract.error_cases, ", ", |case| format!("{:?}", case.name));
    format!(
        "/** The named types of the WIT. A generic type is `[name, ...arguments]`. */\n\
         export const types = {{\n{types}}};\n\n\
         /** The functions of each interface. */\n\
         export const interfaces = {{\n{interfaces}}};\n\n\
         /** The codes that have a case in `error`. The rest go in `other`. */\n\
         export const errorCases = [{cases}];\n"
    )
}

fn guest_interfaces(contract: &Contract) -> String {
    let raw = |name: &str| format!("raw{}", name.to_upper_camel_case());
    let imports = each(&contract.interfaces, |Interface { name, .. }| {
        format!("import * as {} from {:?};\n", raw(name), contract.import_name(name))
    });
    let exports = each(&contract.interfaces, |Interface { name, .. }| {
        format!("export const {name} = wrap({name:?}, {});\n", raw(name))
    });
    format!("{imports}import {{ wrap }} from \"./calls.js\";\n\n{exports}")
}

fn spell_option(shape: &Shape) -> String {
    match shape {
        Shape::Bool => "boolean".into(),
        Shape::Integer | Shape::Number => "number".into(),
        Shape::Text | Shape::Path => "string".into(),
        Shape::List(item) => format!("Array<{}>", spell_option(item)),
        Shape::Map(value) => format!("Record<string, {}>", spell_option(value)),
        Shape::Choice(choice) if choice.name == "Interface" => "keyof Contract".into(),
        Shape::Choice(choice) => choice.name.clone(),
        // The package renames only the options' own keys.
        Shape::Object { fields, .. } => {
            let fields = join(fields, "; ", |field| {
                let optional = when(!field.is_required, "?");
                format!("{}{optional}: {}", field.name, spell_option(&field.shape))
            });
            format!("{{ {fields} }}")
        }
    }
}

fn sandbox_options(settings: &[Setting]) -> String {
    let choices = Setting::choices(settings).into_iter().filter(|one| one.name != "Interface");
    let choices = each(choices, |choice| {
        let cases = join(&choice.cases, " | ", |case| format!("{case:?}"));
        format!("{}export type {} = {cases};\n\n", comment(&choice.doc), choice.name)
    });
    let fields = each(settings, |one| {
        format!("{}{}?: {};\n", comment(&one.doc), option_name(one), spell_option(&one.shape))
    });
    let doc = "What a sandbox is opened with. For every limit, 0 means none.";
    format!(
        "import type {{ Contract }} from \"./contract.js\";\n\n{choices}{}",
        interface(doc, "SandboxOptions", &fields)
    )
}
