//! The imports of a guest, as `runyard-wasm` provides them.

use heck::{ToSnakeCase, ToUpperCamelCase};

use super::{
    File,
    contract::{Contract, Interface, Kind, Named, Type},
    rust,
    text::{braced, each, indent, join, when},
};

pub fn files(contract: &Contract) -> Vec<File> {
    let resources = each(contract.types().filter(|named| named.is_resource()), |named| {
        let (Named { interface, name, .. }, own) = (named, named.name.to_upper_camel_case());
        format!("\"runyard:sandbox/{interface}.{name}\": runyard_sandbox::call::{own},\n")
    });
    let settings = format!(
        "path: \"wit\",\n\
         world: \"agent\",\n\
         imports: {{ default: async | trappable }},\n\
         exports: {{ default: async }},\n{},\n",
        braced("with:", &resources).trim_end(),
    );
    let values = || contract.types().filter(|named| !named.is_resource());
    let error_cases = each(&contract.error_cases, |case| case.name.to_upper_camel_case() + "\n");
    let tables = [
        braced("operations!", &join(&contract.interfaces, "\n", operations)),
        braced("options!", &join(contract.of_kind(Kind::Options), "\n", resource)),
        braced("results!", &join(contract.of_kind(Kind::Getters), "\n", resource)),
        braced("twins!", &each(values(), |named| twin(contract, named))),
        braced("error_cases!", &error_cases),
        each(values().filter(|named| is_held(contract, named)), weight),
    ];
    let text = format!(
        "//! Every operation and type of the WIT.\n\n\
         use runyard_sandbox::call;\n\
         use wasmtime::{{Result, component::Resource}};\n\n\
         use self::world::runyard::sandbox::{{{}, types::{{self, Error}}}};\n\
         use super::{{convert::Convert, resources::Weigh}};\n\
         use crate::RunyardCtxView;\n\n\
         pub(super) mod world {{ wasmtime::component::bindgen!({}); }}\n\n\
         impl types::Host for RunyardCtxView<'_> {{}}\n\n{}",
        join(&contract.interfaces, ", ", |interface| interface.name.clone()),
        indent(&braced("", &settings)).trim(),
        tables.join("\n"),
    );
    vec![File::new("host/wasm/src/bindings/tables.rs", text)]
}

fn spell(ty: &Type) -> String {
    rust::spell(ty, "Vec<u8>", &|named| match named.is_resource() {
        true => format!("Resource<call::{}>", named.name.to_upper_camel_case()),
        false => rust::path(named),
    })
}

fn operations(interface: &Interface) -> String {
    let rows = each(&interface.functions, |function| {
        let params = join(&function.params, ", ", |param| {
            format!("{}: {}", param.name.to_snake_case(), spell(&param.ty))
        });
        let (variant, name) = (rust::variant(function), rust::bound_name(function));
        format!("{variant}: {name}({params}) -> {};\n", spell(&function.output))
    });
    braced(&interface.name, &rows)
}

fn resource(named: &Named) -> String {
    let rows = each(&named.members, |member| {
        let (field, ty) = (member.name.to_snake_case(), spell(&member.ty));
        match named.kind {
            Kind::Options => format!("set_{field}({field}: {ty});\n"),
            _ => format!("{field}: {ty},\n"),
        }
    });
    let name = named.name.to_upper_camel_case();
    braced(&format!("{}::Host{name} for {name}", named.interface), &rows)
}

fn twin(contract: &Contract, named: &Named) -> String {
    let ways = [when(contract.is_input(named), "lift "), when(contract.is_output(named), "lower")];
    let members = join(&named.members, ", ", |member| match named.kind {
        Kind::Record => member.name.to_snake_case(),
        Kind::Variant => member.name.to_upper_camel_case() + "(text)",
        _ => member.name.to_upper_camel_case(),
    });
    let members = match named.kind {
        Kind::Record => format!("{{ {members} }}"),
        _ => format!("[{members}]"),
    };
    format!("{}: {} {members}\n", ways.concat().trim_end(), rust::path(named))
}

/// Whether the host keeps values of this type behind a guest's handles.
fn is_held(contract: &Contract, named: &Named) -> bool {
    let resources = contract.types().filter(|resource| resource.is_resource());
    resources.flat_map(|resource| &resource.members).any(|member| member.ty.holds(named))
}

fn weight(named: &Named) -> String {
    let name = named.name.to_upper_camel_case();
    if named.kind != Kind::Record {
        return format!("impl Weigh for call::{name} {{}}\n");
    }
    let fields = join(&named.members, " ", |field| field.name.to_snake_case());
    format!("weigh_fields!(call::{name}: {fields});\n")
}
