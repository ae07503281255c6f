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


def test_an_empty_allow_list_adds_nothing(each_machine, world, client):
    site = world.serve("ok.test", HELLO)
    box = client(each_machine, allow=[])
    for tunnel in [False, True]:
        assert_refused(box.fetch(site.url, tunnel=tunnel), client.allowing("ok.test"))
    assert site.connections == 0
    assert client(each_machine, allow=["ok.test"]).fetch(site.url).stdout == "hello"


def test_only_the_allowed_host_is_reached(each_machine, world, authority, client):
    others = {name: world.serve(name, HELLO) for name in ["no.test", "ok.test.no.test"]}
    routes = {**HELLO, **{f"/{name}": redirect(other.url) for name, other in others.items()}}
    site = world.serve("ok.test", routes, tls=authority.tls("ok.test"))
    each_machine.env["CURL_CA_BUNDLE"] = str(authority.path)
    box = client(each_machine, allow=["ok.test"])
    for name, other in others.items():
        for url in [other.url, f"{site.url}/{name}"]:
            assert_refused(box.fetch(url), f"{name}:{other.port}", client.allowing(name))
        assert other.connections == 0
    reached = box.fetch(site.url)
    assert (reached.stdout, reached.notices) == ("hello", [])
    assert client(each_machine, network="public").fetch(f"{site.url}/no.test").stdout == "hello"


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


def test_public_refuses_what_is_not_public(each_machine, world, client):
    box = client(each_machine, network="public")
    unfiltered = client(each_machine, network="host")
    assert box.fetch(world.serve("ok.test", HELLO).url).stdout == "hello"
    for name, entry in [
        ("private.test", "private.test"),
        ("loopback.test", "host.runyard.internal:{port}"),
        ("own.test", OWN),
    ]:
        site = world.serve(name, HELLO)
        address = site.server_address[0]
        assert_refused(box.fetch(site.url), name, client.allowing(entry.format(port=site.port)))
        for host in [name, address, f"[::ffff:{address}]"]:
            forced = box.fetch(f"http://{host}:{site.port}", tunnel=True)
            assert_refused(forced, "refused")
        assert site.connections == 0
        assert unfiltered.fetch(site.url).stdout == "hello"


def test_an_exact_name_may_be_private_but_never_the_host(host, world, client):
    box = client(host, allow=["private.test", "*.ok.test", "loopback.test", "own.test", OWN])
    for name in ["private.test", "a.ok.test"]:
        assert box.fetch(world.serve(name, HELLO).url).stdout == "hello"
    for name in ["private.ok.test", "ok.test", "loopback.test", "own.test"]:
        site = world.serve(name, HELLO)
        assert_refused(box.fetch(site.url), name)
        assert site.connections == 0
    assert box.fetch(f"http://{OWN}:{site.port}").stdout == "hello"


def test_the_hosts_loopback_needs_its_own_grant(each_machine, world, client):
    granted, other = world.serve("localhost", HELLO), world.serve("localhost", HELLO)
    box = client(each_machine, network="public", allow=[f"host.runyard.internal:{granted.port}"])
    assert box.fetch(f"http://host.runyard.internal:{granted.port}").stdout == "hello"
    refused = f"host.runyard.internal:{other.port}"
    assert_refused(box.fetch(f"http://{refused}"), client.allowing(refused))
    assert other.connections == 0


OWN_SERVER = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
for name in "localhost", "127.0.0.1":
    print(urllib.request.urlopen(f"http://{name}:{server.server_port}/").status)
"""


def test_none_leaves_a_runs_own_servers(each_machine):
    assert each_machine.open(network="none").output(OWN_SERVER) == "200\n200"


def test_none_refuses_even_the_index(each_machine, world, client):
    index = world.serve("ok.test", kind=Index)
    index.add("alpha")
    each_machine.env["PIP_INDEX_URL"] = f"{index.url}/simple"
    box = client(each_machine, network="none")
    assert_refused(box.fetch(index.url), "ok.test", "`none`")
    assert_refused(box.fetch(f"{box.index()}alpha/"), client.with_network("packages"))
    assert index.connections == 0
    box = client(each_machine)
    assert "alpha-1.0" in box.fetch(f"{box.index()}alpha/").stdout


def test_the_index_is_for_plain_downloads_only(host, world, client):
    index = world.serve("ok.test", kind=Index)
    index.add("alpha")
    host.env["PIP_INDEX_URL"] = f"{index.url}/simple"
    box = client(host)
    page = f"{box.index()}alpha/"
    assert_refused(box.fetch(page, method="POST", body="data"), "downloads only")
    assert_refused(box.fetch(page, tunnel=True), "downloads only")
    assert index.connections == 0
    assert "alpha-1.0" in box.fetch(page).stdout


def test_host_is_unfiltered(each_tier, world, client):
    site = world.serve("ok.test", HELLO)
    box = client(each_tier, network="host")
    assert box.fetch(f"http://{PUBLIC}:{site.port}").stdout == "hello"
    assert box.fetch(world.serve("localhost", HELLO).url).stdout == "hello"


def test_with_host_a_run_needs_no_proxy(each_tier, world):
    url = f"http://{PUBLIC}:{world.serve('ok.test', HELLO).port}"
    assert curl(each_tier.open(network="host"), url, "--noproxy", "*").stdout == "hello"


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
