//! Components that no compiler makes, written as text.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use std::{fs, sync::Arc};

use runyard_sandbox::{
    ChatModel, Home, Options, PendingCompletion, Sandbox,
    call::{ChatOptions, Completion, Message},
};
use runyard_wasm::{Agent, AgentOptions, Error};
use tempfile::TempDir;

struct Fixture {
    folder: TempDir,
    home: Home,
}

impl Fixture {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { home: Home::locate(Some(folder.path())).unwrap(), folder }
    }

    async fn load(&self, text: &str) -> Result<Agent, Error> {
        Agent::from_bytes(wat::parse_str(text).unwrap(), &self.home).await
    }

    /// Runs an agent that makes no calls, for which an empty trace is all that is needed.
    async fn run(&self, text: &str, options: AgentOptions) -> Result<String, Error> {
        let trace = self.folder.path().join("empty.jsonl");
        fs::write(&trace, r#"{"runyard_trace": 1}"#).unwrap();
        Ok(self.load(text).await?.replay(trace, options).await?.result.unwrap())
    }
}

/// An agent whose core module also has `items`, and which does `body` and returns `ok("")`.
fn agent(items: &str, body: &str) -> String {
    format!(
        r#"(component
            (core module $m
                (memory (export "memory") 1)
                {items}
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 64)
                (func $run (export "run") (param i32 i32) (result i32) {body} i32.const 0))
            (core instance $i (instantiate $m))
            (func (export "run") (param "task" string) (result (result string (error string)))
                (canon lift (core func $i "run")
                    (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))"#
    )
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, code: &str, words: &str) {
    let error = result.unwrap_err();
    assert!(error.code() == code && error.to_string().contains(words), "{error:?}");
}

#[tokio::test]
async fn what_is_no_agent_is_refused_in_plain_words() {
    let fixture = Fixture::new();
    assert_fails(fixture.load("(module)").await, "invalid-agent", "core Wasm module");
    assert_fails(fixture.load("(component)").await, "invalid-agent", "does not export `run");
    let importer = r#"(component (import "other:thing/api" (instance (export "f" (func)))))"#;
    assert_fails(fixture.load(importer).await, "invalid-agent", "other:thing/api");
    let wrong_run = agent("", "").replace("(result string (error string))", "string");
    assert_fails(fixture.run(&wrong_run, AgentOptions::new()).await, "invalid-agent", "`run");
    let whole = wat::parse_str(agent("", "")).unwrap();
    let cut = Agent::from_bytes(&whole[..whole.len() / 2], &fixture.home).await;
    assert_fails(cut, "invalid-agent", "does not compile");
}

#[tokio::test]
async fn memories_and_tables_count_together() {
    let fixture = Fixture::new();
    let limit = |mebibytes: u64| AgentOptions::new().max_memory(mebibytes << 20);
    for large in [
        agent("(memory 48) (memory 48)", ""),
        agent("(memory 48) (table 400000 funcref)", ""),
        agent("(memory $more 48)", "(drop (memory.grow $more (i32.const 48)))"),
    ] {
        assert_fails(fixture.run(&large, limit(4)).await, "limit-exceeded", "4 MiB of memory");
        fixture.run(&large, limit(8)).await.unwrap();
    }
}

/// The runtime has one thread here, and the guest holds it.
#[tokio::test]
async fn a_loop_is_stopped_even_while_the_agent_starts() {
    let fixture = Fixture::new();
    let spinning = agent("(func $spin (loop br 0)) (start $spin)", "");
    let by_time = fixture.run(&spinning, AgentOptions::new().timeout_ms(100)).await;
    assert_fails(by_time, "limit-exceeded", "ran for more than");
    let by_compute = fixture.run(&spinning, AgentOptions::new().max_compute_ms(100)).await;
    assert_fails(by_compute, "limit-exceeded", "computed for more than");
}

#[tokio::test]
async fn endless_recursion_is_a_trap() {
    let recursive = agent("", "(drop (call $run (i32.const 0) (i32.const 0)))");
    assert_fails(Fixture::new().run(&recursive, AgentOptions::new()).await, "trapped", "stack");
}

#[tokio::test]
async fn the_cache_saves_a_compile_and_mends_itself() {
    let fixture = Fixture::new();
    let path = fixture.folder.path().join("agent.wasm");
    let compiles = async |text: String| {
        fs::write(&path, wat::parse_str(text).unwrap()).unwrap();
        let mut compiled = false;
        Agent::load_with_progress(&path, &fixture.home, || compiled = true).await.unwrap();
        compiled
    };
    assert!(compiles(agent("", "")).await);
    assert!(!compiles(agent("", "")).await);
    assert!(compiles(agent("", "nop")).await, "another agent is at the same path");
    for entry in fs::read_dir(fixture.home.cache().join("components")).unwrap() {
        fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    assert!(compiles(agent("", "")).await);
    assert!(!compiles(agent("", "")).await);
}

#[tokio::test]
async fn an_embedder_supplies_its_own_model() {
    struct Echo;

    impl ChatModel for Echo {
        fn chat(&self, mut messages: Vec<Message>, _: ChatOptions) -> PendingCompletion<'_> {
            let mut completion = Completion::default();
            completion.message = messages.pop().unwrap();
            Box::pin(async { Ok(completion) })
        }
    }

    let fixture = Fixture::new();
    let sandbox = Sandbox::open(Options::new().home(fixture.folder.path())).await.unwrap();
    let coder = Agent::load("coder", &fixture.home).await.unwrap();
    let modelled = sandbox.with_model(Arc::new(Echo));
    // Spawning it shows that a run can move between threads.
    let run = tokio::spawn(async move { coder.run(&modelled, "hello", AgentOptions::new()).await });
    assert_eq!(run.await.unwrap().unwrap().result, Ok("hello".into()));
    sandbox.close().await;
}
