//! `runyard reset`, `gc`, `doctor` and `completions`.

use indicatif::HumanBytes;
use runyard_sandbox::{Home, diagnose};
use serde_json::json;

use super::Context;
use crate::terminal;

#[derive(clap::Args)]
pub struct Scope {
    /// Delete snapshots too
    #[arg(long)]
    snapshots: bool,
}

impl Scope {
    pub fn reset(self, context: &Context) -> anyhow::Result<u8> {
        let workspace = context.options().workspace.unwrap_or_default();
        let existed = Home::locate(None)?.reset(&workspace, self.snapshots)?;
        let text = if existed {
            "The sandbox is reset. The workspace is as it was.\n"
        } else {
            "This folder has no sandbox.\n"
        };
        context.show(&json!({"reset": existed}), |_| text).map(|()| 0)
    }

    pub fn collect_garbage(self, context: &Context) -> anyhow::Result<u8> {
        let collected = Home::locate(None)?.collect_garbage(self.snapshots)?;
        context.show(&collected, |collected| {
            let kept = collected.kept_for_snapshots.iter();
            let kept: String = kept
                .map(|path| {
                    format!(
                        "Kept the snapshots of {path}, which is gone. --snapshots deletes them.\n"
                    )
                })
                .chain(collected.kept_reviews.iter().map(|folder| kept_review(folder) + "\n"))
                .collect();
            format!(
                "Sandboxes removed: {}. Cache freed: {}.\n{kept}",
                collected.sandboxes,
                HumanBytes(collected.cache_bytes)
            )
        })?;
        Ok(0)
    }
}

/// Names the work of a review whose workspace is gone.
pub(super) fn kept_review(folder: &str) -> String {
    format!("Kept the work of an unfinished review in {folder}. Move or delete that folder.")
}

pub async fn doctor(context: &Context) -> anyhow::Result<u8> {
    let home = Home::locate(None)?;
    let tiers = diagnose(&context.options()).await;
    let (state, cache) = (home.state().to_string_lossy(), home.cache().to_string_lossy());
    context.show(&json!({"tiers": tiers, "state": state, "cache": cache}), |_| {
        let mut text = String::new();
        for tier in &tiers {
            text += &format!(
                "{}: {}\n",
                tier.isolation,
                if tier.works { "works" } else { "does not work" }
            );
            text.extend(tier.findings.iter().map(|finding| format!("  {finding}\n")));
        }
        text + &format!("state: {state}\ncache: {cache}\n")
    })?;
    Ok(u8::from(!tiers.iter().any(|tier| tier.works)))
}

pub fn completions(shell: clap_complete::Shell, mut command: clap::Command) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "runyard", &mut script);
    terminal::print(script)?;
    Ok(0)
}
