//! Reading a page of lines.

use std::{io, path::Path, time::Duration};

use runyard_contract::{
    Code, Error, Result,
    call::{Bytes, Page, PageOptions},
};
use runyard_patterns::Cancellation;

use super::{
    bookmarks::{Bookmarks, Mark},
    chunks::{Buffers, Chunks},
    encoding::Encoding,
    limits::too_large,
    lines, read,
};
use crate::view::View;

const DEFAULT_LINES: u64 = 2000;

/// The most bytes in a page, and by default in a binary file's preview.
const CAP: usize = 500 << 10;

/// The room that a cut page leaves for its notice, or for a front end's own in its place.
const NOTICE_ROOM: usize = 194;

/// The largest file whose lines are counted even past the page.
const MAX_COUNTED: u64 = 4 << 20;

/// A sparse file can have terabytes before the line that is asked for.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// The extensions of formats that are never read as lines, though some start like text.
const MEDIA: &[&str] = &[
    "3gpp", "aac", "aiff", "avi", "flac", "flv", "gif", "heic", "heif", "jpeg", "jpg", "mkv",
    "mov", "mp3", "mp4", "mpeg", "mpg", "ogg", "pdf", "png", "ppt", "pptx", "wav", "webm", "webp",
    "wmv",
];

pub(super) fn read(
    view: &View,
    path: &str,
    options: &PageOptions,
    cancellation: &Cancellation,
) -> Result<Page> {
    let failed = |error: io::Error| match error.kind() {
        io::ErrorKind::TimedOut => Error::new(
            Code::TimedOut,
            format!("{path}: the page is too far in to reach in time. Read a byte range"),
        ),
        _ => Error::io(path, error),
    };
    let opened = read::open(view, path)?;
    let size = opened.size();
    let bookmarks = Bookmarks::of(&opened.file).map_err(failed)?;
    let (mut buffers, deadline) = (Buffers::default(), cancellation.or_after(TIME_LIMIT));
    if (size == 0 || !is_media(path))
        && let Some(chunks) = Chunks::open(opened, &mut buffers, &deadline).map_err(failed)?
    {
        let reader = Reader { chunks, bookmarks, taken: 0, ends: 0, in_line: false };
        return text_page(reader, options, size <= MAX_COUNTED).map_err(failed);
    }
    let cap = options.max_binary.unwrap_or(CAP as u64);
    if size > cap {
        return Err(too_large(format!(
            "{path}: a binary file of {size} bytes is past the preview cap of {cap} bytes. \
             Raise the cap, or read it as bytes"
        )));
    }
    let binary = Some(Bytes(read::range(view, path, 0, cap)?));
    Ok(Page { encoding: "binary".into(), binary, ..Page::default() })
}

fn is_media(path: &str) -> bool {
    let extension = Path::new(path).extension().unwrap_or_default();
    MEDIA.iter().any(|media| extension.eq_ignore_ascii_case(media))
}

fn text_page(mut reader: Reader<'_>, options: &PageOptions, count_all: bool) -> io::Result<Page> {
    let offset = options.offset.unwrap_or(0);
    let until = offset.saturating_add(options.limit.unwrap_or(DEFAULT_LINES));
    reader.skip(offset)?;
    let mut bytes = Vec::new();
    while bytes.len() <= CAP
        && let Some(piece) = reader.next(until)?
    {
        bytes.extend(piece);
    }
    let mut content = Encoding::Utf8.decode(&bytes).into_owned();
    let has_first_line = offset == 0 && !content.is_empty();
    if options.keep_bom == Some(true) && reader.chunks.has_utf8_mark && has_first_line {
        content.insert(0, '\u{feff}');
    }
    let truncated = content.len() > CAP;
    let mut end_line = reader.lines().max(offset);
    if truncated {
        let notice;
        (end_line, notice) = cut(&mut content, offset);
        if options.omit_notice != Some(true) {
            content.push_str(&notice);
        }
    }
    reader.skip(if count_all { u64::MAX } else { end_line })?;
    let total_lines = reader.is_done()?.then(|| reader.lines());
    Ok(Page {
        content,
        encoding: reader.chunks.encoding.refine(&bytes).name().into(),
        binary: None,
        start_line: offset.saturating_add(1),
        end_line,
        total_lines,
        next_offset: total_lines.is_none_or(|total| total > end_line).then_some(end_line),
        truncated,
    })
}

/// Cuts the lines that follow line `offset` to fit the cap, and returns the number of the last line
/// kept and a notice. Only a first line is ever cut in the middle.
fn cut(content: &mut String, offset: u64) -> (u64, String) {
    let room = CAP - NOTICE_ROOM;
    let whole = lines::ends(content.as_bytes()).take_while(|end| end.end <= room).zip(1..).last();
    let (length, end_line, advice) = match whole {
        Some((end, count)) => {
            (end.end, offset + count, format!("Go on with offset {}", offset + count))
        }
        None => {
            let advice = format!("Line {} is longer than a page: read it as bytes", offset + 1);
            (content.floor_char_boundary(room), offset + 1, advice)
        }
    };
    content.truncate(length);
    (end_line, format!("\n\n[Output was truncated at {} KiB. {advice}.]", CAP >> 10))
}

/// Goes through a file, counting its lines.
struct Reader<'b> {
    chunks: Chunks<'b>,
    bookmarks: Bookmarks,
    /// How much of the current chunk is behind.
    taken: usize,
    /// How many line ends are behind.
    ends: u64,
    in_line: bool,
}

impl Reader<'_> {
    /// How many lines it has begun.
    fn lines(&self) -> u64 {
        self.ends + u64::from(self.in_line)
    }

    fn is_done(&mut self) -> io::Result<bool> {
        if self.taken < self.chunks.current().len() {
            return Ok(false);
        }
        self.taken = 0;
        let has_more = self.chunks.advance()?;
        if has_more {
            self.bookmarks.add(Mark { offset: self.chunks.offset(), ends: self.ends });
        }
        Ok(!has_more)
    }

    /// The next piece of text, up to the end of line `until` at most.
    fn next(&mut self, until: u64) -> io::Result<Option<&[u8]>> {
        if self.ends >= until || self.is_done()? {
            return Ok(None);
        }
        let mut piece = &self.chunks.current()[self.taken..];
        let (wanted, found) = (until - self.ends, lines::count_ends(piece));
        if found >= wanted {
            piece = &piece[..lines::offset_after(piece, wanted)];
        }
        self.ends += found.min(wanted);
        self.taken += piece.len();
        self.in_line = !matches!(piece.last(), Some(b'\n' | b'\r'));
        Ok(Some(piece))
    }

    fn skip(&mut self, until: u64) -> io::Result<()> {
        if let Some(mark) = self.bookmarks.before(until)
            && mark.offset > self.chunks.offset()
        {
            self.chunks.seek(mark.offset)?;
            (self.taken, self.ends) = (0, mark.ends);
        }
        while self.next(until)?.is_some() {}
        Ok(())
    }
}
