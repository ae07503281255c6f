//! A file's streams. Nothing is buffered: each read or write is one operation.

use std::sync::Arc;

use bytes::Bytes;
use runyard_fs::descriptors::Operation;
use wasmtime_wasi::{
    async_trait,
    p2::{FsError, InputStream, OutputStream, Pollable, StreamError, StreamResult},
};

use super::channel::File;

pub(super) struct Stream<Offset> {
    pub file: Arc<File>,
    pub offset: Offset,
}

#[async_trait]
impl<Offset: Send + 'static> Pollable for Stream<Offset> {
    async fn ready(&mut self) {}
}

impl InputStream for Stream<u64> {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let data = self.file.read(self.offset, size as u64).map_err(stream_error)?;
        if data.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.offset = self.offset.saturating_add(data.len() as u64);
        Ok(data.into())
    }
}

/// Without an offset it appends.
impl OutputStream for Stream<Option<u64>> {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let length = bytes.len();
        if length > Operation::MAX_TRANSFER {
            return Err(StreamError::trap("it wrote more than `check-write` permits"));
        }
        self.file.write(self.offset, bytes.into()).map_err(stream_error)?;
        self.offset = self.offset.map(|offset| offset.saturating_add(length as u64));
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(Operation::MAX_TRANSFER)
    }
}

fn stream_error(error: FsError) -> StreamError {
    error.downcast().map_or_else(StreamError::Trap, |code| {
        StreamError::LastOperationFailed(wasmtime::Error::new(code))
    })
}
