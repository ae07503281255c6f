//! Reading a text file of any size in bounded memory.

use runyard_patterns::Deadline;
use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
};

use super::encoding::{Encoding, whole_characters};
use crate::view::Opened;

/// Even, so that a full buffer holds whole UTF-16 units.
const CHUNK: usize = 128 << 10;

/// Memory that one file after another is read into.
#[derive(Default)]
pub(super) struct Buffers {
    raw: Vec<u8>,
    transcoded: String,
}

/// A file as pieces of UTF-8 with stray bytes, without its byte order mark. No piece ends inside a
/// character or a CRLF, so each can be decoded and have its lines counted alone.
pub(super) struct Chunks<'b> {
    pub encoding: Encoding,
    /// Whether the file starts with the byte order mark of UTF-8.
    pub has_utf8_mark: bool,
    file: File,
    /// The file's length when it was opened.
    size: u64,
    /// The offset in the file of the raw buffer's start.
    base: u64,
    buffers: &'b mut Buffers,
    /// The part of the raw buffer that is read and not yet given out.
    unread: Range<usize>,
    /// The part that is given out now.
    given: Range<usize>,
    ended: bool,
    deadline: &'b Deadline,
}

impl<'b> Chunks<'b> {
    /// Starts on a file, or returns `None` if it is binary. Reading past `deadline` times out.
    pub fn open(
        opened: Opened,
        buffers: &'b mut Buffers,
        deadline: &'b Deadline,
    ) -> io::Result<Option<Self>> {
        let size = opened.size();
        // Room to spare shows the end of a small file without a second read.
        let wanted = if size < (CHUNK / 8) as u64 { CHUNK / 8 } else { CHUNK };
        if buffers.raw.len() < wanted {
            buffers.raw = vec![0; wanted];
        }
        let mut chunks = Self {
            encoding: Encoding::Utf8,
            has_utf8_mark: false,
            file: opened.file,
            size,
            base: 0,
            buffers,
            unread: 0..0,
            given: 0..0,
            ended: false,
            deadline,
        };
        chunks.fill()?;
        let found = Encoding::sniff(&chunks.buffers.raw[chunks.unread.clone()]);
        Ok(found.map(|(encoding, mark)| {
            (chunks.encoding, chunks.unread.start) = (encoding, mark);
            chunks.has_utf8_mark = encoding == Encoding::Utf8 && mark > 0;
            chunks
        }))
    }

    /// Moves to the next piece, which is never empty, and says whether there was one.
    pub fn advance(&mut self) -> io::Result<bool> {
        if !self.given.is_empty() {
            self.fill()?;
        }
        let unread = &self.buffers.raw[self.unread.clone()];
        let length = if self.ended { unread.len() } else { self_contained(self.encoding, unread) };
        self.given = self.unread.start..self.unread.start + length;
        self.unread.start += length;
        if self.encoding.utf16().is_some() {
            let text = self.encoding.decode(&self.buffers.raw[self.given.clone()]);
            self.buffers.transcoded = text.into_owned();
        }
        Ok(length > 0)
    }

    pub fn current(&self) -> &[u8] {
        match self.encoding.utf16() {
            Some(_) if !self.given.is_empty() => self.buffers.transcoded.as_bytes(),
            _ => &self.buffers.raw[self.given.clone()],
        }
    }

    /// The offset in the file of the current piece.
    pub fn offset(&self) -> u64 {
        self.base + self.given.start as u64
    }

    /// Makes the next piece start at an offset at which one has started before.
    pub fn seek(&mut self, offset: u64) -> io::Result<()> {
        self.base = self.file.seek(SeekFrom::Start(offset))?;
        (self.unread, self.given, self.ended) = (0..0, 0..0, false);
        self.fill()
    }

    /// Whether nothing follows the current piece.
    pub fn is_last(&self) -> bool {
        self.ended && self.unread.is_empty()
    }

    fn fill(&mut self) -> io::Result<()> {
        if self.ended {
            return Ok(());
        }
        self.deadline.check()?;
        self.base += self.unread.start as u64;
        let raw = &mut self.buffers.raw;
        raw.copy_within(self.unread.clone(), 0);
        let mut filled = self.unread.len();
        while filled < raw.len() && !self.ended {
            let count = match self.file.read(&mut raw[filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                count => count?,
            };
            filled += count;
            let is_all = self.base + filled as u64 == self.size;
            self.ended = count == 0 || (is_all && filled < raw.len());
        }
        self.unread = 0..filled;
        Ok(())
    }
}

/// The length of `bytes` without an end whose meaning depends on what follows.
fn self_contained(encoding: Encoding, bytes: &[u8]) -> usize {
    let held = match (encoding, bytes) {
        (Encoding::Utf16Le, [.., b'\r', 0] | [.., _, 0xD8..=0xDB]) => 2,
        (Encoding::Utf16Be, [.., 0, b'\r'] | [.., 0xD8..=0xDB, _]) => 2,
        (Encoding::Utf16Le | Encoding::Utf16Be, _) => 0,
        (_, [.., b'\r']) => 1,
        _ => return whole_characters(bytes),
    };
    bytes.len() - held
}
