//! The record of what the proxy refused or could not do, from which a run's result is told.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard},
};

use runyard_state::lock;

/// How many different notices are remembered, and how many one result shows.
const KEPT: usize = 256;
const SHOWN: usize = 8;

#[derive(Default)]
pub(super) struct Notices(Mutex<Record>);

#[derive(Default)]
struct Record {
    count: u64,
    /// Each notice once, with the position at which it was last given, oldest first.
    recent: VecDeque<(u64, String)>,
}

impl Notices {
    pub fn add(&self, notice: &str) {
        tracing::info!("{notice}");
        let mut record = self.lock();
        record.recent.retain(|(_, earlier)| earlier != notice);
        if record.recent.len() == KEPT {
            record.recent.pop_front();
        }
        let position = record.count;
        record.recent.push_back((position, notice.into()));
        record.count += 1;
    }

    pub fn mark(&self) -> u64 {
        self.lock().count
    }

    pub fn since(&self, mark: u64) -> Vec<String> {
        let record = self.lock();
        let mut new = record.recent.iter().filter(|(position, _)| *position >= mark);
        let mut shown: Vec<_> = new.by_ref().take(SHOWN).map(|(_, text)| text.clone()).collect();
        if new.next().is_some() {
            shown.push("more network requests were refused or failed".into());
        }
        shown
    }

    fn lock(&self) -> MutexGuard<'_, Record> {
        lock(&self.0)
    }
}
