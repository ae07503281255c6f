//! The types of a component.

use wit_parser::{Handle, Resolve, Type, TypeDefKind as Kind, TypeId};

/// A type is spelled out this far, since nested anonymous ones can be huge.
const MAX_SPELLED: usize = 400;

/// Every type and interface that a component names.
pub struct Types(pub Resolve);

impl Types {
    /// The type behind any other names for it.
    pub fn unalias(&self, mut ty: Type) -> Type {
        while let Type::Id(id) = ty
            && let Kind::Type(aliased) = self.0.types[id].kind
        {
            ty = aliased;
        }
        ty
    }

    /// The definition of a type, unless it is primitive.
    pub fn kind(&self, ty: Type) -> Option<&Kind> {
        if let Type::Id(id) = self.unalias(ty) { Some(&self.0.types[id].kind) } else { None }
    }

    pub(crate) fn is_option(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Some(Kind::Option(_)))
    }

    pub(crate) fn is_byte(&self, ty: Type) -> bool {
        self.unalias(ty) == Type::U8
    }

    /// The two sides of a function's result, if it is a `result`.
    pub fn sides(&self, result: Option<Type>) -> Option<(Option<Type>, Option<Type>)> {
        match self.kind(result?)? {
            Kind::Result(result) => Some((result.ok, result.err)),
            _ => None,
        }
    }

    pub(crate) fn resource(&self, &(Handle::Own(id) | Handle::Borrow(id)): &Handle) -> TypeId {
        if let Type::Id(resource) = self.unalias(Type::Id(id)) { resource } else { id }
    }

    /// A type as WIT writes it.
    pub fn spell(&self, ty: Type) -> String {
        let mut text = String::new();
        self.write(Some(ty), &mut text);
        text
    }

    fn write(&self, ty: Option<Type>, text: &mut String) {
        let definition = match ty {
            None => return text.push('_'),
            Some(Type::Id(id)) => &self.0.types[id],
            Some(Type::ErrorContext) => return text.push_str("error-context"),
            Some(primitive) => return text.push_str(&format!("{primitive:?}").to_lowercase()),
        };
        if let Some(name) = &definition.name {
            return text.push_str(&name[..name.floor_char_boundary(MAX_SPELLED)]);
        }
        let (word, inner) = match &definition.kind {
            Kind::Type(ty) => return self.write(Some(*ty), text),
            Kind::Handle(Handle::Own(id)) => return self.write(Some(Type::Id(*id)), text),
            Kind::Handle(Handle::Borrow(id)) => ("borrow", vec![Some(Type::Id(*id))]),
            Kind::List(item) | Kind::FixedLengthList(item, _) => ("list", vec![Some(*item)]),
            Kind::Option(inner) => ("option", vec![Some(*inner)]),
            Kind::Map(keys, values) => ("map", vec![Some(*keys), Some(*values)]),
            Kind::Tuple(tuple) => ("tuple", tuple.types.iter().copied().map(Some).collect()),
            Kind::Result(result) if result.err.is_some() => ("result", vec![result.ok, result.err]),
            Kind::Result(result) if result.ok.is_some() => ("result", vec![result.ok]),
            other => return text.push_str(other.as_str()),
        };
        text.push_str(word);
        for (index, ty) in inner.into_iter().enumerate() {
            text.push_str(if index == 0 { "<" } else { ", " });
            if text.len() > MAX_SPELLED {
                text.push('…');
                break;
            }
            self.write(ty, text);
        }
        if let Kind::FixedLengthList(_, length) = definition.kind {
            text.push_str(&format!(", {length}"));
        }
        text.push('>');
    }
}
