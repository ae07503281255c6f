//! Finding files by their paths, and what that shares with grep.

use std::{ffi::OsStr, io, time::Duration};

use regex::RegexBuilder;
use runyard_contract::{
    Context, Result,
    call::{Found, Kind, SearchOptions},
    name,
};
use runyard_patterns::{Cancellation, Deadline, Glob, Pattern, Progress, Syntax, bad_regex};

use super::limits::MAX_RESULT_BYTES;
use crate::view::{
    Last, Place, View,
    walk::{Cut, Filter, Item, Listing, Walk},
};

const DEFAULT_RESULTS: u64 = 10_000;
const MAX_RESULTS: u64 = 1_000_000;

const TIME_LIMIT: Duration = Duration::from_secs(8);

/// Where a search starts, and how much it may return.
pub(super) struct Scope<'a> {
    pub root: Place<'a>,
    /// The root as the caller spelled it.
    given: Option<&'a str>,
    pub max_results: usize,
    skips_ignored: bool,
}

impl<'a> Scope<'a> {
    pub fn new(view: &'a View, options: &'a SearchOptions) -> Result<Self> {
        let given = options.path.as_deref();
        let max_results = options.max_results.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS) as usize;
        let root = view.resolve(given.unwrap_or("."), Last::Follow)?;
        Ok(Self { root, given, max_results, skips_ignored: options.skip_ignored == Some(true) })
    }

    /// The root's name in errors.
    pub fn subject(&self) -> &str {
        self.given.unwrap_or(".")
    }

    /// A walk whose user must check the deadline after each entry.
    pub fn walk<F: Filter>(
        &self,
        filter: F,
        deadline: &'a Deadline,
    ) -> Result<Walk<'a, Cancellable<'a, F>>> {
        let walk = Walk::new(&self.root, Cancellable { filter, deadline }, deadline.at);
        let walk = walk.context(self.subject())?;
        Ok(if self.skips_ignored { walk.skipping_ignored() } else { walk })
    }

    /// The path of an entry below the root.
    pub fn below(&self, listing: &Listing<'_>, item: &Item) -> String {
        let folder = listing.path().strip_prefix(self.root.path()).unwrap_or(listing.path());
        name::encode(folder.join(&item.name))
    }

    /// A path below the root, as results spell it.
    pub fn spell(&self, below: String) -> String {
        match self.given {
            Some(root) => [root.trim_end_matches('/'), "/", &below].concat(),
            None => below,
        }
    }

    /// Whether an entry is a regular file, or a link to one below the root.
    fn is_file(&self, listing: &Listing<'_>, item: &Item) -> bool {
        let is_ours = |target: Place<'_>| {
            target.kind() == Some(Kind::File) && target.path().starts_with(self.root.path())
        };
        match item.kind {
            Kind::Link => listing.locate(&item.name, Last::Follow).is_ok_and(is_ours),
            kind => kind == Kind::File,
        }
    }

    fn collect(
        &self,
        filter: impl Filter,
        deadline: &'a Deadline,
        wanted: impl Fn(&str) -> io::Result<bool>,
    ) -> Result<Found> {
        let mut walk = self.walk(filter, deadline)?;
        let (mut paths, mut bytes) = (Vec::new(), 0);
        while let Some((listing, item)) = walk.next().filter(|_| !deadline.is_cancelled()) {
            let below = self.below(&listing, &item);
            let Ok(is_wanted) = wanted(&below) else {
                walk.note(Cut::Time);
                break;
            };
            if !is_wanted || !self.is_file(&listing, &item) {
                continue;
            }
            let path = self.spell(below);
            bytes += path.len();
            if paths.len() == self.max_results || bytes > MAX_RESULT_BYTES {
                walk.note(Cut::Results);
                break;
            }
            paths.push(path);
        }
        // A name that is not UTF-8 may sort elsewhere as text.
        paths.sort();
        Ok(Found { paths, cut: walk.cut().map(reason) })
    }
}

pub(super) fn find(
    view: &View,
    text: &str,
    options: &SearchOptions,
    cancellation: &Cancellation,
) -> Result<Found> {
    let ignore_case = options.ignore_case == Some(true);
    let pattern = Pattern::new(text, Syntax { ignore_case, ..Syntax::default() })?;
    let regex = RegexBuilder::new(text).case_insensitive(ignore_case).build().map_err(bad_regex)?;
    let deadline = cancellation.or_after(TIME_LIMIT);
    Scope::new(view, options)?.collect(Everything, &deadline, |path| {
        if path.len() <= pattern.quick_length() {
            return Ok(regex.is_match(path));
        }
        Ok(pattern.find_slowly(path.as_bytes(), &deadline)?.is_some())
    })
}

pub(super) fn glob(
    view: &View,
    pattern: &str,
    options: &SearchOptions,
    cancellation: &Cancellation,
) -> Result<Found> {
    let glob = Glob::new(pattern, options.ignore_case == Some(true))?;
    let deadline = cancellation.or_after(TIME_LIMIT);
    Scope::new(view, options)?.collect(glob.start(), &deadline, |_| Ok(true))
}

/// A cut as the contract spells it.
pub(super) fn reason(cut: Cut) -> String {
    match cut {
        Cut::Depth => "depth",
        Cut::Time => "time",
        Cut::Results => "results",
        Cut::Unreadable => "unreadable",
    }
    .into()
}

/// After a cancel, it enters nothing and yields the next entry, so that the walk's user can stop.
pub(super) struct Cancellable<'a, F> {
    filter: F,
    deadline: &'a Deadline,
}

impl<F: Filter> Filter for Cancellable<'_, F> {
    fn enter(&self, name: &OsStr) -> Option<Self> {
        if self.deadline.is_cancelled() {
            return None;
        }
        Some(Self { filter: self.filter.enter(name)?, deadline: self.deadline })
    }

    fn accepts(&self, item: &Item) -> bool {
        self.deadline.is_cancelled() || self.filter.accepts(item)
    }
}

struct Everything;

impl Filter for Everything {
    fn enter(&self, _name: &OsStr) -> Option<Self> {
        Some(Self)
    }

    fn accepts(&self, _item: &Item) -> bool {
        true
    }
}

impl Filter for Progress<'_> {
    fn enter(&self, name: &OsStr) -> Option<Self> {
        Progress::enter(self, name)
    }

    fn accepts(&self, item: &Item) -> bool {
        Progress::accepts(self, &item.name)
    }
}
