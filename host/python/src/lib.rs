//! `runyard._native`: what the Python package needs of Rust, and no more.
//!
//! Every operation of the WIT goes through [`handle::Handle::call`] in the call encoding, with
//! Python's dicts, lists and bytes in place of JSON's. Whatever takes time is returned as a
//! [`work::Work`], which Python waits for or awaits. A guest, which may call back, is run as a
//! [`plugin::Conversation`].

mod convert;
mod failure;
mod handle;
mod hints;
mod local;
mod plugin;
mod relay;
mod threads;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::{ffi::OsString, io::Read, path::PathBuf};

    use pyo3::prelude::*;
    use runyard_contract::Context;
    use runyard_state::Trust;

    use crate::failure::Failure;

    #[pymodule_export]
    use crate::{
        handle::Handle,
        plugin::{Conversation, PluginHandle, Request, describe_plugin, replay_plugin},
        threads::end_callbacks,
        work::Work,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        runyard_contract::hint::spell_hints_with(crate::hints::as_keyword);
        Ok(())
    }

    /// Reads a file of the host that the user named, by no link that a run could have made.
    #[pyfunction]
    fn read_file(py: Python<'_>, path: PathBuf) -> Result<Vec<u8>, Failure> {
        py.detach(|| {
            let mut bytes = Vec::new();
            let opened = Trust::of_user()?.open(&path);
            opened.and_then(|mut file| file.read_to_end(&mut bytes)).context(path.display())?;
            Ok(bytes)
        })
    }

    /// Runs the `runyard` command, and returns its exit code.
    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| runyard::main(args))
    }
}
