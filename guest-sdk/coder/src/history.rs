//! The conversation, kept within a bound.

use std::collections::VecDeque;

use runyard_guest::model::Message;

/// About 25,000 tokens.
const START_BUDGET: usize = 100_000;
const LEAST_BUDGET: usize = 1_000;
const LONGEST_MESSAGE: usize = 16_000;

/// The instructions and the task, which always stay, and the latest turns that fit.
pub struct History {
    instructions: String,
    task: String,
    /// A reply and the answers to it stay or go together: servers refuse one without the other.
    turns: VecDeque<Vec<Message>>,
    dropped: usize,
    budget: usize,
}

impl History {
    pub fn new(instructions: &str, task: &str) -> Self {
        let (instructions, task) = (instructions.into(), task.into());
        Self { instructions, task, turns: VecDeque::new(), dropped: 0, budget: START_BUDGET }
    }

    pub fn push(&mut self, mut turn: Vec<Message>) {
        turn.iter_mut().for_each(|message| clip(&mut message.content, LONGEST_MESSAGE));
        self.turns.push_back(turn);
        self.fit();
    }

    /// Halves what is sent. Returns false if next to nothing is left to give up.
    pub fn shrink(&mut self) -> bool {
        self.budget = self.size().min(self.budget) / 2;
        self.fit();
        self.budget >= LEAST_BUDGET
    }

    pub fn messages(&self) -> Vec<Message> {
        let task = match self.dropped {
            0 => self.task.clone(),
            steps => format!("{}\n\n[Your first {steps} steps are no longer shown.]", self.task),
        };
        let opening = [Message::new("system", &self.instructions), Message::new("user", task)];
        opening.into_iter().chain(self.turns.iter().flatten().cloned()).collect()
    }

    fn size(&self) -> usize {
        let size = |message: &Message| {
            let arguments = message.tool_calls.iter().map(|call| call.arguments.len());
            message.content.len() + arguments.sum::<usize>()
        };
        self.turns.iter().flatten().map(size).sum()
    }

    fn fit(&mut self) {
        while self.turns.len() > 1 && self.size() > self.budget {
            self.turns.pop_front();
            self.dropped += 1;
        }
        if self.size() <= self.budget {
            return;
        }
        // The last turn alone is too long, so each part of it gets an even share.
        let parts = self.turns.iter().flatten().map(|message| 1 + message.tool_calls.len());
        let share = self.budget / parts.sum::<usize>();
        for message in self.turns.iter_mut().flatten() {
            clip(&mut message.content, share);
            for call in message.tool_calls.iter_mut().filter(|call| call.arguments.len() > share) {
                call.arguments = "{}".into();
            }
        }
    }
}

/// Leaves out the middle of a long text: a command's first error and its summary are at the ends.
fn clip(text: &mut String, limit: usize) {
    if text.len() > limit {
        let middle =
            text.floor_char_boundary(limit / 2)..text.ceil_char_boundary(text.len() - limit / 2);
        let marker = format!("\n[{} bytes left out]\n", middle.len());
        text.replace_range(middle, &marker);
    }
}
