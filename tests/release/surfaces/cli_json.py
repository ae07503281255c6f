"""The exit code of each command, and the shape of what it prints under `--json`."""

import json
import shlex

from release.facts import about, shape
from support.servers import wheel

# They run in order in one workspace. `{first}` and `{second}` are the ids of those snapshots.
COMMANDS = r"""
files write a.txt 'one\ntwo\nthree\n'
files create a.py 'print(1)'
files create a.py
files mkdir d
files read a.txt
files read a.txt --offset 1 --limit 1
files read a.txt --bytes
files read absent
files replace a.txt two 2
files replace a.txt absent 2
files list
files stat a.txt
files find txt
files glob '*' --max-results 1
files grep 2 --context 1
files grep absent
snapshot take first
packages add ./tiny-1.0-py3-none-any.whl
packages list
files move a.txt d/b.txt
snapshot take second
snapshot list
snapshot diff {first} {second}
packages remove tiny
snapshot restore {first}
files write a.txt mine
snapshot apply {first} {second}
snapshot export {first} ../first.tar
snapshot import ../first.tar
snapshot fork ../fork
snapshot delete {second}
exec sh -c 'echo out; exit 3'
exec --timeout 0.1 sleep 60
exec --deny process true
run runner a.py --record ../trace.jsonl
run runner absent.py
run absent.wasm
replay runner ../trace.jsonl
replay runner a.py
compose runner --output ../composed.wasm
new ../project
doctor
reset
gc
"""


def observe(host):
    name, content = wheel("tiny", "1.0")
    (host.workspace / name).write_bytes(content)
    facts, snapshots = set(), {}
    for line in COMMANDS.strip().splitlines():
        words = shlex.split(line.replace(r"\n", "\n").format(**snapshots))
        ran = host.cli("--json", *words)
        printed = json.loads(ran.stdout or '"nothing"')
        statements = {f"exits with {ran.returncode}", *shape(printed)}
        if isinstance(printed, dict) and "error" in printed:
            statements.add(f"fails with {printed['error']['code']}")
        elif words[:2] == ["snapshot", "take"]:
            snapshots[words[2]] = printed["id"]
        # These lists have items only on some machines, or after other tests.
        local = ("$.notices[]", "$.tiers[].findings[]", "$.kept_for_snapshots[]")
        facts |= about(line, [it for it in statements if not it.startswith(local)])
    return facts
