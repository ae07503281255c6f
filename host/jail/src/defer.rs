//! Cleaning up that a caller need not wait for, but that the program's exit does.

use std::{
    sync::{
        Once,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

/// Past this many at once, work is done by its caller, so that it cannot pile up.
const MAX_PENDING: u64 = 8;

/// The id of the process that counts in the high half, and its count in the low. A fork inherits the
/// count but not the threads, and sees by the id that the count is not its own.
static PENDING: AtomicU64 = AtomicU64::new(0);

/// Does `work` on another thread if it can, and otherwise at once.
pub fn defer(work: impl FnOnce() + Send + 'static) {
    static HOOK: Once = Once::new();
    #[expect(unsafe_code, reason = "std has no exit hook")]
    // SAFETY: the hook takes no argument and does not unwind.
    HOOK.call_once(|| _ = unsafe { libc::atexit(wait_for_all) });

    let own = u64::from(std::process::id()) << 32;
    let count_one = |pending| Some(own + own_count(pending) + 1);
    let before = own_count(PENDING.fetch_update(SeqCst, SeqCst, count_one).unwrap_or_default());
    let chore = Chore(Some(work));
    if before < MAX_PENDING {
        // If no thread can be had, the closure is dropped here, which does the work.
        let _ = thread::Builder::new().name("runyard-cleanup".into()).spawn(move || drop(chore));
    }
}

/// Work that is done when this is dropped.
struct Chore<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for Chore<F> {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|work| work());
        PENDING.fetch_sub(1, SeqCst);
    }
}

fn own_count(pending: u64) -> u64 {
    if pending >> 32 == u64::from(std::process::id()) { pending & u64::from(u32::MAX) } else { 0 }
}

extern "C" fn wait_for_all() {
    while own_count(PENDING.load(SeqCst)) > 0 {
        thread::sleep(Duration::from_micros(500));
    }
}
