"""Calls a plugin that has `count: func(text: string) -> u32`, and replays the call.

Give it the plugin's `.wasm` file. `runyard new --plugin` starts a project that builds one.
"""

import sys

from runyard import Sandbox, replay_plugin

file = sys.argv[1]

with Sandbox() as box, box.plugin(file, record="calls.jsonl") as words:
    for tool in words.tools:
        print(f"{tool.name}: {tool.signature}")
    print(words.call("count", text="a b"))
    try:
        words.call("count", text=7)
    except TypeError as error:
        print(error)

print(replay_plugin(file, "calls.jsonl"), "calls replayed")
