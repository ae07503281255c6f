//! Locks between programs. The kernel releases them when their holder dies.

use std::{
    fs::{File, TryLockError},
    os::unix::fs::MetadataExt,
    time::Duration,
};

use runyard_contract::{Context, Result};

use crate::own::OwnPath;

/// A held lock on a file. Two in one program exclude each other too.
#[derive(Debug)]
pub struct Lock {
    file: File,
    /// The process that took it. A fork of that process must leave it alone.
    owner: u32,
}

impl Lock {
    fn on(file: File) -> Self {
        Self { file, owner: std::process::id() }
    }

    pub(super) fn is_owned(&self) -> bool {
        self.owner == std::process::id()
    }

    /// Waits for the lock, blocking the thread.
    pub fn wait(path: &OwnPath) -> Result<Self> {
        let file = path.open_or_create().context(path.display())?;
        file.lock().context(path.display())?;
        Ok(Self::on(file))
    }

    /// Waits for a share of the lock, blocking the thread.
    pub fn share(path: &OwnPath) -> Result<Self> {
        let file = path.open_or_create().context(path.display())?;
        file.lock_shared().context(path.display())?;
        Ok(Self::on(file))
    }

    /// Takes the lock if it is free.
    pub fn attempt(path: &OwnPath) -> Result<Option<Self>> {
        let lock = Self::on(path.open_or_create().context(path.display())?);
        Ok(lock.try_alone().context(path.display())?.then_some(lock))
    }

    /// Waits for the lock in a way that can be cancelled.
    pub async fn acquire(path: &OwnPath) -> Result<Self> {
        loop {
            if let Some(lock) = Self::attempt(path)? {
                return Ok(lock);
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Whether the locked file is still the one at `path`.
    pub(super) fn is_at(&self, path: &OwnPath) -> bool {
        matches!((self.file.metadata(), path.metadata()), (Ok(held), Ok(named)) if held.ino() == named.ino())
    }

    /// Tries to hold the lock alone. A share is lost either way.
    pub(super) fn try_alone(&self) -> std::io::Result<bool> {
        match self.file.try_lock() {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) fn back_to_shared(&self) -> std::io::Result<()> {
        self.file.lock_shared()
    }

    /// Releases the lock, also where a forked child still has the file open.
    pub(super) fn release(&self) {
        if self.is_owned() {
            let _ = self.file.unlock();
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.release();
    }
}
