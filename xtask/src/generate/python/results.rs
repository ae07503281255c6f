//! A dataclass for each record and result, and the functions that read and write it.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    spelling::{Value, own_type},
    syntax::{block, documented, empty_default, literal},
};
use crate::generate::{
    contract::{Contract, Kind, Member, Named, Type},
    text::{each, join},
};

const HEADER: &str = r#""""What calls take and return. Times are in seconds, and points in time count from 1970."""
import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias
from . import _values
from ._errors import Error, error
from ._info import Info
from ._values import Found, Output, Text
from ._wire import data, milliseconds, spell, spell_all, unspell, variables
"#;

/// These need the generated classes, so they cannot be in `_values.py`.
const FOOTER: &str = r#"
def read_hits(fields: dict[str, Any]) -> Found[Hit]:
    return Found(map(read_hit, fields["hits"]), fields["cut"])
def snapshot_id(snapshot: Snapshot | str) -> str:
    return snapshot.id if isinstance(snapshot, Snapshot) else snapshot
"#;

pub fn classes(contract: &Contract) -> impl Iterator<Item = &Named> {
    let has_fields = |named: &&Named| matches!(named.kind, Kind::Record | Kind::Getters);
    contract.types().filter(has_fields).filter(|named| own_type(named).is_none())
}

pub fn module(contract: &Contract) -> String {
    let mut exported: Vec<_> = ["Found", "Info", "Output", "Text"].map(String::from).into();
    exported.extend(classes(contract).map(|named| named.name.to_upper_camel_case()));
    exported.sort();
    let enums = each(contract.of_kind(Kind::Enum), |named| {
        let cases = literal(named.members.iter().map(|case| &case.name));
        documented(
            &format!("{}: TypeAlias = {cases}", named.name.to_upper_camel_case()),
            &named.doc,
        )
    });
    let readers = classes(contract).filter(|named| contract.is_output(named));
    format!(
        "{HEADER}__all__ = {exported:?}\n\n{enums}{}{}{}{FOOTER}",
        each(classes(contract), |named| class(contract, named)),
        each(readers, |named| reader(contract, named)),
        each(classes(contract).filter(|named| contract.is_input(named)), writer),
    )
}

fn class(contract: &Contract, named: &Named) -> String {
    let is_input = contract.is_input(named);
    // A program that builds a result by the arguments of an earlier version goes on working.
    let has_default = |field: &Member| {
        field.since > named.since
            || contract.may_omit(named, field)
            || is_input && matches!(field.ty, Type::Option(_))
    };
    let required = named.members.iter().rposition(|field| !has_default(field));
    let fields = each(named.members.iter().enumerate(), |(index, field)| {
        let value = Value::of(&named.name, field);
        let default = match &field.ty {
            _ if Some(index) <= required => String::new(),
            Type::Named(choice) => format!(" = {:?}", choice.members[0].name),
            Type::List(_) if is_input => " = ()".into(),
            ty => format!(" = {}", empty_default(ty)),
        };
        let annotation = value.got(if is_input { "Sequence" } else { "list" });
        documented(&format!("{}: {annotation}{default}", value.name()), &in_seconds(&field.doc))
    });
    let head = format!("@dataclass(frozen=True)\nclass {}", named.name.to_upper_camel_case());
    block(&head, &named.doc, &fields)
}

pub fn in_seconds(doc: &str) -> String {
    doc.replace("milliseconds", "seconds")
}

fn reader(contract: &Contract, named: &Named) -> String {
    let arguments = join(&named.members, ", ", |field| {
        let value = Value::of(&named.name, field);
        let decoded = value.decode(&format!("fields[{:?}]", value.key));
        match field.ty {
            // Its default is a tuple, which a list would not equal.
            Type::List(_) if contract.is_input(named) => format!("tuple({decoded})"),
            _ => decoded,
        }
    });
    let (name, class) = (named.name.to_snake_case(), named.name.to_upper_camel_case());
    format!(
        "def read_{name}(fields: dict[str, Any]) -> {class}:\n    return {class}({arguments})\n"
    )
}

fn writer(named: &Named) -> String {
    let fields = join(&named.members, ", ", |field| {
        let value = Value::of(&named.name, field);
        format!("{:?}: {}", value.key, value.encode(&format!("given.{}", value.name())))
    });
    let (name, class) = (named.name.to_snake_case(), named.name.to_upper_camel_case());
    format!("def write_{name}(given: {class}) -> dict[str, Any]:\n    return {{{fields}}}\n")
}

/// Imports all that the other generated modules may need from this one.
pub fn imports(contract: &Contract) -> String {
    let names = each(classes(contract).chain(contract.of_kind(Kind::Enum)), |named| {
        let name = named.name.to_snake_case();
        format!("{}, read_{name}, write_{name}, ", named.name.to_upper_camel_case())
    });
    format!("from ._results import {names}Found, Output, Text, read_hits, snapshot_id\n")
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path, process::Command};

    use crate::generate::wit;

    const PROGRAM: &str = "
from runyard._results import Outcome
old = Outcome('out', 'err', 3, False, False, 0, None, [], 0.5)
assert (old.exit_code, old.duration) == (3, 0.5)
assert (old.added_count, old.added_names, old.added) == (0, [], 0)
";

    #[test]
    fn a_result_built_by_the_released_arguments_survives_new_fields() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let folder = tempfile::tempdir().unwrap();
        let mut copy = Command::new("cp");
        copy.arg("-r")
            .args([root.join("wit"), root.join("host/python/runyard")])
            .arg(folder.path());
        assert!(copy.status().unwrap().success());

        // They go first, where a field without a default would do most harm.
        let getters = [
            "added-count: func() -> u64",
            "added-names: func() -> list<string>",
            "added-ms: func() -> u64",
        ];
        let getters = getters.map(|getter| format!("@since(version = 99.0.0) {getter};"));
        let edit = |name: &str, old: &str, new: &str| {
            let path = folder.path().join("wit").join(name);
            fs::write(&path, fs::read_to_string(&path).unwrap().replacen(old, new, 1)).unwrap();
        };
        edit(
            "process.wit",
            "resource outcome {",
            &format!("resource outcome {{{}", getters.concat()),
        );
        edit("world.wit", "runyard:sandbox@", "runyard:sandbox@99");

        let contract = wit::read(&folder.path().join("wit")).unwrap();
        fs::write(folder.path().join("runyard/_results.py"), super::module(&contract)).unwrap();
        let mut python = Command::new("python3");
        assert!(python.args(["-c", PROGRAM]).current_dir(&folder).status().unwrap().success());
    }
}
