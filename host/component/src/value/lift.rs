//! From wasmtime's values to callers'.

use std::{collections::HashSet, fmt};

use wasmtime::{Result, StoreContextMut, bail, component::Val};
use wit_parser::{Handle, Type, TypeDefKind as Kind, TypeId};

use super::{Handles, Value, key, size_of_names};
use crate::description::Types;

/// Makes values of a guest's, and keeps its resources in the store's [`Handles`].
pub struct Lifter<'a, S: 'static> {
    /// The component's types.
    pub types: &'a Types,
    /// The resources that the host implements.
    pub hosted: &'a HashSet<TypeId>,
    /// The guest's store.
    pub store: StoreContextMut<'a, S>,
    /// The bytes that the values may still take. One string of the guest's can stand in many places.
    pub budget: usize,
}

/// The values are past a [`Lifter`]'s budget.
#[derive(Debug)]
pub struct OverBudget;

impl fmt::Display for OverBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the values are too large")
    }
}

impl std::error::Error for OverBudget {}

impl<S: AsMut<Handles>> Lifter<'_, S> {
    /// wasmtime has checked `val` against the type.
    pub fn lift(&mut self, val: &Val, ty: Type) -> Result<Value> {
        let types = self.types;
        self.spend(size_of::<Value>() + size_of_names(val) + size_of_text(val))?;
        Ok(match (val, types.kind(ty)) {
            (Val::Bool(flag), _) => Value::Bool(*flag),
            (Val::S8(number), _) => Value::Int((*number).into()),
            (Val::U8(number), _) => Value::Int((*number).into()),
            (Val::S16(number), _) => Value::Int((*number).into()),
            (Val::U16(number), _) => Value::Int((*number).into()),
            (Val::S32(number), _) => (*number).into(),
            (Val::U32(number), _) => (*number).into(),
            (Val::S64(number), _) => (*number).into(),
            (Val::U64(number), _) => (*number).into(),
            (Val::Float32(number), _) => Value::Float((*number).into()),
            (Val::Float64(number), _) => Value::Float(*number),
            (Val::Char(character), _) => Value::Text(character.to_string()),
            (Val::String(text) | Val::Enum(text), _) => Value::Text(text.clone()),
            (Val::Flags(names), _) => Value::List(names.iter().cloned().map(Value::Text).collect()),
            (
                Val::List(items) | Val::FixedLengthList(items),
                Some(Kind::List(item) | Kind::FixedLengthList(item, _)),
            ) => self.list(items, *item)?,
            (Val::Tuple(items), Some(Kind::Tuple(tuple))) => {
                self.items(items.iter().zip(tuple.types.iter().copied()))?
            }
            (Val::Map(pairs), Some(&Kind::Map(keys, values))) => {
                let pairs = pairs.iter().map(|(a, b)| self.items([(a, keys), (b, values)]));
                Value::List(pairs.collect::<Result<_>>()?)
            }
            (Val::Record(members), Some(Kind::Record(record))) => {
                let members = (members.iter().zip(&record.fields))
                    .map(|((name, val), field)| Ok((key(name), self.lift(val, field.ty)?)));
                Value::Record(members.collect::<Result<_>>()?)
            }
            (Val::Variant(name, payload), Some(Kind::Variant(variant))) => {
                let case = variant.cases.iter().find(|case| case.name == *name);
                self.case(name, payload.as_deref(), case.and_then(|case| case.ty))?
            }
            (Val::Option(None), _) => Value::Null,
            (Val::Option(Some(inner)), Some(&Kind::Option(ty))) if types.is_option(ty) => {
                self.case("some", Some(inner), Some(ty))?
            }
            (Val::Option(Some(inner)), Some(&Kind::Option(ty))) => self.lift(inner, ty)?,
            (Val::Result(Ok(payload)), Some(Kind::Result(result))) => {
                self.case("ok", payload.as_deref(), result.ok)?
            }
            (Val::Result(Err(payload)), Some(Kind::Result(result))) => {
                self.case("err", payload.as_deref(), result.err)?
            }
            (Val::Resource(resource), Some(Kind::Handle(handle))) => {
                let ty = types.resource(handle);
                if self.hosted.contains(&ty) {
                    let number = resource.try_into_resource_dynamic(&mut self.store)?.rep();
                    if matches!(handle, Handle::Own(_)) {
                        self.store.data_mut().as_mut().objects.remove(&number);
                    }
                    Value::Object(number)
                } else {
                    Value::Handle(self.store.data_mut().as_mut().add(*resource, ty)?)
                }
            }
            _ => bail!("a value of the type {} cannot be passed on", types.spell(ty)),
        })
    }

    /// What a case holds, which may be nothing.
    pub fn payload(&mut self, val: Option<&Val>, ty: Option<Type>) -> Result<Value> {
        val.zip(ty).map_or(Ok(Value::Null), |(val, ty)| self.lift(val, ty))
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or(OverBudget)?;
        Ok(())
    }

    fn case(&mut self, name: &str, payload: Option<&Val>, ty: Option<Type>) -> Result<Value> {
        Ok(Value::Record(vec![(key(name), self.payload(payload, ty)?)]))
    }

    fn list(&mut self, items: &[Val], item: Type) -> Result<Value> {
        if self.types.is_byte(item) {
            self.spend(items.len())?;
            let byte = |val: &Val| if let Val::U8(byte) = val { *byte } else { 0 };
            return Ok(Value::Bytes(items.iter().map(byte).collect()));
        }
        self.items(items.iter().map(|val| (val, item)))
    }

    fn items<'v>(&mut self, items: impl IntoIterator<Item = (&'v Val, Type)>) -> Result<Value> {
        let items = items.into_iter().map(|(val, ty)| self.lift(val, ty));
        Ok(Value::List(items.collect::<Result<_>>()?))
    }
}

fn size_of_text(val: &Val) -> usize {
    if let Val::String(text) = val { text.len() } else { 0 }
}
