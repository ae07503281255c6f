//! From a program and its options to a command line.

use std::{
    ffi::OsString,
    fs::File,
    io::{Seek, Write},
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::LazyLock,
    time::Duration,
};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::{
    Error, Result,
    call::{Program, RunOptions},
    error::About,
    sandbox::Core,
    system::Environment,
    view::name,
};

/// Linux takes at most 128 KiB in one argument. Longer code goes by descriptor 3.
const MAX_ARGUMENT: usize = 100_000;

/// Models write for bash, so it is the shell wherever there is one.
static SHELL: LazyLock<&str> =
    LazyLock::new(|| if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" });

/// A command to start in an enclosure.
#[derive(Debug)]
pub(crate) struct Launch {
    /// The executable, by path or by its name on `PATH`, and its arguments.
    pub argv: Vec<OsString>,
    /// Variables beside the enclosure's own.
    pub env: Environment,
    /// The working folder, if not the view's.
    pub cwd: Option<PathBuf>,
    pub input: Input,
    pub timeout: Option<Duration>,
    /// How many bytes of each stream to keep.
    pub max_output: usize,
    pub merge_output: bool,
    /// Whether the command waits at `max_output` until its output is read.
    pub lossless: bool,
    /// Whether no call waits for it, so that any number could pile up.
    pub background: bool,
    /// The command's descriptor 3.
    pub channel: Option<OwnedFd>,
}

/// What a command finds on its standard input.
#[derive(Debug)]
pub(crate) enum Input {
    /// `/dev/null`.
    Nothing,
    /// These bytes, and then the end.
    Given(Vec<u8>),
    /// Whatever is written to it later.
    Open,
}

impl Launch {
    /// A command with no input and no time limit.
    pub fn new(argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            argv: argv.into_iter().map(Into::into).collect(),
            env: Environment::new(),
            cwd: None,
            input: Input::Nothing,
            timeout: None,
            max_output: crate::Options::new().output_cap(None),
            merge_output: false,
            lossless: false,
            background: false,
            channel: None,
        }
    }

    /// What `process.run` starts.
    pub(super) fn of(core: &Core, program: Program, options: RunOptions) -> Result<Self> {
        let python = core.venv_python().into_os_string();
        let mut channel = None;
        let mut inline = |code: String, loader: &str| -> Result<OsString> {
            if code.len() <= MAX_ARGUMENT {
                return Ok(name::decode(&code));
            }
            channel = Some(in_memory(&code).about("passing the program on")?);
            Ok(loader.into())
        };
        let mut argv = match program {
            Program::File(path) | Program::Module(path) | Program::Exec(path)
                if path.is_empty() =>
            {
                return Err(Error::invalid("the program's name is empty"));
            }
            Program::File(path) if path.starts_with('-') => {
                vec![python, name::decode(&format!("./{path}"))]
            }
            Program::File(path) => vec![python, name::decode(&path)],
            Program::Module(module) => vec![python, "-m".into(), module.into()],
            Program::Source(code) => {
                vec![python, "-c".into(), inline(code, "exec(open(3, 'rb').read())")?]
            }
            Program::Shell(code) => {
                vec![
                    (*SHELL).into(),
                    "-c".into(),
                    "--".into(),
                    inline(code, r#"eval "$(cat <&3)""#)?,
                    "sh".into(),
                ]
            }
            Program::Exec(program) => vec![name::decode(&program)],
        };
        argv.extend(options.args.iter().flatten().map(|argument| name::decode(argument)));
        Ok(Self {
            argv,
            env: variables(options.env.iter().flatten().map(|(name, value)| (name, value)))?,
            cwd: options.cwd.map(|cwd| core.enclosure.view.workdir.join(name::decode(&cwd))),
            input: options
                .input
                .filter(|bytes| !bytes.is_empty())
                .map_or(Input::Nothing, |bytes| Input::Given(bytes.0)),
            timeout: core.options.run_timeout(options.timeout_ms),
            max_output: core.options.output_cap(options.max_output),
            merge_output: options.merge_output.unwrap_or(false),
            lossless: false,
            background: false,
            channel,
        })
    }
}

/// Checks variables that a caller gave.
pub(crate) fn variables<'a>(
    given: impl IntoIterator<Item = (&'a String, &'a String)>,
) -> Result<Environment> {
    let check = |(variable, value): (&String, &String)| {
        if variable.is_empty() || variable.contains(['=', '\0']) || value.contains('\0') {
            let rule = "its name may not be empty or hold `=`, and neither part may hold a NUL";
            return Err(Error::invalid(format!("cannot set the variable {variable:?}: {rule}")));
        }
        Ok((name::decode(variable), name::decode(value)))
    };
    given.into_iter().map(check).collect()
}

fn in_memory(code: &str) -> std::io::Result<OwnedFd> {
    let mut file = File::from(memfd_create("program", MemfdFlags::CLOEXEC)?);
    file.write_all(code.as_bytes())?;
    file.rewind()?;
    Ok(file.into())
}
