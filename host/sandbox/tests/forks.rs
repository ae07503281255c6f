//! Forks and reviews through the Rust API.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use futures_util::future::try_join_all;
use runyard_sandbox::{
    Code, Options, Result, Sandbox,
    call::{InstallOptions, Interface, Program, RunOptions},
};

async fn python(sandbox: &Sandbox, source: &str) -> Result<String> {
    let outcome = sandbox.process().run(Program::Source(source.into()), RunOptions::new()).await?;
    assert_eq!(outcome.exit_code, 0, "{outcome:?}");
    Ok(outcome.stdout.trim().into())
}

#[tokio::test]
async fn a_fork_has_its_parents_options_but_for_those_given() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("work/data")).unwrap();
    let variable = |value: &str| std::collections::BTreeMap::from([("WHO".into(), value.into())]);
    let options = Options::new().home(folder.path().join("home")).env(variable("parent"));
    let parent = Sandbox::open(options.workspace(folder.path().join("work"))).await?;
    parent.files().write_text("f", "parent").await?;

    let handle = parent.denying([Interface::Packages]);
    let heir = handle.fork(Options::new()).await?;
    let other = parent.fork(Options::new().env(variable("other"))).await?;
    let who = "import os; print(os.environ['WHO'], open('f').read())";
    assert_eq!(python(&heir, who).await?, "parent parent");
    assert_eq!(python(&other, who).await?, "other parent");
    assert_eq!(heir.packages().list().await.unwrap_err().code(), Code::Denied);

    let workspace = heir.info().workspace;
    heir.close().await;
    assert!(!std::path::Path::new(&workspace).exists());
    assert!(parent.snapshots().list().await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn a_review_applies_its_work_and_a_dropped_one_keeps_it() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let options =
        Options::new().home(folder.path().join("home")).workspace(folder.path().join("work"));
    let sandbox = Sandbox::open(options.clone()).await?;

    let review = sandbox.review(Options::new()).await?;
    review.fork().files().write_text("applied", "work").await?;
    let proposal = review.propose().await.unwrap();
    assert_eq!(review.propose().await.unwrap().later, proposal.later);
    assert_eq!(proposal.difference().await?.files[0].name, "applied");
    assert!(!folder.path().join("work/applied").exists());
    let undo = proposal.apply().await?.before;
    assert!(folder.path().join("work/applied").exists());
    assert_eq!(sandbox.snapshots().list().await?, [undo]);

    let review = sandbox.review(Options::new()).await?;
    review.fork().files().write_text("dropped", "work").await?;
    drop(review);
    let notices = Sandbox::open(options).await?.info().notices.join(" ");
    let kept = notices.split(' ').find(|word| word.ends_with("/workspace.")).unwrap();
    assert!(std::path::Path::new(kept.trim_end_matches('.')).join("dropped").exists());
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: installs pandas from the package index"]
async fn eight_forks_with_pandas_diverge() -> Result<()> {
    const STATE: &str = "import pandas; print(pandas.read_csv('t.csv').n.sum(), pandas.OWNER)";
    fn change(owner: &str, row: usize) -> String {
        format!(
            "import pandas\n\
             open(pandas.__file__, 'a').write('OWNER = \"{owner}\"\\n')\n\
             open('t.csv', 'a').write('{row}\\n')"
        )
    }
    let home = tempfile::tempdir().unwrap();
    let parent = Sandbox::open(Options::new().home(home.path())).await?;
    parent.packages().add(["pandas"], InstallOptions::new()).await?;
    parent.files().write_text("t.csv", "n\n").await?;
    python(&parent, &change("parent", 100)).await?;

    let forks = try_join_all((0..8).map(|_| parent.fork(Options::new()))).await?;
    for (number, fork) in forks.iter().enumerate() {
        python(fork, &change(&format!("fork{number}"), number)).await?;
    }
    forks[0].packages().remove(["pandas"]).await?;
    assert!(forks[0].packages().list().await?.iter().all(|package| package.name != "pandas"));
    for (number, fork) in forks.iter().enumerate().skip(1) {
        assert_eq!(python(fork, STATE).await?, format!("{} fork{number}", 100 + number));
    }
    assert_eq!(python(&parent, STATE).await?, "100 parent");
    Ok(())
}
