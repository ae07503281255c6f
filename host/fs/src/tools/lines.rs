//! The one definition of a line: it ends at LF, CRLF or a lone CR.

use std::{borrow::Cow, ops::Range};

use memchr::{memchr, memchr_iter, memchr2_iter};

/// Where each line end is.
pub(super) fn ends(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memchr2_iter(b'\n', b'\r', text).filter_map(|at| match text[at] {
        b'\r' if text.get(at + 1) == Some(&b'\n') => Some(at..at + 2),
        b'\n' if splits_crlf(text, at) => None,
        _ => Some(at..at + 1),
    })
}

pub(super) fn count_ends(text: &[u8]) -> u64 {
    let lone_crs = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_crs.count()) as u64
}

/// The offset just past the first `lines` lines, or the length if there are fewer.
pub(super) fn offset_after(text: &[u8], lines: u64) -> usize {
    match usize::try_from(lines) {
        Ok(0) => 0,
        Ok(lines) => ends(text).nth(lines - 1).map_or(text.len(), |end| end.end),
        Err(_) => text.len(),
    }
}

/// Whether `offset` lies between the two bytes of a CRLF.
pub(super) fn splits_crlf(text: &[u8], offset: usize) -> bool {
    offset > 0 && text.get(offset - 1..=offset) == Some(b"\r\n")
}

/// `text` with every line end as LF.
pub(super) fn with_lf(text: &str) -> Cow<'_, str> {
    if memchr(b'\r', text.as_bytes()).is_none() {
        return text.into();
    }
    respell(text, || "\n").into()
}

/// `text` with each line end replaced by the next that `end` gives.
pub(super) fn respell<'a>(text: &str, mut end: impl FnMut() -> &'a str) -> String {
    let mut respelled = String::with_capacity(text.len());
    let mut done = 0;
    for old in ends(text.as_bytes()) {
        respelled.push_str(&text[done..old.start]);
        respelled.push_str(end());
        done = old.end;
    }
    respelled + &text[done..]
}
