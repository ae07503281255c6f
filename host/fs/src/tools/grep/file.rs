//! Searching one file, as the text that a read would show.

use std::{
    borrow::Cow,
    collections::VecDeque,
    io::{self, Read},
};

use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};
use memchr::{memchr, memchr2};
use runyard_contract::call::Hit;
use runyard_patterns::Deadline;

use super::matcher::{LineMatcher, LinePattern};
use crate::{
    tools::{
        chunks::{Buffers, Chunks},
        encoding::{Encoding, is_utf8},
        limits::MAX_RESULT_BYTES,
        lines,
    },
    view::Opened,
};

/// A line is searched whole, so a longer one ends the search of its file.
const MAX_LINE: usize = 16 << 20;

/// The most of a line that a result shows.
const MAX_SHOWN: usize = 4096;

pub(super) struct Query {
    pub pattern: LinePattern,
    pub context: usize,
    pub max_hits: usize,
    pub deadline: Deadline,
}

/// What one thread needs to search file after file.
pub(super) struct FileSearcher<'q> {
    query: &'q Query,
    matcher: LineMatcher<'q>,
    searcher: Searcher,
    buffers: Buffers,
}

impl<'q> FileSearcher<'q> {
    pub fn new(query: &'q Query) -> Self {
        let searcher = SearcherBuilder::new()
            .bom_sniffing(false)
            .heap_limit(Some(MAX_LINE))
            .before_context(query.context)
            .after_context(query.context)
            .build();
        Self {
            query,
            matcher: query.pattern.matcher(&query.deadline),
            searcher,
            buffers: Buffers::default(),
        }
    }

    /// Adds a file's hits to `hits`. On an error, those found until then are kept.
    pub fn search(
        &mut self,
        opened: Opened,
        path: &dyn Fn() -> String,
        hits: &mut Vec<Hit>,
    ) -> io::Result<()> {
        let Some(mut chunks) = Chunks::open(opened, &mut self.buffers, &self.query.deadline)?
        else {
            return Ok(());
        };
        let mut sink = Collector {
            query: self.query,
            matcher: &self.matcher,
            path,
            hits: Vec::new(),
            bytes: 0,
            recent: VecDeque::new(),
        };
        chunks.advance()?;
        let Some(first) = searchable(chunks.current()) else { return Ok(()) };
        let searched = if chunks.is_last() {
            self.searcher.search_slice(&self.matcher, &first, &mut sink)
        } else {
            let pending = io::Cursor::new(first.into_owned());
            let mut text = Stream { chunks, pending, is_binary: false };
            let searched = self.searcher.search_reader(&self.matcher, &mut text, &mut sink);
            if text.is_binary {
                return Ok(());
            }
            searched
        };
        hits.append(&mut sink.hits);
        // The searcher passes on only the text of a matcher's error.
        searched.or_else(|error| self.query.deadline.check().and(Err(error)))
    }
}

/// How much a hit counts towards the size of the results.
pub(super) fn weight(hit: &Hit) -> usize {
    let lines = hit.before.iter().chain(&hit.after).chain([&hit.path, &hit.text]);
    lines.map(|line| size_of::<String>() + line.len()).sum()
}

/// A piece of a file as UTF-8 with LF line ends, or `None` if a NUL shows that it is binary.
fn searchable(piece: &[u8]) -> Option<Cow<'_, [u8]>> {
    match memchr2(0, b'\r', piece) {
        None if is_utf8(piece) => Some(piece.into()),
        Some(at) if memchr(0, &piece[at..]).is_some() => None,
        _ => Some(lines::with_lf(&Encoding::Utf8.decode(piece)).into_owned().into_bytes().into()),
    }
}

/// The searchable text of a file of several pieces.
struct Stream<'b> {
    chunks: Chunks<'b>,
    pending: io::Cursor<Vec<u8>>,
    is_binary: bool,
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.pending.read(buffer)?;
        if count > 0 || self.is_binary || !self.chunks.advance()? {
            return Ok(count);
        }
        let piece = searchable(self.chunks.current());
        self.is_binary = piece.is_none();
        self.pending.get_mut().clear();
        self.pending.get_mut().extend_from_slice(&piece.unwrap_or_default());
        self.pending.set_position(0);
        self.pending.read(buffer)
    }
}

/// Gives each hit its own context, also where that of two overlaps.
struct Collector<'a> {
    query: &'a Query,
    matcher: &'a LineMatcher<'a>,
    path: &'a dyn Fn() -> String,
    hits: Vec<Hit>,
    bytes: usize,
    /// The last lines seen. The searcher shows all that come just before a match.
    recent: VecDeque<String>,
}

impl Collector<'_> {
    /// Takes in a line, and says whether to go on.
    fn line(&mut self, number: Option<u64>, bytes: &[u8], matched: bool) -> io::Result<bool> {
        let (number, context) = (number.unwrap_or(0), self.query.context);
        let text = self.shown(bytes.strip_suffix(b"\n").unwrap_or(bytes))?;
        let is_near = |hit: &Hit| hit.line + context as u64 >= number;
        for hit in self.hits.iter_mut().rev().take_while(|hit| is_near(hit)) {
            self.bytes += size_of::<String>() + text.len();
            hit.after.push(text.clone());
        }
        let is_full = self.hits.len() >= self.query.max_hits || self.bytes > MAX_RESULT_BYTES;
        if is_full {
            return Ok(self.hits.last().is_some_and(is_near));
        }
        let before = if matched { self.recent.iter().cloned().collect() } else { Vec::new() };
        if context > 0 {
            if self.recent.len() == context {
                self.recent.pop_front();
            }
            self.recent.push_back(text.clone());
        }
        if matched {
            let hit = Hit { path: (self.path)(), line: number, text, before, after: Vec::new() };
            self.bytes += weight(&hit);
            self.hits.push(hit);
        }
        Ok(true)
    }

    /// A line, or of a long one the part around its first match.
    fn shown(&self, line: &[u8]) -> io::Result<String> {
        let text = String::from_utf8_lossy(line);
        if text.len() <= MAX_SHOWN {
            return Ok(text.into());
        }
        let found = self.matcher.start_in(line)?.unwrap_or(0);
        let start = text.floor_char_boundary(found.saturating_sub(MAX_SHOWN / 4));
        let end = text.floor_char_boundary(start + MAX_SHOWN);
        let mark = |cut| if cut { "…" } else { "" };
        Ok([mark(start > 0), &text[start..end], mark(end < text.len())].concat())
    }
}

impl Sink for Collector<'_> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch<'_>) -> io::Result<bool> {
        self.line(line.line_number(), line.bytes(), true)
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext<'_>) -> io::Result<bool> {
        self.line(line.line_number(), line.bytes(), false)
    }
}
