//! What the model is told first: our own instructions, and the project's.

use runyard_guest::files::{self, SearchOptions};

use crate::history::clip;

const OWN: &str = include_str!("instructions.txt");
const FILE: &str = "AGENTS.md";
const MAX_BYTES: usize = 32_000;

/// An agent that may not read files works without the project's.
pub fn read() -> String {
    let mut instructions = String::from(OWN);
    let options = SearchOptions::new().skip_ignored(true).max_results(30);
    let nested = files::glob(&format!("*/**/{FILE}"), options).map(|found| found.paths);
    // Most projects have none, and a failed read would be shown as a step.
    match files::stat(FILE).and_then(|_| files::read_text(FILE)) {
        Ok(mut file) => {
            clip(&mut file.content, MAX_BYTES);
            instructions += &format!("\nThe project's {FILE} says:\n\n{}\n", file.content.trim());
        }
        Err(error) if matches!(error.code(), "not-found" | "denied") => {}
        Err(error) => crate::note(&format!("{FILE} is not used: {error}")),
    }
    if let Some(paths) = nested.ok().filter(|paths| !paths.is_empty()) {
        let paths = paths.join(", ");
        instructions += &format!("\nRead these before you work in their folders: {paths}\n");
    }
    instructions
}
