//! Regular expressions whose cost is bounded.
//!
//! The regex crates build a pattern's classes before they apply their size limit, and a search of
//! theirs cannot be interrupted. So a pattern is weighed first, and they get only text that they
//! are sure to finish soon. Longer text goes to a slower search that watches the deadline.

mod size;
mod stepper;

use std::{fmt::Display, io, sync::OnceLock};

use regex_syntax::{
    ast,
    hir::{Hir, HirKind, translate::TranslatorBuilder},
};
use runyard_contract::{Error, Result};
use stepper::Stepper;

use crate::deadline::Deadline;

const MAX_LENGTH: usize = 256 << 10;

/// The most steps, each a byte of text at a position in the pattern, between two looks at the
/// deadline. The worst patterns take a few tenths of a second for this many.
const MAX_STEPS: usize = 16 << 20;

/// How a pattern is to be read.
#[derive(Clone, Copy, Default)]
pub struct Syntax {
    /// Whether it is plain text.
    pub literal: bool,
    /// Whether upper and lower case are the same.
    pub ignore_case: bool,
    /// Whether `^` and `$` match at each line.
    pub multi_line: bool,
}

/// A pattern that is small enough to compile.
pub struct Pattern {
    hir: Hir,
    quick_length: usize,
    /// Most searches never need it.
    stepper: OnceLock<Option<Stepper>>,
}

impl Pattern {
    /// Reads a pattern.
    pub fn new(pattern: &str, syntax: Syntax) -> Result<Self> {
        if pattern.len() > MAX_LENGTH {
            let limit = MAX_LENGTH >> 10;
            return Err(Error::invalid(format!("a pattern may have {limit} KiB. Search for less")));
        }
        let text = if syntax.literal { regex_syntax::escape(pattern) } else { pattern.into() };
        let ast = ast::parse::Parser::new().parse(&text).map_err(bad_regex)?;
        if !size::is_small(&text, &ast, syntax.ignore_case) {
            return Err(Error::invalid(
                r"the pattern has too many large classes, such as \w. Use fewer, or [a-z] and the like",
            ));
        }
        let hir = TranslatorBuilder::new()
            .utf8(false)
            .case_insensitive(syntax.ignore_case)
            .multi_line(syntax.multi_line)
            .build()
            .translate(&text, &ast)
            .map_err(bad_regex)?;
        Ok(Self { quick_length: MAX_STEPS / positions(&hir), hir, stepper: OnceLock::new() })
    }

    /// The length of the longest text that may be searched without a look at the deadline.
    pub fn quick_length(&self) -> usize {
        self.quick_length
    }

    /// Where the leftmost match starts, in text of any length.
    pub fn find_slowly(&self, text: &[u8], deadline: &Deadline) -> io::Result<Option<usize>> {
        let stepper = self.stepper.get_or_init(|| Stepper::new(&self.hir));
        stepper.as_ref().ok_or(io::ErrorKind::OutOfMemory)?.find(text, deadline)
    }
}

/// At how many places in a pattern a search can be at once. It is at least 1.
fn positions(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(_) => 1,
        HirKind::Literal(literal) => literal.0.len().max(1),
        HirKind::Capture(capture) => positions(&capture.sub).saturating_add(2),
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            positions(&repetition.sub).saturating_add(1).saturating_mul(copies as usize)
        }
        HirKind::Concat(parts) | HirKind::Alternation(parts) => {
            parts.iter().map(positions).fold(1, usize::saturating_add)
        }
    }
}

/// The error for a pattern that a regex library refuses.
pub fn bad_regex(error: impl Display) -> Error {
    Error::invalid(format!("the pattern is not a valid regular expression: {error}"))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::deadline::Cancellation;

    fn pattern(text: &str) -> Result<Pattern> {
        Pattern::new(text, Syntax::default())
    }

    #[test]
    fn the_slow_search_finds_what_the_library_finds() {
        let atoms = [
            "a", "b", "é", "ab", ".", r"\w", r"\b", r"\B", "^", "$", "[^a]", "(?i:É)", "(a|bé)",
            "(|b)", " ", "(a*b)",
        ];
        let repeats = ["", "", "", "*", "+", "?", "*?", "{2}", "{1,3}", "|"];
        let deadline = Cancellation::default().or_after(Duration::from_secs(600));
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..150 {
            let part = |_| [random.choice(atoms).unwrap(), random.choice(repeats).unwrap()];
            let source: String = (0..4).flat_map(part).collect();
            let (ours, theirs) = (pattern(&source).unwrap(), regex::Regex::new(&source).unwrap());
            for length in 0..20 {
                let text: String =
                    (0..length).map(|_| random.choice(['a', 'b', 'é', ' ']).unwrap()).collect();
                let found = ours.find_slowly(text.as_bytes(), &deadline).unwrap();
                assert_eq!(found, theirs.find(&text).map(|it| it.start()), "{source} in {text}");
            }
        }
    }

    #[test]
    fn the_slow_search_stops_at_the_time_limit_and_on_a_cancel() {
        let (costly, line) = (pattern(r"a[ab]{3000}c\b").unwrap(), vec![b'a'; 8 << 20]);
        assert!(costly.quick_length() < line.len());
        let (cancelled, _) = Cancellation::guarded();
        let late = Cancellation::default().or_after(Duration::from_millis(50));
        for deadline in [late, cancelled.or_after(Duration::from_secs(600))] {
            let stopped = costly.find_slowly(&line, &deadline).unwrap_err();
            assert_eq!(stopped.kind(), io::ErrorKind::TimedOut);
        }
    }

    #[test]
    fn many_large_classes_are_refused_however_they_are_written() {
        for class in [r"\w", r"\W", r"\pL", r"[\w-]", r"[^\p{L}]", r"(?i:[\x00-\x{10FFFF}])"] {
            assert!(pattern(&class.repeat(3)).is_ok(), "{class}");
            let refusal = pattern(&class.repeat(10_000)).err().unwrap();
            assert!(refusal.message().contains("too many large classes"), "{class}");
        }
        assert!(pattern(&r"[a-z]\s".repeat(2000)).is_ok());
    }
}
