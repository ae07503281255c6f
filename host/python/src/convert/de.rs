//! From Python objects.

use pyo3::{
    prelude::*,
    types::{
        PyBool, PyBytes, PyDict, PyFloat, PyInt, PyIterator, PyString, iter::BoundDictIterator,
    },
};
use serde::de::{
    DeserializeSeed, Deserializer, Error as _, IntoDeserializer, MapAccess, SeqAccess, Unexpected,
    Visitor, value::MapAccessDeserializer,
};

use super::error::Error;

/// Reads `None`, a bool, a number, text or a path, bytes, a dict, or any other iterable.
pub(super) struct Reader<'py>(pub Bound<'py, PyAny>);

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let object = &self.0;
        if let Ok(text) = object.cast::<PyString>() {
            visitor.visit_str(text.to_str()?)
        } else if let Ok(dict) = object.cast::<PyDict>() {
            visitor.visit_map(Fields::of(dict)?)
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            visitor.visit_bytes(bytes.as_bytes())
        } else if object.is_none() {
            visitor.visit_unit()
        } else if object.is_instance_of::<PyBool>() {
            visitor.visit_bool(object.is_truthy()?)
        } else if object.is_instance_of::<PyInt>() {
            let number = object.extract().map_err(|_| {
                Error::Value(format!("{object} is out of range. Give a number from 0 to 2**64 - 1"))
            });
            visitor.visit_u64(number?)
        } else if object.is_instance_of::<PyFloat>() {
            visitor.visit_f64(object.extract()?)
        } else if object.hasattr("__fspath__")? {
            Reader(object.call_method0("__fspath__")?).deserialize_any(visitor)
        } else if let Ok(items) = object.try_iter() {
            visitor.visit_seq(Items(items))
        } else {
            let name = object.get_type().name()?;
            Err(Error::invalid_type(Unexpected::Other(name.to_str()?), &visitor))
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.is_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if let Ok(name) = self.0.cast::<PyString>() {
            visitor.visit_enum(name.to_str()?.into_deserializer())
        } else if let Ok(case) = self.0.cast::<PyDict>() {
            visitor.visit_enum(MapAccessDeserializer::new(Fields::of(case)?))
        } else {
            self.deserialize_any(visitor)
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct Items<'py>(Bound<'py, PyIterator>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Error> {
        self.0.next().map(|item| seed.deserialize(Reader(item?))).transpose()
    }
}

struct Fields<'py> {
    rest: BoundDictIterator<'py>,
    current: Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
}

impl<'py> Fields<'py> {
    fn of(dict: &Bound<'py, PyDict>) -> PyResult<Self> {
        // PyO3's iterator panics if another thread changes the dict meanwhile.
        Ok(Self { rest: dict.copy()?.into_iter(), current: None })
    }
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Error> {
        self.current = self.rest.next();
        self.current.as_ref().map(|(key, _)| seed.deserialize(Reader(key.clone()))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, value) =
            self.current.take().ok_or_else(|| Error::custom("a value has no key"))?;
        seed.deserialize(Reader(value)).map_err(|error| error.within(&key.to_string()))
    }
}
