//! `runyard exec`.

use super::Context;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub async fn run(self, _context: &Context) -> anyhow::Result<u8> {
        anyhow::bail!("not built yet")
    }
}
