//! Opening a sandbox, in the strongest tier that really works.

use std::{path::PathBuf, sync::Arc};

use super::{Core, Sandbox, grants};
use crate::{
    Code, Error, Isolation, Network, Options, Result,
    dispatch::{Caller, Erased, ProxyAudience, blocking},
    enclosure::Enclosure,
    net::{Exposure, Policy},
    packages::venv::{self, Recipe, Venv},
    process,
    snapshots::{self, Seed},
    state::State,
    system::{self, Environment},
    view::{Layout, View},
};

/// What does not depend on the tier.
#[derive(Clone)]
struct Site {
    options: Options,
    state: Arc<State>,
    recipe: Recipe,
    policy: Arc<Policy>,
    proxy_audience: Arc<ProxyAudience>,
    notices: Vec<String>,
}

/// What does.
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

    /// The same, filling a fork from its `seed` first.
    pub(crate) fn open_with(options: Options, seed: Option<Seed>) -> Erased<'static, Self> {
        Box::pin(Self::choose_tier(options, seed))
    }

    async fn choose_tier(options: Options, seed: Option<Seed>) -> Result<Self> {
        let site = blocking(move || {
            let site = Site::find(options)?;
            seed.map_or(Ok(()), |seed| seed.plant(&site.state)).map(|()| site)
        })
        .await?;
        // Without `/proc` some programs fail, so that is the last choice.
        let choices = match site.options.isolation {
            Some(tier) => vec![(tier, Some(tier))],
            None => vec![
                (Isolation::Namespaces, None),
                (Isolation::Landlock, None),
                (Isolation::Namespaces, Some(Isolation::Namespaces)),
            ],
        };
        let mut refusals = Vec::new();
        for (tier, named) in choices {
            match site.enter(tier, named).await {
                Ok(mut core) => {
                    if let Some((refused, why)) =
                        refusals.first().filter(|(refused, _)| *refused != tier)
                    {
                        let cause = format!("`{refused}` does not work here ({why})");
                        core.notices.insert(0, format!("using the `{tier}` tier, since {cause}"));
                    }
                    return Self::furnish(core).await;
                }
                Err(error) if error.code() == Code::Unavailable => refusals.push((tier, error)),
                Err(error) => return Err(error),
            }
        }
        Err(no_tier(refusals))
    }

    async fn furnish(core: Core) -> Result<Self> {
        let state = Arc::clone(&core.state);
        blocking(move || state.opened()).await?;
        let denied = core.options.deny.clone().unwrap_or_default();
        let sandbox = Self { core: Arc::new(core), caller: Caller::default() }.denying(denied);
        sandbox.serve_packages().prepare().await?;
        sandbox.core.process.warm.preload(&sandbox.core)?;
        Ok(sandbox)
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

impl Site {
    fn find(options: Options) -> Result<Self> {
        let state = Arc::new(State::open(&options)?);
        let mut notices = snapshots::recover(&state, &options)?;
        let proxy_audience = Arc::new(ProxyAudience::new(state.id()));
        let network = options.network.unwrap_or_default();
        let allow = options.allow.as_deref().unwrap_or_default();
        let policy = Policy::new(network, allow, &state, proxy_audience.clone())?;
        notices.extend(policy.ignored_settings().iter().cloned());
        let system = system::Needs {
            paths: Vec::new(),
            host_network: network == Network::Host,
            nix_packages: options.nix_packages.clone().unwrap_or_default(),
        };
        let settings = venv::Settings {
            python: options.python.clone(),
            requirements: options.packages.clone().unwrap_or_default(),
            installer: options.installer,
            is_external: options.venv.is_some(),
        };
        let recipe = Recipe::new(Arc::clone(&state), Arc::clone(&policy), system, settings)?;
        Ok(Self { options, state, recipe, policy, proxy_audience, notices })
    }

    fn plan(&self, tier: Isolation) -> Result<Plan> {
        let Self { options, state, recipe, policy, notices, .. } = self;
        let mut layout = Layout::new(tier, &state.scratch().hold()?)?;
        let mut env = system::lay_out(&mut layout, state, policy, recipe.system())?;
        let venv = recipe.lay_out(&mut layout, &mut env)?;
        let mut notices = notices.clone();
        let workdir = grants::lay_out(&mut layout, state, options, &mut notices)?;
        Ok(Plan { view: layout.finish(workdir)?, env, venv, notices })
    }

    /// Sets the whole of one tier up. `named` is the tier as if the user had asked for it.
    async fn enter(&self, tier: Isolation, named: Option<Isolation>) -> Result<Core> {
        let site = self.clone();
        let Plan { view, env, venv, mut notices } = blocking(move || site.plan(tier)).await?;
        let Self { mut options, state, recipe, policy, proxy_audience, .. } = self.clone();
        let python = recipe.python().clone();
        let granted = process::variables(options.env.iter().flatten())?;
        options.isolation = named;
        let mut enclosure =
            Enclosure::start(tier, view, env, &python, &policy, state.home(), &options).await?;
        options.isolation = Some(tier);
        if !enclosure.jail.features().proc {
            notices.push("/proc cannot be mounted here, so runs have none".into());
        }
        enclosure.env.extend(granted);
        let exposure = Exposure::open(&options, &enclosure.jail)?;
        let enclosure = Arc::new(enclosure);
        let packages =
            Arc::new(Venv::new(recipe, Arc::clone(&enclosure), venv.clone(), options.clone()));
        Ok(Core {
            options,
            state,
            python,
            packages,
            proxy_audience,
            enclosure,
            venv,
            process: Default::default(),
            interpreter: Default::default(),
            exposure,
            notices,
        })
    }
}
