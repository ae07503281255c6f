//! Saying why a guest stopped.

use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use crate::{Error, limits::Limits};

/// How many frames of a crashed guest's stack are named.
const FRAMES: usize = 8;

/// The error in plain words. `unseen` is what the guest printed, unless the user has seen that.
pub(crate) fn explain(error: wasmtime::Error, unseen: &str, limits: &Limits) -> Error {
    let error = match error.downcast::<Error>() {
        Ok(own) => return own,
        Err(error) => error,
    };
    if let Some(error) = limits.out_of_handles(&error) {
        return error;
    }
    let noun = limits.role.noun();
    let mut message = match (error.downcast_ref::<I32Exit>(), error.downcast_ref::<Trap>()) {
        (Some(I32Exit(code)), _) => format!("the {noun} exited with code {code} and no result"),
        (_, Some(Trap::UnreachableCodeReached)) => {
            format!("the {noun} crashed: it panicked or aborted")
        }
        _ => format!("the {noun} crashed: {}", error.root_cause()),
    };
    let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
    for function in frames.iter().filter_map(|frame| frame.func_name()).take(FRAMES) {
        message += &format!("\n    in {function:.200}");
    }
    // A panic's message or a traceback comes last.
    if !unseen.trim().is_empty() {
        let start = unseen.ceil_char_boundary(unseen.len().saturating_sub(2000));
        message += &format!("\nIt last printed:\n{}", unseen[start..].trim_end());
    }
    Error::Trapped(message)
}
