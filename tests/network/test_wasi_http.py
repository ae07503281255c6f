"""What only a plugin's requests have. The other files here have the guards that runs share."""

import json
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from support.box import ServedBox
from support.host import eventually
from support.requesters import Plugin
from support.servers import cut_off, stall

pytestmark = pytest.mark.slow

HELLO = {"/": b"hello"}
MIB = 1 << 20


@pytest.fixture
def plugin(host):
    return Plugin(host, allow=["ok.test"])


def pause(handler):
    """A route that never sends the rest of its body."""
    handler.reply(200, b"start", Content_Length=1000)
    stall(handler)


def until_hung_up(event):
    """A route that never answers, and sets `event` when its client leaves."""
    return lambda handler: (handler.rfile.read(1), event.set())


def after(event, body):
    return lambda handler: handler.reply(200 if event.wait(30) else 500, body)


def test_without_the_grant_nothing_is_sent(host, world):
    site = world.serve("ok.test", HELLO)
    for grants in [[], ["files", "wasi-write"]]:
        called = Plugin(host, grants=grants, allow=["ok.test"]).request(site.url)
        assert "HttpRequestDenied" in called.error
        assert "--plugin-grant wasi-http" in called.notices[0]
    assert site.connections == 0
    for grant in ["wasi-http", "process"]:
        assert Plugin(host, grants=[grant], allow=["ok.test"]).fetch(site.url).stdout == "hello"


def test_a_command_has_the_same_reach(host, world, plugin):
    allowed, other = world.serve("ok.test", HELLO), world.serve("no.test", HELLO)
    assert host.cli("run", plugin.file, *plugin.flags, allowed.url).stdout == "hello\n"
    ran = host.cli("run", plugin.file, *plugin.flags, other.url)
    assert ran.returncode == 1 and "HttpRequestDenied" in ran.stderr
    assert "--allow no.test" in ran.stderr and other.connections == 0


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"])
def test_https_needs_an_authority_that_no_run_could_write(host, world, authority, plugin, variable):
    site = world.serve("ok.test", HELLO, tls=authority.tls("ok.test"))
    unknown = plugin.request(site.url)
    assert "TlsCertificateError" in unknown.error and "CURL_CA_BUNDLE" in unknown.notices[0]
    host.env[variable] = shutil.copy(authority.path, host.workspace)
    assert "TlsCertificateError" in plugin.request(site.url).error
    assert site.requests == []
    host.env[variable] = str(authority.path)
    assert plugin.fetch(site.url).stdout == "hello"
    impostor = world.serve("ok.test", HELLO, tls=authority.tls("no.test"))
    assert "TlsCertificateError" in plugin.request(impostor.url).error


def test_each_failure_has_its_code_and_a_notice(world, plugin):
    def wordy(handler):
        handler.reply(200, Padding="x" * 70_000)

    routes = {"/stall": stall, "/pause": pause, "/cut": cut_off, "/wordy": wordy}
    site = world.serve("ok.test", routes)
    # This one never reads, and so never answers a TLS handshake.
    silent = world.serve("ok.test")
    silent.finish_request = lambda *_: silent.closing.wait()
    for url, options, code, words in [
        (f"{site.url}/stall", {"first_byte_ms": 50}, "HttpResponseTimeout", "no answer within"),
        (f"{site.url}/pause", {"between_bytes_ms": 50}, "read timeout", "sent nothing for"),
        (f"https://ok.test:{silent.port}", {"connect_ms": 50}, "ConnectionTimeout", "no connect"),
        (f"{site.url}/cut", {}, "incomplete", "cut its answer off"),
        (f"{site.url}/wordy", {}, "HttpResponseHeaderSectionSize", "too large"),
        (site.url, {"method": "CONNECT"}, "HttpRequestMethodInvalid", "https://"),
        ("http://ok.test:9", {}, "ConnectionRefused", "cannot reach ok.test:9"),
        ("http://a..test", {}, "HttpRequestUriInvalid", "malformed host"),
    ]:
        called = plugin.request(url, **options)
        assert code in called.error and words in called.notices[0], called


def test_the_host_holds_no_huge_method_or_authority(world, plugin):
    site = world.serve("ok.test", HELLO)
    assert plugin.request(site.url, method="M" * 1024).result.status == 501
    assert "bad method" in plugin.request(site.url, method="M" * 1025).error
    assert "bad authority" in plugin.request(f"http://{'u' * 1024}@ok.test:{site.port}").error
    assert plugin.fetch(f"http://user@ok.test:{site.port}").stdout == "hello"


def peak_memory(pid):
    return int(re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) << 10


def test_large_bodies_stream_both_ways(host, world, plugin):
    size, peaks = 128 * MIB, []

    def large(handler):
        handler.reply(200, Content_Length=size)
        for _ in range(size // MIB - 1):
            handler.wfile.write(b"x" * MIB)
        peaks.append(peak_memory(process.pid))
        handler.wfile.write(b"x" * MIB)

    def small(handler):
        peaks.append(peak_memory(process.pid))
        handler.reply(200)

    site = world.serve("ok.test", {"/large": large, "/small": small})
    plugin.request(site.url)  # Compiling takes memory too.
    upload = {"body": "y" * 65536, "repeat": size >> 16, "headers": [["Content-Length", f"{size}"]]}
    for path, request in [("small", {}), ("large", {"method": "PUT", **upload})]:
        command = host.command("runyard", *plugin.arguments("fetch"))
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, env=host.env, cwd=host.workspace, **pipes)
        given = json.dumps({"request": {"url": f"{site.url}/{path}", **request}})
        response = json.loads(process.communicate(given)[0])
    assert int(response["size"]) == size == site.requests[-1].body.count(b"y")
    assert peaks[1] - peaks[0] < size // 4


def test_open_requests_have_a_cap(world, plugin):
    site = world.serve("ok.test", {"/": pause})
    assert plugin.call("hold", url=site.url, count=255).result == 200
    called = plugin.call("hold", url=site.url, count=256)
    assert "ConnectionLimitReached" in called.error and "256 HTTP requests" in called.notices[0]


def test_a_flood_of_refusals_makes_few_notices(host):
    urls = [f"http://host{number}.test" for number in range(20)]
    called = Plugin(host).call("race", urls=urls, patience_ms=60_000, then="http://no.test")
    assert called.result == ["ErrorCode::HttpRequestDenied"] * 20 and len(called.notices) == 9


def test_a_request_ends_with_its_instance(host, world, plugin):
    left = threading.Event()
    site = world.serve("ok.test", {"/": until_hung_up(left)})
    box = ServedBox(host.command("runyard", "serve", "--allow=ok.test"), env=host.env)
    try:
        loaded = box.call("plugin.load", file=plugin.file, options={"grants": ["wasi-http"]})
        arguments = {"request": {"url": site.url}}
        call = box.start("plugin.call", plugin=loaded.plugin, function="fetch", arguments=arguments)
        eventually(lambda: site.requests)
        assert not left.is_set()
        box.cancel(call)
        assert left.wait(20) and box.call("sandbox.info")
    finally:
        box.close()


def replayed(plugin, trace):
    return plugin.host.cli("replay", plugin.file, trace)


def test_a_trace_replays_without_the_server_or_the_credentials(host, world, plugin):
    site = world.serve("ok.test", {"/": bytes(range(256)) * 4096})
    trace = host.folder / "trace.jsonl"
    # The plugin's arguments are in the trace too, so the token is sought only in the request.
    headers = [["Authorization", "hush"], ["X-Own", "kept"], ["Content-Length", "300000"]]
    request = {"method": "POST", "headers": headers, "body": "abc" * 1000, "repeat": 100}
    assert int(plugin.request(site.url, "--record", trace, **request).result.size) == MIB
    assert site.requests[0].body == b"abc" * 100_000
    assert site.requests[0].headers["Authorization"] == "hush"
    recorded = trace.read_text()
    [line] = [line for line in recorded.splitlines() if '"http.request"' in line]
    assert "hush" not in line and "kept" in line

    site.__exit__()
    assert "matches" in replayed(plugin, trace).stderr
    trace.write_text(recorded.replace("hush", "another"))
    assert "matches" in replayed(plugin, trace).stderr
    for old, new, place in [
        ("kept", "lost", "headers.x-own"),
        ("abc", "abd", "body"),
        ("ok.test", "no.test", "url"),
    ]:
        trace.write_text(recorded.replace(line, line.replace(old, new)))
        ran = replayed(plugin, trace)
        assert ran.returncode == 1 and f"http.request's {place}" in ran.stderr, ran
    assert site.connections == 1


def test_a_replay_keeps_the_order_of_overlapping_requests_and_timers(host, world, plugin):
    seen = threading.Event()
    routes = {
        "/late": after(seen, b"late"),
        "/early": b"early",
        "/never": stall,
        "/then": lambda handler: (seen.set(), handler.reply(200)),
    }
    site, trace = world.serve("ok.test", routes), host.folder / "trace.jsonl"
    for names, patience, bodies in [
        (["late", "early"], 60_000, ["early", "late"]),
        (["never"], 100, []),
    ]:
        race = {"urls": [f"{site.url}/{name}" for name in names], "then": f"{site.url}/then"}
        called = plugin.call("race", "--record", trace, patience_ms=patience, **race)
        assert called.result == bodies, called
        connections = site.connections
        assert "matches" in replayed(plugin, trace).stderr
        assert site.connections == connections


def test_failures_replay_too(host, world, plugin):
    site = world.serve("ok.test", {"/cut": cut_off, "/huge": b"x" * (33 * MIB)})
    trace = host.folder / "trace.jsonl"
    upload = {"method": "PUT", "body": "x" * 65536, "repeat": 33 * 16}
    for url, request, code, words in [
        ("http://no.test", {}, "HttpRequestDenied", "--allow no.test"),
        (f"{site.url}/cut", {}, "incomplete", "cut its answer off"),
        (f"{site.url}/huge", {}, "HttpResponseBodySize", "up to 32 MiB"),
        (site.url, upload, "HttpRequestBodySize", "up to 32 MiB"),
    ]:
        called = plugin.request(url, "--record", trace, **request)
        assert code in called.error and words in called.notices[0], called
        assert "matches" in replayed(plugin, trace).stderr
