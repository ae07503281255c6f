//! Python's objects as the values of plugins, and back.
//!
//! Resources go through a `scope`, which has the methods of `runyard._conversation.Scope`.

use pyo3::{
    IntoPyObjectExt,
    exceptions::PyTypeError,
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{
        PyBool, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PyMapping, PyMemoryView,
        PySequence, PySet, PyString, PyTuple, PyType,
    },
};
use runyard_wasm::{Error, Value};

use crate::failure::Failure;

/// No WIT type is nested deeper.
const MAX_DEPTH: usize = 100;
/// How many steps to a wrong value an error names.
const MAX_STEPS: usize = 8;

type Object<'py> = Bound<'py, PyAny>;

pub(super) fn to_python<'py>(value: &Value, scope: &Object<'py>) -> PyResult<Object<'py>> {
    let py = scope.py();
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Int(number) => number.into_bound_py_any(py),
        Value::BigInt(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Text(text) => text.into_bound_py_any(py),
        Value::Bytes(bytes) => Ok(PyBytes::new(py, bytes).into_any()),
        Value::List(items) => {
            let items = items.iter().map(|item| to_python(item, scope));
            items.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Record(members) => {
            let dict = PyDict::new(py);
            for (key, member) in members {
                dict.set_item(key, to_python(member, scope)?)?;
            }
            Ok(dict.into_any())
        }
        Value::Handle(number) => scope.call_method1(intern!(py, "resource"), (number,)),
        Value::Object(number) => scope.call_method1(intern!(py, "host_object"), (number,)),
        _ => Err(PyTypeError::new_err("Python has no form for this value")),
    }
}

/// Reads what is passed to one function, or what one returns.
pub(super) struct Reader<'a, 'py> {
    pub scope: &'a Object<'py>,
    pub function: &'a str,
    /// Whether the value goes on as plain JSON, and not as a WIT type.
    pub is_json: bool,
}

enum Fault {
    Python(PyErr),
    /// What is wrong, and the steps to the place, last first.
    Unfit(String, Vec<String>),
}

type Read<T = Value> = Result<T, Fault>;

impl<E: Into<PyErr>> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::Python(error.into())
    }
}

impl Fault {
    fn new(problem: impl Into<String>) -> Self {
        Self::Unfit(problem.into(), Vec::new())
    }

    fn at(mut self, step: String) -> Self {
        if let Self::Unfit(_, steps) = &mut self {
            steps.push(step);
        }
        self
    }
}

impl<'py> Reader<'_, 'py> {
    pub fn arguments(&self, given: &Bound<'py, PyDict>) -> PyResult<Vec<(String, Value)>> {
        let members = given.iter().map(|(name, member)| self.named(&name, &member, 0));
        members.collect::<Read<_>>().map_err(|fault| self.explain(fault))
    }

    pub fn result(&self, object: &Object<'py>) -> PyResult<Value> {
        self.read(object, 0).map_err(|fault| self.explain(fault.at(".result".into())))
    }

    fn explain(&self, fault: Fault) -> PyErr {
        match fault {
            Fault::Python(error) => error,
            Fault::Unfit(problem, steps) => {
                let place: String = steps.into_iter().rev().take(MAX_STEPS).collect();
                let place = place.strip_prefix('.').unwrap_or(&place);
                let message = format!("{}: `{place}` {problem}", self.function);
                Failure::from(Error::InvalidArgument(message)).into()
            }
        }
    }

    fn read(&self, object: &Object<'py>, depth: usize) -> Read {
        if depth > MAX_DEPTH {
            return Err(Fault::new("contains itself, or is nested too deeply"));
        }
        let is_built_in = object.is_exact_instance_of::<PyString>()
            || object.is_exact_instance_of::<PyInt>()
            || object.is_exact_instance_of::<PyFloat>()
            || object.is_exact_instance_of::<PyBool>()
            || object.is_exact_instance_of::<PyDict>()
            || object.is_exact_instance_of::<PyList>()
            || object.is_exact_instance_of::<PyTuple>()
            || object.is_exact_instance_of::<PyBytes>()
            || object.is_none();
        if !is_built_in && let Some(value) = self.instance(object, depth)? {
            return Ok(value);
        }
        if let Ok(given) = object.cast::<PyString>() {
            Ok(Value::Text(text(given)?))
        } else if object.is_none() {
            Ok(Value::Null)
        } else if let Ok(flag) = object.cast::<PyBool>() {
            Ok(Value::Bool(flag.is_true()))
        } else if object.is_instance_of::<PyInt>() {
            (object.extract().map(Value::Int))
                .or_else(|_| object.extract().map(Value::BigInt))
                .or_else(|_| object.extract().map(Value::Float))
                .map_err(|_: PyErr| Fault::new("is too large a number"))
        } else if let Ok(number) = object.cast::<PyFloat>() {
            Ok(Value::Float(number.value()))
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            Ok(Value::Bytes(bytes.as_bytes().into()))
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            self.mapping(mapping, depth)
        } else if object.cast::<PySequence>().is_ok()
            || object.is_instance_of::<PySet>()
            || object.is_instance_of::<PyFrozenSet>()
        {
            self.items(object, depth)
        } else {
            let name = object.get_type().name()?;
            Err(Fault::new(format!("has the type {name}, which WIT has no form for")))
        }
    }

    /// A resource, an enum's member, a dataclass, a path or a buffer.
    fn instance(&self, object: &Object<'py>, depth: usize) -> Read<Option<Value>> {
        static ENUM: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (py, class) = (object.py(), object.get_type());
        let referred = self.scope.call_method1(intern!(py, "refer"), (object,))?;
        let read = if let Some((is_own, number)) = referred.extract::<Option<(bool, u64)>>()? {
            match u32::try_from(number) {
                _ if is_own => Ok(Value::Handle(number)),
                Ok(number) => Ok(Value::Object(number)),
                Err(_) => Err(Fault::new("is one object too many. Load the plugin again")),
            }
        } else if object.is_instance(ENUM.import(py, "enum", "Enum")?)? {
            self.member(object, depth)
        } else if class.hasattr(intern!(py, "__dataclass_fields__"))? {
            self.dataclass(object, depth)
        } else if class.hasattr(intern!(py, "__fspath__"))? {
            self.read(&py.import("os")?.call_method1("fsdecode", (object,))?, depth + 1)
        } else if let Some(view) = buffer(object) {
            let is_bytes = view.getattr("format")?.eq("B")? && view.getattr("ndim")?.eq(1)?;
            self.read(&view.call_method0(if is_bytes { "tobytes" } else { "tolist" })?, depth + 1)
        } else {
            return Ok(None);
        };
        read.map(Some)
    }

    /// Text as it is, a `Flag` as its names, an `IntEnum` as its number, and any other by its name.
    fn member(&self, member: &Object<'py>, depth: usize) -> Read {
        let name = |member: &Object<'_>| -> Read {
            Ok(Value::Text(member.getattr("name")?.extract::<String>()?.to_lowercase()))
        };
        let value = member.getattr("value")?;
        if self.is_json || value.is_instance_of::<PyString>() || member.is_instance_of::<PyInt>() {
            return self.read(&value, depth + 1);
        }
        if !member.is_instance(&member.py().import("enum")?.getattr("Flag")?)? {
            return name(member);
        }
        let mut names = Vec::new();
        for flag in member.get_type().try_iter()? {
            let flag = flag?;
            let is_single = flag.getattr("value")?.extract::<u64>()?.is_power_of_two();
            if is_single && member.contains(&flag)? {
                names.push(name(&flag)?);
            }
        }
        Ok(Value::List(names))
    }

    fn dataclass(&self, object: &Object<'py>, depth: usize) -> Read {
        static FIELDS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        let fields = FIELDS.import(py, "dataclasses", "fields")?.call1((object,))?;
        let members = fields.try_iter()?.map(|field| -> Read<_> {
            let name = field?.getattr(intern!(py, "name"))?;
            self.named(&name, &object.getattr(name.cast::<PyString>()?)?, depth + 1)
        });
        Ok(Value::Record(members.collect::<Read<_>>()?))
    }

    /// A member whose name is a Python identifier, so that `from_` stands for `from`.
    fn named(
        &self,
        name: &Object<'py>,
        member: &Object<'py>,
        depth: usize,
    ) -> Read<(String, Value)> {
        let mut key = text(name.cast()?)?;
        if let Some(stem) = key.strip_suffix('_')
            && name.py().import("keyword")?.call_method1("iskeyword", (stem,))?.is_truthy()?
        {
            key.pop();
        }
        let value = self.read(member, depth).map_err(|fault| fault.at(format!(".{key}")))?;
        Ok((key, value))
    }

    /// A record if its keys could be names, and otherwise pairs, as a `map` takes them.
    fn mapping(&self, mapping: &Bound<'py, PyMapping>, depth: usize) -> Read {
        let pairs = mapping.items()?;
        let mut members = Vec::with_capacity(pairs.len());
        for pair in &pairs {
            let (key, member): (Object<'py>, Object<'py>) = pair.extract()?;
            let key = key.cast::<PyString>().ok().map(text).transpose()?;
            // In a trace, such a key is a tag.
            let Some(key) = key.filter(|key| self.is_json || !key.starts_with('$')) else {
                return self.items(&pairs, depth);
            };
            members.push((key, member));
        }
        let members =
            members.into_iter().map(|(key, member)| match self.read(&member, depth + 1) {
                Ok(value) => Ok((key, value)),
                Err(fault) => Err(fault.at(format!(".{key:.60}"))),
            });
        Ok(Value::Record(members.collect::<Read<_>>()?))
    }

    fn items(&self, items: &Object<'py>, depth: usize) -> Read {
        let items = items.try_iter()?.enumerate().map(|(index, item)| -> Read {
            self.read(&item?, depth + 1).map_err(|fault| fault.at(format!("[{index}]")))
        });
        Ok(Value::List(items.collect::<Read<_>>()?))
    }
}

fn text(given: &Bound<'_, PyString>) -> Read<String> {
    let text = given.to_str().map_err(|_| Fault::new("has a lone surrogate, which UTF-8 lacks"))?;
    Ok(text.into())
}

/// NumPy's text and floats have buffers too, but are read as what they derive from.
fn buffer<'py>(object: &Object<'py>) -> Option<Bound<'py, PyMemoryView>> {
    let is_scalar = object.is_instance_of::<PyString>() || object.is_instance_of::<PyFloat>();
    if is_scalar { None } else { PyMemoryView::from(object).ok() }
}
