//! Warm starts: a Python is started ahead of its run, waits in `warm.py`, and is used once.
//!
//! It is an ordinary confined run. If it is gone, out of date, or unsure that it would behave as a
//! new one, it takes no work and the run starts cold.

use std::{
    ffi::OsStr,
    io::Write,
    os::unix::net,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use runyard_contract::{Context, Error, Result, call::Outcome};
use runyard_exec::{Child, Input, Launch, Limit};
use runyard_state::lock;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use crate::venv::Venv;

const WAITER: &str = include_str!("helpers/warm.py");

/// Runs commands of a venv's Python, in one that was started ahead where that can be.
pub struct WarmStarts {
    venv: Arc<Venv>,
    slot: Mutex<State>,
}

#[derive(Default)]
enum State {
    #[default]
    Empty,
    Starting,
    Filled(Waiting),
}

struct Waiting {
    child: Child,
    channel: UnixStream,
}

impl WarmStarts {
    /// Starts no Python yet.
    pub fn new(venv: Arc<Venv>) -> Arc<Self> {
        Arc::new(Self { venv, slot: Mutex::default() })
    }

    /// Checks the modules to preload, and starts the first Python if there are any.
    pub fn preload(self: &Arc<Self>) -> Result<()> {
        let settings = &self.venv.recipe.settings;
        let modules @ [_, ..] = &settings.preload[..] else { return Ok(()) };
        let is_name =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
        if let Some(module) = modules.iter().find(|module| !module.split('.').all(is_name)) {
            return Err(Error::invalid(format!(
                "cannot preload {module:?}: give a module's name, as after `import`"
            )));
        }
        if settings.starts_cold {
            return Err(Error::invalid("`preload` needs warm starts. Drop it, or turn them on"));
        }
        self.fill();
        Ok(())
    }

    /// Runs a command of the venv's Python, in the waiting one if that can be.
    pub async fn run(self: &Arc<Self>, launch: Launch) -> Result<Outcome> {
        let executor = &self.venv.executor;
        // Variables and the working folder count from Python's very start.
        let is_usual = launch.env.is_empty() && launch.cwd.is_none() && launch.channel.is_none();
        if !is_usual || self.venv.recipe.settings.starts_cold {
            return executor.run(launch).await;
        }
        executor.admit().await?;
        let taken = match self.take() {
            Some(waiting) => waiting.offer(&launch).await,
            None => None,
        };
        let outcome = match taken {
            Some(child) => {
                executor.begin(&child, launch);
                self.fill();
                executor.finish(child).await
            }
            None => executor.run(launch).await?,
        };
        self.fill();
        Ok(outcome)
    }

    fn take(&self) -> Option<Waiting> {
        let mut state = lock(&self.slot);
        match std::mem::take(&mut *state) {
            State::Filled(waiting) => Some(waiting),
            other => {
                *state = other;
                None
            }
        }
    }

    /// Starts a Python in the background, unless one is there.
    fn fill(self: &Arc<Self>) {
        let mut state = lock(&self.slot);
        if !matches!(*state, State::Empty) {
            return;
        }
        *state = State::Starting;
        let starts = Arc::downgrade(self);
        tokio::spawn(async move {
            // A sandbox that is closed after one run, or a run that is just starting, goes first.
            tokio::time::sleep(Duration::from_millis(1)).await;
            let Some(starts) = starts.upgrade().filter(|it| it.venv.state().check_open().is_ok())
            else {
                return;
            };
            let started = Waiting::start(&starts.venv).await;
            *lock(&starts.slot) = started.map_or(State::Empty, State::Filled);
        });
    }
}

impl Waiting {
    async fn start(venv: &Venv) -> Result<Self> {
        let connect = || {
            let (mut near, far) = net::UnixStream::pair()?;
            near.write_all(WAITER.as_bytes())?;
            near.set_nonblocking(true)?;
            std::io::Result::Ok((UnixStream::from_std(near)?, far))
        };
        let (channel, far) = connect().context("making a socket")?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let loader = format!("exec(__import__('posix').read(3, {}), {{}})", WAITER.len());
        let mut launch = Launch::new([
            venv.interpreter_path().into_os_string(),
            "-c".into(),
            loader.into(),
            now.to_string().into(),
        ]);
        launch.argv.extend(venv.recipe.settings.preload.iter().map(Into::into));
        (launch.input, launch.channel) = (Input::Open, Some(far.into()));
        Ok(Self { child: venv.executor.spawn_idle(&launch).await?, channel })
    }

    /// Offers the command to the waiting Python, and returns that if it takes it.
    async fn offer(mut self, launch: &Launch) -> Option<Child> {
        let flag = |is_set| OsStr::new(if is_set { "1" } else { "" });
        let flags = [flag(matches!(launch.input, Input::Nothing)), flag(launch.merge_output)];
        let fields: Vec<_> = flags
            .into_iter()
            .chain(launch.argv[1..].iter().map(AsRef::as_ref))
            .map(OsStr::as_encoded_bytes)
            .collect();
        if fields.iter().any(|field| field.contains(&0)) {
            return None;
        }
        let request = fields.join(&0);
        self.child.assign(launch);
        let exchange = async {
            self.channel
                .write_all(&[&(request.len() as u32).to_le_bytes()[..], &request].concat())
                .await?;
            self.channel.read_u8().await
        };
        // If a `.pth` file or a preloaded module hangs it, the run is out of time as a cold one would be.
        match tokio::time::timeout(launch.timeout.unwrap_or(Duration::MAX), exchange).await {
            Ok(Ok(_)) => {}
            Ok(Err(_)) => return None,
            Err(_) => self.child.stop(launch.timeout.map(Limit::Time)),
        }
        Some(self.child)
    }
}
