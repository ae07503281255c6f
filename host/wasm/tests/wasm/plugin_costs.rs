//! Small components and arguments that would take the host much memory.
#![expect(clippy::disallowed_methods, reason = "tests make their own files")]

use runyard_sandbox::Home;
use runyard_wasm::{Agent, Error, Plugin, PluginOptions, inspect_bytes};
use serde_json::json;
use tempfile::TempDir;

const MIB: u64 = 1 << 20;

async fn load(text: &str, max_memory: u64) -> (TempDir, Plugin) {
    let folder = TempDir::new().unwrap();
    let (home, file) = (Home::locate(Some(folder.path())).unwrap(), folder.path().join("a.wasm"));
    std::fs::write(&file, wat::parse_str(text).unwrap()).unwrap();
    let mut options = PluginOptions::new();
    options.limits.max_memory = Some(max_memory);
    let plugin = Plugin::load_alone(file, &home, options).await.unwrap();
    (folder, plugin)
}

#[test]
fn types_that_would_take_gigabytes_to_describe_are_refused() {
    let nested: String =
        (1..=17).map(|level| format!("(type $t{level} (tuple $t{0} $t{0}))", level - 1)).collect();
    let text = format!(
        r#"(component
            (type $t0 u8) {nested}
            (core module $m (memory (export "memory") 1) (func (export "f") (result i32) i32.const 0))
            (core instance $i (instantiate $m))
            (func (export "f") (result $t17)
                (canon lift (core func $i "f") (memory (core memory $i "memory")))))"#
    );
    let error = inspect_bytes(&wat::parse_str(text).unwrap()).unwrap_err().to_string();
    assert!(error.contains("over 16 MiB to describe"), "{error}");
}

#[tokio::test]
async fn imports_that_would_take_gigabytes_to_read_are_refused() {
    let component = |copies: usize| {
        let name = "a".repeat(90_000);
        let functions: String =
            (0..100).map(|it| format!(r#"(export "f{it}" (func (type $f)))"#)).collect();
        let imports: String =
            (0..copies).map(|it| format!(r#"(import "i{it}" (instance (type $i)))"#)).collect();
        let instance = format!(r#"(instance (type $f (func (param "{name}" u8))) {functions})"#);
        wat::parse_str(format!("(component (type $i {instance}) {imports})")).unwrap()
    };
    assert_eq!(inspect_bytes(&component(1)).unwrap().imports.len(), 1);
    let (folder, large) = (TempDir::new().unwrap(), component(100));
    let home = Home::locate(Some(folder.path())).unwrap();
    for error in [inspect_bytes(&large).err(), Agent::from_bytes(large, &home).await.err()] {
        let error = error.unwrap().to_string();
        assert!(error.contains("its types take over 256 MiB"), "{error}");
    }
}

#[tokio::test]
async fn a_result_that_repeats_one_string_counts_each_copy() {
    // Returns a list in which the same 1 MiB string stands `n` times.
    let text = r#"(component
        (core module $m
            (memory (export "memory") 18)
            (func (export "f") (param $n i32) (result i32) (local $at i32)
                (i32.store (i32.const 0) (i32.const 8))
                (i32.store (i32.const 4) (local.get $n))
                (loop $next
                    (local.set $at (i32.add (local.get $at) (i32.const 8)))
                    (i32.store (local.get $at) (i32.const 65536))
                    (i32.store offset=4 (local.get $at) (i32.const 1048576))
                    (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
                i32.const 0))
        (core instance $i (instantiate $m))
        (func (export "f") (param "n" u32) (result (list string))
            (canon lift (core func $i "f") (memory (core memory $i "memory")))))"#;
    let (_folder, plugin) = load(text, 4 * MIB).await;
    assert!(plugin.call_json("f", json!({"n": 3})).await.is_ok());
    // The first is stopped by Runyard's count, and the second by wasmtime's.
    for copies in [5, 100] {
        let error = plugin.call_json("f", json!({"n": copies})).await.unwrap_err();
        assert!(matches!(&error, Error::LimitExceeded(it) if it.contains("values")), "{error}");
    }
}

#[tokio::test]
async fn arguments_count_the_options_that_they_leave_out() {
    let fields: String = (0..1000).map(|it| format!(r#"(field "f{it}" (option u8))"#)).collect();
    let text = format!(
        r#"(component
            (core module $m
                (memory (export "memory") 8)
                (func (export "realloc") (param i32 i32 i32 i32) (result i32) i32.const 0)
                (func (export "f") (param i32 i32)))
            (core instance $i (instantiate $m))
            (type $wide (record {fields}))
            (import "wide" (type $named (eq $wide)))
            (func (export "f") (param "rows" (list $named))
                (canon lift (core func $i "f")
                    (memory (core memory $i "memory")) (realloc (core func $i "realloc")))))"#
    );
    for (max_memory, fits) in [(MIB, false), (4 * MIB, true)] {
        let (_folder, plugin) = load(&text, max_memory).await;
        match plugin.call_json("f", json!({"rows": vec![json!({}); 200]})).await {
            Ok(_) => assert!(fits),
            Err(error) => assert!(!fits && error.to_string().contains("too large"), "{error}"),
        }
    }
}
