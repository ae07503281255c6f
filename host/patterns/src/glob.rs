//! Glob patterns, matched a path segment at a time so that a walk enters only what can match.
//!
//! `globset` does not serve here: its `?` and classes match bytes, not characters, and it has no
//! rule for names that start with a dot.

use std::{ffi::OsStr, ops::RangeInclusive};

use runyard_contract::{Code, Error, Result, name};

const MAX_EXPANSIONS: usize = 1000;
const MAX_LENGTH: usize = 4096;

/// The most bytes in all the patterns that braces make. Each name is tried against them all.
const MAX_EXPANDED: usize = 256 << 10;

/// A pattern with its braces expanded. The alternatives lie end to end, each closed by a `File`.
pub struct Glob {
    steps: Vec<Step>,
    starts: Vec<usize>,
    ignore_case: bool,
}

enum Step {
    /// Any number of folders.
    Descend {
        into_hidden: bool,
    },
    Folder(Vec<Token>),
    File(Vec<Token>),
}

#[derive(PartialEq)]
enum Token {
    Literal(char),
    Star,
    /// One character. `?` is the class that excludes nothing.
    Class {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
}

/// How far into a glob the path of some folder has come.
pub struct Progress<'g> {
    glob: &'g Glob,
    at: Vec<usize>,
}

impl Glob {
    /// Reads a glob.
    pub fn new(pattern: &str, ignore_case: bool) -> Result<Self> {
        if pattern.len() > MAX_LENGTH {
            return Err(Error::new(
                Code::TooLarge,
                format!("a glob may have {MAX_LENGTH} bytes at most"),
            ));
        }
        let mut glob = Self { steps: Vec::new(), starts: Vec::new(), ignore_case };
        for alternative in expand(pattern)? {
            let mut segments: Vec<_> =
                alternative.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
            if segments.contains(&"..") {
                let message =
                    format!("{pattern}: a glob cannot hold `..`. Search from that folder");
                return Err(Error::invalid(message));
            }
            let anchored = pattern.contains('/');
            let file = match segments.last().copied() {
                Some("**") if anchored => "*",
                Some(last) if !alternative.ends_with('/') => {
                    segments.pop();
                    last
                }
                _ => continue,
            };
            glob.starts.push(glob.steps.len());
            glob.steps.extend((!anchored).then_some(Step::Descend { into_hidden: true }));
            glob.steps.extend(segments.into_iter().map(|segment| match segment {
                "**" => Step::Descend { into_hidden: false },
                _ => Step::Folder(tokens(segment)),
            }));
            glob.steps.push(Step::File(tokens(file)));
        }
        Ok(glob)
    }

    /// The progress at the folder that is searched.
    pub fn start(&self) -> Progress<'_> {
        self.progress(self.starts.iter().copied())
    }

    /// The progress at these ascending steps, and at those after a `**` that takes no folder.
    fn progress(&self, steps: impl Iterator<Item = usize>) -> Progress<'_> {
        let mut at = Vec::new();
        for mut step in steps {
            while at.last().is_none_or(|&last| last < step) {
                at.push(step);
                step += usize::from(matches!(self.steps[step], Step::Descend { .. }));
            }
        }
        Progress { glob: self, at }
    }

    fn matches(&self, tokens: &[Token], name: &str) -> bool {
        if name.starts_with('.') && tokens.first() != Some(&Token::Literal('.')) {
            return false;
        }
        // On a mismatch, the last star takes one more character and the rest is tried again.
        let mut retry = None;
        let (mut tokens, mut rest) = (tokens, name.chars());
        loop {
            if let [Token::Star, after @ ..] = tokens {
                (tokens, retry) = (after, Some((after, rest.clone())));
                continue;
            }
            match (tokens.split_first(), rest.next(), &mut retry) {
                (None, None, _) => return true,
                (Some((token, after)), Some(one), _) if self.fits(token, one) => tokens = after,
                (_, Some(_), Some((after, from))) => {
                    from.next();
                    (tokens, rest) = (after, from.clone());
                }
                _ => return false,
            }
        }
    }

    fn fits(&self, token: &Token, character: char) -> bool {
        let any_case = |test: &dyn Fn(char) -> bool| {
            test(character)
                || (self.ignore_case
                    && character.to_lowercase().chain(character.to_uppercase()).any(test))
        };
        match token {
            Token::Literal(literal) => any_case(&|one| one == *literal),
            Token::Class { negated, ranges } => {
                any_case(&|one| ranges.iter().any(|range| range.contains(&one))) != *negated
            }
            Token::Star => true,
        }
    }
}

impl Progress<'_> {
    /// The progress in a subfolder, unless nothing there can match.
    pub fn enter(&self, folder: &OsStr) -> Option<Self> {
        let name = name::encode(folder);
        let next = self.at.iter().filter_map(|&at| match &self.glob.steps[at] {
            Step::Descend { into_hidden } => (*into_hidden || !name.starts_with('.')).then_some(at),
            Step::Folder(tokens) => self.glob.matches(tokens, &name).then_some(at + 1),
            Step::File(_) => None,
        });
        Some(self.glob.progress(next)).filter(|progress| !progress.at.is_empty())
    }

    /// Whether a file of this name in the folder matches.
    pub fn accepts(&self, file: &OsStr) -> bool {
        let name = file.to_str().map_or_else(|| name::encode(file).into(), std::borrow::Cow::from);
        self.at.iter().any(|&at| {
            matches!(&self.glob.steps[at], Step::File(tokens) if self.glob.matches(tokens, &name))
        })
    }
}

/// The patterns without braces that `pattern` stands for.
fn expand(pattern: &str) -> Result<Vec<String>> {
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    let mut bytes = 0;
    while let Some(next) = pending.pop() {
        match first_group(&next) {
            Some(marks) => {
                let (before, after) = (&next[..marks[0]], &next[marks[marks.len() - 1] + 1..]);
                let choices = marks.windows(2).map(|pair| &next[pair[0] + 1..pair[1]]);
                pending.extend(choices.map(|choice| [before, choice, after].concat()));
            }
            None => {
                bytes += next.len();
                done.push(next);
            }
        }
        if pending.len() + done.len() > MAX_EXPANSIONS {
            return Err(Error::new(
                Code::TooLarge,
                format!("the glob's braces make over {MAX_EXPANSIONS} patterns. Use fewer choices"),
            ));
        }
        if bytes > MAX_EXPANDED {
            let limit = MAX_EXPANDED >> 10;
            return Err(Error::new(
                Code::TooLarge,
                format!("the glob's braces make over {limit} KiB of patterns. Use fewer choices"),
            ));
        }
    }
    Ok(done)
}

/// The offsets of the braces and commas of the first outermost group. As in the shell, braces
/// without a comma or a partner are text.
fn first_group(pattern: &str) -> Option<Vec<usize>> {
    let (mut open, mut groups): (Vec<Vec<usize>>, Vec<Vec<usize>>) = Default::default();
    let mut bytes = pattern.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', _) => open.push(vec![at]),
            (b',', Some(marks)) => marks.push(at),
            (b'}', Some(marks)) => {
                marks.push(at);
                groups.extend(open.pop().filter(|marks| marks.len() > 2));
            }
            _ => {}
        }
    }
    groups.into_iter().min()
}

fn tokens(segment: &str) -> Vec<Token> {
    let characters: Vec<_> = segment.chars().collect();
    let (mut rest, mut tokens) = (characters.as_slice(), Vec::new());
    // If one class is not closed, no later one is, and each would be read to the end in vain.
    let mut may_close = true;
    loop {
        let token;
        (token, rest) = match rest {
            [] => return tokens,
            ['*', after @ ..] => (Token::Star, after),
            ['?', after @ ..] => (Token::Class { negated: true, ranges: Vec::new() }, after),
            ['[', after @ ..] if may_close => class(after).unwrap_or_else(|| {
                may_close = false;
                (Token::Literal('['), after)
            }),
            ['\\', one, after @ ..] | [one, after @ ..] => (Token::Literal(*one), after),
        };
        tokens.push(token);
    }
}

/// The class whose `[` came just before `text` and what follows it, if it is closed.
fn class(text: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(text.first(), Some('!' | '^'));
    let (mut rest, mut ranges) = (&text[usize::from(negated)..], Vec::new());
    loop {
        let range;
        (range, rest) = match rest {
            [] => return None,
            [']', after @ ..] if !ranges.is_empty() => {
                return Some((Token::Class { negated, ranges }, after));
            }
            [low, '-', high, after @ ..] if *high != ']' => (*low..=*high, after),
            [one, after @ ..] => (*one..=*one, after),
        };
        ranges.push(range);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a walk that the glob steers would yield `path`.
    fn selects(glob: &Glob, path: &str) -> bool {
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
        folders
            .split_terminator('/')
            .try_fold(glob.start(), |progress, folder| progress.enter(folder.as_ref()))
            .is_some_and(|progress| progress.accepts(file.as_ref()))
    }

    #[test]
    fn each_rule_takes_one_path_and_leaves_another() {
        for (pattern, taken, left) in [
            ("*.py", ".h/d/a.py", "a.pyc"),
            ("/*.py", "a.py", "d/a.py"),
            ("./d//a", "d/a", "e/d/a"),
            ("**/a", "a", ".h/a"),
            ("d/**", "d/e/f/a", "d"),
            ("d/**/e/**/a", "d/e/x/e/a", "d/x/a"),
            ("*", "a", ".a"),
            (".*", ".a", "a"),
            ("?", "é", "ab"),
            ("a*b*c", "abcbc", "abcb"),
            ("[a-cé]", "é", "d"),
            ("[!a]", "b", "a"),
            ("[]a]", "]", "b"),
            ("[a-]", "-", "b"),
            ("[[a", "[[a", "a"),
            ("[a][b", "a[b", "ab"),
            (r"\*", "*", "a"),
            ("{a,b{c,d}}", "bd", "b"),
            ("{a}", "{a}", "a"),
            (r"\{a,b}", "{a,b}", "a"),
        ] {
            let glob = Glob::new(pattern, false).unwrap();
            assert!(selects(&glob, taken) && !selects(&glob, left), "{pattern}");
        }
    }

    #[test]
    fn case_is_ignored_only_on_request() {
        for pattern in ["É*.PY", "[À-Ö]*.py"] {
            assert!(selects(&Glob::new(pattern, true).unwrap(), "éa.py"));
            assert!(!selects(&Glob::new(pattern, false).unwrap(), "éa.py"));
        }
    }

    #[test]
    fn a_folder_in_which_nothing_can_match_is_not_entered() {
        let glob = Glob::new("src/*.py", false).unwrap();
        assert!(glob.start().enter("docs".as_ref()).is_none());
        assert!(glob.start().enter("src".as_ref()).unwrap().enter("deep".as_ref()).is_none());
    }

    #[test]
    fn stars_and_marks_agree_with_a_regular_expression() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = |from: &[char]| -> String {
            (0..random.usize(1..7)).map(|_| from[random.usize(..from.len())]).collect()
        };
        for _ in 0..200 {
            let pattern = text(&['a', 'é', '*', '?']);
            let same = format!("^{}$", pattern.replace('?', ".").replace('*', ".*"));
            let (glob, same) = (Glob::new(&pattern, false), regex::Regex::new(&same).unwrap());
            for name in (0..20).map(|_| text(&['a', 'é', 'b'])) {
                let selected = selects(glob.as_ref().unwrap(), &name);
                assert_eq!(selected, same.is_match(&name), "{pattern} on {name}");
            }
        }
    }

    #[test]
    fn what_is_too_large_or_leads_up_is_refused() {
        let code = |pattern: &str| Glob::new(pattern, false).err().map(|error| error.code());
        assert_eq!(code(&"{a,b}".repeat(9)), None);
        assert_eq!(code(&"{a,b}".repeat(10)), Some(Code::TooLarge));
        assert_eq!(code(&("{a,b}".repeat(9) + &"?".repeat(4000))), Some(Code::TooLarge));
        assert_eq!(code(&"a".repeat(MAX_LENGTH + 1)), Some(Code::TooLarge));
        assert_eq!(code("{a,..}/b"), Some(Code::InvalidInput));
    }
}
