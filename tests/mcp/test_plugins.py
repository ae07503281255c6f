"""`runyard mcp --plugin`."""

import json
import random
import re

import jsonschema
from support.plugins import built
from support.random_values import as_json, everything, exactly


def test_each_function_is_a_tool_with_a_schema_that_clients_take(host, connect):
    tools = {tool.name: tool for tool in connect(host, "--plugin", built("values")).tools()}
    assert {"read_file", "values_count", "values_counter_add"} < set(tools)
    assert tools["values_tally"].description == "tally: func() -> u32"
    for name, tool in tools.items():
        assert re.fullmatch(r"\w{1,64}", name) and tool.input_schema["type"] == "object"
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert not re.search(r"\$ref|oneOf", json.dumps(tool.input_schema))


def test_random_values_of_every_type_go_through_a_guest_and_back(host, connect):
    mcp = connect(host, "--plugin", built("values"), "--max-output", "0")
    described = json.loads(host.cli("plugin", "inspect", built("values"), "--json").stdout)
    [schema] = [tool["result"] for tool in described["tools"] if tool["name"] == "echo"]
    check = jsonschema.Draft202012Validator(schema).validate
    for seed in range(200):
        value = everything(random.Random(seed))
        result = mcp.right("values_echo", value=as_json(value)).structured_content["result"]
        assert exactly(result[0]) == exactly(as_json(value)), seed
        # A mistake made alike on both ways would cancel out, so the guest says what it got.
        assert f"a-u64: {value['a_u64']}," in result[1] and f"a-s8: {value['a_s8']}," in result[1]
        assert f"bytes: {list(value['bytes'])}," in result[1]
        check(result)


def test_state_lasts_until_a_crash_and_then_starts_afresh(host, connect):
    mcp = connect(host, "--plugin", f"a={built('values')}", "--plugin", f"b={built('values')}")
    counter = int(mcp.text("a_counter", start=40))
    assert [mcp.text(name) for name in ("a_tally", "a_tally", "b_tally")] == ["1", "2", "1"]
    assert "`text` must be string" in mcp.wrong("a_count", text=1)
    assert "blob" in mcp.wrong("a_divide", a=1, b=0)
    assert mcp.text("a_counter_add", self=counter, amount=2) == "42"

    assert "fresh instance" in mcp.wrong("a_crash")
    assert [mcp.text("a_tally"), mcp.text("b_tally")] == ["1", "2"]
    assert int(mcp.text("a_counter", start=0)) != counter
    assert "lost in a crash" in mcp.wrong("a_counter_add", self=counter, amount=2)


def test_a_long_result_is_cut(host, connect):
    mcp = connect(host, "--plugin", built("values"))
    text = mcp.start("values_reverse", data="A" * 100_000).result().content[0].text
    assert len(text) < 31 << 10 and text.endswith("of 100000 bytes. Ask for less]")


def test_flags_must_say_which_plugin_they_mean(host):
    two = ["--plugin", f"a={built('values')}", "--plugin", f"b={built('values')}"]
    for flags, words in [
        ([*two, "--plugin-grant", "files"], "as in a=files"),
        ([*two, "--plugin-config", "key=1"], "as in a.key"),
        (["--plugin", built("values")] * 2, "two plugins are called values"),
        (["--plugin-grant", "files"], "there is no plugin"),
    ]:
        ran = host.cli("mcp", *flags)
        assert ran.returncode == 1 and words in ran.stderr, ran
    assert host.cli("mcp", *two, "--plugin-grant", "b=files").returncode == 0
