//! Holds the call encoding against the WIT.
//!
//! A value of each type is made from the WIT alone, by the encoding's rules. It must come back
//! unchanged through `Call` or `Reply`, which a missing, extra or renamed member would not.

use std::collections::BTreeSet;

use runyard_sandbox::{Code, call::Call};
use serde_json::{Value, json};
use wit_parser::{Function, FunctionKind, Handle, Resolve, Type, TypeDefKind, TypeId, TypeOwner};

/// More than the cases of any enum or variant, so that each case is tried.
const ROUNDS: usize = 16;

struct Wit(Resolve);

fn snake(name: &str) -> String {
    name.replace('-', "_")
}

impl Wit {
    fn load() -> Self {
        let mut resolve = Resolve::new();
        resolve.push_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/wit")).unwrap();
        Self(resolve)
    }

    fn operations(&self) -> impl Iterator<Item = (String, &Function)> {
        self.0.interfaces.iter().flat_map(|(_, interface)| {
            let functions = interface.functions.values();
            functions.filter(|function| function.kind == FunctionKind::Freestanding).map(
                |function| {
                    (
                        format!("{}.{}", interface.name.as_ref().unwrap(), snake(&function.name)),
                        function,
                    )
                },
            )
        })
    }

    fn named(&self, name: &str) -> &TypeDefKind {
        let mut types = self.0.types.iter().map(|(_, definition)| definition);
        &types.find(|definition| definition.name.as_deref() == Some(name)).unwrap().kind
    }

    fn kind(&self, ty: Type) -> &TypeDefKind {
        let Type::Id(id) = ty else { panic!("{ty:?} is a primitive") };
        &self.0.types[id].kind
    }

    fn params(&self, function: &Function, round: usize) -> Value {
        let params = function.params.iter();
        params.map(|param| (snake(&param.name), self.sample(param.ty, round))).collect()
    }

    fn sample(&self, ty: Type, round: usize) -> Value {
        match ty {
            Type::Bool => json!(true),
            Type::U32 => json!(u32::MAX),
            Type::U64 => json!(u64::MAX),
            Type::S32 => json!(i32::MIN),
            Type::S64 => json!(i64::MIN),
            Type::F64 => json!(0.5),
            Type::String => json!("not base64"),
            Type::Id(id) => self.sample_defined(id, round),
            other => panic!("the encoding has no rule for {other:?}"),
        }
    }

    fn sample_defined(&self, id: TypeId, round: usize) -> Value {
        let definition = &self.0.types[id];
        let sample = |ty: &Type| self.sample(*ty, round);
        match &definition.kind {
            _ if definition.name.as_deref() == Some("error") => {
                json!({"code": Code::ALL[round], "message": "why"})
            }
            TypeDefKind::List(Type::U8) => json!("AP8="),
            TypeDefKind::List(item) => json!([sample(item)]),
            TypeDefKind::Type(inner) | TypeDefKind::Option(inner) => sample(inner),
            TypeDefKind::Tuple(tuple) => tuple.types.iter().map(sample).collect(),
            TypeDefKind::Record(record) => {
                record.fields.iter().map(|field| (snake(&field.name), sample(&field.ty))).collect()
            }
            TypeDefKind::Enum(cases) => json!(cases.cases[round % cases.cases.len()].name),
            TypeDefKind::Variant(variant) => {
                let case = &variant.cases[round % variant.cases.len()];
                json!({&case.name: sample(&case.ty.unwrap())})
            }
            TypeDefKind::Handle(Handle::Own(resource) | Handle::Borrow(resource)) => {
                self.members(*resource).map(|(name, ty)| (name, sample(&ty))).collect()
            }
            other => panic!("the encoding has no rule for {other:?}"),
        }
    }

    /// What a resource's setters set, or its getters get.
    fn members(&self, resource: TypeId) -> impl Iterator<Item = (String, Type)> {
        let TypeOwner::Interface(interface) = self.0.types[resource].owner else { panic!() };
        let functions = self.0.interfaces[interface].functions.values();
        functions.filter(move |function| function.kind == FunctionKind::Method(resource)).map(
            |method| match method.item_name().strip_prefix("set-") {
                Some(option) => (snake(option), method.params[1].ty),
                None => (snake(method.item_name()), method.result.unwrap()),
            },
        )
    }
}

/// The words of `text` that are in backticks.
fn quoted(text: &str) -> BTreeSet<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

#[test]
fn the_methods_are_the_functions_of_the_wit() {
    let functions: BTreeSet<_> = Wit::load().operations().map(|(method, _)| method).collect();
    assert_eq!(functions, Call::METHODS.iter().map(|&method| method.to_owned()).collect());
}

#[test]
fn parameters_and_results_have_the_members_of_the_wit() {
    let wit = Wit::load();
    for (method, function) in wit.operations() {
        let TypeDefKind::Result(result) = wit.kind(function.result.unwrap()) else {
            panic!("{method} cannot answer `denied`")
        };
        for round in 0..ROUNDS {
            let encoded = json!({"method": method, "params": wit.params(function, round)});
            let call: Call = serde_json::from_value(encoded.clone()).expect(&method);
            assert_eq!(json!(call), encoded);
            assert!(method.starts_with(call.interface().as_str()));

            let output = result.ok.map_or(Value::Null, |ty| wit.sample(ty, round));
            assert_eq!(json!(call.decode_reply(&output).expect(&method)), output, "{method}");
        }
    }
}

/// An option that is not set is not encoded, so a round trip would miss one that the WIT lacks.
#[test]
fn there_are_no_options_but_the_setters_of_the_wit() {
    let wit = Wit::load();
    let mut checked = 0;
    for (method, function) in wit.operations() {
        let mut params = wit.params(function, 0);
        let Some(options) = params.get_mut("options") else { continue };
        options["unheard_of"] = json!(1);
        let options = options.as_object().unwrap().clone();
        let refusal = serde_json::from_value::<Call>(json!({"method": method, "params": params}));
        let refusal = refusal.unwrap_err().to_string();
        assert_eq!(quoted(&refusal), options.keys().map(String::as_str).collect(), "{method}");
        checked += 1;
    }
    assert_ne!(checked, 0);
}

#[test]
fn each_code_is_an_error_case_or_is_listed_for_other() {
    let wit = Wit::load();
    let (TypeDefKind::Variant(error), TypeDefKind::Record(other)) =
        (wit.named("error"), wit.named("other-error"))
    else {
        panic!("the error types have changed their kind")
    };
    let mut codes = quoted(other.fields[0].docs.contents.as_ref().unwrap());
    codes.extend(error.cases.iter().map(|case| case.name.as_str()).filter(|&name| name != "other"));
    assert_eq!(codes, Code::ALL.iter().map(|code| code.as_str()).collect());
}
