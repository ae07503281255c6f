//! Reading requests, a line each.

use std::{io, mem};

use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt};

use super::{Fault, INVALID_REQUEST, PARSE_ERROR, malformed};
use crate::{Code, Error, Result, error::About};

/// Room for the largest file that can be read whole, in base64.
const MAX_LINE: usize = 256 << 20;

#[derive(Deserialize)]
#[serde(expecting = "one request: an object with a `method`")]
pub(super) struct Request {
    pub id: Option<Value>,
    pub method: String,
    pub params: Option<Value>,
}

/// The requests on a stream. A half-read line is kept here, so reading can be cancelled.
pub(super) struct Requests<Input> {
    input: Input,
    line: Vec<u8>,
    overlong: bool,
}

impl<Input: AsyncBufRead + Unpin> Requests<Input> {
    pub fn new(input: Input) -> Self {
        Self { input, line: Vec::new(), overlong: false }
    }

    pub async fn next(&mut self) -> Result<Option<Result<Request, Fault>>> {
        loop {
            let more = self.read_line().await.about("reading requests")?;
            let line = mem::take(&mut self.line);
            if mem::take(&mut self.overlong) {
                let message = "the request is longer than 256 MiB. Send the data in parts";
                let fault = Fault::from(Error::new(Code::TooLarge, message));
                return Ok(Some(Err(Fault { number: INVALID_REQUEST, ..fault })));
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(parse(&line)));
            }
            if !more {
                return Ok(None);
            }
        }
    }

    /// Reads to the end of a line. Returns false if the stream ends first.
    async fn read_line(&mut self) -> io::Result<bool> {
        loop {
            let buffer = self.input.fill_buf().await?;
            let newline = memchr::memchr(b'\n', buffer);
            let length = newline.map_or(buffer.len(), |newline| newline + 1);
            self.overlong |= self.line.len() + length > MAX_LINE;
            if !self.overlong {
                self.line.extend_from_slice(&buffer[..length]);
            }
            self.input.consume(length);
            if newline.is_some() || length == 0 {
                return Ok(length > 0);
            }
        }
    }
}

fn parse(line: &[u8]) -> Result<Request, Fault> {
    // serde would take a list for a request's fields in order.
    if line.trim_ascii_start().starts_with(b"[") {
        return Err(malformed(INVALID_REQUEST, "batches are not taken. Send a request a line"));
    }
    serde_json::from_slice(line).map_err(|error| {
        malformed(if error.is_data() { INVALID_REQUEST } else { PARSE_ERROR }, error)
    })
}
