//! Which interfaces a handle may use.

use runyard_contract::{
    Code, Error, Result,
    call::{Call, Interface},
};

/// The interfaces that are on unless they are denied. This list is closed: any other is off until
/// it is granted, so that no release widens what an existing program allows.
const ON_BY_DEFAULT: [Interface; 7] = [
    Interface::Files,
    Interface::Interpreter,
    Interface::Log,
    Interface::Model,
    Interface::Packages,
    Interface::Process,
    Interface::Snapshots,
];

/// The interfaces that are granted.
#[derive(Debug, Clone)]
pub(crate) struct Grants(Vec<Interface>);

impl Default for Grants {
    fn default() -> Self {
        Self(ON_BY_DEFAULT.into())
    }
}

impl Grants {
    pub fn grant(&mut self, interface: Interface) {
        self.0.push(interface);
    }

    pub fn deny(&mut self, interface: Interface) {
        self.0.retain(|granted| *granted != interface);
    }

    pub fn has(&self, interface: Interface) -> bool {
        self.0.contains(&interface)
            && (interface != Interface::Interpreter || self.has(Interface::Process))
    }

    /// Whether the caller may have the content of the sandbox's files. Runs can read them all.
    pub fn reach_files(&self) -> bool {
        self.has(Interface::Files) || self.has(Interface::Process)
    }

    /// Refuses a call whose interface is not granted, or that would reach another's data.
    pub fn check(&self, call: &Call) -> Result<()> {
        let (interface, method) = (call.interface(), call.method());
        let cause = if !self.has(interface) {
            format!("`{interface}` is not granted in this sandbox")
        } else if matches!(method, "snapshots.diff" | "snapshots.restore") && !self.reach_files() {
            format!("`{method}` reaches files, and `files` is not granted")
        } else {
            return Ok(());
        };
        Err(Error::new(Code::Denied, format!("{cause}. Do without it")))
    }
}
