//! Naming an option in a message, in the words of whichever front end shows it.

use std::{
    fmt,
    sync::{PoisonError, RwLock},
};

/// An option that a message points to, perhaps with the value that would help.
///
/// It prints as the program's front end spells it: see [`spell_hints_with`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hint {
    /// Whose option it is.
    pub owner: Owner,
    /// Its name in Rust and JSON, such as `max_memory`.
    pub option: &'static str,
    /// The value to give it.
    pub value: Option<Value>,
}

/// What an option belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// `Options`.
    Sandbox,
    /// `AgentOptions`.
    Agent,
    /// `PluginOptions`, and the `AgentOptions` that are a plugin's limits.
    Plugin,
    /// `ModelOptions`.
    Model,
}

/// A value for an option.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// The whole value.
    Text(String),
    /// An item of the option's list.
    Item(String),
}

impl Hint {
    /// Points to an option of a sandbox.
    pub fn sandbox(option: &'static str) -> Self {
        Self { owner: Owner::Sandbox, option, value: None }
    }

    /// Points to an option of an agent's run.
    pub fn agent(option: &'static str) -> Self {
        Self { owner: Owner::Agent, option, value: None }
    }

    /// Points to an option of a plugin.
    pub fn plugin(option: &'static str) -> Self {
        Self { owner: Owner::Plugin, option, value: None }
    }

    /// Points to an option of a model.
    pub fn model(option: &'static str) -> Self {
        Self { owner: Owner::Model, option, value: None }
    }

    /// The same, with a value.
    #[must_use]
    pub fn set_to(self, value: impl ToString) -> Self {
        Self { value: Some(Value::Text(value.to_string())), ..self }
    }

    /// The same, with an item for the option's list.
    #[must_use]
    pub fn including(self, item: impl ToString) -> Self {
        Self { value: Some(Value::Item(item.to_string())), ..self }
    }

    /// `name`, and then any value as a literal after `assign`, in backticks.
    pub fn as_code(&self, name: &str, assign: &str) -> String {
        match &self.value {
            None => format!("`{name}`"),
            Some(Value::Text(text)) => format!("`{name}{assign}{text:?}`"),
            Some(Value::Item(item)) => format!("`{name}{assign}[{item:?}]`"),
        }
    }
}

static SPELLING: RwLock<fn(&Hint) -> String> = RwLock::new(|hint| hint.as_code(hint.option, ": "));

/// Has every later hint spelled by `spelling`, in place of the names that Rust and JSON use.
///
/// A program has one front end, which calls this as it starts. Hints end up inside notices, the
/// proxy's replies and what installers print, where a front end could no longer find them.
pub fn spell_hints_with(spelling: fn(&Hint) -> String) {
    *SPELLING.write().unwrap_or_else(PoisonError::into_inner) = spelling;
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelling = *SPELLING.read().unwrap_or_else(PoisonError::into_inner);
        f.write_str(&spelling(self))
    }
}
