//! Finding files by their paths, and what that shares with grep.

use std::{
    ffi::OsStr,
    fmt::Display,
    time::{Duration, Instant},
};

use regex::RegexBuilder;

use super::glob::{Glob, Progress};
use crate::{
    Error, Result,
    call::{Found, Kind, SearchOptions},
    error::About,
    view::{
        Last, Place, View, name,
        walk::{Cut, Filter, Item, Listing, Walk},
    },
};

const DEFAULT_RESULTS: u64 = 10_000;
const MAX_RESULTS: u64 = 1_000_000;

/// The most text in the results of one search.
pub(super) const MAX_RESULT_BYTES: usize = 64 << 20;

const TIME_LIMIT: Duration = Duration::from_secs(8);

/// Where a search starts, and how much it may return.
pub(super) struct Scope<'a> {
    pub root: Place<'a>,
    /// The root as the caller spelled it.
    given: Option<&'a str>,
    pub max_results: usize,
}

impl<'a> Scope<'a> {
    pub fn new(view: &'a View, options: &'a SearchOptions) -> Result<Self> {
        let given = options.path.as_deref();
        let max_results = options.max_results.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS) as usize;
        Ok(Self { root: view.resolve(given.unwrap_or("."), Last::Follow)?, given, max_results })
    }

    /// The root's name in errors.
    pub fn subject(&self) -> &str {
        self.given.unwrap_or(".")
    }

    pub fn walk<F: Filter>(&self, filter: F, deadline: Instant) -> Result<Walk<'a, F>> {
        Walk::new(&self.root, filter, deadline).about(self.subject())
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

    fn collect(&self, filter: impl Filter, wanted: impl Fn(&str) -> bool) -> Result<Found> {
        let mut walk = self.walk(filter, Instant::now() + TIME_LIMIT)?;
        let (mut paths, mut bytes) = (Vec::new(), 0);
        while let Some((listing, item)) = walk.next() {
            let below = self.below(&listing, &item);
            if !wanted(&below) || !self.is_file(&listing, &item) {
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

pub(super) fn find(view: &View, pattern: &str, options: &SearchOptions) -> Result<Found> {
    let regex =
        RegexBuilder::new(pattern).case_insensitive(options.ignore_case == Some(true)).build();
    let regex = regex.map_err(bad_regex)?;
    Scope::new(view, options)?.collect(Everything, |path| regex.is_match(path))
}

pub(super) fn glob(view: &View, pattern: &str, options: &SearchOptions) -> Result<Found> {
    let glob = Glob::new(pattern, options.ignore_case == Some(true))?;
    Scope::new(view, options)?.collect(glob.start(), |_| true)
}

pub(super) fn bad_regex(error: impl Display) -> Error {
    Error::invalid(format!("the pattern is not a valid regular expression: {error}"))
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
