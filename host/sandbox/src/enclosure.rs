//! A jail with its view, variables, door and limits: the place where commands run.
//!
//! A sandbox has one for the agent. An install that writes shared caches gets one of its own.

use std::{
    sync::{Arc, Mutex, OnceLock, Weak},
    time::{Duration, Instant},
};

use runyard_jail::{Jail, Lapse, Spec};
use rustix::io::Errno;
use tokio::{sync::Notify, task::AbortHandle};

use crate::{
    Code, Error, Isolation, Network, Options, Result,
    call::Outcome,
    dispatch::blocking,
    limits::{Limit, Limits},
    net::{Door, Policy},
    packages::python::BasePython,
    process::{Child, Launch, Shared},
    state::Home,
    sync::lock,
    system::Environment,
    view::View,
};

pub(crate) struct Enclosure {
    pub isolation: Isolation,
    pub view: View,
    /// The variables of every run.
    pub env: Environment,
    pub jail: Arc<Jail>,
    pub door: Arc<Door>,
    pub limits: Arc<Limits>,
    runs: Arc<Runs>,
    disk_watch: Option<AbortHandle>,
}

/// The runs that may still have a process.
struct Runs {
    all: Mutex<Vec<Weak<Shared>>>,
    begun: Notify,
    jail: Weak<Jail>,
    /// Set once a run has left processes in the background, which only the jail knows of. It has the
    /// task that ends them when the lifetime does.
    released: OnceLock<Option<AbortHandle>>,
}

impl Enclosure {
    /// Starts a jail over `view`, with the network and limits of `options`. The namespaces tier does
    /// without `/proc`, where none can be mounted, only if `options` name that tier.
    pub async fn start(
        isolation: Isolation,
        view: View,
        mut env: Environment,
        python: &BasePython,
        policy: &Arc<Policy>,
        home: &Home,
        options: &Options,
    ) -> Result<Self> {
        let limits = Arc::new(Limits::new(options, &view));
        let spec = Spec {
            tier: isolation.tier(),
            mounts: view.mounts.clone(),
            guards: view.guards.clone(),
            host_network: options.network == Some(Network::Host),
            require_proc: options.isolation.is_none(),
            max_memory: limits.memory,
            max_processes: limits.processes,
            cache: home.cache().into(),
        };
        let jail = Arc::new(Jail::start(&spec).await?);
        if !jail.features().proc {
            // The loader would read `/proc/self/exe` to find the libraries beside Python.
            env.extend(python.executable.parent().map(|bin| ("LD_ORIGIN_PATH".into(), bin.into())));
        }
        let door = Arc::new(Door::open(policy, &jail, &mut env)?);
        let runs = Arc::new(Runs {
            all: Mutex::default(),
            begun: Notify::new(),
            jail: Arc::downgrade(&jail),
            released: OnceLock::new(),
        });
        let disk_watch = limits.disk.is_some().then(|| {
            tokio::spawn(watch_disk(Arc::clone(&limits), Arc::clone(&runs))).abort_handle()
        });
        Ok(Self { isolation, view, env, jail, door, limits, runs, disk_watch })
    }

    /// Refuses a new run that the limits do not allow, and prepares for one that they do.
    pub async fn admit(&self) -> Result<()> {
        self.limits.admit().await?;
        self.prepare().await
    }

    /// Makes what runs see agree with the view again. It comes before any work, in a new process or
    /// in one that waits, and fails if a read-only path could be written.
    pub async fn prepare(&self) -> Result<()> {
        /// Some programs save a file by deleting it first.
        const SAVE_TIME: Duration = Duration::from_millis(100);
        if self.isolation == Isolation::Namespaces {
            self.view.link_aliases();
        }
        if self.jail.protect().await?.is_none() {
            return Ok(());
        }
        tokio::time::sleep(SAVE_TIME).await;
        self.jail.protect().await?.map_or(Ok(()), |lapse| Err(explain(&lapse)))
    }

    /// Starts a command.
    pub async fn spawn(&self, launch: Launch) -> Result<Child> {
        self.admit().await?;
        let child = self.spawn_idle(&launch).await?;
        self.begin(&child, launch);
        Ok(child)
    }

    /// Starts a command that does nothing until [`Enclosure::begin`] gives it work.
    pub async fn spawn_idle(&self, launch: &Launch) -> Result<Child> {
        let child = Child::start(self, launch).await?;
        let mut all = lock(&self.runs.all);
        all.retain(|run| run.strong_count() > 0);
        all.push(child.watch());
        Ok(child)
    }

    /// Puts a command under the input and limits of `launch`.
    pub fn begin(&self, child: &Child, launch: Launch) {
        child.begin(launch);
        self.runs.begun.notify_one();
    }

    /// Runs a command until it exits. Dropping the future ends its tree.
    pub async fn run(&self, launch: Launch) -> Result<Outcome> {
        Ok(self.finish(self.spawn(launch).await?).await)
    }

    /// Waits for a command to exit, and lets what it left in the background live on.
    pub async fn finish(&self, child: Child) -> Outcome {
        let watch_lifetime = || {
            let (end, runs) = (self.limits.expiry?, Arc::clone(&self.runs));
            let task = tokio::spawn(async move {
                tokio::time::sleep_until(end).await;
                runs.end(Some(Limit::Lifetime)).await;
            });
            Some(task.abort_handle())
        };
        child.finish(|| _ = self.runs.released.get_or_init(watch_lifetime)).await
    }

    /// Ends every run with all that it started, and returns when they are gone.
    pub async fn end_runs(&self) {
        self.runs.end(None).await;
    }
}

impl Drop for Enclosure {
    fn drop(&mut self) {
        let lifetime_watch = self.runs.released.get().into_iter().flatten();
        self.disk_watch.iter().chain(lifetime_watch).for_each(AbortHandle::abort);
    }
}

impl Runs {
    fn alive(&self) -> Vec<Arc<Shared>> {
        lock(&self.all).iter().filter_map(Weak::upgrade).filter(|run| !run.is_gone()).collect()
    }

    async fn end(&self, limit: Option<Limit>) {
        let runs = self.alive();
        runs.iter().for_each(|run| run.stop(limit));
        for run in runs {
            run.vanished().await;
        }
        if let Some(jail) = self.jail_if_released() {
            // This fails if the supervisor is gone, and with it every run.
            let _ = jail.end_runs().await;
        }
    }

    /// Whether any process is at work, as one that waits for a warm start is not.
    async fn is_busy(&self) -> bool {
        let alive = self.alive();
        if alive.iter().any(|run| run.has_begun()) {
            return true;
        }
        let Some(jail) = self.jail_if_released() else { return false };
        jail.count_runs().await.is_ok_and(|count| count != alive.len())
    }

    fn jail_if_released(&self) -> Option<Arc<Jail>> {
        self.released.get().and_then(|_| self.jail.upgrade())
    }
}

fn explain(Lapse { path, cause }: &Lapse) -> Error {
    let cause = match Errno::from_io_error(cause) {
        Some(Errno::NOENT) => "it no longer exists".into(),
        Some(Errno::LOOP) => "a link has taken its place, or that of a folder above it".into(),
        Some(Errno::NOTDIR) => "a file and a folder have changed places".into(),
        _ => cause.to_string(),
    };
    let path = path.display();
    Error::new(
        Code::Unavailable,
        format!(
            "cannot keep {path} protected, so nothing was run: {cause}. Put it back on the host, or \
             open the sandbox again"
        ),
    )
}

/// Measures the disk while any run is alive, and twice after, using at most a fifth of a core.
async fn watch_disk(limits: Arc<Limits>, runs: Arc<Runs>) {
    const PERIOD: Duration = Duration::from_millis(100);
    let mut was_busy = false;
    loop {
        // A waiting Python that has just died can hide one released run from one count, but not two.
        let is_busy = runs.is_busy().await;
        if !is_busy && !was_busy {
            runs.begun.notified().await;
        }
        was_busy = is_busy || !was_busy;
        let (began, limits) = (Instant::now(), Arc::clone(&limits));
        if blocking(move || Ok(limits.disk.as_ref().is_some_and(|disk| disk.is_passed()))).await
            == Ok(true)
        {
            runs.end(Some(Limit::Disk)).await;
        }
        tokio::time::sleep(PERIOD.max(began.elapsed() * 4)).await;
    }
}
