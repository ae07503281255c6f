//! Plugins through the Rust API. Those built by real toolchains are in the repository's `tests/plugins`.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use std::sync::{Arc, Mutex, OnceLock};

use runyard_sandbox::{Action, Approval, Code, Event, Listener, Options, Sandbox, call::Interface};
use runyard_wasm::{Error, HostCall, HostError, Plugin, PluginOptions, Toolset, Value};
use serde_json::json;
use tempfile::TempDir;

/// `next` passes the number of its calls so far to the host's `scale`, and returns the answer.
const SCALED: &str = r#"(component
    (import "acme:math/scaling@1.2.0" (instance $math
        (export "scale" (func (param "n" u32) (result u32)))))
    (core func $scale (canon lower (func $math "scale")))
    (core module $m
        (import "" "scale" (func $scale (param i32) (result i32)))
        (global $calls (mut i32) (i32.const 0))
        (func (export "next") (result i32)
            (global.set $calls (i32.add (global.get $calls) (i32.const 1)))
            (call $scale (global.get $calls))))
    (core instance $i (instantiate $m (with "" (instance (export "scale" (func $scale))))))
    (func (export "next") (result u32) (canon lift (core func $i "next"))))"#;

const IMPORT: &str = "acme:math/scaling";

async fn open() -> (TempDir, Sandbox) {
    let home = TempDir::new().unwrap();
    let sandbox = Sandbox::open(Options::new().home(home.path())).await.unwrap();
    (home, sandbox)
}

async fn load(sandbox: &Sandbox, options: PluginOptions) -> Result<Plugin, Error> {
    Plugin::from_bytes(wat::parse_str(SCALED).unwrap(), sandbox, options.name("scaled")).await
}

async fn next(plugin: &Plugin) -> Result<Value, Error> {
    plugin.call::<&str>("next", []).await
}

fn unscaled() -> PluginOptions {
    PluginOptions::new().import(IMPORT, async |mut call: HostCall| Ok(call.arguments.remove(0)))
}

#[tokio::test]
async fn a_linker_hook_serves_an_import() {
    let (_home, sandbox) = open().await;
    let unserved = load(&sandbox, PluginOptions::new()).await.unwrap_err().to_string();
    assert!(unserved.contains("acme:math/scaling@1.2.0"), "{unserved}");
    let options = PluginOptions::new().link(IMPORT, |linker| {
        let mut instance = linker.instance("acme:math/scaling@1.2.0")?;
        instance.func_wrap("scale", |_, (n,): (u32,)| Ok((n * 10,)))
    });
    let plugin = load(&sandbox, options).await.unwrap();
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(10));
    assert_eq!(plugin.clone().call_json("next", json!({})).await.unwrap(), 20);
}

#[tokio::test]
async fn a_host_may_call_the_sandbox_and_its_error_reaches_the_caller() {
    let (_home, sandbox) = open().await;
    let own = sandbox.clone();
    let read = move |call: HostCall| {
        let sandbox = own.clone();
        async move {
            let text = sandbox.files().read_text(call.arguments[0].to_text()).await?;
            Ok(Value::Int(text.content.parse()?))
        }
    };
    let plugin = load(&sandbox, PluginOptions::new().import(IMPORT, read)).await.unwrap();
    sandbox.files().write_text("1", "42").await.unwrap();
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(42));
    let Err(Error::Host { cause, .. }) = next(&plugin).await else { panic!("there is no file 2") };
    assert_eq!(cause.downcast_ref::<runyard_sandbox::Error>().unwrap().code(), Code::NotFound);

    sandbox.files().write_text("1", "-1").await.unwrap();
    let wrong = next(&plugin).await.unwrap_err().to_string();
    assert!(wrong.ends_with("`result` must be u32, not -1"), "{wrong}");
}

#[tokio::test]
async fn a_host_that_calls_its_own_plugin_is_refused() {
    static PLUGIN: OnceLock<Plugin> = OnceLock::new();
    let (_home, sandbox) = open().await;
    let again = async |_| Ok::<_, HostError>(next(PLUGIN.get().unwrap()).await?);
    let plugin = load(&sandbox, PluginOptions::new().import(IMPORT, again)).await.unwrap();
    let error = next(PLUGIN.get_or_init(|| plugin)).await.unwrap_err().to_string();
    assert!(error.contains("scaled is waiting for this import"), "{error}");
    sandbox.close().await;
}

#[tokio::test]
async fn a_cancelled_call_leaves_a_fresh_instance_and_the_trace_still_replays() {
    let (home, sandbox) = open().await;
    let stuck = Arc::new(tokio::sync::Notify::new());
    let told = Arc::clone(&stuck);
    let host = move |mut call: HostCall| {
        let told = Arc::clone(&told);
        async move {
            if call.arguments == [Value::Int(2)] {
                told.notify_one();
                std::future::pending::<()>().await;
            }
            Ok(call.arguments.remove(0))
        }
    };
    let (file, trace) = (home.path().join("scaled.wasm"), home.path().join("trace"));
    let mut options = PluginOptions::new().import(IMPORT, host);
    options.limits.record = Some(trace.clone());
    let plugin = load(&sandbox, options).await.unwrap();
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(1));
    tokio::select! {
        _ = next(&plugin) => panic!("the host never answers"),
        () = stuck.notified() => {}
    }
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(1));

    std::fs::write(&file, wat::parse_str(SCALED).unwrap()).unwrap();
    let replayed = Plugin::replay(&file, &trace, sandbox.home(), PluginOptions::new()).await;
    assert_eq!(replayed.unwrap(), 2);
}

/// Refuses a plugin's second call.
#[derive(Default)]
struct Once(Mutex<Vec<String>>);

impl Listener for Once {
    fn approve<'a>(&'a self, event: &'a Event) -> Approval<'a> {
        let mut heard = self.0.lock().unwrap();
        if let Action::CallPlugin { plugin, function, .. } = &event.action {
            heard.push(format!("{plugin} {function}"));
        }
        Box::pin(std::future::ready(if heard.len() == 2 { Err("enough".into()) } else { Ok(()) }))
    }
}

#[tokio::test]
async fn listeners_can_refuse_a_call_and_a_closed_sandbox_refuses_all() {
    let (_home, sandbox) = open().await;
    let listener = Arc::new(Once::default());
    let plugin = load(&sandbox.with_listener(listener.clone()), unscaled()).await.unwrap();
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(1));
    assert_eq!(next(&plugin).await.unwrap_err().to_string(), "enough");
    assert_eq!(next(&plugin).await.unwrap(), Value::Int(2));
    assert_eq!(*listener.0.lock().unwrap(), ["scaled next"; 3]);
    sandbox.close().await;
    assert_eq!(next(&plugin).await.unwrap_err().code(), "closed");
}

#[tokio::test]
async fn tools_are_denied_until_given_and_then_report_each_failure_by_its_code() {
    let (_home, sandbox) = open().await;
    let mut tools = Toolset::new();
    let plugin = load(&sandbox, unscaled()).await.unwrap();
    tools.add_plugin(&plugin).unwrap();
    assert!(tools.add_plugin(&plugin).is_err());
    let schema = json!({"type": "object"});
    tools.add_function(&"é".repeat(70), "", &schema, async |_| Err("broken".into())).unwrap();
    let given = sandbox.with_tools(Arc::new(tools.clone()));
    let names: Vec<_> = given.tools().list().await.unwrap().into_iter().map(|it| it.name).collect();
    assert_eq!((names[0].len(), names[1].as_str()), (64, "scaled_next"));
    assert_eq!(given.tools().call("scaled_next", "").await.unwrap(), "1");
    for (name, arguments, code) in [
        ("other", "{}", Code::NotFound),
        ("scaled_next", "{", Code::InvalidInput),
        ("scaled_next", r#"{"n": 1}"#, Code::InvalidInput),
        (&names[0], "{}", Code::ToolFailed),
    ] {
        assert_eq!(given.tools().call(name, arguments).await.unwrap_err().code(), code);
    }
    for without in
        [sandbox.clone(), sandbox.denying([Interface::Tools]).with_tools(Arc::new(tools))]
    {
        assert_eq!(without.tools().list().await.unwrap_err().code(), Code::Denied);
    }
}
