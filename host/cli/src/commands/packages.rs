//! `runyard packages`.

use std::sync::Arc;

use runyard_sandbox::{
    Observer,
    call::{InstallOptions, Package},
};

use super::Context;
use crate::terminal::{self, Spinner};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install packages, and print those that are new or changed
    Add {
        /// What to install, such as pandas, 'numpy<3' or ./project
        #[arg(required_unless_present = "files")]
        requirements: Vec<String>,
        /// Also install what a requirements file in the sandbox lists
        #[arg(short = 'r', long = "requirement", value_name = "FILE")]
        files: Vec<String>,
        /// Upgrade the named packages if they are installed
        #[arg(short = 'U', long)]
        upgrade: bool,
        /// Refuse packages that must be built from source
        #[arg(long)]
        wheels_only: bool,
    },
    /// Remove packages, and print those that were there
    Remove {
        /// Their names
        #[arg(required = true)]
        names: Vec<String>,
    },
    /// Print the installed packages, as a requirements file would list them
    List,
}

impl Args {
    pub async fn run(self, context: &Context) -> anyhow::Result<u8> {
        let sandbox = context.open().await?;
        let (packages, mark, otherwise) = match self.action {
            Action::Add { requirements, files, upgrade, wheels_only } => {
                let what = [&requirements[..], &files[..]].concat().join(", ");
                let mut options = InstallOptions::new()
                    .requirement_files(files)
                    .upgrade(upgrade)
                    .wheels_only(wheels_only);
                options.timeout_ms = context.options().timeout_ms;
                let progress = Progress(Spinner::start(&format!("Installing {what}")));
                let watched = sandbox.with_observer(Arc::new(progress));
                (watched.packages().add(requirements, options).await?, "+ ", "Already installed")
            }
            Action::Remove { names } => {
                (sandbox.packages().remove(names).await?, "- ", "Not installed")
            }
            Action::List => (sandbox.packages().list().await?, "", "No packages"),
        };
        if packages.is_empty() && !context.json() {
            terminal::note(otherwise);
        }
        let line = |Package { name, version }: &Package| format!("{mark}{name}=={version}\n");
        context.show(&packages, |packages| packages.iter().map(line).collect::<String>())?;
        Ok(0)
    }
}

struct Progress(Spinner);

impl Observer for Progress {
    fn progress(&self, line: &str) {
        self.0.detail(line);
    }
}
