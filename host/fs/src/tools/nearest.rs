//! Showing what a file has that comes nearest to a text that it lacks.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::lines;

/// Likeness is counted in thousandths.
const ALIKE_ENOUGH: u32 = 400;

/// How many lines that resemble the text's longest are compared along with their neighbours.
const CANDIDATES: usize = 64;

const MAX_SEARCHED: usize = 2 << 20;
const MAX_COMPARED_LINES: usize = 100;
const MAX_SHOWN_LINES: usize = 12;
const MAX_SHOWN_WIDTH: usize = 300;

/// Says which lines of `text` come nearest to `wanted`, if any are like it.
pub(super) fn hint(text: &str, wanted: &str) -> Option<String> {
    let text = lines::with_lf(&text[..text.floor_char_boundary(MAX_SEARCHED)]);
    let wanted = lines::with_lf(&wanted[..wanted.floor_char_boundary(MAX_SEARCHED)]);
    let lines: Vec<_> = text.lines().collect();
    let wanted: Vec<_> = wanted.trim_matches('\n').lines().take(MAX_COMPARED_LINES).collect();
    let start = best_start(&lines, &wanted)?;
    let found = &lines[start..lines.len().min(start + wanted.len())];
    let same = |simplify: fn(&str) -> String| {
        found.iter().map(|line| simplify(line)).eq(wanted.iter().map(|line| simplify(line)))
    };
    let difference = if found == wanted {
        ", which differs in the line ends around it"
    } else if same(|line| line.trim_start().into()) {
        ", which differs in indentation"
    } else if same(|line| line.split_whitespace().collect()) {
        ", which differs in spacing"
    } else {
        ""
    };
    // Of a long text, the part worth showing is where it first goes wrong.
    let agreed = found.iter().zip(&wanted).take_while(|(one, other)| one == other).count();
    let skipped = agreed.min(found.len().saturating_sub(MAX_SHOWN_LINES));
    let mut hint = format!("Nearest is line {}{difference}:", start + skipped + 1);
    for line in found.iter().skip(skipped).take(MAX_SHOWN_LINES) {
        let shown = &line[..line.floor_char_boundary(MAX_SHOWN_WIDTH)];
        hint.extend(["\n", shown, if shown.len() < line.len() { "…" } else { "" }]);
    }
    Some(hint)
}

/// The index of the first of the lines that are most like `wanted`.
fn best_start(lines: &[&str], wanted: &[&str]) -> Option<usize> {
    let anchor = (0..wanted.len()).max_by_key(|&index| wanted[index].trim().len())?;
    let wanted: Vec<_> = wanted.iter().map(|line| pairs(line)).collect();
    let mut candidates = BinaryHeap::new();
    for (index, line) in lines.iter().enumerate() {
        candidates.push((Reverse(likeness(&pairs(line), &wanted[anchor])), index));
        if candidates.len() > CANDIDATES {
            candidates.pop();
        }
    }
    let scored = candidates.into_iter().map(|(_, index)| {
        let start = index.saturating_sub(anchor);
        let each = lines[start..].iter().zip(&wanted).map(|(line, it)| likeness(&pairs(line), it));
        (each.sum::<u32>() / wanted.len() as u32, Reverse(start))
    });
    scored.max().filter(|best| best.0 >= ALIKE_ENOUGH).map(|(_, Reverse(start))| start)
}

/// The distinct pairs of neighbouring bytes in a line, white space apart, sorted.
fn pairs(line: &str) -> Vec<[u8; 2]> {
    let bytes = || line.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let mut pairs: Vec<_> = bytes().zip(bytes().skip(1).chain([0])).map(<[u8; 2]>::from).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// What a line lacks counts against it more than what it adds, as the text may be part of a line.
fn likeness(line: &[[u8; 2]], wanted: &[[u8; 2]]) -> u32 {
    let shared = line.iter().filter(|pair| wanted.binary_search(pair).is_ok()).count();
    (4000 * shared).checked_div(3 * wanted.len() + line.len()).map_or(1000, |score| score as u32)
}
