//! Failures of the set-up, which the host is told of.

use std::{fmt::Display, io, os::unix::net::UnixStream};

use crate::{sys, wire};

/// A step of the set-up that failed.
pub struct Failure {
    step: String,
    cause: io::Error,
}

impl Failure {
    pub fn report(self, control: &UnixStream) {
        let failure = (self.step.into(), self.cause.raw_os_error().unwrap_or(sys::EINVAL));
        let started = wire::Started { failure: Some(failure), ..Default::default() };
        // If the host is gone, nobody is left to tell.
        let _ = sys::send(control, &wire::frame(&started), None);
    }
}

/// Names the step that an error belongs to, in words that follow "cannot".
pub trait Step<T> {
    fn step(self, step: impl Display) -> Result<T, Failure>;
}

impl<T> Step<T> for io::Result<T> {
    fn step(self, step: impl Display) -> Result<T, Failure> {
        self.map_err(|cause| Failure { step: step.to_string(), cause })
    }
}
