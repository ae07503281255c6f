//! The modules of the Python guest SDK, over what componentize-py generates.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Function, Interface, Kind, Member, Named, Type},
    python::syntax::{block, docstring, documented, empty_default},
    text::{each, join, when},
};

const FOLDER: &str = "guest-sdk/python/runyard_guest";

pub fn files(contract: &Contract) -> Vec<File> {
    let modules = contract.interfaces.iter().map(|interface| {
        File::new(
            format!("{FOLDER}/{}.py", interface.name),
            Module { contract, interface }.source(),
        )
    });
    modules.chain([File::new(format!("{FOLDER}/__init__.py"), package(contract))]).collect()
}

fn package(contract: &Contract) -> String {
    let mut names: Vec<_> = contract.interfaces.iter().map(|one| one.name.as_str()).collect();
    names.sort_unstable();
    let doc = "Write Runyard agents in Python.\n\nEach module is an interface of the WIT. Options \
        are keyword arguments, results are dataclasses, and a failed call raises `Error`.";
    format!(
        "{}\nfrom . import {}\nfrom ._calls import Error, agent\n\n\
         __all__ = [\"Error\", \"agent\", {}]\n",
        docstring(doc),
        names.join(", "),
        join(&names, ", ", |name| format!("{name:?}")),
    )
}

struct Module<'a> {
    contract: &'a Contract,
    interface: &'a Interface,
}

impl Module<'_> {
    fn source(&self) -> String {
        let Interface { name, doc, types, functions, .. } = self.interface;
        // Unused imports go when the file is formatted.
        let others = each(&self.contract.interfaces, |other| {
            format!("from . import {0} as _{0}\n", other.name)
        });
        format!(
            "{}import builtins\n\
             from dataclasses import dataclass, field\n\
             from wit_world.imports import {name} as _raw\n\
             from wit_world.imports import types as _types\n\
             {others}from ._calls import configured, raising, unpack\n\
             from ._checks import S32, S64, U32, U64, checked\n{}{}",
            docstring(doc),
            each(types, |named| self.declare(named)),
            each(functions, |function| self.define(function)),
        )
    }

    fn spell(&self, ty: &Type) -> String {
        match ty {
            Type::Unit => "None".into(),
            Type::Bool => "bool".into(),
            Type::U32 => "U32".into(),
            Type::U64 => "U64".into(),
            Type::S32 => "S32".into(),
            Type::S64 => "S64".into(),
            Type::F64 => "float".into(),
            Type::String => "str".into(),
            Type::Bytes => "bytes".into(),
            Type::Pair => "tuple[str, str]".into(),
            Type::Error => "_types.Error".into(),
            Type::List(item) => {
                let is_hidden = self.interface.functions.iter().any(|one| one.name == "list");
                format!("{}list[{}]", when(is_hidden, "builtins."), self.spell(item))
            }
            Type::Option(inner) => format!("{} | None", self.spell(inner)),
            Type::Named(named) => {
                let module = format!("_{}.", named.interface);
                let module = when(named.interface != self.interface.name, &module);
                let raw = when(named.kind != Kind::Getters, "_raw.");
                format!("{module}{raw}{}", named.name.to_upper_camel_case())
            }
        }
    }

    fn annotated(&self, member: &Member) -> String {
        format!("{}: {}", member.name.to_snake_case(), self.spell(&member.ty))
    }

    fn with_default(&self, field: &Member) -> String {
        let default = match &field.ty {
            Type::Named(named) => {
                let first = named.members[0].name.to_shouty_snake_case();
                format!("{}.{first}", self.spell(&field.ty))
            }
            other => empty_default(other).into(),
        };
        format!("{} = {default}", self.annotated(field))
    }

    fn declare(&self, named: &Named) -> String {
        let (name, members) = (named.name.to_upper_camel_case(), &named.members);
        let is_required = |field: &Member| {
            !self.contract.may_omit(named, field) && !matches!(field.ty, Type::Option(_))
        };
        let optional = &members[members.iter().rposition(is_required).map_or(0, |last| last + 1)..];
        match named.kind {
            Kind::Options => String::new(),
            Kind::Getters => {
                let fields = each(members, |field| match field.since > named.since {
                    true => documented(&self.with_default(field), &field.doc),
                    false => documented(&self.annotated(field), &field.doc),
                });
                block(&format!("@dataclass(frozen=True)\nclass {name}"), &named.doc, &fields)
            }
            Kind::Record if self.contract.is_input(named) && !optional.is_empty() => {
                let fields = each(optional, |field| self.with_default(field) + "\n");
                block(&format!("@dataclass\nclass {name}(_raw.{name})"), &named.doc, &fields)
            }
            Kind::Record | Kind::Enum => format!("{name} = _raw.{name}\n"),
            Kind::Variant => {
                let cases = each(members, |case| {
                    format!("{0} = _raw.{name}_{0}\n", case.name.to_upper_camel_case())
                });
                format!("{name} = _raw.{name}\n{cases}")
            }
        }
    }

    fn define(&self, function: &Function) -> String {
        let (name, mut doc) = (function.name.to_snake_case(), function.doc.clone());
        let (mut params, mut contexts) = (Vec::new(), String::from("raising()"));
        for (index, param) in function.params.iter().enumerate() {
            let Some(options) = param.options() else {
                let is_optional = index >= function.first_optional();
                params.push(if is_optional {
                    self.with_default(param)
                } else {
                    self.annotated(param)
                });
                continue;
            };
            params.push("*".into());
            let mut given = String::new();
            for option in &options.members {
                let keyword = option.name.to_snake_case();
                params.push(format!("{} | None = None", self.annotated(option)));
                doc += &format!("\n\n`{keyword}`: {}", option.doc);
                given += &format!(", {keyword}={keyword}");
            }
            let resource = options.name.to_upper_camel_case();
            contexts += &format!(", configured(_raw.{resource}(){given}) as options");
        }
        let arguments = join(&function.params, ", ", |param| param.name.to_snake_case());
        let (call, output) = (format!("_raw.{name}({arguments})"), &function.output);
        let body = match output {
            Type::Unit => call,
            _ if !output.wraps(Kind::Getters) => format!("return {call}"),
            Type::Option(_) => format!("found = {call}; return {}", self.unpack(output, "found")),
            _ => format!("return {}", self.unpack(output, &call)),
        };
        let checked = when(!params.is_empty(), "@checked\n");
        let head = format!("{checked}def {name}({}) -> {}", params.join(", "), self.spell(output));
        block(&head, &doc, &format!("with {contexts}:\n    {body}\n"))
    }

    fn unpack(&self, ty: &Type, value: &str) -> String {
        match ty {
            Type::Option(inner) => {
                format!("None if {value} is None else {}", self.unpack(inner, value))
            }
            Type::List(item) => format!("[{} for each in {value}]", self.unpack(item, "each")),
            _ => format!("unpack({}, {value})", self.spell(ty)),
        }
    }
}
