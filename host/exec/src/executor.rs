//! A jail with its view, variables, proxy and limits: the place where commands run.
//!
//! A sandbox has one for the agent. An install that writes shared caches gets one of its own.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, OnceLock, Weak},
    time::{Duration, Instant},
};

use runyard_contract::{Code, Context, Error, Isolation, Result, call::Outcome};
use runyard_fs::View;
use runyard_jail::{Features, Jail, Lapse, Spec, Tier};
use runyard_net::{Connect, Policy, ProxyServer};
use runyard_state::{State, blocking, lock};
use rustix::io::Errno;
use tokio::{sync::Notify, task::AbortHandle};

use crate::{
    Child, Launch,
    child::{Base, Shared},
    jail_error,
    limits::{Limit, LimitSettings, Limits},
    system::Environment,
};

/// How an executor confines and limits its runs.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The tier.
    pub isolation: Isolation,
    /// Whether runs use the host's network, unfiltered.
    pub host_network: bool,
    /// Whether the `namespaces` tier fails, rather than do without, where `/proc` cannot be mounted.
    pub require_proc: bool,
    /// Where the loader looks for a program's own libraries if there is no `/proc` to tell it.
    pub loader_origin: Option<PathBuf>,
    /// The limits.
    pub limits: LimitSettings,
}

/// Starts confined commands, and ends them.
pub struct Executor {
    settings: Settings,
    state: Arc<State>,
    view: Arc<View>,
    base: Base,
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

impl Executor {
    /// Starts a jail over `view`, whose runs have the variables `env` and may reach what `policy` says.
    pub async fn start(
        view: View,
        mut env: Environment,
        policy: &Arc<Policy>,
        state: &Arc<State>,
        settings: Settings,
    ) -> Result<Self> {
        let limits = Arc::new(Limits::new(&settings.limits, &view));
        let spec = Spec {
            tier: match settings.isolation {
                Isolation::None => Tier::None,
                Isolation::Landlock => Tier::Landlock,
                _ => Tier::Namespaces,
            },
            mounts: view.mounts.clone(),
            guards: view.guards.clone(),
            host_network: settings.host_network,
            require_proc: settings.require_proc,
            max_memory: limits.memory,
            max_processes: limits.processes,
            cache: state.home().cache().to_path_buf(),
        };
        let jail = Arc::new(Jail::start(&spec).await.map_err(jail_error::convert)?);
        if let Some(origin) = settings.loader_origin.as_ref().filter(|_| !jail.features().proc) {
            env.insert("LD_ORIGIN_PATH".into(), origin.into());
        }
        let listener = jail.proxy_listener().try_clone().context("the sandbox's proxy")?;
        let (proxy, variables) = ProxyServer::start(policy, listener)?;
        env.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        let runs = Arc::new(Runs {
            all: Mutex::default(),
            begun: Notify::new(),
            jail: Arc::downgrade(&jail),
            released: OnceLock::new(),
        });
        let disk_watch = limits.disk.is_some().then(|| {
            tokio::spawn(watch_disk(Arc::clone(&limits), Arc::clone(&runs))).abort_handle()
        });
        let base =
            Base { jail, proxy: Arc::new(proxy), limits, env, workdir: view.workdir.clone() };
        Ok(Self {
            settings,
            state: Arc::clone(state),
            view: Arc::new(view),
            base,
            runs,
            disk_watch,
        })
    }

    /// Gives all later runs these variables too, in place of any of the same names.
    pub fn add_variables(&mut self, variables: Environment) {
        self.base.env.extend(variables);
    }

    /// What it was started with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What its runs' paths mean.
    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    /// Its limits.
    pub fn limits(&self) -> &Arc<Limits> {
        &self.base.limits
    }

    /// Its runs' one way out.
    pub fn proxy(&self) -> &Arc<ProxyServer> {
        &self.base.proxy
    }

    /// What the jail found on this machine.
    pub fn features(&self) -> &Features {
        self.base.jail.features()
    }

    /// A way to the servers that its runs start, which does not keep the jail alive.
    pub fn connector(&self) -> Connect {
        let jail = Arc::downgrade(&self.base.jail);
        Arc::new(move |port| {
            let jail = jail.upgrade();
            Box::pin(async move { jail?.connect(port).await.ok() })
        })
    }

    /// Ends every run and the jail, and returns when no process is left.
    pub async fn close(&self) {
        self.base.jail.close().await;
    }

    /// The same, blocking the thread. In a fork of this program it does nothing.
    pub fn close_blocking(&self) {
        self.base.jail.close_blocking();
    }

    /// Refuses a new run that the limits do not allow, and prepares for one that they do.
    pub async fn admit(&self) -> Result<()> {
        self.base.limits.admit().await?;
        self.prepare().await
    }

    /// Makes what runs see agree with the view again. It comes before any work, in a new process or
    /// in one that waits, and fails if a read-only path could be written.
    pub async fn prepare(&self) -> Result<()> {
        /// Some programs save a file by deleting it first.
        const SAVE_TIME: Duration = Duration::from_millis(100);
        if self.settings.isolation == Isolation::Namespaces {
            self.view.link_aliases();
        }
        if self.base.jail.protect().await.map_err(jail_error::convert)?.is_none() {
            return Ok(());
        }
        tokio::time::sleep(SAVE_TIME).await;
        self.base
            .jail
            .protect()
            .await
            .map_err(jail_error::convert)?
            .map_or(Ok(()), |lapse| Err(explain(&lapse)))
    }

    /// Starts a command.
    pub async fn spawn(&self, launch: Launch) -> Result<Child> {
        self.admit().await?;
        let child = self.spawn_idle(&launch).await?;
        self.begin(&child, launch);
        Ok(child)
    }

    /// Starts a command that does nothing until [`Executor::begin`] gives it work.
    pub async fn spawn_idle(&self, launch: &Launch) -> Result<Child> {
        self.state.before_write()?;
        let child = Child::start(&self.base, launch).await?;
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
            let (end, runs) = (self.base.limits.expiry?, Arc::clone(&self.runs));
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

impl Drop for Executor {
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
