//! Functions of the embedding program, which plugins import and agents use as tools.

use std::pin::Pin;

use serde::{Deserialize, Serialize};

use crate::Value;

/// What a [`Host`] is working out.
pub type PendingValue<'a> = Pin<Box<dyn Future<Output = Result<Value, HostError>> + Send + 'a>>;

/// Code of the embedding program that a guest can call. Any async closure over a [`HostCall`] is one.
pub trait Host: Send + Sync {
    /// Answers a call. If the function returns a `result`, the value is its `ok` side.
    fn call(&self, call: HostCall) -> PendingValue<'_>;
}

impl<F, Pending> Host for F
where
    F: Fn(HostCall) -> Pending + Send + Sync,
    Pending: Future<Output = Result<Value, HostError>> + Send + 'static,
{
    fn call(&self, call: HostCall) -> PendingValue<'_> {
        Box::pin(self(call))
    }
}

/// One call of a [`Host`]. Its values come from the guest: they have the right types, and are not
/// otherwise to be trusted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HostCall {
    /// The name under which the host was given, as an import or as a tool.
    pub target: String,
    /// What kind of function is called.
    pub kind: CallKind,
    /// The resource's name in WIT, unless the kind is `Function` or `Tool`.
    pub resource: Option<String>,
    /// The function's name in WIT, such as `get-price`. A constructor and a drop have none.
    pub function: Option<String>,
    /// The arguments in order. A method and a drop get their [`Value::Object`] first.
    pub arguments: Vec<Value>,
    /// Whether a value is to be returned on success. If not, any is ignored.
    #[serde(skip)]
    pub expects_value: bool,
}

/// What a [`HostCall`] calls.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CallKind {
    /// A function of an interface, or one that the world itself imports.
    Function,
    /// A resource's constructor, which returns a [`Value::Object`].
    Constructor,
    /// A resource's method.
    Method,
    /// A resource's static function.
    Static,
    /// The guest is done with a resource that it owned.
    Drop,
    /// An agent's tool. Its one argument is the record that the agent gave.
    Tool,
    /// A hook of an agent's run, which only the front ends serve.
    #[doc(hidden)]
    Hook,
}

/// Why a [`Host`] has no value.
#[derive(Debug)]
#[non_exhaustive]
pub enum HostError {
    /// The `err` side of the function's `result`, which the guest handles.
    Returned(Value),
    /// A fault of the host. It stops a plugin, and reaches that plugin's caller as
    /// [`Error::Host`](crate::Error::Host). An agent is told that its tool failed.
    Raised(Box<dyn std::error::Error + Send + Sync>),
}

impl<E: Into<Box<dyn std::error::Error + Send + Sync>>> From<E> for HostError {
    fn from(error: E) -> Self {
        Self::Raised(error.into())
    }
}

/// How a call ended, as a trace has it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Ending {
    Ok(Value),
    Err(Value),
    Raised(String),
}
