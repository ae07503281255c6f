//! The supervisor: the program that holds one sandbox's confinement and starts its runs.
//!
//! ```text
//! host ── warden ── launcher ── keeper ── the command and all that it starts
//!                             └ keeper ── …
//! ```
//!
//! - The [`warden`] stays outside the confinement. It watches the host and the limits, and in the
//!   Landlock tier it answers the system calls that seccomp sends it.
//! - The [`launcher`] confines itself once, so that a run costs no more than two forks. In the
//!   namespaces tier it is process 1.
//! - A [`keeper`] adopts the orphans of its run, and so can end the whole tree.
//!
//! Each of them ends all that is below it when its parent or child goes.
#![expect(unsafe_code, reason = "with only std to build on, system calls are declared by hand")]

mod answer;
mod cgroup;
mod confine;
mod family;
mod keeper;
mod landlock;
mod launcher;
mod root;
mod sys;
mod usage;
mod warden;
mod wire;

use std::{fmt::Display, io, os::unix::net::UnixStream, process::ExitCode};

fn main() -> ExitCode {
    let Ok(control) = sys::start_afresh() else { return ExitCode::FAILURE };
    match wire::read(&control)
        .step("read the set-up")
        .and_then(|setup| warden::run(&control, &setup))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report(&control);
            ExitCode::FAILURE
        }
    }
}

/// A step of the set-up that failed.
struct Failure {
    step: String,
    cause: io::Error,
}

impl Failure {
    fn report(self, control: &UnixStream) {
        let failure = (self.step.into(), self.cause.raw_os_error().unwrap_or(sys::EINVAL));
        let started = wire::Started { failure: Some(failure), ..Default::default() };
        // If the host is gone, nobody is left to tell.
        let _ = sys::send(control, &wire::frame(&started), None);
    }
}

/// Names the step that an error belongs to, in words that follow "cannot".
trait Step<T> {
    fn step(self, step: impl Display) -> Result<T, Failure>;
}

impl<T> Step<T> for io::Result<T> {
    fn step(self, step: impl Display) -> Result<T, Failure> {
        self.map_err(|cause| Failure { step: step.to_string(), cause })
    }
}
