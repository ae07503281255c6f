//! A class for each interface, whose methods serve both `Sandbox` and `AsyncSandbox`.
//!
//! By rule a method takes its function's parameters, and then its trailing booleans and its options
//! as keywords. `process` has no class: a function that takes a `handle` first is a method of a
//! process, and any other is a method of the sandbox.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    keywords, released,
    results::{self, in_seconds},
    spelling::{Value, unless_none},
    syntax::block,
};
use crate::generate::{
    contract::{Contract, Function, Interface, Member, Type},
    text::{each, first_paragraph, indent, join, when},
};

const HEADER: &str = r#""""The interfaces of the WIT."""
from __future__ import annotations
import builtins
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any
from . import _call_keywords, _values
from ._errors import Error, error
from ._files import FileShortcuts
from ._link import L, Linked, operation
from ._wire import AnyPath, Data, data, keywords, milliseconds, spell, spell_all, unspell, variables
"#;

pub fn module(contract: &Contract) -> String {
    let with_class = || contract.interfaces.iter().filter(|one| one.name != "process");
    let classes = each(with_class(), |Interface { name, doc, functions, .. }| {
        let base = if name == "files" { "FileShortcuts" } else { "Linked" };
        let head = format!("class {}({base}[L])", name.to_upper_camel_case());
        block(&head, first_paragraph(doc), &each(functions, method))
    });
    let of_process = || contract.functions().filter(|function| function.interface == "process");
    let process = block(
        "class ProcessCalls(Linked[L])",
        "The functions of `process` that concern one process.",
        &format!("_handle: int\n{}", each(of_process().filter(|it| takes_handle(it)), method)),
    );
    let attribute = |form: fn(&str, &str) -> String| {
        each(with_class(), |one| form(&one.name, &one.name.to_upper_camel_case()))
    };
    let members = format!(
        "{}{}def _attach_interfaces(self) -> None:\n{}",
        attribute(|name, class| format!("{name}: {class}[L]\n")),
        each(of_process().filter(|function| !takes_handle(function)), method),
        indent(&attribute(|name, class| format!("self.{name} = {class}(self._link)\n"))),
    );
    format!(
        "{HEADER}{}if TYPE_CHECKING:\n    from typing_extensions import Unpack\n{classes}{process}{}",
        results::imports(contract),
        block("class SandboxCalls(Linked[L])", "What a sandbox has from the WIT.", &members),
    )
}

fn takes_handle(function: &Function) -> bool {
    function.interface == "process" && function.params.first().is_some_and(|it| it.name == "handle")
}

/// A parameter of a method.
struct Param<'a> {
    name: String,
    default: Option<String>,
    /// Whether it gathers the positional arguments.
    is_variadic: bool,
    is_keyword: bool,
    is_option: bool,
    doc: &'a str,
    value: Value<'a>,
}

impl<'a> Param<'a> {
    fn new(owner: &str, member: &'a Member, default: Option<&str>) -> Self {
        let value = Value::of(owner, member);
        Self {
            name: value.name().into(),
            default: default.map(Into::into),
            is_variadic: false,
            is_keyword: false,
            is_option: false,
            doc: &member.doc,
            value,
        }
    }

    /// Whether `None` is allowed though the WIT has no `option` there.
    fn may_be_unset(&self) -> bool {
        self.default.as_deref() == Some("None") && !matches!(self.value.ty, Type::Option(_))
    }

    fn declare(&self) -> String {
        match self.value.ty {
            Type::List(item) if self.is_variadic => {
                format!("*{}: {}", self.name, self.value.part(item).given())
            }
            _ => format!(
                "{}: {}{}{}",
                self.name,
                self.value.given(),
                when(self.may_be_unset(), " | None"),
                each(&self.default, |default| format!(" = {default}")),
            ),
        }
    }

    fn encode(&self) -> String {
        let encoded = self.value.encode(&self.name);
        match self.value.ty.named().is_some() {
            _ if self.may_be_unset() => unless_none(&self.name, encoded),
            // An empty list of records is not sent, since a model's server may refuse one.
            true if self.is_option && self.default.as_deref() == Some("()") => encoded + " or None",
            _ => encoded,
        }
    }
}

/// The parameters by rule, and for each whether it is an option that came after the release.
fn regular(function: &Function) -> Vec<(Param<'_>, bool)> {
    let mut params = Vec::new();
    let mut is_keyword = false;
    let own = function.params.iter().enumerate().skip(takes_handle(function).into());
    for (index, member) in own {
        if let Some(options) = member.options() {
            params.extend(options.members.iter().map(|option| {
                let param = Param::new(&options.name, option, Some("None"));
                (
                    Param { is_keyword: true, is_option: true, ..param },
                    option.since > released::VERSION,
                )
            }));
            continue;
        }
        let default = match member.ty {
            _ if index < function.first_optional() => None,
            Type::Bool => Some("False"),
            _ => Some("None"),
        };
        is_keyword |= default == Some("False");
        params
            .push((Param { is_keyword, ..Param::new(&function.method(), member, default) }, false));
    }
    params
}

/// A method's name and parameters, and whether it takes its options as `**options`.
fn signature(function: &Function) -> (String, Vec<Param<'_>>, bool) {
    let mut rest = regular(function);
    let listed = released::SIGNATURES.iter().find(|(method, _)| *method == function.method());
    let Some((name, listed)) = listed.and_then(|(_, text)| text.strip_suffix(')')?.split_once('('))
    else {
        return (function.name.to_snake_case(), rest.into_iter().map(|it| it.0).collect(), false);
    };
    let (mut params, mut is_keyword) = (Vec::new(), false);
    for entry in listed.split(", ") {
        if entry == "**options" {
            return (name.into(), params, true);
        }
        let is_variadic = entry.starts_with('*');
        if entry != "*" {
            let (names, default) =
                entry.split_once('=').map_or((entry, None), |it| (it.0, Some(it.1)));
            let names = names.trim_start_matches('*');
            let (name, source) = names.split_once(':').unwrap_or((names, names));
            let index = rest.iter().position(|(param, _)| param.name == source);
            let (param, _) = rest.remove(index.expect("the WIT keeps every released parameter"));
            let (name, default) = (name.into(), default.map(Into::into));
            params.push(Param { name, default, is_variadic, is_keyword, ..param });
        }
        is_keyword |= is_variadic;
    }
    params.extend(rest.into_iter().filter(|(_, is_later)| *is_later).map(|it| it.0));
    (name.into(), params, false)
}

fn method(function: &Function) -> String {
    if released::HAND_WRITTEN.contains(&function.method().as_str()) {
        return String::new();
    }
    let (name, params, gathers_options) = signature(function);
    let (options, plain): (Vec<_>, Vec<_>) = params.iter().partition(|param| param.is_option);

    let mut declared = vec!["self".to_owned()];
    for param in &params {
        if param.is_keyword && !declared.iter().any(|earlier| earlier.starts_with('*')) {
            declared.push("*".into());
        }
        declared.push(param.declare());
    }
    let mut sent =
        format!("{:?}{}", function.method(), when(takes_handle(function), ", handle=self._handle"));
    sent += &each(plain, |param| format!(", {}={}", param.value.key, param.encode()));
    let mut body = String::new();
    if let Some(resource) = function.options() {
        sent += ", options=given";
        body = if gathers_options {
            let (class, table) =
                (resource.name.to_upper_camel_case(), keywords::table_name(resource));
            declared.push(format!("**options: Unpack[_call_keywords.{class}]"));
            format!("given = keywords(_call_keywords.{class}, options, _call_keywords.{table})\n")
        } else {
            let pairs = join(&options, ", ", |it| format!("{:?}: {}", it.value.key, it.encode()));
            format!("given = {{{pairs}}}\n")
        };
    }

    let (call, result) = (format!("await self._link.call({sent})"), Value::result(function));
    let (annotation, decoded) = (result.got("builtins.list"), result.decode("reply"));
    body += &match function.output {
        Type::Unit => format!("{call}\n"),
        _ if decoded == "reply" => format!("reply: {annotation} = {call}\nreturn reply\n"),
        _ => format!("reply = {call}\nreturn {decoded}\n"),
    };
    let notes = each(options, |option| format!("\n\n`{}`: {}", option.name, option.doc));
    let head = format!("@operation\nasync def {name}({}) -> {annotation}", declared.join(", "));
    block(&head, &in_seconds(&(function.doc.clone() + &notes)), &body)
}
