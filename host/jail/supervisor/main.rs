//! The supervisor: the program that holds one sandbox's confinement and starts its runs.
//!
//! ```text
//! host ── monitor ── launcher ── reaper ── the command and all that it starts
//!                             └ reaper ── …
//! ```
//!
//! - The [`monitor`] stays outside the confinement. It watches the host, the limits and the
//!   [`guards`], and in the Landlock tier its syscall [`broker`] answers what seccomp sends it.
//! - The [`launcher`] confines itself once, so that a run costs no more than two forks. In the
//!   namespaces tier it is process 1.
//! - A [`reaper`] adopts the orphans of its run, and so can end the whole tree.
//!
//! Each of them ends all that is below it when its parent or child goes.
#![expect(
    clippy::disallowed_methods,
    reason = "it opens the kernel's own files, and what the host has vetted"
)]
#![expect(unsafe_code, reason = "with only std to build on, system calls are declared by hand")]

mod broker;
mod cgroup;
mod confine;
mod dial;
mod failure;
mod guards;
mod landlock;
mod launcher;
mod limits;
mod link;
mod monitor;
mod mounts;
mod process_tree;
mod reaper;
mod root;
mod stash;
mod sys;
mod usage;
mod wire;

use std::process::ExitCode;

use failure::Step;

fn main() -> ExitCode {
    let Ok(control) = sys::start_afresh() else { return ExitCode::FAILURE };
    match wire::read(&control)
        .step("read the set-up")
        .and_then(|setup| monitor::run(&control, &setup))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            failure.report(&control);
            ExitCode::FAILURE
        }
    }
}
