"""HTTP clients for runs to use."""

import shlex
import sysconfig

import uv


def curl(box, url, *flags):
    """The outcome of fetching `url`, which may name the run's variables. An HTTP error fails."""
    return box.shell(f'curl -sSL --fail-with-body --max-time 60 {shlex.join(flags)} "{url}"')


def with_clients(host, **options):
    """Opens a sandbox that has the tests' own requests, httpx, pip and uv, the last as `$UV`."""
    libraries, program = sysconfig.get_path("purelib"), uv.find_uv_bin()
    mounts = [{"source": libraries}, {"source": program}]
    return host.open(mounts=mounts, env={"PYTHONPATH": libraries, "UV": program}, **options)


def allowing(entry):
    """How a message says to allow `entry`, to a client that gives its options as JSON."""
    return f'`allow: ["{entry}"]`'
