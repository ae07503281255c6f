"""The index gateway, as pip, uv and a curious run see it."""

import json

import pytest
from support.clients import curl, with_clients
from support.servers import SIMPLE_JSON, Index, basic, cut_off, redirect, stall, wheel

PASSWORD = "hunter2@canary"
WHEEL = "${PIP_INDEX_URL}alpha/alpha-1.0-py3-none-any.whl"
INSTALLERS = {"pip": "python -m pip install", "uv": "$UV pip install"}


def listed(box, project="alpha"):
    """The versions that the gateway lists for a project."""
    outcome = curl(box, f"${{PIP_INDEX_URL}}{project}/", "-H", f"Accept: {SIMPLE_JSON}")
    files = json.loads(outcome.stdout)["files"] if outcome.exit_code == 0 else []
    return [file["filename"].split("-")[1] for file in files]


def why_not(box, url="${PIP_INDEX_URL}alpha/"):
    outcome = curl(box, url)
    assert outcome.exit_code != 0
    return " ".join(outcome.notices)


@pytest.fixture
def index_with(world):
    """Makes an index that has one version of `alpha`."""

    def make(version="1.0", name="private.test", **options):
        index = world.serve(name, kind=Index, **options)
        index.add("alpha", version)
        return index

    return make


@pytest.fixture
def locked(world, authority):
    """Gives a host an index that needs a password, with its files on a second host."""

    def configure(host, **options):
        files = world.serve("no.test", tls=authority.tls("no.test"))
        tls, login = authority.tls("private.test"), f"me:{PASSWORD}"
        index = world.serve(
            "private.test", kind=Index, tls=tls, login=login, files=files, **options
        )
        index.add("alpha", requires=["beta"])
        index.add("beta", "2.0+cpu")
        config = host.folder / "pip.conf"
        url = f"{index.url_with_login}/simple"
        config.write_text(f"[global]\nindex-url = {url}\ncert = {authority.path}\n")
        host.env["PIP_CONFIG_FILE"] = str(config)
        return index

    return configure


@pytest.mark.parametrize(
    ("installer", "form", "metadata"),
    [("pip", "html", True), ("uv", "json", True), ("uv", "html", False)],
)
def test_a_shell_installs_from_a_locked_index(each_tier, locked, installer, form, metadata):
    index = locked(each_tier, form=form, metadata=metadata)
    box = with_clients(each_tier)
    outcome = box.shell(f"{INSTALLERS[installer]} alpha")
    assert (outcome.exit_code, outcome.notices) == (0, []), outcome
    assert box.output("import alpha, beta; print(beta.VERSION)") == "2.0+cpu"
    requests = index.files.requests
    assert not any("Authorization" in request.headers for request in requests)
    assert all(request.path.endswith("?sig=a&b=c") for request in requests)
    assert any(".metadata" in request.path for request in requests) == metadata
    assert any("Range" in request.headers for request in requests) != metadata


def test_packages_add_installs_from_a_locked_index(each_machine, locked):
    locked(each_machine)
    added = each_machine.open().call("packages.add", requirements=["alpha"], options={})
    assert [package.name for package in added] == ["alpha", "beta"]


@pytest.mark.parametrize("network", ["packages", "host"])
def test_no_run_reads_the_password_or_uploads(each_machine, locked, network):
    index = locked(each_machine)
    search = (
        f"env; cat {each_machine.env['PIP_CONFIG_FILE']} /proc/$PPID/environ; "
        f"curl -sv ${{PIP_INDEX_URL}}alpha/ ${{PIP_INDEX_URL}}missing/; curl -svI {WHEEL}"
    )
    box = each_machine.open(network=network)
    seen = box.shell(search)
    assert "alpha-1.0" in seen.stdout
    for secret in ["hunter2", basic(index.login), "sig=a"]:
        assert secret not in seen.stdout + seen.stderr
    for method in ["POST", "PUT", "DELETE"]:
        upload = curl(box, "${PIP_INDEX_URL}alpha/", "-X", method, "--data", "canary")
        assert upload.exit_code != 0 and "downloads only" in upload.notices[0]
    assert {request.method for request in index.requests} == {"GET"}
    assert "hunter2" in each_machine.open(isolation="none").shell(search).stdout


def test_only_listed_files_are_fetched(host, index_with):
    index = index_with()
    canary = host.folder / "canary-1.0.zip"
    canary.write_text("canary")
    index.routes["/files/other-1.0.zip"] = index.routes["/admin/"] = b"canary"
    index.routes["/simple/local/"] = f'<a href="{canary.as_uri()}">'.encode()
    index.routes[index.add("moved")] = redirect(canary.as_uri())
    host.env["PIP_INDEX_URL"] = f"{index.url}/simple"
    box = host.open()
    for path in [
        "alpha/other-1.0.zip",
        "alpha/..%2f..%2ffiles%2fother-1.0.zip",
        "alpha/alpha-1.0-py3-none-any.whl.metadata",
        "../admin/",
        "..%2fadmin/",
        "local/canary-1.0.zip",
        "moved/moved-1.0-py3-none-any.whl",
    ]:
        outcome = curl(box, "${PIP_INDEX_URL}" + path, "--path-as-is")
        assert outcome.exit_code != 0 and "canary" not in outcome.stdout, path
    assert curl(box, WHEEL + "?leak=1", "-H", "Leak: 1", "-r", "0-1").stdout == "PK"
    for request in index.requests:
        assert not any(word in request.path for word in ["other", "admin", "metadata", "leak"])
        assert "Leak" not in request.headers


def test_a_redirect_gets_its_own_hosts_credentials(host, world, index_with):
    index = index_with(login="me:first")
    mirror = world.serve("ok.test", {"/end": b"PK"}, login="you:second")
    between = world.serve("no.test", {"/on": redirect(f"{mirror.url}/end")})
    index.routes["/files/alpha-1.0-py3-none-any.whl"] = redirect(f"{between.url}/on")
    netrc = host.folder / "netrc"
    netrc.write_text(
        "machine private.test login me password first\nmachine ok.test login you password second"
    )
    host.env.update(PIP_INDEX_URL=f"{index.url}/simple", NETRC=str(netrc))
    assert curl(host.open(), WHEEL).stdout == "PK"
    assert "Authorization" not in between.requests[0].headers


def test_urls_are_stable_and_tell_indexes_apart(make_host, index_with):
    index = index_with(max_age=600)
    first, second = make_host(), make_host("no_userns")

    def url(host, index_url):
        host.env["PIP_INDEX_URL"] = index_url
        return host.open().shell("echo $PIP_INDEX_URL $UV_INDEX_URL").stdout

    assert url(first, index.url) == url(second, index.url)
    variants = [index.url.replace("//", f"//{login}") for login in ["", "a:1@", "a:2@"]]
    assert len({url(first, variant) for variant in [*variants, f"{index.url}/other"]}) == 4


def test_uvs_cache_serves_behind_another_proxy(host, index_with):
    index = index_with(max_age=600)
    host.env["PIP_INDEX_URL"] = f"{index.url}/simple"
    counts = []
    for target in ["one", "two"]:
        outcome = with_clients(host).shell(f"$UV pip install --cache-dir c --target {target} alpha")
        assert (host.workspace / target / "alpha.py").exists(), outcome
        counts.append(len(index.requests))
    assert counts[0] == counts[1]


def test_settings_have_pips_precedence(host, index_with):
    home = host.folder / "home"
    del host.env["PIP_CONFIG_FILE"]
    host.env.update(
        HOME=str(home), XDG_CONFIG_DIRS=str(home / "xdg"), VIRTUAL_ENV=str(home / "env")
    )
    host.env["UV_DEFAULT_INDEX"] = f"{index_with('0').url}/simple"
    places = ["xdg/pip", ".pip", ".config/pip", "env", "named"]
    for version, place in enumerate(places, 1):
        (home / place).mkdir(parents=True)
        url = f"{index_with(str(version)).url}/simple"
        (home / place / "pip.conf").write_text(f"[global]\nindex-url = {url}\n")
        if place == "named":
            host.env["PIP_CONFIG_FILE"] = str(home / place / "pip.conf")
        assert listed(host.open()) == [str(version)]
    host.env["PIP_INDEX_URL"] = f"{index_with('9').url}/simple"
    assert listed(host.open()) == ["9"]


def test_settings_that_the_sandbox_can_write_are_ignored(host, index_with):
    planted = host.workspace / "pip.conf"
    planted.write_text(f"[global]\nextra-index-url = {index_with('6').url}/simple\n")
    (host.folder / "alpha-7.zip").touch()
    (host.workspace / "wheels").symlink_to(host.folder)
    host.env["PIP_INDEX_URL"] = f"{index_with('1').url}/simple"
    host.env.update(PIP_CONFIG_FILE=str(planted), PIP_FIND_LINKS=str(host.workspace / "wheels"))
    assert listed(host.open()) == ["1"]
    assert listed(host.open(workspace=host.folder / "elsewhere")) == ["1"]
    unaware = {"workspace": host.folder / "elsewhere", "home": host.folder / "another home"}
    assert listed(host.open(**unaware)) == ["7.zip", "1", "6"]


def test_pips_sources_are_merged(host, world, index_with):
    folder = host.folder / "wheels"
    folder.mkdir()
    for name, content in [wheel("alpha", "3"), wheel("alpha-extra", "8")]:
        (folder / name).write_bytes(content)
    page = world.serve("ok.test", {"/": b"<a href=alpha-4-py3-none-any.whl><a href=beta-5.zip>"})
    host.env.update(
        PIP_INDEX_URL=f"{index_with('1').url}/simple",
        PIP_EXTRA_INDEX_URL=f"{index_with('2').url}/simple/ http://ok.test:9/",
        PIP_FIND_LINKS=f"{folder} /missing/folder {page.url}",
    )
    box = host.open()
    assert listed(box) == ["3", "4", "1", "2"]
    assert "ok.test:9 cannot be reached" in curl(box, "${PIP_INDEX_URL}alpha/").notices[0]
    host.env["PIP_NO_INDEX"] = "yes"
    assert listed(host.open()) == ["3", "4"]

    del host.env["PIP_NO_INDEX"]
    offline = with_clients(host, network="none")
    for target, install in INSTALLERS.items():
        outcome = offline.shell(f"{install} --target {target} alpha")
        assert "'3'" in (host.workspace / target / "alpha.py").read_text(), outcome


def test_uvs_variables_keep_its_first_index_rule(host, index_with):
    first, default = index_with("1", login="me:100%"), index_with("2")
    default.add("beta", "3")
    host.env.update(
        UV_INDEX=f"my-own={first.url}/simple",
        UV_INDEX_MY_OWN_USERNAME="me",
        UV_INDEX_MY_OWN_PASSWORD="100%",
        UV_DEFAULT_INDEX=f"{default.url}/simple",
    )
    box = host.open()
    assert (listed(box), listed(box, "beta")) == (["1"], ["3"])
    first.routes["/simple/alpha/"] = lambda handler: handler.reply(503)
    assert "503" in why_not(box)
    assert [request.path for request in default.requests] == ["/simple/beta/"]


def test_certificates_are_checked_unless_the_host_is_trusted(host, index_with, authority):
    index = index_with(tls=authority.tls("private.test", check_clients=True))
    identity = str(authority.issue("client.test"))
    host.env.update(PIP_INDEX_URL=f"{index.url}/simple", PIP_CLIENT_CERT=identity)
    assert "PIP_CERT" in why_not(host.open())
    host.env["PIP_TRUSTED_HOST"] = "private.test"
    assert listed(host.open()) == ["1.0"]
    del host.env["PIP_CLIENT_CERT"]
    assert "private.test" in why_not(host.open())


@pytest.mark.parametrize(
    ("route", "cause"),
    [
        (stall, "stalled"),
        (cut_off, "cut its answer off"),
        (redirect("?again"), "too many times"),
        (lambda handler: handler.reply(401), "Check the credentials"),
    ],
)
def test_a_failing_index_is_explained(host, index_with, route, cause):
    index = index_with()
    host.env.update(PIP_INDEX_URL=f"{index.url}/simple", PIP_TIMEOUT="2")
    box = host.open()
    index.routes["/files/alpha-1.0-py3-none-any.whl"] = index.routes["/simple/beta/"] = route
    for notice in [why_not(box, WHEEL), why_not(box, "${PIP_INDEX_URL}beta/")]:
        assert f"private.test:{index.port}" in notice and cause in notice


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("index-url", "pip.conf, line 2"),
        ("index-url = http://ok.test/simple # ours", "no comment"),
        ('index-url = "http://ok.test/simple"', "no quotes"),
        ("timeout = soon", "number of seconds"),
        ("cert = /missing.pem", "/missing.pem"),
    ],
)
def test_faulty_settings_fail_installs_alone(host, line, cause):
    config = host.folder / "pip.conf"
    config.write_text(f"[global]\n{line}\n")
    host.env["PIP_CONFIG_FILE"] = str(config)
    assert cause in why_not(host.open())
