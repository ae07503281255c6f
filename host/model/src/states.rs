//! Provider state for `chat`, whose messages have no place for it. The host remembers that of each
//! reply with tool calls, and puts it back when the agent sends those calls again.

use std::{collections::VecDeque, sync::Mutex};

use runyard_contract::call::Turn;
use runyard_state::lock;

/// Past either of these, the oldest states are forgotten.
const MAX_BYTES: usize = 32 << 20;
const MAX_STATES: usize = 1000;

#[derive(Default)]
pub(crate) struct States(Mutex<VecDeque<(blake3::Hash, String)>>);

impl States {
    pub fn remember(&self, turn: &Turn) {
        let (Some(key), Some(state)) = (key(turn), &turn.provider_state) else { return };
        let mut states = lock(&self.0);
        states.push_front((key, state.clone()));
        let mut size = 0;
        let fitting = states.iter().take(MAX_STATES).take_while(|(_, state)| {
            size += state.len();
            size <= MAX_BYTES
        });
        let fitting = fitting.count();
        states.truncate(fitting);
    }

    pub fn restore(&self, mut turn: Turn) -> Turn {
        if let Some(key) = key(&turn) {
            let states = lock(&self.0);
            turn.provider_state = states.iter().find(|it| it.0 == key).map(|it| it.1.clone());
        }
        turn
    }
}

/// Agents shorten texts and arguments in their history, but keep the calls' ids and names.
fn key(turn: &Turn) -> Option<blake3::Hash> {
    let calls: Vec<_> = turn.tool_calls.iter().map(|call| (&call.id, &call.name)).collect();
    (!calls.is_empty()).then(|| blake3::hash(format!("{calls:?}").as_bytes()))
}
