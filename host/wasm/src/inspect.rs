//! Reading a component without running it, and giving it its doc comments.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use runyard_component::{Description, with_docs};
use runyard_jail::{Bounds, Stopped, compute_in_fork};
use runyard_sandbox::Home;
use runyard_state::Trust;
use wit_parser::{PackageMetadata, Resolve, SourceMap};

use crate::{Error, Result, blocking, source};

const TIME_TO_DESCRIBE: Duration = Duration::from_secs(60);
const MEMORY_TO_DESCRIBE: u64 = 256 << 20;

/// Describes a component file, or a built-in agent, without compiling it. Blocks.
pub fn inspect(source: impl AsRef<Path>) -> Result<Description> {
    let source = source.as_ref();
    describe(&source.display().to_string(), &source::read(source, Trust::of_user)?)
}

/// The same off the async threads, for a program whose sandboxes live in `home`.
pub async fn inspect_in(source: impl AsRef<Path>, home: &Home) -> Result<Description> {
    let (source, home) = (source.as_ref().to_owned(), home.clone());
    blocking(move || {
        let bytes = source::read(&source, || Trust::of(home.folders()))?;
        describe(&source.display().to_string(), &bytes)
    })
    .await
}

/// Describes a component in memory. Blocks.
pub fn inspect_bytes(bytes: &[u8]) -> Result<Description> {
    source::check("the plugin", bytes)?;
    describe("the plugin", bytes)
}

/// Describes a component that has not been seen before.
pub(crate) fn describe(name: &str, bytes: &[u8]) -> Result<Description> {
    check_cost(name, bytes).and_then(|()| describe_again(name, bytes))
}

/// Refuses a component that is too costly to describe, by trying in a fork. A type is copied
/// wherever it is used, so a few kilobytes can ask for gigabytes.
pub(crate) fn check_cost(name: &str, bytes: &[u8]) -> Result<()> {
    let bounds = Bounds { time: TIME_TO_DESCRIBE, memory: MEMORY_TO_DESCRIBE + bytes.len() as u64 };
    let trial = || {
        let _ = Description::read(bytes);
        Vec::new()
    };
    compute_in_fork(bounds, || true, trial).map(drop).map_err(|stopped| match stopped {
        Stopped::Io(cause) => Error::unavailable(format!("cannot read {name}: {cause}")),
        Stopped::Late | Stopped::Died => unusable(name)(
            "its types take over 256 MiB or a minute to read. Give it a smaller world".into(),
        ),
    })
}

/// Describes a component that has passed [`check_cost`], as any that is compiled has.
pub(crate) fn describe_again(name: &str, bytes: &[u8]) -> Result<Description> {
    Description::read(bytes).map_err(unusable(name))
}

fn unusable(name: impl std::fmt::Display) -> impl FnOnce(String) -> Error {
    move |fault| Error::InvalidAgent(format!("{name} cannot be used: {fault}"))
}

/// The component at `source`, with the doc comments of the `.wit` files in the folder `wit`. Stock
/// toolchains leave those out, and they are what tells a model how to use each tool.
pub fn document(source: impl AsRef<Path>, wit: impl AsRef<Path>) -> Result<Vec<u8>> {
    let (source, trust) = (source.as_ref(), Trust::of_user()?);
    let component = source::read(source, || Ok(trust.clone()))?.into_owned();
    with_docs(component, &read_wit(wit.as_ref(), &trust)?).map_err(unusable(source.display()))
}

/// The docs of the package in `folder`, which may use packages in its subfolder `deps`.
fn read_wit(folder: &Path, trust: &Trust) -> Result<PackageMetadata> {
    let invalid = |fault: String| Error::InvalidAgent(format!("{}: {fault}", folder.display()));
    let names = |folder: &Path| trust.hold(folder)?.names().map_err(Error::io(folder));
    let is_wit = |file: &PathBuf| file.extension().is_some_and(|it| it == "wit");
    let package = |path: &Path| -> Result<_> {
        let mut files = vec![path.to_owned()];
        if trust.hold(path)?.is_dir() {
            files = names(path)?.iter().map(|name| path.join(name)).filter(is_wit).collect();
        }
        let mut sources = SourceMap::new();
        for file in &files {
            let text = trust.open(file).and_then(std::io::read_to_string);
            sources.push(file, text.map_err(Error::io(file))?.trim_start_matches('\u{feff}'));
        }
        sources.parse().map_err(|(sources, fault)| invalid(fault.render(&sources)))
    };
    let deps = folder.join("deps");
    let used = names(&deps).unwrap_or_default().into_iter().map(|name| deps.join(name));
    let used = used.filter(|path| is_wit(path) || path.is_dir()).map(|path| package(&path));
    let (main, used) = (package(folder)?, used.collect::<Result<_>>()?);
    let mut resolve = Resolve::new();
    let id = resolve.push_groups(main, used).map_err(|fault| invalid(format!("{fault:#}")))?;
    Ok(PackageMetadata::extract(&resolve, id))
}
