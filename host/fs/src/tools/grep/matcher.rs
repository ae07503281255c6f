//! Matching lines without running past the deadline.

use std::io;

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use memchr::{memchr, memrchr};
use runyard_contract::{Error, Result, call::SearchOptions};
use runyard_patterns::{Deadline, Pattern, Syntax, bad_regex};

/// The most memory that a compiled pattern may take.
const MAX_PROGRAM: usize = 10 << 20;

/// A pattern, compiled for searching lines.
pub(super) struct LinePattern {
    fast: RegexMatcher,
    pattern: Pattern,
}

impl LinePattern {
    pub fn new(text: &str, options: &SearchOptions) -> Result<Self> {
        if text.contains(['\n', '\r']) {
            return Err(Error::invalid(
                "a pattern matches within one line. Search for one of its lines",
            ));
        }
        let (literal, ignore_case) =
            (options.regex != Some(true), options.ignore_case == Some(true));
        // grep-regex reads a pattern inside a group, and so must the slow search.
        let grouped = if literal { text.into() } else { format!("(?:{text})") };
        let pattern = Pattern::new(&grouped, Syntax { literal, ignore_case, multi_line: true })?;
        let fast = RegexMatcherBuilder::new()
            .fixed_strings(literal)
            .case_insensitive(ignore_case)
            .multi_line(true)
            .line_terminator(Some(b'\n'))
            .size_limit(MAX_PROGRAM)
            .dfa_size_limit(MAX_PROGRAM)
            .build(text)
            .map_err(bad_regex)?;
        Ok(Self { fast, pattern })
    }

    /// A matcher for one thread, since threads that share one contend for its scratch space.
    pub fn matcher<'a>(&'a self, deadline: &'a Deadline) -> LineMatcher<'a> {
        LineMatcher { fast: self.fast.clone(), pattern: &self.pattern, deadline }
    }
}

pub(super) struct LineMatcher<'a> {
    fast: RegexMatcher,
    pattern: &'a Pattern,
    deadline: &'a Deadline,
}

impl LineMatcher<'_> {
    /// Whether the library may be given this much text.
    fn is_quick(&self, text: &[u8]) -> io::Result<bool> {
        self.deadline.check().map(|()| text.len() <= self.pattern.quick_length())
    }

    /// Where the first match in one line starts.
    pub fn start_in(&self, line: &[u8]) -> io::Result<Option<usize>> {
        if self.is_quick(line)? {
            return Ok(self.fast.find(line)?.map(|found| found.start()));
        }
        self.pattern.find_slowly(line, self.deadline)
    }
}

/// A search by lines gives several at once only to `find_candidate_line`. Of a match in one line,
/// it asks only whether there is any.
impl Matcher for LineMatcher<'_> {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, line: &[u8], at: usize) -> io::Result<Option<Match>> {
        Ok(self.start_in(&line[at..])?.map(|start| Match::zero(at + start)))
    }

    fn shortest_match_at(&self, line: &[u8], at: usize) -> io::Result<Option<usize>> {
        if self.is_quick(line)? {
            return Ok(self.fast.shortest_match_at(line, at)?);
        }
        Ok(self.find_at(line, at)?.map(|found| found.end()))
    }

    fn find_candidate_line(&self, lines: &[u8]) -> io::Result<Option<LineMatchKind>> {
        let (quick, mut start) = (self.pattern.quick_length(), 0);
        while let Some(rest) = lines.get(start..) {
            // A part lacks its last line end, or `^$` would match after that.
            let end = match rest.get(..=quick) {
                Some(fitting) => memrchr(b'\n', fitting).or_else(|| memchr(b'\n', rest)),
                None => None,
            };
            let part = &rest[..end.unwrap_or(rest.len())];
            let found = if self.is_quick(part)? {
                self.fast.find_candidate_line(part)?
            } else {
                self.pattern.find_slowly(part, self.deadline)?.map(LineMatchKind::Confirmed)
            };
            match found {
                Some(LineMatchKind::Confirmed(at)) => {
                    return Ok(Some(LineMatchKind::Confirmed(start + at)));
                }
                Some(LineMatchKind::Candidate(at)) => {
                    return Ok(Some(LineMatchKind::Candidate(start + at)));
                }
                None => start += part.len() + 1,
            }
        }
        Ok(None)
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.fast.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.fast.line_terminator()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use grep_searcher::{Searcher, sinks};

    use super::*;
    use runyard_patterns::Cancellation;

    fn matching_lines(matcher: impl Matcher, text: &str) -> Vec<u64> {
        let mut numbers = Vec::new();
        let sink = sinks::Bytes(|number, _| {
            numbers.push(number);
            Ok(true)
        });
        Searcher::new().search_slice(matcher, text.as_bytes(), sink).unwrap();
        numbers
    }

    #[test]
    fn text_that_is_searched_in_parts_gives_the_same_lines() {
        let deadline = Cancellation::default().or_after(Duration::from_secs(600));
        let mut random = fastrand::Rng::with_seed(1);
        let mut line = |_| {
            let length = random.choice([0, 0, 1, 3, 40, 900, 5000]).unwrap();
            let mut line: String =
                (0..length).map(|_| random.choice(['a', 'b', 'é', ' ']).unwrap()).collect();
            line.push('\n');
            line
        };
        let text: String = (0..60).map(&mut line).collect();
        for source in ["^$", "a$", "^b", r"\Aa", r"b\z", r"\babé ab\b", "é{6}", "[^ ]{30}", "x*"]
        {
            // The second choice never matches. It makes the pattern costly, and so the parts short.
            let source = format!("{source}|z{{3000}}");
            let pattern = LinePattern::new(&source, &SearchOptions::new().regex(true)).unwrap();
            assert!(pattern.pattern.quick_length() < 5000);
            for text in [&text, text.trim_end()] {
                let expected = matching_lines(&pattern.fast, text);
                assert_eq!(matching_lines(pattern.matcher(&deadline), text), expected, "{source}");
            }
        }
    }
}
