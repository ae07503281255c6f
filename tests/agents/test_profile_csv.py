"""The example plugin, on Runyard's host and under the stock wasmtime CLI."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
from support.host import REPOSITORY

PLUGIN = REPOSITORY / "examples/profile-csv/profile-csv.wasm"
GRANTS = "--plugin-grant", "process", "--plugin-grant", "packages"


def profile(host, path, *flags):
    arguments = json.dumps({"path": path})
    ran = host.cli("plugin", "call", PLUGIN, "profile-csv", arguments, "--json", *flags)
    return json.loads(ran.stdout)


def test_it_has_its_docs_and_needs_only_two_grants(host):
    described = json.loads(host.cli("plugin", "inspect", PLUGIN, "--json").stdout)
    [tool] = described["tools"]
    assert tool["description"].startswith("Describes each column")
    assert sorted(described["grants"]) == ["packages", "process"]
    assert "`packages` is not granted" in profile(host, "a.csv")["error"]["message"]


@pytest.mark.slow
def test_it_profiles_the_penguins_on_both_hosts(host, real_index, stock):
    shutil.copy(REPOSITORY / "examples/penguins/penguins.csv", host.workspace)
    trace = host.workspace / "FILE"
    penguins = profile(host, "penguins.csv", *GRANTS, "--record", trace)
    assert penguins["rows"] == 344, penguins
    species, *_, mass, sex, _ = penguins["columns"]
    assert (species["top"], species["distinct"], sex["missing"]) == ("Adelie", 3, 11)
    assert mass["numbers"] == {"min": 2700, "mean": pytest.approx(4201.754386), "max": 6300}
    assert host.cli("replay", PLUGIN, trace).returncode == 0

    advice = host.cli("compose", PLUGIN, "-o", "composed.wasm", check=True).stdout
    commands = re.findall("^  (.*)", advice.replace("ARGUMENTS", '"penguins.csv"'), re.M)
    served, from_trace = map(shlex.split, commands)
    # wasmtime keeps its compiled code there.
    env = {**host.env, "XDG_CACHE_HOME": str(host.folder)}
    for command in host.command(*served), from_trace:
        printed = subprocess.check_output(command, cwd=host.workspace, env=env, text=True)
        assert printed.startswith('ok({rows: 344, columns: [{name: "species", missing: 0,')


@pytest.mark.slow
def test_a_path_stays_data_and_an_odd_table_has_a_profile(host, real_index):
    name = "--x'); \"$(touch ran).csv"
    (host.workspace / name).write_bytes(b"a,b,c,d\n1e308,,\xff,True\n1e308,,x,True\ninf,,x,False\n")
    (host.workspace / "numpy.py").write_text("open('ran', 'w')")
    huge, empty, text, flags = profile(host, name, *GRANTS)["columns"]
    assert huge["numbers"] == {"min": 1e308, "mean": 1e308, "max": 1e308}
    assert (empty["missing"], empty["numbers"], text["top"], flags["top"]) == (3, None, "x", "True")
    assert not (host.workspace / "ran").exists()

    (host.workspace / "empty.csv").touch()
    for path, reason in ("empty.csv", "not a CSV file"), ("file:///empty.csv", "No such file"):
        assert reason in profile(host, path, *GRANTS)["error"]["message"]
