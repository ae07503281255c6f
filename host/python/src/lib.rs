//! `runyard._native`: what the Python package needs of Rust, and no more.
//!
//! Every operation of the WIT goes through [`handle::Handle::call`] in the call encoding, with
//! Python's dicts, lists and bytes in place of JSON's. Whatever takes time is returned as a
//! [`work::Work`], which Python waits for or awaits.

mod convert;
mod failure;
mod handle;
mod hints;
mod local;
mod relay;
mod threads;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{handle::Handle, threads::end_callbacks, work::Work};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        runyard_contract::hint::spell_hints_with(crate::hints::as_keyword);
        Ok(())
    }

    /// Runs the `runyard` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| runyard::main(args))
    }
}
