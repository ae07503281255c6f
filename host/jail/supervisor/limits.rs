//! What the parts of the supervisor must agree on to hold a limit.

use crate::{
    process_tree::ProcessTree,
    sys::{SIGHUP, SIGKILL, SIGUSR1, SIGUSR2},
    wire::Limit,
};

/// The process limit allows this many threads for each process, on average.
pub const THREADS_PER_PROCESS: u64 = 16;

pub const LIMITS: [Limit; 3] = [Limit::Memory, Limit::Processes, Limit::ReadOnly];

/// The signal by which the monitor tells a reaper that its run has passed a limit.
pub const fn signal_for(limit: Limit) -> i32 {
    match limit {
        Limit::Memory => SIGUSR1,
        Limit::Processes => SIGUSR2,
        Limit::ReadOnly => SIGHUP,
    }
}

/// Ends the run of `reaper`, which has these `processes`.
pub fn end_run(tree: &ProcessTree, reaper: i32, processes: &[i32], limit: Limit) {
    // The reaper hears first, so that it knows the reason when it sees the deaths.
    tree.signal(reaper, signal_for(limit));
    processes.iter().for_each(|&pid| tree.signal(pid, SIGKILL));
}
