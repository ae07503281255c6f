//! A search that follows all paths through an automaton at once, a byte at a time, and can stop
//! between any two. The library's `PikeVM` works the same way, but cannot be stopped or resumed.

use std::io;

use regex_automata::{
    MatchKind,
    nfa::thompson::{NFA, State, WhichCaptures},
    util::{prefilter::Prefilter, primitives::StateID},
};
use regex_syntax::hir::Hir;

use crate::deadline::Deadline;

/// Patterns whose automaton is over a third of this have been refused before.
const MAX_SIZE: usize = 32 << 20;

const STEPS_PER_CHECK: usize = 1 << 16;

pub(super) struct Stepper {
    nfa: NFA,
    /// Finds the literal text with which every match starts, if there is any.
    prefix: Option<Prefilter>,
}

impl Stepper {
    pub fn new(hir: &Hir) -> Option<Self> {
        let config = NFA::config()
            .utf8(false)
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(MAX_SIZE));
        let nfa = NFA::compiler().configure(config).build_from_hir(hir).ok()?;
        Some(Self { nfa, prefix: Prefilter::from_hir_prefix(MatchKind::All, hir) })
    }

    /// Where the leftmost match starts.
    pub fn find(&self, text: &[u8], deadline: &Deadline) -> io::Result<Option<usize>> {
        // Each path is a state and the offset at which it began, earliest first.
        let (mut paths, mut advanced, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        let mut visited_at = vec![usize::MAX; self.nfa.states().len()];
        let (mut found, mut at, mut steps) = (None, 0, STEPS_PER_CHECK);
        while at <= text.len() && (found.is_none() || !paths.is_empty()) {
            if steps >= STEPS_PER_CHECK {
                deadline.check()?;
                steps = 0;
            }
            if let Some(prefix) = self.prefix.as_ref().filter(|_| paths.is_empty()) {
                let Some(next) = prefix.find(text, (at..text.len()).into()) else { break };
                at = next.start;
            }
            paths.extend(found.is_none().then_some((self.nfa.start_anchored(), at)));
            for (state, start) in paths.drain(..) {
                pending.push(state);
                while let Some(state) = pending.pop() {
                    steps += 1;
                    // An earlier path that has been here goes on just as this one would.
                    if visited_at[state.as_usize()] == at || found.is_some_and(|it| it <= start) {
                        continue;
                    }
                    visited_at[state.as_usize()] = at;
                    match self.nfa.state(state) {
                        State::Match { .. } => found = Some(start),
                        state => {
                            let next = self.follow(state, text, at, &mut pending);
                            advanced.extend(next.map(|next| (next, start)));
                        }
                    }
                }
            }
            std::mem::swap(&mut paths, &mut advanced);
            at += 1;
        }
        Ok(found)
    }

    /// The state that the byte at `at` leads to. States that need no byte are added to `pending`.
    fn follow(
        &self,
        state: &State,
        text: &[u8],
        at: usize,
        pending: &mut Vec<StateID>,
    ) -> Option<StateID> {
        match state {
            State::ByteRange { trans } => return trans.matches(text, at).then_some(trans.next),
            State::Sparse(transitions) => return transitions.matches(text, at),
            State::Dense(transitions) => return transitions.matches(text, at),
            State::Look { look, next } => {
                pending.extend(self.nfa.look_matcher().matches(*look, text, at).then_some(next));
            }
            State::Union { alternates } => pending.extend(alternates),
            State::BinaryUnion { alt1, alt2 } => pending.extend([alt1, alt2]),
            State::Capture { next, .. } => pending.push(*next),
            State::Fail | State::Match { .. } => {}
        }
        None
    }
}
