"""A real Ray cluster of several nodes on loopback, from which no packet can leave."""

import contextlib
import os
import signal
import subprocess
import tempfile

from support import procfs
from support.machine import check, libc
from support.python_box import PACKAGE
from support.world import CLONE_NEWNET

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Without this, Ray replaces 127.0.0.1 by the address of its route to the internet.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_health_check_period_ms": "1000",
    "RAY_health_check_initial_delay_ms": "0",
    "PYTHONPATH": str(PACKAGE.parent),
}


def _add_node(started, tries=4, **options):
    """Ray gives a node a fixed time to start, which a busy machine can pass."""
    try:
        return started.add_node(node_ip_address="127.0.0.1", include_dashboard=False, **options)
    except Exception as error:
        if tries == 1 or "timed out" not in str(error).lower():
            raise
    return _add_node(started, tries - 1, **options)


def kill_node(started, node):
    """Ends a node as a power cut would. Ray's own removal leaves the workers time to finish."""
    [raylet] = node.all_processes["raylet"]
    for pid in procfs.descendants(raylet.process.pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    started.remove_node(node, allow_graceful=False)


@contextlib.contextmanager
def cluster(nodes, **node_options):
    """Yields Ray's `Cluster`, connected, and its worker nodes. The head takes no tasks.

    The calling thread moves for good to a network namespace that has only a loopback, so use a
    process of its own, and import Ray only inside this.
    """
    check(libc.unshare(CLONE_NEWNET))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        os.environ.update(SETTINGS, RAY_TMPDIR=folder)
        # A node is several Pythons, which may not start in time if each must compile Ray.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        import ray
        from ray.cluster_utils import Cluster

        started = Cluster(enable_token_auth=False)
        try:
            _add_node(started, num_cpus=0)
            workers = [_add_node(started, **node_options) for _ in range(nodes)]
            ray.init(address=started.address, _node_ip_address="127.0.0.1")
            yield started, workers
        finally:
            ray.shutdown()
            started.shutdown()
