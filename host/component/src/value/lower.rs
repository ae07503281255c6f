//! From callers' values to wasmtime's, refusing a wrong one by its place and the expected type.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use base64::{Engine, engine::general_purpose::STANDARD};
use runyard_contract::Hint;
use wasmtime::{
    StoreContextMut,
    component::{ResourceAny, ResourceDynamic, Val},
};
use wit_parser::{Handle, Type, TypeDefKind as Kind, TypeId};

use super::{Handles, Value, json::MAX_EXACT, key, position, size_of_names};
use crate::description::Types;

/// Where values come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spelling {
    /// A language that has every kind of value.
    Native,
    /// Plain JSON, in which a string may stand for bytes or a number, and a number for a resource.
    Json,
}

/// What is wrong with a value, and where in it.
#[derive(Debug)]
pub struct Mismatch {
    /// The steps to the place, last first.
    path: Vec<String>,
    problem: String,
}

type Lowered<T = Val> = Result<T, Mismatch>;

/// Checks the values of one call, and makes them the guest's.
pub struct Lowerer<'a, S: 'static> {
    types: &'a Types,
    hosted: &'a HashSet<TypeId>,
    store: StoreContextMut<'a, S>,
    spelling: Spelling,
    /// The bytes that the values may still take. `{}` can stand for a record of a thousand options.
    budget: usize,
    /// Each handle that was met, and whether it is given away.
    met: HashMap<u64, bool>,
    /// The host's resources that were entered in the store, with the number of each that is given away.
    entered: Vec<(ResourceAny, Option<u32>)>,
}

impl<'a, S: AsMut<Handles>> Lowerer<'a, S> {
    /// `hosted` are the resources that the host implements.
    pub fn new(
        types: &'a Types,
        hosted: &'a HashSet<TypeId>,
        store: StoreContextMut<'a, S>,
        spelling: Spelling,
    ) -> Self {
        let budget = store.hostcall_fuel();
        Self { types, hosted, store, spelling, budget, met: HashMap::new(), entered: Vec::new() }
    }

    /// Gives up the handles that `lowered` passes on, or none if it failed. Also returns the host's
    /// resources that are only lent, to be taken out of the store after the call.
    pub fn finish<T>(mut self, lowered: Lowered<T>) -> Lowered<(T, Vec<ResourceAny>)> {
        let Ok(lowered) = lowered else {
            for (resource, _) in self.entered {
                let _ = resource.try_into_resource_dynamic(&mut self.store);
            }
            return lowered.map(|lowered| (lowered, Vec::new()));
        };
        for (number, _) in self.met.into_iter().filter(|(_, is_given)| *is_given) {
            self.store.data_mut().as_mut().remove(number);
        }
        let given = self.entered.iter().filter_map(|(_, given)| *given);
        self.store.data_mut().as_mut().objects.extend(given);
        let lent = self.entered.into_iter().filter(|(_, given)| given.is_none());
        Ok((lowered, lent.map(|(resource, _)| resource).collect()))
    }

    /// The members of a record, or the arguments of a call. One that is an option may be left out.
    pub fn members<'n>(
        &mut self,
        given: Vec<(String, Value)>,
        declared: impl Iterator<Item = (&'n str, Type)> + Clone,
    ) -> Lowered<Vec<Val>> {
        let names = declared.clone().map(|(name, _)| name);
        let mut found: Vec<_> = names.clone().map(|_| None).collect();
        for (name, value) in given {
            let Some(index) = position(names.clone(), &name) else {
                return Err(unknown(&name, names.map(key)));
            };
            if found[index].replace(value).is_some() {
                return Err(Mismatch::new("is given twice").at(&name));
            }
        }
        let lower = |(value, (name, ty)): (Option<Value>, (&str, Type))| {
            let lowered = match value {
                None if !self.types.is_option(ty) => {
                    Err(Mismatch::new(format!("is missing. Its type is {}", self.types.spell(ty))))
                }
                value => self.lower(value.unwrap_or_default(), ty),
            };
            lowered.map_err(|mismatch| mismatch.at(&key(name)))
        };
        found.into_iter().zip(declared).map(lower).collect()
    }

    fn lower(&mut self, value: Value, ty: Type) -> Lowered {
        let val = self.convert(value, ty)?;
        self.spend(size_of::<Val>() + size_of_names(&val)).map(|()| val)
    }

    fn spend(&mut self, bytes: usize) -> Lowered<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| {
            let hint = Hint::plugin("max_memory");
            Mismatch::new(format!("is too large for the memory limit. Raise that with {hint}"))
        })?;
        Ok(())
    }

    fn convert(&mut self, value: Value, ty: Type) -> Lowered {
        let types = self.types;
        let Some(kind) = types.kind(ty) else {
            return self.scalar(value, types.unalias(ty)).map_err(|value| self.wrong(&value, ty));
        };
        Ok(match (kind, value) {
            (Kind::Option(_), Value::Null) => Val::Option(None),
            (&Kind::Option(inner), value) if types.is_option(inner) => {
                Val::Option(self.case(value, ty, [("some", Some(inner))].into_iter())?.1)
            }
            (&Kind::Option(inner), value) => Val::Option(Some(self.lower(value, inner)?.into())),
            (&Kind::List(item), value) => Val::List(self.list(value, ty, item)?),
            (&Kind::FixedLengthList(item, length), value) => {
                let items = self.list(value, ty, item)?;
                Val::FixedLengthList(self.counted(items, length as usize, ty)?)
            }
            (Kind::Tuple(tuple), Value::List(items)) => {
                let items = self.counted(items, tuple.types.len(), ty)?;
                Val::Tuple(self.items(items, tuple.types.iter().copied())?)
            }
            (&Kind::Map(keys, values), Value::List(pairs)) => {
                let pairs = pairs.into_iter().enumerate().map(|(index, pair)| {
                    self.pair(pair, keys, values).map_err(|mismatch| mismatch.at_index(index))
                });
                Val::Map(pairs.collect::<Lowered<_>>()?)
            }
            (&Kind::Map(keys, values), Value::Record(mut given)) => {
                // A trace keeps no order of members, and a replay must pass the same pairs.
                given.sort_by(|a, b| a.0.cmp(&b.0));
                let pairs = given.into_iter().map(|(key, value)| {
                    let pair = Value::List(vec![key.as_str().into(), value]);
                    self.pair(pair, keys, values).map_err(|mismatch| mismatch.at(cut(&key)))
                });
                Val::Map(pairs.collect::<Lowered<_>>()?)
            }
            (Kind::Record(record), Value::Record(given)) => {
                let fields = record.fields.iter().map(|field| (field.name.as_str(), field.ty));
                let members = self.members(given, fields.clone())?;
                Val::Record(fields.map(|(name, _)| name.into()).zip(members).collect())
            }
            (Kind::Variant(variant), value) => {
                let cases = variant.cases.iter().map(|case| (case.name.as_str(), case.ty));
                let (name, payload) = self.case(value, ty, cases)?;
                Val::Variant(name.into(), payload)
            }
            (Kind::Result(result), value) => {
                let cases = [("ok", result.ok), ("err", result.err)];
                let (name, payload) = self.case(value, ty, cases.into_iter())?;
                Val::Result(if name == "ok" { Ok(payload) } else { Err(payload) })
            }
            (Kind::Enum(cases), Value::Text(given)) => {
                Val::Enum(choose(&given, cases.cases.iter().map(|case| case.name.as_str()))?)
            }
            (Kind::Flags(flags), Value::List(given)) => {
                let names = flags.flags.iter().map(|flag| flag.name.as_str());
                let given = given.iter().map(|flag| choose(&flag.to_text(), names.clone()));
                Val::Flags(given.collect::<Lowered<_>>()?)
            }
            (Kind::Handle(handle), value) => Val::Resource(self.resource(value, ty, handle)?),
            (_, value) => return Err(self.wrong(&value, ty)),
        })
    }

    /// What a case holds, which may be nothing.
    pub fn payload(&mut self, value: Value, ty: Option<Type>) -> Lowered<Option<Box<Val>>> {
        match (value, ty) {
            (value, Some(ty)) => Ok(Some(self.lower(value, ty)?.into())),
            (Value::Null, None) => Ok(None),
            (value, None) => Err(Mismatch::new(format!("takes no value, not {}", show(&value)))),
        }
    }

    /// Hands the value back if it does not fit.
    fn scalar(&self, value: Value, ty: Type) -> Result<Val, Value> {
        let fitted = match (ty, value) {
            (Type::String, Value::Text(text)) => return Ok(Val::String(text)),
            (Type::Bool, Value::Bool(flag)) => return Ok(Val::Bool(flag)),
            (_, value) => (self.fit(&value, ty), value),
        };
        fitted.0.ok_or(fitted.1)
    }

    fn fit(&self, value: &Value, ty: Type) -> Option<Val> {
        let is_json = self.spelling == Spelling::Json;
        let integer = || match value {
            Value::Int(number) => Some(i128::from(*number)),
            Value::BigInt(number) => Some(*number),
            Value::Text(digits) if is_json => digits.parse().ok(),
            // JavaScript's integer arithmetic can give -0.
            Value::Float(number) if number.total_cmp(&-0.0).is_eq() => Some(0),
            Value::Float(number) if is_json && number.fract() == 0.0 => {
                Some(*number as i128).filter(|number| (-MAX_EXACT..=MAX_EXACT).contains(number))
            }
            _ => None,
        };
        let float = || match value {
            Value::Float(number) => Some(*number),
            Value::Text(digits) if is_json => digits.parse().ok(),
            _ => integer().map(|number| number as f64),
        };
        Some(match (ty, value) {
            (Type::U8, _) => Val::U8(integer()?.try_into().ok()?),
            (Type::U16, _) => Val::U16(integer()?.try_into().ok()?),
            (Type::U32, _) => Val::U32(integer()?.try_into().ok()?),
            (Type::U64, _) => Val::U64(integer()?.try_into().ok()?),
            (Type::S8, _) => Val::S8(integer()?.try_into().ok()?),
            (Type::S16, _) => Val::S16(integer()?.try_into().ok()?),
            (Type::S32, _) => Val::S32(integer()?.try_into().ok()?),
            (Type::S64, _) => Val::S64(integer()?.try_into().ok()?),
            (Type::F64, _) => Val::Float64(float()?),
            (Type::F32, _) => {
                let fits = |wide: &f64| wide.is_finite() == (*wide as f32).is_finite();
                Val::Float32(float().filter(fits)? as f32)
            }
            (Type::Char, Value::Text(text)) => Val::Char(text.parse().ok()?),
            _ => return None,
        })
    }

    fn list(&mut self, value: Value, ty: Type, item: Type) -> Lowered<Vec<Val>> {
        let takes_bytes = self.types.is_byte(item);
        let bytes = match value {
            Value::List(items) => return self.items(items, std::iter::repeat(item)),
            Value::Bytes(bytes) if takes_bytes => bytes,
            Value::Text(text) if takes_bytes && self.spelling == Spelling::Json => {
                let refuse = |fault| Mismatch::new(format!("must be bytes in base64: {fault}"));
                STANDARD.decode(text).map_err(refuse)?
            }
            value => return Err(self.wrong(&value, ty)),
        };
        self.spend(bytes.len().saturating_mul(size_of::<Val>()))?;
        Ok(bytes.into_iter().map(Val::U8).collect())
    }

    fn items(&mut self, items: Vec<Value>, types: impl Iterator<Item = Type>) -> Lowered<Vec<Val>> {
        let lowered = items.into_iter().zip(types).map(|(item, ty)| self.lower(item, ty));
        lowered.enumerate().map(|(index, it)| it.map_err(|wrong| wrong.at_index(index))).collect()
    }

    fn counted<T>(&self, items: Vec<T>, wanted: usize, ty: Type) -> Lowered<Vec<T>> {
        let count = items.len();
        let problem = || format!("must be {}, not {count} items", self.types.spell(ty));
        if count == wanted { Ok(items) } else { Err(Mismatch::new(problem())) }
    }

    fn pair(&mut self, pair: Value, keys: Type, values: Type) -> Lowered<(Val, Val)> {
        let items = if let Value::List(items) = pair { items } else { Vec::new() };
        let Ok([key, value]) = <[Value; 2]>::try_from(items) else {
            return Err(Mismatch::new("must be a key and its value"));
        };
        Ok((self.lower(key, keys)?, self.lower(value, values)?))
    }

    /// `{case: payload}`, or just the name of a case that holds nothing.
    fn case<'n>(
        &mut self,
        value: Value,
        ty: Type,
        mut cases: impl Iterator<Item = (&'n str, Option<Type>)> + Clone,
    ) -> Lowered<(&'n str, Option<Box<Val>>)> {
        let names = cases.clone().map(|(name, _)| name);
        let (given, payload) = match value {
            Value::Text(name) => (name, Value::Null),
            Value::Record(mut members) if members.len() == 1 => members.remove(0),
            value => {
                let Mismatch { problem, .. } = self.wrong(&value, ty);
                let keys = listed(names.map(key));
                return Err(Mismatch::new(format!("{problem}. Give one key of: {keys}")));
            }
        };
        let case = position(names.clone(), &given).and_then(|index| cases.nth(index));
        let (name, ty) = case.ok_or_else(|| unknown(&given, names.map(key)))?;
        Ok((name, self.payload(payload, ty).map_err(|mismatch| mismatch.at(&given))?))
    }

    fn resource(&mut self, value: Value, ty: Type, handle: &Handle) -> Lowered<ResourceAny> {
        let (wanted, is_given) = (self.types.resource(handle), matches!(handle, Handle::Own(_)));
        let number = match value {
            Value::Object(number) if self.hosted.contains(&wanted) => {
                let resource = ResourceDynamic::new_own(number, wanted.index() as u32);
                let resource = resource.try_into_resource_any(&mut self.store);
                let resource = resource.map_err(|error| Mismatch::new(error.to_string()))?;
                self.entered.push((resource, is_given.then_some(number)));
                return Ok(resource);
            }
            Value::Handle(number) => number,
            Value::Int(number @ 0..) if self.spelling == Spelling::Json => number.cast_unsigned(),
            value => return Err(self.wrong(&value, ty)),
        };
        let Some((resource, found)) = self.store.data_mut().as_mut().get(number) else {
            let problem = "is a handle that was dropped, given away, or lost in a crash";
            return Err(Mismatch::new(problem));
        };
        if found != wanted {
            let [wanted, found] = [wanted, found].map(|id| self.types.spell(Type::Id(id)));
            return Err(Mismatch::new(format!("must be {wanted}, not {found}")));
        }
        match self.met.insert(number, is_given) {
            Some(was_given) if was_given || is_given => {
                Err(Mismatch::new("is a handle that this call both takes over and uses again"))
            }
            _ => Ok(resource),
        }
    }

    fn wrong(&self, value: &Value, ty: Type) -> Mismatch {
        Mismatch::new(format!("must be {}, not {}", self.types.spell(ty), show(value)))
    }
}

fn choose<'n>(given: &str, mut names: impl Iterator<Item = &'n str> + Clone) -> Lowered<String> {
    let all = names.clone();
    let name = position(all.clone(), given).and_then(|index| names.nth(index));
    let problem =
        || format!("must be one of {}, not {:?}", listed(all.map(Into::into)), cut(given));
    name.map(Into::into).ok_or_else(|| Mismatch::new(problem()))
}

fn unknown(given: &str, names: impl Iterator<Item = String>) -> Mismatch {
    Mismatch::new(format!("is unknown. The names are: {}", listed(names))).at(cut(given))
}

fn listed(names: impl Iterator<Item = String>) -> String {
    let names = names.take(50).collect::<Vec<_>>().join(", ");
    if names.is_empty() { "(none)".into() } else { names }
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}

fn show(value: &Value) -> String {
    match value {
        Value::Text(text) => format!("the text {:?}", cut(text)),
        Value::Float(number) => format!("{number:?}"),
        Value::BigInt(number) => number.to_string(),
        Value::Bytes(_) => "bytes".into(),
        Value::List(_) => "a list".into(),
        Value::Record(_) => "a record".into(),
        Value::Handle(_) => "a handle".into(),
        Value::Object(_) => "an object of the host".into(),
        Value::Null | Value::Bool(_) | Value::Int(_) => value.to_text(),
    }
}

impl Mismatch {
    /// A problem with the whole value.
    pub fn new(problem: impl Into<String>) -> Self {
        Self { path: Vec::new(), problem: problem.into() }
    }

    /// The same problem, inside the member of this name.
    pub fn at(mut self, name: &str) -> Self {
        self.path.push(format!(".{name}"));
        self
    }

    fn at_index(mut self, index: usize) -> Self {
        self.path.push(format!("[{index}]"));
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: String = self.path.iter().rev().map(String::as_str).collect();
        write!(f, "`{}` {}", path.strip_prefix('.').unwrap_or(&path), self.problem)
    }
}
