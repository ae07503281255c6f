//! Opening a sandbox, in the strongest tier that really works.

use std::{path::PathBuf, sync::Arc};

use runyard_contract::{Code, Error, Isolation, Network, Result};
use runyard_exec::{Environment, Executor, system};
use runyard_fs::{Files, Layout, View};
use runyard_net::{Exposure, Policy, client::Client};
use runyard_state::{State, blocking};
use runyard_venv::{Interpreter, Recipe, Venv, WarmStarts};

use crate::{
    dispatch::{Caller, Erased, ProxyAudience},
    home::Home,
    interfaces, mounts,
    options::Options,
    sandbox::{Core, Sandbox},
    snapshots::{self, ForkContent},
};

/// The part of an opening that does not depend on the tier.
#[derive(Clone)]
struct Opening {
    options: Options,
    state: Arc<State>,
    recipe: Recipe,
    policy: Arc<Policy>,
    proxy_audience: Arc<ProxyAudience>,
    ancestors: Vec<PathBuf>,
    notices: Vec<String>,
}

/// The part that does.
struct Plan {
    view: View,
    env: Environment,
    venv: PathBuf,
    notices: Vec<String>,
}

impl Sandbox {
    /// Opens a sandbox. It fails, and runs nothing, if the confinement cannot be had.
    pub async fn open(options: Options) -> Result<Self> {
        Self::open_with(options, None).await
    }

    /// The same, filling a fork with its content first.
    pub(crate) fn open_with(options: Options, fork: Option<ForkContent>) -> Erased<'static, Self> {
        Box::pin(async move {
            let core = blocking(move || Opening::new(options, fork)).await?.confine().await?;
            core.state.opened();
            let caller = Caller::new(core.options.deny.iter().flatten().copied());
            let sandbox = Self { core: Arc::new(core), caller };
            interfaces::packages(&sandbox).prepare_venv().await?;
            sandbox.core.warm_starts.preload()?;
            Ok(sandbox)
        })
    }
}

impl Opening {
    /// Blocks.
    fn new(options: Options, fork: Option<ForkContent>) -> Result<Self> {
        let parent = fork.as_ref().map(ForkContent::parent);
        let mut state = State::open(&options.paths(), parent.map(|it| it.state.trust()))?;
        // A fork is filled with what runs wrote, even if it is read-only from then on.
        if fork.is_none() && mounts::is_read_only(&options, &state) {
            state.spare_workspace();
        }
        let state = Arc::new(state);
        let mut ancestors = parent.map(|it| it.ancestors.clone()).unwrap_or_default();
        ancestors.extend(parent.map(|it| it.state.workspace().path().into()));
        let mut notices = snapshots::recover(&state, &options)?;

        let proxy_audience = Arc::new(ProxyAudience::new(state.id()));
        let (network, allow) = (options.network.unwrap_or_default(), options.allow.as_deref());
        let policy =
            Policy::new(network, allow.unwrap_or_default(), &state, proxy_audience.clone())?;
        notices.extend(policy.ignored_settings().iter().cloned());
        let recipe = Recipe::new(
            Arc::clone(&state),
            Arc::clone(&policy),
            options.system(),
            options.venv_settings(),
        )?;
        fork.map_or(Ok(()), |content| content.write(&state))?;
        Ok(Self { options, state, recipe, policy, proxy_audience, ancestors, notices })
    }

    /// Tries the tiers in turn.
    async fn confine(self) -> Result<Core> {
        // Without `/proc` some programs fail, so that is the last choice.
        let choices = match self.options.isolation {
            Some(tier) => vec![(tier, false)],
            None => vec![
                (Isolation::Namespaces, true),
                (Isolation::Landlock, true),
                (Isolation::Namespaces, false),
            ],
        };
        let mut refusals = Vec::new();
        for (tier, require_proc) in choices {
            match self.clone().enter(tier, require_proc).await {
                Ok(mut core) => {
                    if let Some((refused, why)) =
                        refusals.first().filter(|(refused, _)| *refused != tier)
                    {
                        let cause = format!("`{refused}` does not work here ({why})");
                        core.notices.insert(0, format!("using the `{tier}` tier, since {cause}"));
                    }
                    return Ok(core);
                }
                Err(error) if error.code() == Code::Unavailable => refusals.push((tier, error)),
                Err(error) => return Err(error),
            }
        }
        Err(no_tier(refusals))
    }

    /// Blocks.
    fn plan(self, tier: Isolation) -> Result<Plan> {
        let Self { options, state, recipe, policy, ancestors, mut notices, .. } = self;
        let mut layout = Layout::new(tier, &state.scratch().hold()?)?;
        let mut env = system::lay_out(&mut layout, &state, &policy, recipe.system())?;
        let venv = recipe.lay_out(&mut layout, &mut env)?;
        let workdir = mounts::lay_out(&mut layout, &state, &options, &ancestors, &mut notices)?;
        // A model, or an absolute link in the project, may still name the original.
        ancestors.iter().for_each(|workspace| layout.alias(workspace, &workdir));
        Ok(Plan { view: layout.finish(workdir)?, env, venv, notices })
    }

    /// Sets the whole of one tier up.
    async fn enter(self, tier: Isolation, require_proc: bool) -> Result<Core> {
        let opening = self.clone();
        let Plan { view, env, venv, mut notices } = blocking(move || opening.plan(tier)).await?;
        let Self { mut options, state, recipe, policy, proxy_audience, ancestors, .. } = self;
        options.isolation = Some(tier);
        let granted = runyard_exec::variables(options.env.iter().flatten())?;
        let host_network = options.network == Some(Network::Host);
        let settings = runyard_exec::Settings {
            isolation: tier,
            host_network,
            require_proc,
            loader_origin: recipe.python().executable.parent().map(Into::into),
            limits: options.limits(),
        };
        let mut executor = Executor::start(view, env, &policy, &state, settings).await?;
        executor.add_variables(granted);
        if !executor.features().proc {
            notices.push("/proc cannot be mounted here, so runs have none".into());
        }
        let shares_ports = tier != Isolation::Namespaces || host_network;
        let exposed = options.expose.as_deref().unwrap_or_default();
        let exposure = Exposure::open(exposed, shares_ports, &executor.connector())?;

        let executor = Arc::new(executor);
        let venv = Arc::new(Venv::new(recipe, Arc::clone(&executor), venv));
        let (view, disk) = (Arc::clone(executor.view()), executor.limits().disk.clone());
        Ok(Core {
            home: Home(state.home().clone()),
            files: Files::new(view, Arc::clone(&state), disk),
            http: Arc::new(Client::new(policy, state.trust().clone())),
            background: Default::default(),
            recorded_processes: Default::default(),
            snapshot_usage: Default::default(),
            warm_starts: WarmStarts::new(Arc::clone(&venv)),
            interpreter: Interpreter::new(Arc::clone(&venv)),
            options,
            state,
            executor,
            venv,
            proxy_audience,
            exposure,
            ancestors,
            notices,
        })
    }
}

fn no_tier(mut refusals: Vec<(Isolation, Error)>) -> Error {
    refusals.truncate(2);
    refusals.dedup_by(|a, b| a.1 == b.1);
    let reasons: Vec<_> = refusals.iter().map(|(tier, why)| format!("`{tier}`: {why}")).collect();
    let reasons = reasons.join("; ");
    Error::new(
        Code::Unavailable,
        format!(
            "cannot open the sandbox, so nothing was run ({reasons}). `runyard doctor` tells more"
        ),
    )
}
