//! The flags of the commands that run components.

use std::sync::Arc;

use runyard_sandbox::Result;
use runyard_wasm::{AgentOptions, ChatServer, ModelApi, ModelOptions};
use serde_json::Value;

use crate::{
    flags::{milliseconds, size},
    terminal,
};

/// The key has no flag, as every user of the machine can read a command line.
#[derive(clap::Args)]
#[command(next_help_heading = "Model (the key comes from OPENAI_API_KEY)")]
pub struct ModelFlags {
    /// The model that agents may ask [default: RUNYARD_MODEL or OPENAI_MODEL]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The base URL of an OpenAI-compatible API [default: OPENAI_BASE_URL, or OpenAI's]
    #[arg(long, value_name = "URL")]
    model_url: Option<String>,
    /// The API to use: chat or responses [default: chat, unless the server asks for responses]
    #[arg(long, value_name = "API")]
    model_api: Option<ModelApi>,
    /// A field for every request, such as reasoning_effort=low. VALUE is JSON, or else text
    #[arg(long, value_name = "KEY=VALUE", value_parser = parameter)]
    model_param: Vec<(String, Value)>,
    /// The time limit of one request to it [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    model_timeout: Option<u64>,
    /// How often to retry a request that failed for a passing reason [default: 4]
    #[arg(long, value_name = "COUNT")]
    model_retries: Option<u32>,
    /// How many calls may be made [default: 200]
    #[arg(long, value_name = "COUNT")]
    call_budget: Option<u64>,
    /// How many tokens requests and replies may use [default: 5000000]
    #[arg(long, value_name = "COUNT")]
    token_budget: Option<u64>,
}

impl ModelFlags {
    /// The model that the flags or the environment name.
    pub fn connect(&self) -> Result<Option<Arc<ChatServer>>> {
        let mut options = ModelOptions::new();
        options.name = self.model.clone();
        options.url = self.model_url.clone();
        options.api = self.model_api;
        options.parameters.extend(self.model_param.iter().cloned());
        options.timeout_ms = self.model_timeout;
        options.max_retries = self.model_retries;
        options.call_budget = self.call_budget;
        options.token_budget = self.token_budget;
        Ok(ChatServer::new(options)?.map(Arc::new))
    }
}

pub fn setting(given: &str) -> Result<(String, String), &'static str> {
    given.split_once('=').map(|(key, value)| (key.into(), value.into())).ok_or("give KEY=VALUE")
}

fn parameter(given: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = setting(given)?;
    Ok((key, serde_json::from_str(&value).unwrap_or_else(|_| value.into())))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits of the agent itself (0 is none)")]
pub struct LimitFlags {
    /// The time for its whole run [default: none]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    agent_timeout: Option<u64>,
    /// The time that its own code may take, not counting calls [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    agent_compute: Option<u64>,
    /// Its memory [default: 256M]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    agent_memory: Option<u64>,
    #[command(flatten)]
    compile: CompileFlags,
}

impl LimitFlags {
    /// These limits, with what the agent prints shown on standard error.
    pub fn options(&self) -> AgentOptions {
        let mut options = self.compile.options().on_print(terminal::note);
        options.timeout_ms = self.agent_timeout;
        options.max_compute_ms = self.agent_compute;
        options.max_memory = self.agent_memory;
        options
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits of compiling a component (0 is none)")]
pub struct CompileFlags {
    /// The time that it may take [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = milliseconds)]
    compile_timeout: Option<u64>,
    /// The memory that it may take [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    compile_memory: Option<u64>,
}

impl CompileFlags {
    pub fn options(&self) -> AgentOptions {
        let mut options = AgentOptions::new();
        (options.compile_timeout_ms, options.compile_memory) =
            (self.compile_timeout, self.compile_memory);
        options
    }
}
