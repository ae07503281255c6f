//! Opening a sandbox.

use std::sync::Arc;

use super::{Core, Sandbox};
use crate::{
    Isolation, Options, Result,
    dispatch::Caller,
    enclosure::Enclosure,
    net::{Exposure, Policy},
    packages::{python, venv},
    snapshots,
    state::State,
    system,
    view::{Access, Layout},
};

impl Sandbox {
    /// Opens a sandbox.
    pub async fn open(options: Options) -> Result<Self> {
        let state = Arc::new(State::open(&options)?);
        snapshots::recover(&state)?;
        let python = python::find(&state, &options)?;
        let policy = Policy::new(&options, state.home())?;
        let isolation = options.isolation.unwrap_or(Isolation::Namespaces);
        let mut layout = Layout::new(isolation, &state.scratch())?;
        let mut env = system::lay_out(&mut layout, state.home(), &python, &options)?;
        policy.lay_out(&mut layout, &mut env)?;
        let venv = venv::lay_out(&mut layout, &mut env, &state, &python, &policy, &options)?;
        let workdir = layout.mount(state.workspace(), "/workspace", Access::Write)?;
        layout.protect(&workdir, ".git".as_ref())?;
        let view = layout.finish(workdir)?;
        let enclosure =
            Enclosure::start(isolation, view, env, &policy, state.home(), &options).await?;
        let exposure = Exposure::open(&options, &enclosure.jail)?;
        state.opened();
        let caller =
            Caller { denied: options.deny.clone().unwrap_or_default(), ..Caller::default() };
        let core = Core {
            options,
            state,
            python,
            policy,
            enclosure,
            venv,
            process: Default::default(),
            interpreter: Default::default(),
            exposure,
            notices: Vec::new(),
            closed: false.into(),
        };
        Ok(Self { core: Arc::new(core), caller })
    }
}
