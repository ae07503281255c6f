//! An open sandbox.

use std::path::PathBuf;

use pyo3::{prelude::*, types::IntoPyDict};
use runyard_sandbox::{
    Code, Options, Sandbox,
    call::{Call, Interface},
};

use crate::{convert, failure::Failure, local::Local, relay::logged, work::Work};

/// An open sandbox. Closing it gives up its descriptors, though Python may keep the object.
#[pyclass(frozen, weakref, module = "runyard._native")]
pub struct Handle(Local<Sandbox>);

impl Handle {
    fn opening(future: impl Future<Output = Result<Sandbox, Failure>> + Send + 'static) -> Work {
        Work::new(future, |py, sandbox| Ok(Py::new(py, Self(Local::new(sandbox)))?.into_any()))
    }

    fn sandbox(&self, py: Python<'_>) -> Result<Sandbox, Failure> {
        self.0.get(py).ok_or_else(|| {
            let message = "the sandbox is closed, or belongs to a parent process. Open it again";
            Failure::new(Code::Closed, message)
        })
    }
}

#[pymethods]
impl Handle {
    /// `workspace` is apart from the other `Options` since it need not be UTF-8.
    #[staticmethod]
    fn open(workspace: Option<PathBuf>, options: &Bound<'_, PyAny>) -> PyResult<Work> {
        let mut options: Options = convert::from_python(options)?;
        options.workspace = workspace;
        Ok(Self::opening(async { Ok(Sandbox::open(options).await?) }))
    }

    fn info<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert::to_python(py, &self.sandbox(py)?.info())
    }

    /// One operation of the WIT.
    fn call(&self, method: Bound<'_, PyAny>, params: Bound<'_, PyAny>) -> PyResult<Work> {
        let py = method.py();
        let call = [("method", method), ("params", params)].into_py_dict(py)?;
        let (call, sandbox): (Call, _) = (convert::from_python(&call)?, self.sandbox(py)?);
        Ok(Work::encoded(async move {
            // Only these have progress to show, and an observer costs a copy of the call.
            let reply = match call.interface() {
                Interface::Packages | Interface::Log => {
                    logged(async |relay| sandbox.with_observer(relay).call(call).await).await
                }
                _ => sandbox.call(call).await,
            };
            Ok(reply?)
        }))
    }

    fn close(&self, py: Python<'_>) -> Work {
        let sandbox = self.0.take(py);
        Work::encoded(async move {
            if let Some(sandbox) = sandbox {
                sandbox.close().await;
            }
            Ok(())
        })
    }
}
