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

use runyard_contract::{Context, Error, Result, call::RunOptions, name};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::{
    limits::{DEFAULT_OUTPUT, Limits},
    system::Environment,
};

/// Linux takes at most 128 KiB in one argument. Longer code goes by descriptor 3.
const MAX_ARGUMENT: usize = 100_000;

/// Models write for bash, so it is the shell wherever there is one.
static SHELL: LazyLock<&str> =
    LazyLock::new(|| if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" });

/// A command to start in an executor.
#[derive(Debug)]
pub struct Launch {
    /// The executable, by path or by its name on `PATH`, and its arguments.
    pub argv: Vec<OsString>,
    /// Variables beside the executor's own.
    pub env: Environment,
    /// The working folder, from the view's.
    pub cwd: Option<PathBuf>,
    /// The standard input.
    pub input: Input,
    /// The time after which the whole tree is ended.
    pub timeout: Option<Duration>,
    /// How many bytes of each stream to keep.
    pub max_output: usize,
    /// Whether standard error goes where standard output does.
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
pub enum Input {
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
            max_output: DEFAULT_OUTPUT,
            merge_output: false,
            lossless: false,
            background: false,
            channel: None,
        }
    }

    /// A command line for the shell.
    pub fn shell(code: &str) -> Result<Self> {
        let mut launch = Self::new([*SHELL, "-c", "--"]).with_code(code, r#"eval "$(cat <&3)""#)?;
        launch.argv.push("sh".into());
        Ok(launch)
    }

    /// Adds `code` as an argument. Code that is too long for one goes by descriptor 3, and `loader`
    /// takes its place.
    pub fn with_code(mut self, code: &str, loader: &str) -> Result<Self> {
        if code.len() <= MAX_ARGUMENT {
            self.argv.push(name::decode(code));
        } else {
            self.channel = Some(in_memory(code).context("passing the program on")?);
            self.argv.push(loader.into());
        }
        Ok(self)
    }

    /// Adds what a caller asked for. What they left out comes from `limits`.
    pub fn with_options(mut self, options: RunOptions, limits: &Limits) -> Result<Self> {
        self.argv.extend(options.args.iter().flatten().map(|argument| name::decode(argument)));
        let input = options.input.filter(|bytes| !bytes.is_empty());
        Ok(Self {
            env: variables(options.env.iter().flatten().map(|(name, value)| (name, value)))?,
            cwd: options.cwd.map(|cwd| name::decode(&cwd).into()),
            input: input.map_or(Input::Nothing, |bytes| Input::Given(bytes.0)),
            timeout: limits.timeout(options.timeout_ms),
            max_output: limits.output_cap(options.max_output),
            merge_output: options.merge_output.unwrap_or(false),
            ..self
        })
    }
}

/// Checks variables that a caller gave.
pub fn variables<'a>(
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
