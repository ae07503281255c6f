//! Commands and the file tools work on one view, with no Python anywhere in the picture.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use std::{path::Path, sync::Arc};

use runyard_contract::{Isolation, Network, Result, call::RunOptions};
use runyard_exec::{Executor, Launch, Settings, system};
use runyard_fs::{Access, Files, Layout};
use runyard_net::{Gate, Passing, Policy, Report, Request};
use runyard_state::{Paths, State};

struct PolicyAlone;

impl Gate for PolicyAlone {
    fn pass(&self, _: Request, granted: Result<()>) -> Passing<'_> {
        Box::pin(async { granted.map(|()| Box::new(|_: Result<(), &_>| ()) as Report) })
    }
}

async fn start(home: &Path, isolation: Isolation) -> Result<(Executor, Files)> {
    let state = Arc::new(State::open(&Paths { home: Some(home), ..Paths::default() }, None)?);
    let policy = Policy::new(Network::None, &[], &state, Arc::new(PolicyAlone))?;
    let mut layout = Layout::new(isolation, &state.scratch().hold()?)?;
    let env = system::lay_out(&mut layout, &state, &policy, &system::Needs::default())?;
    let workdir = layout.mount(state.workspace(), "/workspace", Access::Write)?;
    let settings = Settings {
        isolation,
        host_network: false,
        require_proc: true,
        loader_origin: None,
        limits: Default::default(),
    };
    let executor = Executor::start(layout.finish(workdir)?, env, &policy, &state, settings).await?;
    let files = Files::new(Arc::clone(executor.view()), state, None);
    Ok((executor, files))
}

#[tokio::test]
async fn a_command_and_the_file_tools_share_a_workspace() -> Result<()> {
    for isolation in [Isolation::Namespaces, Isolation::Landlock] {
        let home = tempfile::tempdir().unwrap();
        let canary = home.path().join("canary");
        std::fs::write(&canary, "outside").unwrap();
        let (executor, files) = start(home.path(), isolation).await?;
        files.write_text("a".into(), "hello".into()).await?;
        let command = Launch::shell(r#"tr a-z A-Z < a > b; echo "${VIRTUAL_ENV-none}"; cat "$1""#)?;
        let options = RunOptions::new().args([canary.to_str().unwrap()]);
        let outcome = executor.run(command.with_options(options, executor.limits())?).await?;
        assert_eq!((outcome.exit_code, &*outcome.stdout), (1, "none\n"), "{outcome:?}");
        assert_eq!(files.read_text("b".into()).await?.content, "HELLO");
        executor.close().await;
        // Looking for a Python would have left its description here.
        assert!(!home.path().join("cache/pythons").exists());
    }
    Ok(())
}
