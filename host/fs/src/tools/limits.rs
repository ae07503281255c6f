//! How much one call may handle.

use runyard_contract::{Code, Error, Result};

/// The most bytes that one call reads, writes or edits whole.
pub(super) const MAX_WHOLE: u64 = 128 << 20;

/// The most text in the results of one search.
pub(super) const MAX_RESULT_BYTES: usize = 64 << 20;

/// The most files in a batch.
const MAX_BATCH: usize = 10_000;

pub(super) fn check_batch(files: usize) -> Result<()> {
    if files > MAX_BATCH {
        return Err(too_large(format!("a batch may have {MAX_BATCH} files at most. Split it")));
    }
    Ok(())
}

/// Refuses to handle more than [`MAX_WHOLE`] bytes at once. `instead` is the way out.
pub(super) fn check_whole(path: &str, bytes: u64, instead: &str) -> Result<()> {
    if bytes > MAX_WHOLE {
        let limit = MAX_WHOLE >> 20;
        return Err(too_large(format!(
            "{path}: {bytes} bytes is past the limit of {limit} MiB for one call. {instead}"
        )));
    }
    Ok(())
}

pub(super) fn too_large(message: String) -> Error {
    Error::new(Code::TooLarge, message)
}
