//! Noticing that the model goes round in circles.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
};

use runyard_guest::model::Turn;

pub const WARNING: &str = "You are repeating calls that gave the same results before. Try another \
    approach, or say what stops you.";
pub const STUCK: &str = "the model keeps making the same calls, with the same results. Reword the \
    task, or try a stronger model";

/// After this many steps in a row with nothing new, the model is told so, and then given up on.
const STEPS_TO_WARN: usize = 2;
const STEPS_TO_STOP: usize = 6;

pub enum Progress {
    Moving,
    Repeating,
    Stuck,
}

#[derive(Default)]
pub struct Loops {
    seen: BTreeSet<u64>,
    repeats: usize,
}

impl Loops {
    /// A step is new unless an earlier one had the same calls and the same results. Running the
    /// tests again after each new edit is thus no loop.
    pub fn judge(&mut self, step: &[Turn]) -> Progress {
        let mut hasher = DefaultHasher::new();
        for turn in step {
            turn.tool_calls.iter().for_each(|it| (&it.name, &it.arguments).hash(&mut hasher));
            turn.attachments.iter().for_each(|image| image.data.hash(&mut hasher));
            (turn.role == "tool").then_some(&turn.content).hash(&mut hasher);
        }
        self.repeats = if self.seen.insert(hasher.finish()) { 0 } else { self.repeats + 1 };
        match self.repeats {
            ..STEPS_TO_WARN => Progress::Moving,
            STEPS_TO_WARN..STEPS_TO_STOP => Progress::Repeating,
            STEPS_TO_STOP.. => Progress::Stuck,
        }
    }
}
