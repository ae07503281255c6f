//! A jail with its view, variables, door and limits: the place where commands run.
//!
//! A sandbox has one for the agent. An install that writes shared caches gets one of its own.

use std::{
    sync::{Arc, Mutex, Weak},
    time::{Duration, Instant},
};

use runyard_jail::{Jail, Spec};
use tokio::sync::Notify;

use crate::{
    Isolation, Network, Options, Result,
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
    disk_watch: Option<tokio::task::AbortHandle>,
}

/// The runs that may still have a process.
#[derive(Default)]
struct Runs {
    all: Mutex<Vec<Weak<Shared>>>,
    begun: Notify,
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
        let runs = Arc::new(Runs::default());
        let disk_watch = limits.disk.is_some().then(|| {
            tokio::spawn(watch_disk(Arc::clone(&limits), Arc::clone(&runs))).abort_handle()
        });
        Ok(Self { isolation, view, env, jail, door, limits, runs, disk_watch })
    }

    /// Starts a command.
    pub async fn spawn(&self, launch: Launch) -> Result<Child> {
        self.limits.admit().await?;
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
        Ok(self.spawn(launch).await?.finish().await)
    }

    /// Ends every run with all that it started, and returns when they are gone.
    pub async fn end_runs(&self) {
        self.runs.end(None).await;
    }
}

impl Drop for Enclosure {
    fn drop(&mut self) {
        self.disk_watch.iter().for_each(|task| task.abort());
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
    }
}

/// Measures the disk while any run is alive, and once after, using at most a fifth of a core.
async fn watch_disk(limits: Arc<Limits>, runs: Arc<Runs>) {
    const PERIOD: Duration = Duration::from_millis(100);
    loop {
        if !runs.alive().iter().any(|run| run.has_begun()) {
            runs.begun.notified().await;
        }
        let (began, limits) = (Instant::now(), Arc::clone(&limits));
        if blocking(move || Ok(limits.disk.as_ref().is_some_and(|disk| disk.is_passed()))).await
            == Ok(true)
        {
            runs.end(Some(Limit::Disk)).await;
        }
        tokio::time::sleep(PERIOD.max(began.elapsed() * 4)).await;
    }
}
