//! The little of WASI that the provider uses. It is built for a target whose `std` has none of it.

use wasip2::{
    cli::{exit, stderr},
    filesystem::{
        preopens,
        types::{DescriptorFlags, OpenFlags, PathFlags},
    },
    io::streams::{InputStream, OutputStream, StreamError},
};

/// The most that one blocking write may carry.
const WRITE_SIZE: usize = 4096;

/// Ends the whole program with exit code 1. An error for the agent could be swallowed, and a test
/// that has gone wrong would pass.
pub fn fail(message: &str) -> ! {
    let _ = write(&stderr::get_stderr(), format!("runyard: {message}\n").as_bytes());
    exit::exit(Err(()));
    unreachable!("exit does not return")
}

pub fn write(stream: &OutputStream, bytes: &[u8]) -> Result<(), StreamError> {
    bytes.chunks(WRITE_SIZE).try_for_each(|chunk| stream.blocking_write_and_flush(chunk))
}

/// Reads until what has come ends a line, or `None` if the stream ends first.
pub fn read_line(stream: &InputStream) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.extend(stream.blocking_read(64 << 10).ok()?);
    }
    Some(line)
}

/// Reads a file in one of the folders that the runtime was given with `--dir`.
pub fn read_file(path: &str) -> Option<Vec<u8>> {
    let file = preopens::get_directories().into_iter().find_map(|(folder, name)| {
        let below = match name.trim_end_matches('/') {
            "." => path,
            name => path.strip_prefix(name)?.strip_prefix('/')?,
        };
        let (follow, read) = (PathFlags::SYMLINK_FOLLOW, DescriptorFlags::READ);
        folder.open_at(follow, below, OpenFlags::empty(), read).ok()
    })?;
    let mut bytes = Vec::new();
    loop {
        let (chunk, ended) = file.read(1 << 20, bytes.len() as u64).ok()?;
        if ended && chunk.is_empty() {
            return Some(bytes);
        }
        bytes.extend(chunk);
    }
}
