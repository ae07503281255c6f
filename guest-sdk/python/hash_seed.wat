;; Gives every build of a Python agent the same hash seed, so that its sets keep their order and its
;; traces still replay.
;;
;; Python picks the seed as it starts, which is during the build, and componentize-py lets no
;; variable through to it. But it links every WebAssembly library on the agent's path, and their
;; constructors run before Python does.
(module
  (@dylink.0 (mem-info (memory 17 0)) (needed "libc.so"))
  (import "env" "memory" (memory 1))
  (import "env" "__memory_base" (global $setting i32))
  (import "env" "putenv" (func $putenv (param i32) (result i32)))
  (func (export "__wasm_call_ctors")
    (drop (call $putenv (global.get $setting))))
  (data (global.get $setting) "PYTHONHASHSEED=0\00"))
