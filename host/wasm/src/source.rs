//! Finding a component's bytes, and a trace's.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, ErrorKind, Read},
    path::Path,
};

use runyard_sandbox::Home;
use runyard_state::Trust;
use runyard_trace::Player;

use crate::{Error, Result, blocking};

/// Built from `guest-sdk/` by `cargo xtask guests`, so that the host needs no Wasm target.
const BUILT_IN: [(&str, &[u8]); 2] = [
    ("runner", include_bytes!("../agents/runner.wasm")),
    ("coder", include_bytes!("../agents/coder.wasm")),
];

/// The built-in agents as they were released, which the traces of that release need.
const RELEASED: [(&str, &[u8]); 2] = [
    ("runner@0.1.0", include_bytes!("../agents/runner@0.1.0.wasm")),
    ("coder@0.1.0", include_bytes!("../agents/coder@0.1.0.wasm")),
];

/// wasmtime does not bound the work of compiling, so the size of its input is bounded here.
const MAX_SIZE: u64 = 256 << 20;

/// A component, which may be built in.
pub(crate) type Bytes = Cow<'static, [u8]>;

/// Finds out which trees sandboxes can write. That can fail, and a built-in agent does not need it.
pub(crate) trait FindTrust: FnOnce() -> runyard_sandbox::Result<Trust> {}

impl<F: FnOnce() -> runyard_sandbox::Result<Trust>> FindTrust for F {}

/// Opens a file that the user named.
fn open(path: &Path, trust: impl FindTrust) -> io::Result<File> {
    trust().map_err(io::Error::other)?.open(path)
}

/// Reads a trace that the user named.
pub(crate) async fn trace(path: &Path, home: &Home) -> Result<Player> {
    let (path, home) = (path.to_owned(), home.clone());
    blocking(move || {
        let file = open(&path, || Trust::of(home.folders())).map_err(Error::io(&path))?;
        Ok(Player::open(&file, &path)?)
    })
    .await
}

/// The earlier build of the built-in agent `name` that a trace is of, if it is of one. Only 0.1.0
/// wrote an agent's trace in the first format.
pub(crate) fn released_build(name: &str, trace: &Player) -> Option<&'static str> {
    let mut builds = RELEASED.iter().map(|(build, _)| *build);
    builds.find(|build| trace.version() < 2 && build.strip_suffix("@0.1.0") == Some(name))
}

/// The component that `source` names: a built-in agent, or else a file.
pub(crate) fn read(source: &Path, trust: impl FindTrust) -> Result<Bytes> {
    // Compared as text: `./runner` is the way to name a file that is called like a built-in.
    if let Some((_, bytes)) =
        BUILT_IN.iter().chain(&RELEASED).find(|(name, _)| source.as_os_str() == *name)
    {
        return Ok(Cow::Borrowed(bytes));
    }
    let name = source.display();
    let mut bytes = Vec::new();
    match open(source, trust).and_then(|file| file.take(MAX_SIZE + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let built_in = BUILT_IN.map(|(name, _)| name).join(", ");
            return Err(Error::NotFound(format!(
                "there is no component {name}. Give the path of a .wasm file, or one of: {built_in}"
            )));
        }
        read => read.map_err(Error::io(source))?,
    };
    check(&name.to_string(), &bytes)?;
    Ok(bytes.into())
}

/// Refuses what is plainly not a component, in words that say what it is.
pub(crate) fn check(name: &str, bytes: &[u8]) -> Result<()> {
    let fault = match bytes {
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => {
            "is a core Wasm module, not a component. Build it for the target wasm32-wasip2, or \
             wrap it with `wasm-tools component new`"
        }
        [0, b'a', b's', b'm', ..] if bytes.len() as u64 > MAX_SIZE => "is larger than 256 MiB",
        [0, b'a', b's', b'm', ..] => return Ok(()),
        _ if name.ends_with(".py") => {
            "is not a Wasm component. To run a script, give it as the task of the agent `runner`"
        }
        _ => "is not a Wasm component. `runyard new` starts a project that builds one",
    };
    Err(Error::InvalidAgent(format!("{name} {fault}")))
}
