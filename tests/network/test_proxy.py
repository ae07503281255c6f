"""The proxy as a server, the user's own proxy behind it, and exposed ports."""

import re
import socket
import urllib.request
from urllib.parse import urlsplit

import pytest
from support.box import OpenError
from support.clients import curl
from support.host import eventually
from support.servers import Index, Proxy, Server, basic

HELLO = {"/": b"hello"}


def proxy_of(box):
    return urlsplit(box.shell("printf %s $http_proxy").stdout)


def ask(port, request):
    """The status with which the proxy at `port` answers."""
    with socket.create_connection(("127.0.0.1", port), timeout=20) as connection:
        connection.sendall(request.encode())
        return int(connection.makefile().readline().split()[1])


def test_a_proxy_on_the_hosts_loopback_needs_its_own_secret(make_host, world):
    host, site = make_host("no_userns"), world.serve("ok.test", HELLO)
    own, other = (proxy_of(host.open(allow=["ok.test"])) for _ in range(2))

    def status(header):
        return ask(own.port, f"GET {site.url}/ HTTP/1.1\r\n{header}\r\n")

    assert status("") == 407
    assert status(f"Proxy-Authorization: {basic(f'runyard:{other.password}')}\r\n") == 407
    assert site.connections == 0
    assert status(f"Proxy-Authorization: {basic(f'runyard:{own.password}')}\r\n") == 200


def test_bad_requests_leave_the_proxy_serving(host, world):
    site = world.serve("ok.test", HELLO)
    box = host.open(allow=["ok.test"])
    for target in ["/no-host", "not a target"]:
        assert "400" in curl(box, site.url, "--request-target", target).stderr
    assert site.connections == 0
    assert curl(box, site.url).stdout == "hello"


def test_trace_and_huge_headers_are_not_passed_on(host, world, client):
    site = world.serve("ok.test", HELLO)
    box = client(host, allow=["ok.test"])
    padded = box.fetch(site.url, headers=[("Padding", "x" * 70_000)])
    assert re.search("431|HttpRequestHeaderSectionSize", padded.stderr)
    traced = box.fetch(site.url, method="TRACE")
    assert re.search("400|HttpRequestMethodInvalid", traced.stderr)
    assert traced.notices == ["the proxy does not pass TRACE on"]
    assert site.connections == 0
    assert box.fetch(site.url, method="PUT", headers=[("Padding", "x" * 60_000)]).stdout == "hello"


FLOOD = """
import os, select, socket, urllib.parse
proxy = ("127.0.0.1", urllib.parse.urlsplit(os.environ["http_proxy"]).port)
held = [socket.create_connection(proxy) for _ in range(257)]
for connection in held:
    connection.sendall(b"GET / HTTP/1.1\\r\\n\\r\\n")
assert all(connection.recv(1) for connection in held[:256])
assert not select.select(held[256:], [], [], 0.3)[0]
held[0].close()
assert held[256].recv(1)
"""


def test_connections_past_the_cap_wait_their_turn(host):
    host.open().output(FLOOD)


def test_a_plain_request_arrives_whole_and_without_the_proxys_secret(host, world, client):
    site = world.serve("ok.test", {"/a b": b"hello"})
    box = client(host, allow=["ok.test"])
    headers = [("Host", "no.test"), ("X-Own", "kept"), ("TE", "trailers")]
    url = f"http://OK.test.:{site.port}/a%20b?q=1"
    assert box.fetch(url, method="POST", headers=headers, body="payload").stdout == "hello"
    [request] = site.requests
    assert (request.method, request.path, request.body) == ("POST", "/a%20b?q=1", b"payload")
    assert (request.headers["Host"], request.headers["X-Own"]) == (f"ok.test:{site.port}", "kept")
    assert "Proxy-Authorization" not in request.headers and "TE" not in request.headers


def test_a_host_that_is_down_is_named(host, client):
    outcome = client(host, allow=["ok.test"]).fetch("http://ok.test:9")
    assert outcome.notices[0].startswith("cannot reach ok.test:9")


def test_a_flood_of_refusals_makes_few_notices(host):
    outcome = curl(host.open(), "http://host[1-300].test")
    assert len(outcome.notices) == 9


@pytest.fixture
def hidden(world, authority):
    """Sites that only the user's proxy can resolve and reach, and that proxy."""
    plain = world.enter_context(Index(routes=HELLO, name="plain.test"))
    secure = world.enter_context(Server(HELLO, name="tls.test", tls=authority.tls("tls.test")))
    return plain, secure, world.serve("localhost", plain, secure, kind=Proxy, login="me:hush")


@pytest.mark.parametrize("network", ["packages", "public", "host"])
@pytest.mark.parametrize("variables", [("http_proxy", "HTTPS_PROXY"), ("PIP_PROXY",)])
def test_the_users_own_proxy_is_used(host, hidden, authority, network, variables, client):
    plain, secure, proxy = hidden
    plain.add("alpha")
    host.env.update(dict.fromkeys(variables, proxy.url_with_login))
    host.env.update(CURL_CA_BUNDLE=str(authority.path), PIP_INDEX_URL=f"{plain.url}/simple")
    box = client(host, network=network, allow=["plain.test", "tls.test"] * (network == "packages"))
    assert [box.fetch(site.url).stdout for site in (plain, secure)] == ["hello", "hello"]
    assert "alpha-1.0" in box.fetch(f"{box.index()}alpha/").stdout
    assert [request.method for request in proxy.requests] == ["GET", "CONNECT", "GET"]
    assert "Proxy-Authorization" not in secure.requests[0].headers
    assert "hush" not in host.open(network=network).shell("env").stdout


def test_the_hosts_loopback_is_not_sought_behind_the_users_proxy(host, world, hidden, client):
    *_, proxy = hidden
    host.env["http_proxy"] = proxy.url_with_login
    site = world.serve("localhost", HELLO)
    assert client(host, network="host").fetch(site.url).stdout == "hello"
    assert proxy.connections == 0


def test_the_policy_holds_in_front_of_the_users_proxy(host, world, hidden, client):
    *_, proxy = hidden
    direct = world.serve("ok.test", HELLO)
    host.env.update(http_proxy=proxy.url_with_login, no_proxy="ok.test")
    box = client(host, network="public")
    for name in ["private.test", "intranet", "wiki.internal"]:
        assert client.allowing(name) in box.fetch(f"http://{name}").notices[0]
    assert box.fetch(direct.url).stdout == "hello"
    assert proxy.connections == 0
    client(host, allow=["intranet"]).fetch("http://intranet")
    assert [request.path for request in proxy.requests] == ["http://intranet/"]


def test_a_proxy_that_wants_a_password_is_named(host, hidden, client):
    plain, _, proxy = hidden
    host.env["http_proxy"] = proxy.url
    assert "your proxy wants" in client(host, network="public").fetch(plain.url).notices[0]


def fetch(port):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        return opener.open(f"http://127.0.0.1:{port}/page.txt", timeout=20).read()
    except OSError:
        return None


def test_an_exposed_server_is_reached_from_the_host(each_machine):
    (each_machine.workspace / "page.txt").write_text("hello")
    box = each_machine.open(network="none", expose=["8000", "8001:8000", "0:8000"])
    assert box.info.exposed[:2] == [[8000, 8000], [8000, 8001]]
    assert fetch(8001) is None
    server = {"shell": "exec python -m http.server --bind 127.0.0.1 8000"}
    box.call("process.spawn", program=server, options={})
    for _, port in box.info.exposed:
        assert eventually(lambda port=port: fetch(port)) == b"hello"


def test_exposing_on_a_port_in_use_is_refused(host, world):
    with pytest.raises(OpenError, match="0:8000"):
        host.open(expose=[f"{world.serve('localhost').port}:8000"])
