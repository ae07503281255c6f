//! To Python objects.

use pyo3::{
    IntoPyObjectExt,
    prelude::*,
    types::{PyDict, PyList},
};
use serde::ser::{
    Error as _, Impossible, Serialize, SerializeSeq, SerializeStruct, SerializeTuple, Serializer,
};

use super::error::Error;

type Written<'py> = Result<Bound<'py, PyAny>, Error>;

/// Writes the shapes that results have: scalars, options, lists, records and enums.
pub(super) struct Writer<'py>(pub Python<'py>);

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, value: $type) -> Written<'py> {
            Ok(value.into_bound_py_any(self.0)?)
        }
    )*};
}

macro_rules! unused_shapes {
    ($($method:ident($($type:ty),*) -> $output:ident;)*) => {$(
        fn $method(self, $(_: $type),*) -> Result<Self::$output, Error> {
            Err(Error::custom(concat!("no result needs ", stringify!($method))))
        }
    )*};
}

impl<'py> Serializer for Writer<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;
    type SerializeSeq = List<'py>;
    type SerializeTuple = List<'py>;
    type SerializeStruct = Record<'py>;
    type SerializeMap = Impossible<Self::Ok, Error>;
    type SerializeTupleStruct = Impossible<Self::Ok, Error>;
    type SerializeTupleVariant = Impossible<Self::Ok, Error>;
    type SerializeStructVariant = Impossible<Self::Ok, Error>;

    fn is_human_readable(&self) -> bool {
        false
    }

    scalars! {
        serialize_bool: bool, serialize_char: char, serialize_str: &str, serialize_bytes: &[u8],
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_f32: f32, serialize_f64: f64
    }

    unused_shapes! {
        serialize_map(Option<usize>) -> SerializeMap;
        serialize_unit_struct(&'static str) -> Ok;
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant;
    }

    fn serialize_unit(self) -> Written<'py> {
        Ok(self.0.None().into_bound(self.0))
    }

    fn serialize_none(self) -> Written<'py> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written<'py> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written<'py> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, case: &str) -> Written<'py> {
        self.serialize_str(case)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        case: &'static str,
        value: &T,
    ) -> Written<'py> {
        let mut record = self.serialize_struct(name, 1)?;
        record.serialize_field(case, value)?;
        record.end()
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List<'py>, Error> {
        Ok(List(PyList::empty(self.0)))
    }

    fn serialize_tuple(self, _: usize) -> Result<List<'py>, Error> {
        self.serialize_seq(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Record<'py>, Error> {
        Ok(Record(PyDict::new(self.0)))
    }
}

pub(super) struct List<'py>(Bound<'py, PyList>);

impl<'py> SerializeSeq for List<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        Ok(self.0.append(value.serialize(Writer(self.0.py()))?)?)
    }

    fn end(self) -> Written<'py> {
        Ok(self.0.into_any())
    }
}

impl<'py> SerializeTuple for List<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Error> {
        SerializeSeq::serialize_element(self, value)
    }

    fn end(self) -> Written<'py> {
        SerializeSeq::end(self)
    }
}

pub(super) struct Record<'py>(Bound<'py, PyDict>);

impl<'py> SerializeStruct for Record<'py> {
    type Ok = Bound<'py, PyAny>;
    type Error = Error;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        key: &str,
        value: &T,
    ) -> Result<(), Error> {
        Ok(self.0.set_item(key, value.serialize(Writer(self.0.py()))?)?)
    }

    fn end(self) -> Written<'py> {
        Ok(self.0.into_any())
    }
}
