//! Searching the text of files.
//!
//! Threads take files from one walk in the order of their paths, and finish each that they take. So
//! a search that stops at its cap returns the first hits, the same ones each time.

mod file;
mod matcher;

use runyard_patterns::{Cancellation, Glob, Progress};
use std::{
    ffi::OsStr,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    thread,
    time::Duration,
};

use file::{FileSearcher, Query, weight};
use matcher::LinePattern;
use runyard_contract::{
    Context, Error, Result,
    call::{Hit, Hits, Kind, SearchOptions},
};
use runyard_state::lock;
use rustix::fs::Access;

use super::{
    limits::MAX_RESULT_BYTES,
    search::{Cancellable, Scope, reason},
};
use crate::view::{
    View,
    walk::{Cut, Filter, Item, Walk},
};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const MAX_CONTEXT: u32 = 100;
const MAX_THREADS: usize = 8;

/// How many files a thread takes at a time.
const BATCH: usize = 16;

pub(super) fn search(
    view: &View,
    pattern: &str,
    options: &SearchOptions,
    cancellation: &Cancellation,
) -> Result<Hits> {
    let context = options.context.unwrap_or(0);
    if context > MAX_CONTEXT {
        return Err(Error::invalid(format!("ask for {MAX_CONTEXT} lines of context at most")));
    }
    let glob = options.glob.as_deref().filter(|glob| !glob.is_empty());
    let glob = glob.map(|glob| Glob::new(glob, false)).transpose()?;
    let pattern = LinePattern::new(pattern, options)?;
    let scope = Scope::new(view, options)?;
    let query = Query {
        pattern,
        context: context as usize,
        // One more than is wanted shows that there were more.
        max_hits: scope.max_results + 1,
        deadline: cancellation.or_after(TIME_LIMIT),
    };
    let selection = Selection(glob.as_ref().map(Glob::start));
    let (mut hits, cut) = match scope.root.kind() {
        Some(Kind::Directory) => search_tree(&scope, selection, &query)?,
        _ => search_root(&scope, &selection, &query)?,
    };
    let mut bytes = 0;
    let fitting = hits.iter().take(scope.max_results).take_while(|hit| {
        bytes += weight(hit);
        bytes <= MAX_RESULT_BYTES
    });
    let kept = fitting.count();
    let cut = cut.max((kept < hits.len()).then_some(Cut::Results));
    hits.truncate(kept);
    Ok(Hits { hits, cut: cut.map(reason) })
}

/// Searches a root that is one file.
fn search_root(
    scope: &Scope<'_>,
    selection: &Selection<'_>,
    query: &Query,
) -> Result<(Vec<Hit>, Option<Cut>)> {
    let opened = scope.root.open(Access::READ_OK).context(scope.subject())?;
    let mut hits = Vec::new();
    if !selection.0.as_ref().is_none_or(|glob| glob.accepts(scope.root.name())) {
        return Ok((hits, None));
    }
    let searched = FileSearcher::new(query).search(opened, &|| scope.subject().into(), &mut hits);
    Ok((hits, searched.err().as_ref().and_then(Cut::of)))
}

fn search_tree<'a>(
    scope: &Scope<'a>,
    selection: Selection<'a>,
    query: &'a Query,
) -> Result<(Vec<Hit>, Option<Cut>)> {
    let walk = scope.walk(selection, &query.deadline)?;
    let shared =
        Shared { scope, query, state: Mutex::new(State { walk, hits: Vec::new(), bytes: 0 }) };
    thread::scope(|threads| {
        let mut searcher = FileSearcher::new(query);
        // A small tree is done before another thread could start.
        if shared.search_batch(&mut searcher) {
            for _ in 1..thread_count() {
                let work = || shared.search_all(&mut FileSearcher::new(query));
                // Fewer threads do the same work.
                let _ = thread::Builder::new().spawn_scoped(threads, work);
            }
            shared.search_all(&mut searcher);
        }
    });
    let State { walk, mut hits, .. } =
        shared.state.into_inner().unwrap_or_else(PoisonError::into_inner);
    hits.sort_by(|one, other| one.path.cmp(&other.path));
    Ok((hits, walk.cut()))
}

fn thread_count() -> usize {
    static COUNT: OnceLock<usize> = OnceLock::new();
    *COUNT.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS))
}

/// What the threads of one search have in common.
struct Shared<'s, 'a> {
    scope: &'s Scope<'a>,
    query: &'s Query,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    walk: Walk<'a, Cancellable<'a, Selection<'a>>>,
    hits: Vec<Hit>,
    bytes: usize,
}

impl<'a> Shared<'_, 'a> {
    fn search_all(&self, searcher: &mut FileSearcher<'_>) {
        while self.search_batch(searcher) {}
    }

    /// Searches the next few files, and says whether there may be more to do.
    fn search_batch(&self, searcher: &mut FileSearcher<'_>) -> bool {
        let batch: Vec<_> = {
            let mut state = self.state();
            if self.is_enough(state.hits.len(), state.bytes) {
                return false;
            }
            state.walk.by_ref().take(BATCH).collect()
        };
        let (mut hits, mut bytes) = (Vec::new(), 0);
        for (listing, item) in &batch {
            let path = || self.scope.spell(self.scope.below(listing, item));
            let before = hits.len();
            let searched =
                listing.read(item).and_then(|file| searcher.search(file, &path, &mut hits));
            if let Some(cut) = searched.err().as_ref().and_then(Cut::of) {
                self.state().walk.note(cut);
            }
            bytes += hits[before..].iter().map(weight).sum::<usize>();
            if self.is_enough(hits.len(), bytes) {
                break;
            }
        }
        if !hits.is_empty() {
            let mut state = self.state();
            state.hits.append(&mut hits);
            state.bytes += bytes;
        }
        batch.len() == BATCH
    }

    fn is_enough(&self, hits: usize, bytes: usize) -> bool {
        hits >= self.query.max_hits
            || bytes > MAX_RESULT_BYTES
            || self.query.deadline.is_cancelled()
    }

    fn state(&self) -> MutexGuard<'_, State<'a>> {
        lock(&self.state)
    }
}

/// Regular files outside `.git` that match the glob, if there is one. A link would repeat its file.
struct Selection<'g>(Option<Progress<'g>>);

impl Filter for Selection<'_> {
    fn enter(&self, name: &OsStr) -> Option<Self> {
        match &self.0 {
            _ if name == ".git" => None,
            Some(glob) => glob.enter(name).map(|glob| Self(Some(glob))),
            None => Some(Self(None)),
        }
    }

    fn accepts(&self, item: &Item) -> bool {
        item.kind == Kind::File && self.0.as_ref().is_none_or(|glob| glob.accepts(&item.name))
    }
}
