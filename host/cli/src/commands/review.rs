//! `runyard run --review`: the agent works on a fork, and the user decides what becomes of its work.

use std::io::{self, Write};

use anyhow::Context as _;
use runyard_sandbox::{Options, Sandbox, call::Difference};
use rustix::termios::{QueueSelector, tcflush};

use super::{
    Context,
    snapshot::{note_conflicts, summary},
};
use crate::terminal;

/// Lets `work` use a fork of the sandbox, shows what it changed, and applies that if the user
/// agrees. Returns the work's exit code, or 1 if some changes could not be applied.
pub async fn around(
    context: &Context,
    work: impl AsyncFnOnce(Sandbox) -> anyhow::Result<u8>,
) -> anyhow::Result<u8> {
    let (mut options, mut fork_options) = (context.options(), Options::new());
    fork_options.expose = options.expose.take();
    for mount in options.mounts.iter().flatten().filter(|mount| mount.writable) {
        terminal::note(&format!("runyard: changes to {} are not reviewed", mount.source.display()));
    }
    let sandbox = context.open_with(options).await?;
    let start = sandbox.snapshots().take("before a review").await?.id;
    let fork = context.adopt(sandbox.fork_snapshot(&start, fork_options).await?);
    for (port, host_port) in fork.info().exposed {
        terminal::note(&format!(
            "runyard: the fork's port {port} is at http://127.0.0.1:{host_port}"
        ));
    }

    // Work that failed halfway may still be worth having.
    let outcome = work(fork.clone()).await;
    // What is shown and what is applied are one snapshot, whatever the fork's runs do meanwhile.
    let end = fork.snapshots().take("proposed in a review").await?.id;
    let end = sandbox.copy_snapshot(&fork, &end).await?.id;
    fork.close().await;
    let is_whole = decide(&sandbox, &start, &end).await?;
    outcome.map(|code| if code == 0 && !is_whole { 1 } else { code })
}

/// Asks about the changes from `start` to `end`, and says whether the answer was carried out in full.
async fn decide(sandbox: &Sandbox, start: &str, end: &str) -> anyhow::Result<bool> {
    let difference = sandbox.snapshots().diff(start, end).await?;
    let later = format!("`runyard snapshot apply {start} {end}` applies the changes");
    if difference.files.is_empty() && difference.packages.is_empty() {
        terminal::note("runyard: nothing was changed");
    } else if !ask(&difference).await? {
        terminal::note(&format!("runyard: nothing was applied. {later}"));
        return Ok(true);
    } else {
        let applied =
            sandbox.apply_changes(start, end).await.with_context(|| format!("{later} again"))?;
        let before = &applied.before.id;
        terminal::note(&format!("runyard: applied. `runyard snapshot restore {before}` undoes it"));
        if note_conflicts(&applied) {
            terminal::note(&format!("runyard: `runyard snapshot diff {start} {end}` has the rest"));
            return Ok(false);
        }
    }
    for id in [start, end] {
        sandbox.snapshots().delete(id).await?;
    }
    Ok(true)
}

async fn ask(difference: &Difference) -> anyhow::Result<bool> {
    // The list comes last, where a long patch cannot push it out of sight.
    terminal::note(&without_reordering(&format!("{}\n{}", difference.patch, summary(difference))));
    if difference.truncated {
        terminal::note("The patch is too large to show whole. The list of changes is complete.");
    }
    // What was typed while the agent worked is no answer. Only a terminal has such input to drop.
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
    write!(io::stderr(), "Apply these changes? [y/N] ")?;
    let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await?;
    let answer = answer.ok().flatten().unwrap_or_default();
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}

/// Spells out the characters that would make a line read in another order than it runs in.
fn without_reordering(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                plain.extend(character.escape_unicode())
            }
            _ => plain.push(character),
        }
    }
    plain
}
