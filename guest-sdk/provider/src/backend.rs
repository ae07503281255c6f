//! What answers the calls: a trace, or `runyard serve`.

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wasip2::{
    cli::{environment, stdin, stdout, terminal_stdin},
    io::streams::{InputStream, OutputStream},
};

use crate::{
    encoding::Error,
    script::Script,
    wasi::{self, fail},
};

enum Backend {
    Trace(Box<Script>),
    /// Requests share standard output with the agent's own prints, so each starts with the mark that
    /// the server sent as the first line of standard input.
    Server {
        mark: String,
        requests: OutputStream,
        replies: InputStream,
    },
}

thread_local! {
    static BACKEND: RefCell<Backend> = RefCell::new(Backend::choose());
}

/// Makes one call, and decodes its answer.
pub fn call<T: DeserializeOwned>(method: &str, params: Value) -> Result<T, Error> {
    match BACKEND.with_borrow_mut(|backend| backend.answer(method, params)) {
        Ok(result) => Ok(decode(method, result)),
        Err(error) => Err(decode(method, error)),
    }
}

fn decode<T: DeserializeOwned>(method: &str, answer: Value) -> T {
    serde_json::from_value(answer)
        .unwrap_or_else(|error| fail(&format!("the answer to {method} is not valid: {error}")))
}

impl Backend {
    fn choose() -> Self {
        let mut variables = environment::get_environment().into_iter();
        match variables.find(|(name, _)| name == "RUNYARD_TRACE") {
            Some((_, path)) => Self::trace(&path),
            None => Self::server().unwrap_or_else(|| {
                fail(
                    "nothing answers this component's calls. Run wasmtime under `runyard serve --`, or \
                     give it `--dir . --env RUNYARD_TRACE=FILE`",
                )
            }),
        }
    }

    fn trace(path: &str) -> Self {
        let Some(bytes) = wasi::read_file(path) else {
            fail(&format!("cannot read {path}. Give wasmtime its folder with --dir"))
        };
        let mut script =
            Script::parse(&bytes).unwrap_or_else(|fault| fail(&format!("{path}: {fault}")));
        // The provider cannot see a plugin being called or returning, and wasmtime serves settings.
        let unseen = ["plugin.", "config."];
        script.calls.retain(|step| !unseen.iter().any(|start| step.method.starts_with(start)));
        Self::Trace(script.into())
    }

    fn server() -> Option<Self> {
        if terminal_stdin::get_terminal_stdin().is_some() {
            return None;
        }
        let replies = stdin::get_stdin();
        let greeting: Value = serde_json::from_slice(&wasi::read_line(&replies)?).ok()?;
        let mark = greeting["params"]["mark"].as_str()?.into();
        Some(Self::Server { mark, requests: stdout::get_stdout(), replies })
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        match self {
            Self::Trace(script) => match script.play(method, &params) {
                Ok(step) => step.answer,
                Err(how) if script.header.plugin.is_some() => fail(&how),
                Err(how) => fail(&format!("{how}\nThe trace's task is {:?}", script.header.task)),
            },
            Self::Server { mark, requests, replies } => {
                let request =
                    json!({"jsonrpc": "2.0", "id": 0, "method": method, "params": params});
                let sent = wasi::write(requests, format!("{mark}{request}\n").as_bytes());
                let reply = sent.ok().and_then(|()| wasi::read_line(replies));
                let Some(mut reply) =
                    reply.and_then(|line| serde_json::from_slice::<Value>(&line).ok())
                else {
                    fail("`runyard serve` has stopped answering")
                };
                match reply.get("error") {
                    Some(error) => {
                        Err(json!({"code": error["data"]["code"], "message": error["message"]}))
                    }
                    None => Ok(reply["result"].take()),
                }
            }
        }
    }
}
