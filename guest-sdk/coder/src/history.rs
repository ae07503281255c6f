//! The conversation, kept within a bound.

use std::collections::VecDeque;

use runyard_guest::model::Turn;

/// About 25,000 tokens.
const START_BUDGET: usize = 100_000;
const LEAST_BUDGET: usize = 1_000;
const LONGEST_TURN: usize = 16_000;
const LONGEST_NOTES: usize = 6_000;

/// How many of the latest images are sent, and how many bytes of text each counts as.
const MAX_IMAGES: usize = 6;
const IMAGE_SIZE: usize = 4_000;

/// The instructions and the task, which always stay, notes on early steps, and the latest steps.
pub struct History {
    instructions: String,
    task: String,
    notes: String,
    /// A reply and the answers to it stay or go together: servers refuse one without the other.
    steps: VecDeque<Vec<Turn>>,
    budget: usize,
}

impl History {
    pub fn new(instructions: String, task: &str) -> Self {
        let (notes, steps) = Default::default();
        Self { instructions, task: task.into(), notes, steps, budget: START_BUDGET }
    }

    pub fn push(&mut self, mut step: Vec<Turn>) {
        step.iter_mut().for_each(|turn| clip(&mut turn.content, LONGEST_TURN));
        self.steps.push_back(step);
        self.drop_images(MAX_IMAGES);
    }

    /// Halves the budget. Returns false if next to nothing is left to give up.
    pub fn shrink(&mut self) -> bool {
        self.budget = self.size().min(self.budget) / 2;
        self.budget >= LEAST_BUDGET
    }

    /// Keeps only the latest `kept` images, and says whether there were more.
    pub fn drop_images(&mut self, mut kept: usize) -> bool {
        let mut dropped = false;
        for turn in self.steps.iter_mut().flatten().rev() {
            if turn.attachments.len() > kept {
                turn.attachments.truncate(kept);
                turn.content += "\n[An image is left out: it is old, or the model cannot take it.]";
                dropped = true;
            }
            kept -= turn.attachments.len();
        }
        dropped
    }

    /// Makes the steps fit the budget. `summarize` gets the task, the notes so far, the turns that
    /// go and the room that it has, and returns new notes.
    pub fn fit(&mut self, summarize: impl FnOnce(&str, &str, &[Turn], usize) -> String) {
        if self.size() <= self.budget {
            return;
        }
        // Half goes at once, so that summaries are rare and the server's cache is of use between them.
        let mut dropped = Vec::new();
        while self.steps.len() > 1 && self.size() > self.budget / 2 {
            dropped.extend(self.steps.pop_front().into_iter().flatten());
        }
        if !dropped.is_empty() {
            self.notes = summarize(&self.task, &self.notes, &dropped, self.budget / 2);
        }
        clip(&mut self.notes, LONGEST_NOTES.min(self.budget / 4));
        if self.size() > self.budget {
            self.clip_last_step();
        }
    }

    pub fn turns(&self) -> Vec<Turn> {
        let task = match self.notes.trim() {
            "" => self.task.clone(),
            notes => format!("{}\n\n[Your notes on steps no longer shown:]\n{notes}", self.task),
        };
        let opening = [Turn::new("system", &self.instructions), Turn::new("user", task)];
        opening.into_iter().chain(self.steps.iter().flatten().cloned()).collect()
    }

    fn size(&self) -> usize {
        let size = |turn: &Turn| {
            let arguments: usize = turn.tool_calls.iter().map(|call| call.arguments.len()).sum();
            let state = turn.provider_state.as_ref().map_or(0, String::len);
            turn.content.len() + arguments + state + turn.attachments.len() * IMAGE_SIZE
        };
        self.steps.iter().flatten().map(size).sum()
    }

    /// The only step is too long, so each part of it gets an even share.
    fn clip_last_step(&mut self) {
        let parts = self.steps.iter().flatten().map(|turn| 1 + turn.tool_calls.len());
        let share = self.budget / parts.sum::<usize>();
        for turn in self.steps.iter_mut().flatten() {
            clip(&mut turn.content, share);
            for call in turn.tool_calls.iter_mut().filter(|call| call.arguments.len() > share) {
                call.arguments = "{}".into();
            }
        }
    }
}

/// Leaves out the middle of a long text: a command's first error and its summary are at the ends.
pub fn clip(text: &mut String, limit: usize) {
    if text.len() > limit {
        let middle =
            text.floor_char_boundary(limit / 2)..text.ceil_char_boundary(text.len() - limit / 2);
        let marker = format!("\n[{} bytes left out]\n", middle.len());
        text.replace_range(middle, &marker);
    }
}
