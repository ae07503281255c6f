//! The background processes of a sandbox, by their handles.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use runyard_contract::{Code, Error, Result};
use runyard_state::lock;

use super::Child;

/// How many background processes are remembered. Past that, the oldest that has ended is forgotten.
const MAX_HANDLES: usize = 256;

/// The background processes of one sandbox.
#[derive(Default)]
pub struct Handles(Mutex<Table>);

#[derive(Default)]
struct Table {
    children: BTreeMap<u32, Arc<Child>>,
    /// The places held for processes that are being started.
    reserved: usize,
    /// The latest handle that was given out, or set aside.
    last: u32,
}

/// A place for one more process. Dropping it gives the place back.
pub struct Reservation<'a>(&'a Handles);

impl Handles {
    /// Holds a place, so that no process is started that could not have a handle.
    pub fn reserve(&self) -> Result<Reservation<'_>> {
        let mut table = lock(&self.0);
        let running = table.children.values().filter(|child| !child.is_gone()).count();
        if running + table.reserved >= MAX_HANDLES {
            let message = format!("{MAX_HANDLES} background processes are running. Kill one first");
            return Err(Error::new(Code::TooLarge, message));
        }
        table.reserved += 1;
        Ok(Reservation(self))
    }

    /// Gives out no handle up to `last`, as a caller still has those from an earlier open.
    pub fn continue_after(&self, last: u32) {
        let mut table = lock(&self.0);
        table.last = table.last.max(last);
    }

    /// The process that has this handle.
    pub fn get(&self, handle: u32) -> Result<Arc<Child>> {
        lock(&self.0).children.get(&handle).cloned().ok_or_else(|| {
            Error::new(
                Code::NotFound,
                format!("there is no background process {handle}. Use a handle from `spawn`"),
            )
        })
    }
}

impl Reservation<'_> {
    /// Puts `child` in the place, and returns its handle.
    pub fn fill(self, child: Child) -> u32 {
        let mut table = lock(&self.0.0);
        // Under one lock, so that the process is never counted twice.
        table.reserved -= 1;
        std::mem::forget(self);
        table.last = table.last.wrapping_add(1);
        let (handle, children) = (table.last, &mut table.children);
        if children.len() >= MAX_HANDLES
            && let Some((&ended, _)) = children.iter().find(|(_, child)| child.is_gone())
        {
            children.remove(&ended);
        }
        children.insert(handle, Arc::new(child));
        handle
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).reserved -= 1;
    }
}
