//! What the parts of the supervisor must agree on to hold a limit.

use crate::{
    sys::{SIGUSR1, SIGUSR2},
    wire::Limit,
};

/// The process limit allows this many threads for each process, on average.
pub const THREADS_PER_PROCESS: u64 = 16;

/// The signal by which the monitor tells a reaper that its run has passed a limit.
pub const fn signal_for(limit: Limit) -> i32 {
    match limit {
        Limit::Memory => SIGUSR1,
        Limit::Processes => SIGUSR2,
    }
}
