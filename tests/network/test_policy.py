"""What each policy lets a run reach."""

import re
import select

import pytest
from support.box import OpenError
from support.clients import allowing, curl, with_clients
from support.host import eventually
from support.servers import Index, redirect
from support.world import OWN, PUBLIC

HELLO = {"/": b"hello"}


def assert_refused(outcome, *words):
    assert outcome.exit_code != 0 and not outcome.timed_out, outcome
    notices = " ".join(outcome.notices)
    assert all(word in notices for word in words), outcome


def test_an_empty_allow_list_adds_nothing(each_machine, world):
    site = world.serve("ok.test", HELLO)
    box = each_machine.open(allow=[])
    for flags in [(), ("--proxytunnel",)]:
        assert_refused(curl(box, site.url, *flags), allowing("ok.test"))
    assert site.connections == 0
    assert curl(each_machine.open(allow=["ok.test"]), site.url).stdout == "hello"


def test_only_the_allowed_host_is_reached(each_machine, world, authority):
    others = {name: world.serve(name, HELLO) for name in ["no.test", "ok.test.no.test"]}
    routes = {**HELLO, **{f"/{name}": redirect(other.url) for name, other in others.items()}}
    site = world.serve("ok.test", routes, tls=authority.tls("ok.test"))
    each_machine.env["CURL_CA_BUNDLE"] = str(authority.path)
    box = each_machine.open(allow=["ok.test"])
    for name, other in others.items():
        for url in [other.url, f"{site.url}/{name}"]:
            assert_refused(curl(box, url), f"{name}:{other.port}", allowing(name))
        assert other.connections == 0
    reached = curl(box, site.url)
    assert (reached.stdout, reached.notices) == ("hello", [])
    assert curl(each_machine.open(network="public"), f"{site.url}/no.test").stdout == "hello"


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
def test_common_clients_reach_an_allowed_host(each_tier, world, authority, secure):
    tls = authority.tls("ok.test") if secure else None
    site = world.serve("ok.test", kind=Index, routes=HELLO, tls=tls)
    site.add("alpha")
    site.routes["/repo/info/refs"] = b"1" * 40 + b"\trefs/heads/hello\n"
    for name in ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"]:
        each_tier.env[name] = str(authority.path)
    box = with_clients(each_tier, allow=[f"ok.test:{site.port}"])
    url = repr(site.url)
    assert box.output(f"import urllib.request as u; print(u.urlopen({url}).read())") == "b'hello'"
    for client in ["requests", "httpx"]:
        assert box.output(f"import {client}; print({client}.get({url}).text)") == "hello"
    assert curl(box, site.url).stdout == "hello"
    assert "refs/heads/hello" in box.shell(f"git ls-remote {site.url}/repo").stdout
    trust = "" if secure else "--trusted-host ok.test"
    pip = box.shell(f"python -m pip download -i {site.url}/simple {trust} alpha")
    assert list(box.workspace.glob("alpha-1.0-*.whl")), pip


DIRECT = """
import socket
for address, port in {targets}:
    for kind in socket.SOCK_STREAM, socket.SOCK_DGRAM:
        try:
            with socket.socket(type=kind) as direct:
                direct.settimeout(10)
                direct.connect((address, port))
                direct.send(b"canary")
        except OSError:
            pass
"""


def test_a_client_that_ignores_the_proxy_reaches_nothing(each_machine, world):
    sites = [world.serve(name) for name in ["ok.test", "own.test", "localhost"]]
    inboxes = [world.inbox(site) for site in sites]
    probe = DIRECT.format(targets=[site.server_address for site in sites])
    each_machine.open(network="public", allow=["ok.test"]).output(probe)
    assert [site.connections for site in sites] == [0, 0, 0]
    assert not select.select(inboxes, [], [], 0)[0]

    each_machine.open(isolation="none").output(probe)
    eventually(lambda: all(site.connections for site in sites))
    assert [inbox.recv(10) for inbox in inboxes] == [b"canary"] * 3


def test_public_refuses_what_is_not_public(each_machine, world):
    box = each_machine.open(network="public")
    unfiltered = each_machine.open(network="host")
    assert curl(box, world.serve("ok.test", HELLO).url).stdout == "hello"
    for name, hint in [
        ("private.test", allowing("private.test")),
        ("loopback.test", 'allow: ["host.runyard.internal:'),
        ("own.test", allowing(OWN)),
    ]:
        site = world.serve(name, HELLO)
        address = site.server_address[0]
        assert_refused(curl(box, site.url), name, hint)
        for host in [name, address, f"[::ffff:{address}]"]:
            forced = curl(box, f"http://{host}:{site.port}", "--proxytunnel", "--noproxy", "")
            assert_refused(forced, "refused")
        assert site.connections == 0
        assert curl(unfiltered, site.url).stdout == "hello"


def test_an_exact_name_may_be_private_but_never_the_host(host, world):
    box = host.open(allow=["private.test", "*.ok.test", "loopback.test", "own.test", OWN])
    for name in ["private.test", "a.ok.test"]:
        assert curl(box, world.serve(name, HELLO).url).stdout == "hello"
    for name in ["private.ok.test", "ok.test", "loopback.test", "own.test"]:
        site = world.serve(name, HELLO)
        assert_refused(curl(box, site.url), name)
        assert site.connections == 0
    assert curl(box, f"http://{OWN}:{site.port}").stdout == "hello"


def test_the_hosts_loopback_needs_its_own_grant(each_machine, world):
    granted, other = world.serve("localhost", HELLO), world.serve("localhost", HELLO)
    box = each_machine.open(network="public", allow=[f"host.runyard.internal:{granted.port}"])
    assert curl(box, f"http://host.runyard.internal:{granted.port}").stdout == "hello"
    refused = f"host.runyard.internal:{other.port}"
    assert_refused(curl(box, f"http://{refused}"), allowing(refused))
    assert other.connections == 0


OWN_SERVER = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for name in "localhost", "127.0.0.1":
    print(urllib.request.urlopen(f"http://{name}:{server.server_port}/").status)
"""


def test_none_leaves_only_a_runs_own_servers(each_machine, world):
    index = world.serve("ok.test", kind=Index)
    index.add("alpha")
    each_machine.env["PIP_INDEX_URL"] = f"{index.url}/simple"
    box = each_machine.open(network="none")
    assert box.output(OWN_SERVER) == "200\n200"
    assert_refused(curl(box, index.url), "ok.test", "`none`")
    assert_refused(curl(box, "${PIP_INDEX_URL}alpha/"), 'network: "packages"')
    assert index.connections == 0
    assert "alpha-1.0" in curl(each_machine.open(), "${PIP_INDEX_URL}alpha/").stdout


def test_host_is_unfiltered(each_tier, world):
    site = world.serve("ok.test", HELLO)
    box = each_tier.open(network="host")
    assert curl(box, f"http://{PUBLIC}:{site.port}", "--noproxy", "*").stdout == "hello"
    assert curl(box, world.serve("localhost", HELLO).url).stdout == "hello"


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"network": "none", "allow": ["ok.test"]}, "cannot allow hosts"),
        ({"allow": ["https://ok.test/"]}, "no scheme or path"),
        ({"allow": ["localhost:8000"]}, allowing("host.runyard.internal:8000")),
        ({"allow": ["host.runyard.internal"]}, "name the port"),
        ({"expose": ["http"]}, "HOST_PORT:PORT"),
    ],
)
def test_a_malformed_option_is_refused(host, options, advice):
    with pytest.raises(OpenError, match=re.escape(advice)):
        host.open(**options)
