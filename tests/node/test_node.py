import json
import os
import re

import pytest
from support import own_agent
from support.guest import GUESTS
from support.host import REPOSITORY
from support.model import Model, conformance_model, says
from support.plugins import built

AGENT = GUESTS / "conformance.wasm"
INTERFACES = re.findall(r"^ +import (\w+);", (REPOSITORY / "wit/world.wit").read_text(), re.M)


@pytest.mark.slow
def test_the_packed_package_works_and_is_typed(copy, user, node):
    ran = node(user, "--test", "sandbox.test.js")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    tsc = copy / "host/node/node_modules/.bin/tsc"
    ran = node(user, tsc, "--strict", "--noEmit", "--module", "nodenext", "typed.ts")
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("topic", ["values", "plugins", "imports", "agents", "hooks"])
def test_components_on_node(host, user, node, topic):
    paths = {"VALUES": built("values"), "SHOP": built("shop"), "RELAY": GUESTS / "relay.wasm"}
    node.env |= {name: str(path) for name, path in {**paths, "FOLDER": host.folder}.items()}
    with Model(says("hello")) as model:
        node.env["MODEL_URL"] = f"{model.url}/v1"
        ran = node(user, "--test", "--test-reporter=tap", f"{topic}.test.js")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    written = (user / f"{topic}.test.js").read_text().count("\ntest(")
    assert f"# pass {written}\n" in ran.stdout


@pytest.mark.slow
@pytest.mark.parametrize("task", ["all", "denied"])
def test_the_conformance_agent_gives_the_same_results_on_node(host, example, node, task):
    deny = INTERFACES if task == "denied" else []
    with conformance_model() as model:
        ours = host.cli("run", AGENT, task, *model.flags, *(f"--deny={name}" for name in deny))
        options = {"model": "scripted", "modelUrl": f"{model.url}/v1", "deny": deny}
        theirs = node(example, "run.js", AGENT, task, json.dumps(options))
    assert (ours.returncode, theirs.returncode) == (0, 0), ours.stderr + theirs.stderr
    assert theirs.stdout == ours.stdout


@pytest.mark.slow
def test_the_example_of_an_agent_with_hooks(host, example, node):
    with own_agent.scripted(host.folder) as variables:
        node.env |= variables
        ran = node(host.folder, example / "own-agent.js", "scripted", "task")
        assert ran.stdout == own_agent.PRINTED, ran.stderr


@pytest.mark.slow
def test_an_agents_failure_is_the_exit_code_on_node(example, node):
    ran = node(example, "run.js", AGENT, "denied")
    assert ran.returncode == 1 and ran.stderr and "Node.js" not in ran.stderr


OPEN = """
import { Sandbox } from "runyard";
const box = await Sandbox.open(JSON.parse(process.argv[1]));
console.log((await box.process.run({ shell: "curl -s http://refused.test" })).notices[0]);
await box.close();
"""


def open_on_node(node, user, **options):
    return node(user, "--input-type=module", "-e", OPEN, json.dumps(options, default=str))


@pytest.mark.slow
def test_a_message_names_an_option_as_node_spells_it(user, node):
    ran = open_on_node(node, user)
    assert 'use `allow: ["refused.test"]`' in ran.stdout, ran.stderr


@pytest.mark.slow
@pytest.mark.parametrize("whose", ["own", "another's"])
def test_a_runyard_that_a_sandbox_could_write_is_not_started(host, user, node, whose):
    planted = host.workspace / "bin/runyard"
    planted.parent.mkdir()
    planted.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    planted.chmod(0o755)
    options = {"workspace": host.workspace} if whose == "own" else {}
    if whose != "own":
        host.open().shell("true")
    node.env["PATH"] = f"{planted.parent}:{node.env['PATH']}"
    assert "which a sandbox can write" in open_on_node(node, user, **options).stderr
    assert not planted.with_suffix(".ran").exists()
    open_on_node(node, user, command=planted, **options)
    assert planted.with_suffix(".ran").exists()


@pytest.mark.slow
def test_each_link_on_the_way_to_runyard_is_judged(host, user, node, programs):
    folder = host.folder / "bin"
    folder.mkdir()
    (host.workspace / "middle").symlink_to(programs("runyard"))
    (folder / "runyard").symlink_to(host.workspace / "middle")
    node.env["PATH"] = f"{folder}:{node.env['PATH']}"
    assert open_on_node(node, user).returncode == 0
    assert "which a sandbox can write" in open_on_node(node, user, workspace=host.workspace).stderr


@pytest.mark.slow
def test_a_damaged_record_counts_on_node(host, user, node, programs):
    home = host.folder / "home"
    (home / "state/writable").mkdir(parents=True)
    (home / "state/writable" / str(os.stat(programs("runyard")).st_ino)).write_text("{")
    assert "which a sandbox can write" in open_on_node(node, user, home=home).stderr


@pytest.mark.slow
def test_what_cannot_be_started_is_passed_over_on_path(host, user, node):
    (host.folder / "a/runyard").mkdir(parents=True)
    (host.folder / "runyard").write_text("")
    node.env["PATH"] = f"{host.folder}/a:{host.folder}:{node.env['PATH']}"
    ran = open_on_node(node, user)
    assert ran.returncode == 0, ran.stderr
