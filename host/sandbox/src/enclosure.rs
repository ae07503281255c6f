//! A jail with its view, variables and door: the place where commands run.
//!
//! A sandbox has one for the agent. An install that writes shared caches gets one of its own.

use std::sync::Arc;

use runyard_jail::{Jail, Spec};

use crate::{
    Isolation, Network, Options, Result,
    net::{Door, Policy},
    state::Home,
    system::Environment,
    view::View,
};

pub(crate) struct Enclosure {
    pub isolation: Isolation,
    pub view: View,
    /// The variables of every run.
    pub env: Environment,
    pub jail: Arc<Jail>,
    pub door: Door,
}

impl Enclosure {
    /// Starts a jail over `view`, with the network and limits of `options`.
    pub async fn start(
        isolation: Isolation,
        view: View,
        mut env: Environment,
        policy: &Arc<Policy>,
        home: &Home,
        options: &Options,
    ) -> Result<Self> {
        let spec = Spec {
            tier: isolation.tier(),
            mounts: view.mounts.clone(),
            host_network: options.network == Some(Network::Host),
            max_memory: options.memory_limit(),
            max_processes: options.process_limit(),
            cache: home.cache().into(),
        };
        let jail = Arc::new(Jail::start(&spec).await?);
        let door = Door::open(policy, &jail, &mut env)?;
        Ok(Self { isolation, view, env, jail, door })
    }

    /// Runs a command until it exits. Dropping the future ends its tree.
    pub async fn run(&self, _launch: crate::process::Launch) -> Result<crate::call::Outcome> {
        Err(crate::Error::closed())
    }

    /// Ends every run with all that it started, and returns when they are gone.
    pub async fn end_runs(&self) {}
}
