//! Reading a whole file, or a range of its bytes.

use std::io::{Read, Seek, SeekFrom};

use runyard_contract::{
    Code, Context, Error, Result,
    call::{Bytes, Text, Transfer},
};
use rustix::fs::Access;

use super::{
    encoding::Encoding,
    limits::{MAX_WHOLE, check_whole, too_large},
};
use crate::view::{Last, Opened, View};

const IN_PARTS: &str = "Read it in pages or byte ranges";

pub(super) fn bytes(view: &View, path: &str) -> Result<Vec<u8>> {
    whole(&open(view, path)?, path, IN_PARTS)
}

pub(super) fn text(view: &View, path: &str) -> Result<Text> {
    let bytes = bytes(view, path)?;
    let (encoding, mark) = detect(&bytes, path)?;
    Ok(Text { content: encoding.decode(&bytes[mark..]).into(), encoding: encoding.name().into() })
}

pub(super) fn range(view: &View, path: &str, offset: u64, length: u64) -> Result<Vec<u8>> {
    let mut opened = open(view, path)?;
    let length = length.min(opened.size().saturating_sub(offset));
    check_whole(path, length, "Ask for a shorter range")?;
    let mut bytes = Vec::with_capacity(length as usize);
    if length > 0 {
        opened.file.seek(SeekFrom::Start(offset)).context(path)?;
        opened.file.take(length).read_to_end(&mut bytes).context(path)?;
    }
    Ok(bytes)
}

/// Reads several files, as long as they fit [`MAX_WHOLE`] together.
pub(super) fn batch(view: &View, paths: Vec<String>) -> Vec<Transfer> {
    let mut room = MAX_WHOLE;
    let mut read = |path: &str| {
        let opened = open(view, path)?;
        if (room + 1..=MAX_WHOLE).contains(&opened.size()) {
            return Err(too_large(format!("{path}: this batch is full. Ask for it in another")));
        }
        let bytes = whole(&opened, path, IN_PARTS)?;
        room = room.saturating_sub(bytes.len() as u64);
        Ok(Bytes(bytes))
    };
    let transfer = |path: String| match read(&path) {
        Ok(content) => Transfer { path, content: Some(content), error: None },
        Err(error) => Transfer { path, content: None, error: Some(error) },
    };
    paths.into_iter().map(transfer).collect()
}

pub(super) fn open(view: &View, path: &str) -> Result<Opened> {
    view.resolve(path, Last::Follow)?.open(Access::READ_OK).context(path)
}

/// All of an open file. `instead` is the way out if it is too large.
pub(super) fn whole(opened: &Opened, path: &str, instead: &str) -> Result<Vec<u8>> {
    check_whole(path, opened.size(), instead)?;
    let mut bytes = Vec::with_capacity(opened.size() as usize + 1);
    // A run may be adding to it.
    (&opened.file).take(MAX_WHOLE + 1).read_to_end(&mut bytes).context(path)?;
    check_whole(path, bytes.len() as u64, instead).map(|()| bytes)
}

/// The encoding of a whole file, and the length of its byte order mark.
pub(super) fn detect(bytes: &[u8], path: &str) -> Result<(Encoding, usize)> {
    match Encoding::sniff(bytes) {
        Some((encoding, 0)) => Ok((encoding.refine(bytes), 0)),
        Some(marked) => Ok(marked),
        None => Err(Error::new(
            Code::NotText,
            format!("{path}: binary data, not text. Read or write it as bytes"),
        )),
    }
}
