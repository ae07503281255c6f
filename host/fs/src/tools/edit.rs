//! Replacing text in a file, and changing no other byte.
//!
//! Matches are found in the decoded text, then traced back to the file's own bytes, which are
//! spliced and never re-encoded.

use std::{borrow::Cow, ops::Range};

use memchr::memmem;
use runyard_contract::{
    Code, Context, Error, Result,
    call::{Edit, Occurrences},
};
use rustix::fs::Access;

use super::{
    encoding::{Encoding, translate},
    limits::{check_whole, too_large},
    lines, lock, nearest, read, write,
    writer::Writer,
};
use crate::view::Last;

const MAX_EDITS: usize = 1000;
const MAX_MATCHES: usize = 1_000_000;

/// Each edit goes through the whole file, so their product is bounded too.
const MAX_WORK: u64 = 4 << 30;

const BY_SCRIPT: &str = "Edit it from a script";

pub(super) fn file(writer: &Writer<'_>, path: &str, edits: &[Edit]) -> Result<u64> {
    check(path, edits)?;
    let place = writer.view.resolve(path, Last::Follow)?;
    place.stat().context(path)?;
    place.check_writable(path)?;
    let _turn = lock::hold(writer, &[&place])?;
    let opened = place.open(Access::READ_OK | Access::WRITE_OK).context(path)?;
    let original = read::whole(&opened, path, BY_SCRIPT)?;
    let (encoding, mark) = read::detect(&original, path)?;

    let mut bytes = Cow::from(&original);
    let (mut replaced, mut work) = (0, 0);
    for (edit, number) in edits.iter().zip(1..) {
        work += bytes.len() as u64;
        if work > MAX_WORK {
            return Err(too_large(format!(
                "{path}: too many edits for so large a file. Send fewer"
            )));
        }
        let subject = match edits.len() {
            1 => Cow::from(path),
            all => format!("{path} is unchanged: edit {number} of {all}").into(),
        };
        let (edited, count) = Editor { subject: &subject, encoding, mark, edit }.apply(&bytes)?;
        (bytes, replaced) = (edited.into(), replaced + count as u64);
    }
    if *bytes != *original {
        write::overwrite(writer, path, &place, &opened, &bytes)?;
    }
    Ok(replaced)
}

fn check(path: &str, edits: &[Edit]) -> Result<()> {
    if edits.len() > MAX_EDITS {
        return Err(too_large(format!("{path}: a call may have {MAX_EDITS} edits at most")));
    }
    let fault = |edit: &Edit| match (edit.start_line, edit.end_line) {
        _ if edit.old_text.is_empty() => Some("the text to replace is empty. Give some to find"),
        (Some(start), Some(end)) if start > end => Some("the line range ends before it starts"),
        _ => None,
    };
    match edits.iter().find_map(fault).or(edits.is_empty().then_some("no edit was given")) {
        Some(fault) => Err(Error::invalid(format!("{path}: {fault}"))),
        None => Ok(()),
    }
}

/// One edit of one file.
struct Editor<'a> {
    /// What errors begin with.
    subject: &'a str,
    encoding: Encoding,
    /// The length of the byte order mark.
    mark: usize,
    edit: &'a Edit,
}

/// Whether the matches have the line ends that the edit gave.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ends {
    AsGiven,
    Other,
}

impl Editor<'_> {
    /// Returns the new bytes, and how many occurrences were replaced.
    fn apply(&self, bytes: &[u8]) -> Result<(Vec<u8>, usize)> {
        let (mark, body) = bytes.split_at(self.mark);
        let text = self.encoding.decode(body);
        let (old, new) = self.texts();
        let (matches, ends) = self.select(&text, old)?;
        // In any encoding and with any line ends, the result has at least this many bytes.
        let least = new.chars().filter(|&character| character != '\r').count() as u64
            * matches.len() as u64;
        check_whole(self.subject, least, BY_SCRIPT)?;

        // With `\n` alone in it, a new text is taken to mean whatever line end the file has there.
        let adapts = match ends {
            Ends::AsGiven => !old.contains(['\n', '\r']) && !new.contains('\r'),
            Ends::Other => true,
        } && new.contains(['\n', '\r']);
        let mut file_ends = lines::ends(text.as_bytes()).peekable();
        let mut local_end = "\n";
        let (mut spans, mut inserts) = (Vec::new(), Vec::new());
        let mut inserted = Vec::new();
        for found in &matches {
            let mut new = Cow::from(new);
            if adapts {
                while let Some(end) = file_ends.next_if(|end| end.start < found.start) {
                    local_end = &text[end];
                }
                local_end = file_ends.peek().map_or(local_end, |end| &text[end.clone()]);
                let mut own = lines::ends(text[found.clone()].as_bytes());
                let next = || own.next().map_or(local_end, |end| &text[found.start..][end]);
                new = lines::respell(&new, next).into();
            }
            let (span, new) = narrow(&text, found.clone(), &new);
            self.encoding.encode(new, &mut inserted).map_err(|one| self.unencodable(one))?;
            check_whole(self.subject, inserted.len() as u64, BY_SCRIPT)?;
            spans.push([span.start, span.end]);
            inserts.push(inserted.len());
        }
        self.encoding.locate(body, &text, spans.iter_mut().flatten());

        let mut edited = Vec::with_capacity(bytes.len() + inserted.len());
        edited.extend(mark);
        let (mut kept, mut used) = (0, 0);
        for ([start, end], insert) in spans.into_iter().zip(inserts) {
            // Half a UTF-16 unit at the very end is shown as a whole character.
            edited.extend(&body[kept..start.min(body.len())]);
            edited.extend(&inserted[used..insert]);
            (kept, used) = (end.min(body.len()), insert);
        }
        edited.extend(&body[kept..]);
        check_whole(self.subject, edited.len() as u64, BY_SCRIPT)?;
        Ok((edited, matches.len()))
    }

    /// The old and new text, without a byte order mark that a shell command showed the caller.
    fn texts(&self) -> (&str, &str) {
        let Edit { old_text, new_text, .. } = self.edit;
        match old_text.strip_prefix('\u{feff}') {
            Some(old) if self.mark > 0 && !old.is_empty() => {
                (old, new_text.strip_prefix('\u{feff}').unwrap_or(new_text))
            }
            _ => (old_text, new_text),
        }
    }

    /// The occurrences to replace.
    fn select(&self, text: &str, old: &str) -> Result<(Vec<Range<usize>>, Ends)> {
        let Edit { start_line, end_line, occurrences, .. } = *self.edit;
        let start = lines::offset_after(text.as_bytes(), start_line.unwrap_or(1).saturating_sub(1));
        let end = end_line.map_or(text.len(), |line| lines::offset_after(text.as_bytes(), line));
        let most = if occurrences == Occurrences::First { 1 } else { MAX_MATCHES + 1 };
        let (mut matches, ends) = find(&text[start..end], old, most);
        for found in &mut matches {
            *found = start + found.start..start + found.end;
        }
        let line = |found: &Range<usize>| lines::count_ends(&text.as_bytes()[..found.start]) + 1;
        let (code, problem) = match matches.len() {
            0 => match find(text, old, 1).0.first() {
                Some(found) => (
                    Code::NoMatch,
                    format!("text not found in that line range. It is at line {}", line(found)),
                ),
                None => return Err(self.not_found(text, old)),
            },
            count @ 2.. if occurrences == Occurrences::Only => {
                let shown: Vec<_> = matches.iter().take(5).map(|at| line(at).to_string()).collect();
                let more = if count > shown.len() { ", …" } else { "" };
                let problem = format!(
                    "text found {count} times, at lines {}{more}. \
                     Give more of the text around it or a line range, or replace all",
                    shown.join(", ")
                );
                (Code::Ambiguous, problem)
            }
            count if count > MAX_MATCHES => {
                (Code::TooLarge, format!("text found over {MAX_MATCHES} times. {BY_SCRIPT}"))
            }
            _ => return Ok((matches, ends)),
        };
        Err(Error::new(code, format!("{}: {problem}", self.subject)))
    }

    fn not_found(&self, text: &str, old: &str) -> Error {
        let error =
            |rest| Error::new(Code::NoMatch, format!("{}: text not found{rest}", self.subject));
        match nearest::hint(text, old) {
            Some(hint) => error("").with_hint(hint),
            None => error(", nor anything like it. Read the file again"),
        }
    }

    fn unencodable(&self, character: char) -> Error {
        Error::invalid(format!(
            "{}: the file is {}, which has no {character:?}. \
             Use an escape, or write the whole file again as UTF-8",
            self.subject,
            self.encoding.name()
        ))
    }
}

/// Up to `most` occurrences of `old`: as it is given if there are any, else with any line ends.
fn find(text: &str, old: &str, most: usize) -> (Vec<Range<usize>>, Ends) {
    let occurrences = |text: &str, old: &str| -> Vec<_> {
        memmem::find_iter(text.as_bytes(), old).take(most).map(|at| at..at + old.len()).collect()
    };
    let exact = occurrences(text, old);
    // A leading `\n` stands for a whole line end, not for the second half of a CRLF.
    let halves = !old.contains('\r')
        && exact.iter().any(|found| lines::splits_crlf(text.as_bytes(), found.start));
    if (!exact.is_empty() && !halves) || !old.contains(['\n', '\r']) {
        return (exact, Ends::AsGiven);
    }
    let mut loose = occurrences(&lines::with_lf(text), &lines::with_lf(old));
    let mut done = 0;
    let pieces = lines::ends(text.as_bytes()).flat_map(|end| {
        let line = end.start - std::mem::replace(&mut done, end.end);
        [(line, line), (1, end.len())]
    });
    translate(loose.iter_mut().flat_map(|found| [&mut found.start, &mut found.end]), pieces);
    (loose, Ends::Other)
}

/// Leaves out what a match and its replacement begin and end with alike, so that the text quoted
/// around a change keeps its bytes even where they are not what encoding it would give.
fn narrow<'n>(text: &str, found: Range<usize>, new: &'n str) -> (Range<usize>, &'n str) {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|pair| pair.0.len_utf8()).sum()
    }
    let old = &text[found.clone()];
    let head = shared(old.chars(), new.chars());
    let tail = shared(old[head..].chars().rev(), new[head..].chars().rev());
    (found.start + head..found.end - tail, &new[head..new.len() - tail])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(old: &str, new: &str, occurrences: Occurrences) -> Edit {
        Edit { old_text: old.into(), new_text: new.into(), occurrences, ..Edit::default() }
    }

    fn apply(bytes: &[u8], edit: &Edit) -> Result<Vec<u8>> {
        let (encoding, mark) = read::detect(bytes, "f")?;
        Ok(Editor { subject: "f", encoding, mark, edit }.apply(bytes)?.0)
    }

    #[test]
    fn only_the_match_changes_and_takes_the_form_of_the_file() {
        let cases: [(&[u8], _, _, &[u8]); 8] = [
            (b"a\r\nb\r\nc", "a\nb", "x\ny", b"x\r\ny\r\nc"),
            (b"a\r\nb\nc\r", "b", "1\n2", b"a\r\n1\n2\nc\r"),
            (b"a\r\nb", "\nb", "", b"a"),
            (b"a\r\nb", "a\r\n", "a\n", b"a\nb"),
            (b"caf\xe9 x", "é x", "é y", b"caf\xe9 y"),
            (b"caf\xe9 x", "x", "€", b"caf\xe9 \x80"),
            (b"\xef\xbb\xbfa", "\u{feff}a", "\u{feff}b", b"\xef\xbb\xbfb"),
            (b"\xff\xfea\0b\0", "b", "é", b"\xff\xfea\0\xe9\0"),
        ];
        for (before, old, new, after) in cases {
            let edited = apply(before, &edit(old, new, Occurrences::Only));
            assert_eq!(edited.unwrap(), after, "{old:?} to {new:?}");
        }
    }

    #[test]
    fn a_line_range_narrows_the_search() {
        let within = |start_line, end_line| Edit {
            start_line,
            end_line,
            ..edit("a", "b", Occurrences::All)
        };
        assert_eq!(apply(b"a\ra\r\na\na", &within(Some(2), Some(3))).unwrap(), b"a\rb\r\nb\na");
        let missed = apply(b"x\na\n", &within(None, Some(1))).unwrap_err();
        assert!(missed.message().ends_with("It is at line 2"), "{missed}");
    }

    #[test]
    fn each_refusal_has_its_code() {
        let cases: [(&[u8], _, _, _); 4] = [
            (b"a a", "a", "b", Code::Ambiguous),
            (b"a", "b", "c", Code::NoMatch),
            (b"caf\xe9", "c", "語", Code::InvalidInput),
            (b"\0\xff", "a", "b", Code::NotText),
        ];
        for (bytes, old, new, code) in cases {
            assert_eq!(apply(bytes, &edit(old, new, Occurrences::Only)).unwrap_err().code(), code);
        }
        let growing = edit("a", &"b".repeat(1 << 20), Occurrences::All);
        assert_eq!(apply(&[b'a'; 200], &growing).unwrap_err().code(), Code::TooLarge);
    }

    #[test]
    fn within_a_line_it_agrees_with_the_standard_library_in_every_encoding() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |length: Range<usize>, from: &[char]| -> String {
            (0..random.usize(length)).map(|_| from[random.usize(..from.len())]).collect()
        };
        for _ in 0..500 {
            let letters = ['a', 'é', '😀'];
            let (old, new) = (text(1..3, &letters), text(0..4, &letters));
            let before = text(0..20, &['a', 'é', '😀', '\r', '\n']) + &old;
            for encoding in [Encoding::Utf8, Encoding::Utf16Le, Encoding::Utf16Be] {
                let encoded = |text: &str| {
                    let mut bytes = Vec::new();
                    encoding.encode(&format!("\u{feff}{text}"), &mut bytes).unwrap();
                    bytes
                };
                for (occurrences, count) in [(Occurrences::First, 1), (Occurrences::All, 99)] {
                    let edited = apply(&encoded(&before), &edit(&old, &new, occurrences)).unwrap();
                    assert_eq!(edited, encoded(&before.replacen(&old, &new, count)), "{before:?}");
                }
            }
        }
    }
}
