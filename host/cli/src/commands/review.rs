//! `runyard run --review`: the agent works on a fork, and the user decides what becomes of its work.

use std::sync::Arc;

use anyhow::Context as _;
use runyard_sandbox::{Options, Proposal, Review, Sandbox, call::Difference};

use super::{
    Context,
    snapshot::{changing, note_conflicts, note_git_left_out, summary},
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
    let review = Arc::new(sandbox.review(fork_options).await?);
    for (port, host_port) in review.fork().info().exposed {
        terminal::note(&format!(
            "runyard: the fork's port {port} is at http://127.0.0.1:{host_port}"
        ));
    }

    let reviewed = async {
        // Work that failed halfway may still be worth having.
        let outcome = work(review.fork().clone()).await;
        if outcome.is_err() {
            terminal::note("\nrunyard: the agent was stopped before it had finished");
        }
        let proposal = review.propose().await?;
        let is_whole =
            decide(context, &sandbox, &proposal).await.with_context(|| how_to_apply(&proposal))?;
        outcome.map(|code| if code == 0 && !is_whole { 1 } else { code })
    };
    context.interruptible(reviewed, save(Arc::clone(&review))).await
}

/// Saves the work of a review that was interrupted, and says where it is.
async fn save(review: Arc<Review>) {
    match review.propose().await {
        Ok(proposal) => {
            terminal::note(&format!("runyard: interrupted. {}", how_to_apply(&proposal)));
            if proposal.git_left_out {
                note_git_left_out(&proposal.later);
            }
        }
        Err(unsaved) => terminal::note(&format!("runyard: {unsaved}: {}", unsaved.cause)),
    }
}

/// Asks about the changes, and says whether the answer was carried out in full.
async fn decide(context: &Context, sandbox: &Sandbox, proposal: &Proposal) -> anyhow::Result<bool> {
    let Proposal { earlier, later, .. } = proposal;
    let difference = proposal.difference().await?;
    let mut is_whole = true;
    if difference.files.is_empty() && difference.packages.is_empty() {
        if !proposal.git_left_out {
            terminal::note("runyard: nothing was changed");
            proposal.discard().await?;
        }
    } else if ask(&difference).await {
        let applied = changing(context, sandbox, proposal.apply()).await?;
        let before = &applied.before.id;
        terminal::note(&format!("runyard: applied. `runyard snapshot restore {before}` undoes it"));
        if note_conflicts(&applied) {
            terminal::note(&format!(
                "runyard: `runyard snapshot diff {earlier} {later}` has the rest"
            ));
            is_whole = false;
        }
    } else {
        terminal::note(&format!("runyard: nothing was applied. {}", how_to_apply(proposal)));
    }
    if proposal.git_left_out {
        note_git_left_out(later);
    }
    Ok(is_whole)
}

fn how_to_apply(Proposal { earlier, later, .. }: &Proposal) -> String {
    format!("`runyard snapshot apply {earlier} {later}` applies the changes")
}

async fn ask(difference: &Difference) -> bool {
    // The list comes last, where a long patch cannot push it out of sight.
    terminal::note(&terminal::without_reordering(&format!(
        "{}\n{}",
        difference.patch,
        summary(difference)
    )));
    if difference.truncated {
        terminal::note("The patch is too large to show whole. The list of changes is complete.");
    }
    let answer = terminal::ask("Apply these changes? [y/N] ").await.unwrap_or_default();
    matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes")
}
