"""Calling a plugin, from Python and from the command line."""

import os
from pathlib import Path

import wasmtime
from harness import US, Row, race, run
from wasmtime import component

GUESTS = Path(__file__).resolve().parents[1] / "plugins/guests"
TARGET = "wasm32-wasip2"
TEXT = "one two three"
CALLS = 1000


def build_plugin():
    folder = Path(os.environ["RUNYARD_BUILD"]).parent / "plugins"
    build = ["cargo", "build", "--release", "--locked", "--target", TARGET, "--package", "small"]
    run(*build, "--target-dir", folder, cwd=GUESTS)
    return folder / TARGET / "release/small.wasm"


def peers_call(file):
    """With the instance made and the function looked up beforehand."""
    engine = wasmtime.Engine()
    store, linker = wasmtime.Store(engine), component.Linker(engine)
    store.set_wasi(wasmtime.WasiConfig())
    linker.add_wasip2()
    instance = linker.instantiate(store, component.Component.from_file(engine, str(file)))
    count = instance.get_func(store, "count")
    return lambda: count(store, TEXT)


def plugins(site):
    file = build_plugin()
    with site.sandbox() as box:
        small = box.plugin(file)
        calls = {US: lambda: small.call("count", text=TEXT), "wasmtime-py": peers_call(file)}
        batches = {
            name: lambda call=call: sum(call() for _ in range(CALLS))
            for name, call in calls.items()
        }
        figures = race(batches, 30, expect=str(3 * CALLS))
    figures = {name: figure / CALLS for name, figure in figures.items()}
    yield Row("a small typed call of a plugin", figures, "wasmtime-py", 0.5)

    # Each has an empty cache of its own, which the round that is not counted fills.
    cache = site.new_path()
    env = {**os.environ, "XDG_CACHE_HOME": str(cache)}
    ours = [Path(os.environ["RUNYARD_BUILD"], "runyard"), "plugin", "call", file, "count"]
    theirs = [os.environ["WASMTIME"], "run", "--invoke", f'count("{TEXT}")', file]
    commands = {
        US: lambda: run(*ours, f'{{"text": "{TEXT}"}}', cwd=site.work),
        "`wasmtime run`": lambda: run(*theirs, env=env),
    }
    figures = race(commands, 100, expect="3")
    assert any(cache.glob("wasmtime/modules/*/*")), "the peer did not use its cache"
    yield Row("`plugin call` on a cached component", figures, "`wasmtime run`", 1.25)
