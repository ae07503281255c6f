//! Replies as tool results. Clients show a model either the text or the structured content, so
//! each of the two is whole.

use std::mem;

use anyhow::bail;
use base64::{Engine, engine::general_purpose::STANDARD};
use rmcp::model::{CallToolResult, ContentBlock};
use runyard_sandbox::call::{
    Cell, Difference, Entry, Found, Hits, Kind, Listing, Outcome, Package, Page, Snapshot,
    TextOutput,
};
use serde_json::{Value, json};

const PNG: &str = "image/png";
const IMAGE_TYPES: [(&[u8], &str); 3] =
    [(b"\x89PNG", PNG), (b"\xff\xd8\xff", "image/jpeg"), (b"GIF8", "image/gif")];

pub fn success(text: String, structured: Value) -> CallToolResult {
    // Some models' APIs refuse empty text.
    let text = if text.is_empty() { "(nothing)".into() } else { text };
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = Some(structured);
    result
}

pub fn failure(error: anyhow::Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))])
}

/// A plugin's result. One of over `max_output` bytes is cut, and is then text alone.
pub fn value(value: Value, max_output: u64) -> CallToolResult {
    let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
    if max_output == 0 || text.len() as u64 <= max_output {
        return success(text, json!({"result": value}));
    }
    let shown = &text[..text.floor_char_boundary(max_output as usize)];
    let notice = format!("[cut after {} of {} bytes. Ask for less]", shown.len(), text.len());
    CallToolResult::success(vec![ContentBlock::text(format!("{shown}\n{notice}"))])
}

pub fn page(path: &str, page: Page) -> anyhow::Result<CallToolResult> {
    let Some(bytes) = &page.binary else {
        let more = page.next_offset.map(|offset| format!("[more from offset {offset}]"));
        let structured = json!({"content": page.content, "next_offset": page.next_offset});
        return Ok(success(lines([page.content].into_iter().chain(more)), structured));
    };
    let Some((_, mime)) = IMAGE_TYPES.iter().find(|(start, _)| bytes.starts_with(start)) else {
        bail!("{path} is binary, and no PNG, JPEG or GIF image. Read it with `python`");
    };
    let text = format!("{mime}, {} bytes", bytes.len());
    let mut result = success(text.clone(), json!({"content": text}));
    result.content.push(image(bytes, mime));
    Ok(result)
}

pub fn entries(listing: Listing) -> CallToolResult {
    let name = |entry: Entry| entry.name + if entry.kind == Kind::Directory { "/" } else { "" };
    found(Found { paths: listing.entries.into_iter().map(name).collect(), cut: listing.cut })
}

pub fn found(found: Found) -> CallToolResult {
    let structured = json!(found);
    success(lines(found.paths.into_iter().chain(cut_note(found.cut))), structured)
}

pub fn hits(found: Hits) -> CallToolResult {
    let hit_lines: Vec<_> =
        found.hits.iter().map(|hit| format!("{}:{}:{}", hit.path, hit.line, hit.text)).collect();
    let structured = json!({"hits": hit_lines, "cut": found.cut});
    success(lines(hit_lines.into_iter().chain(cut_note(found.cut))), structured)
}

pub fn outcome(outcome: Outcome) -> CallToolResult {
    let Outcome { stdout, stderr, exit_code, mut notices, .. } = outcome;
    let structured =
        json!({"stdout": stdout, "stderr": stderr, "exit_code": exit_code, "notices": notices});
    notices.push(format!("exit code {exit_code}"));
    let mut result = success(transcript(stdout, stderr, None, &notices), structured);
    result.is_error = Some(exit_code != 0);
    result
}

pub fn still_running(output: TextOutput) -> CallToolResult {
    let structured = json!({"stdout": output.stdout, "stderr": output.stderr, "running": true});
    success(transcript(output.stdout, output.stderr, None, &["still running".into()]), structured)
}

pub fn cell(mut cell: Cell) -> CallToolResult {
    let images = mem::take(&mut cell.images);
    let mut structured = json!(cell);
    structured["images"] = images.len().into();
    // An interpreter that restarted before the cell did not keep it from succeeding.
    let failed = cell.error.is_some() || cell.timed_out;
    let ending = cell.value.into_iter().chain(cell.error);
    let mut result =
        success(transcript(cell.stdout, cell.stderr, ending, &cell.notices), structured);
    result.content.extend(images.iter().map(|png| image(png, PNG)));
    result.is_error = Some(failed);
    result
}

pub fn packages(verb: &str, packages: Vec<Package>) -> CallToolResult {
    let pins: Vec<_> =
        packages.iter().map(|one| format!("{}=={}", one.name, one.version)).collect();
    let listed = if pins.is_empty() { "nothing".into() } else { pins.join(" ") };
    success(format!("{verb}: {listed}"), json!({"packages": pins}))
}

pub fn snapshots(snapshots: &[Snapshot]) -> CallToolResult {
    let line = |one: &Snapshot| match &one.label {
        Some(label) => format!("{} {label}", one.id),
        None => one.id.clone(),
    };
    success(lines(snapshots.iter().map(line)), json!({"snapshots": snapshots}))
}

pub fn difference(difference: Difference) -> CallToolResult {
    let structured = json!(difference);
    let changes = [("file", difference.files), ("package", difference.packages)];
    let changes = changes.into_iter().flat_map(|(what, changes)| {
        changes.into_iter().map(move |change| format!("{:?} {what} {}", change.kind, change.name))
    });
    let cut = difference.truncated.then(|| "[the patch is cut short]".into());
    success(lines(changes.chain([difference.patch]).chain(cut)), structured)
}

fn image(bytes: &[u8], mime: &str) -> ContentBlock {
    ContentBlock::image(STANDARD.encode(bytes), mime)
}

fn cut_note(cut: Option<String>) -> Option<String> {
    cut.map(|why| format!("[some may be missing ({why}). Narrow the search]"))
}

fn transcript(
    stdout: String,
    stderr: String,
    ending: impl IntoIterator<Item = String>,
    notices: &[String],
) -> String {
    let stderr = (!stderr.is_empty()).then(|| format!("[stderr]\n{stderr}"));
    let notices = notices.iter().map(|notice| format!("[{notice}]"));
    lines([stdout].into_iter().chain(stderr).chain(ending).chain(notices))
}

/// Joins pieces so that each begins a line.
fn lines(pieces: impl Iterator<Item = String>) -> String {
    pieces.filter(|piece| !piece.is_empty()).fold(String::new(), |text, piece| {
        let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
        text + gap + &piece
    })
}
