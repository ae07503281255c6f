//! The exports of the provider, which answers a guest under the stock wasmtime CLI.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Interface, Kind, Named, Type},
    guest_rust::BASE64,
    rust,
    text::{braced, each, indent, join, when},
};

pub fn files(contract: &Contract) -> Vec<File> {
    let names = || contract.interfaces.iter().map(|interface| interface.name.as_str());
    let exports = each(["types"].into_iter().chain(names()), |name| {
        format!("export {};\n", contract.import_name(name))
    });
    let world = format!("package runyard:provider;\n\n{}", braced("world provider", &exports));
    let settings = format!("path: \"../../wit\",\ninline: \"\n{}\",\n", indent(&world));
    let tables = [
        braced("pub mod bindings", &braced("generate_bindings!", &settings)),
        braced("operations!", &join(&contract.interfaces, "\n", operations)),
        braced("options!", &join(contract.of_kind(Kind::Options), "\n", options)),
        braced("results!", &join(contract.of_kind(Kind::Getters), "\n", result)),
    ];
    let text = format!(
        "//! Every function and resource of the WIT.\n\n\
         use self::bindings::exports::runyard::sandbox::{{{}}};\n\
         use crate::{{encoding::Error, forward::Options}};\n\n{}",
        join(names(), ", ", Into::into),
        tables.join("\n"),
    );
    vec![File::new("guest-sdk/provider/src/exports.rs", text)]
}

fn spell(ty: &Type) -> String {
    rust::spell(ty, "Vec<u8>", &|named| {
        rust::path(named) + when(named.kind == Kind::Options, "Borrow<'_>")
    })
}

fn with_codec(ty: &Type) -> String {
    spell(ty) + when(ty.wraps_bytes(), " as base64")
}

fn operations(interface: &Interface) -> String {
    let resources = join(interface.types.iter().filter(|one| one.is_resource()), ", ", |named| {
        let name = named.name.to_upper_camel_case();
        match named.kind {
            Kind::Options => format!("{name} = Options"),
            _ => format!("{name} = {name}Fields"),
        }
    });
    let rows = each(&interface.functions, |function| {
        let params = join(&function.params, ", ", |param| {
            format!("{}: {}", param.name.to_snake_case(), with_codec(&param.ty))
        });
        format!("{}({params}) -> {};\n", rust::bound_name(function), with_codec(&function.output))
    });
    let states = format!(" [{resources}]");
    braced(&format!("{}{}", interface.name, when(!resources.is_empty(), &states)), &rows)
}

fn options(named: &Named) -> String {
    let rows = each(&named.members, |option| {
        format!("set_{}({});\n", option.name.to_snake_case(), with_codec(&option.ty))
    });
    let name = named.name.to_upper_camel_case();
    braced(&format!("{}::Guest{name}, {name}Borrow", named.interface), &rows)
}

fn result(named: &Named) -> String {
    let rows = each(&named.members, |field| {
        let codec = when(field.ty.wraps_bytes(), BASE64);
        format!("{codec}{}: {},\n", field.name.to_snake_case(), spell(&field.ty))
    });
    let name = named.name.to_upper_camel_case();
    braced(&format!("{}::Guest{name}, {name}, {name}Fields", named.interface), &rows)
}
