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

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::UnixStream,
};

use super::{Child, Input, Launch};
use crate::{Error, Result, call::Outcome, error::About, limits::Limit, sandbox::Core, sync::lock};

const WAITER: &str = include_str!("warm.py");

/// The place for a sandbox's one waiting Python.
#[derive(Default)]
pub(crate) struct Slot(Mutex<State>);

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

impl Slot {
    /// Checks the `preload` option, and starts the first Python if there is one.
    pub fn preload(&self, core: &Arc<Core>) -> Result<()> {
        let Some(modules @ [_, ..]) = core.options.preload.as_deref() else { return Ok(()) };
        let is_name =
            |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
        if let Some(module) = modules.iter().find(|module| !module.split('.').all(is_name)) {
            return Err(Error::invalid(format!(
                "cannot preload {module:?}: give a module's name, as after `import`"
            )));
        }
        if core.options.warm_start == Some(false) {
            return Err(Error::invalid("`preload` needs warm starts. Drop it, or turn them on"));
        }
        self.fill(core);
        Ok(())
    }

    /// Runs a command of the venv's Python, in the waiting one if that can be.
    pub async fn run(&self, core: &Arc<Core>, launch: Launch) -> Result<Outcome> {
        let enclosure = &core.enclosure;
        // Variables and the working folder count from Python's very start.
        let is_usual = launch.env.is_empty() && launch.cwd.is_none() && launch.channel.is_none();
        if !is_usual || core.options.warm_start == Some(false) {
            return enclosure.run(launch).await;
        }
        enclosure.admit().await?;
        let taken = match self.take() {
            Some(waiting) => waiting.offer(&launch).await,
            None => None,
        };
        let outcome = match taken {
            Some(child) => {
                enclosure.begin(&child, launch);
                self.fill(core);
                enclosure.finish(child).await
            }
            None => enclosure.run(launch).await?,
        };
        self.fill(core);
        Ok(outcome)
    }

    fn take(&self) -> Option<Waiting> {
        let mut state = lock(&self.0);
        match std::mem::take(&mut *state) {
            State::Filled(waiting) => Some(waiting),
            other => {
                *state = other;
                None
            }
        }
    }

    /// Starts a Python in the background, unless one is there.
    fn fill(&self, core: &Arc<Core>) {
        let mut state = lock(&self.0);
        if !matches!(*state, State::Empty) {
            return;
        }
        *state = State::Starting;
        let core = Arc::downgrade(core);
        tokio::spawn(async move {
            // A sandbox that is closed after one run, or a run that is just starting, goes first.
            tokio::time::sleep(Duration::from_millis(1)).await;
            let Some(core) = core.upgrade().filter(|core| core.check_open().is_ok()) else {
                return;
            };
            let started = Waiting::start(&core).await;
            *lock(&core.process.warm.0) = started.map_or(State::Empty, State::Filled);
        });
    }
}

impl Waiting {
    async fn start(core: &Core) -> Result<Self> {
        let connect = || {
            let (mut near, far) = net::UnixStream::pair()?;
            near.write_all(WAITER.as_bytes())?;
            near.set_nonblocking(true)?;
            std::io::Result::Ok((UnixStream::from_std(near)?, far))
        };
        let (channel, far) = connect().about("making a socket")?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        let loader = format!("exec(__import__('posix').read(3, {}), {{}})", WAITER.len());
        let mut launch = Launch::new([
            core.venv_python().into_os_string(),
            "-c".into(),
            loader.into(),
            now.to_string().into(),
        ]);
        launch.argv.extend(core.options.preload.iter().flatten().map(Into::into));
        (launch.input, launch.channel) = (Input::Open, Some(far.into()));
        Ok(Self { child: core.enclosure.spawn_idle(&launch).await?, channel })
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
