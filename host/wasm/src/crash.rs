//! Saying why a guest stopped.

use wasmtime::{Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use crate::{Error, Guest, limits::Limits};

/// How many frames of a crashed guest's stack are named.
const FRAMES: usize = 8;

/// The error in plain words. `printed` is the end of what the guest printed.
pub(crate) fn explain(
    error: wasmtime::Error,
    printed: &str,
    guest: &Guest,
    limits: &Limits,
) -> Error {
    let error = match error.downcast::<Error>() {
        Ok(own) => return own,
        Err(error) => error,
    };
    if let Some(error) = limits.out_of_handles(&error).or_else(|| limits.too_much_data(&error)) {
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
    if !printed.trim().is_empty() {
        message += &format!("\nIt last printed:\n{}", printed.trim_end());
    }
    // A Rust guest that is built without WASI has only the log to tell of a panic.
    if let Some(logged) = &guest.runyard.just_logged {
        message += &format!("\nIt last logged:\n{}", logged.trim_end());
    }
    Error::Trapped(message)
}
