"""Ray keeps threads and state for the life of a process, so its cases get one of their own."""

import os
from pathlib import Path

import pytest
from support.host import require


@pytest.mark.slow
def test_the_pool_on_a_cluster(python):
    require(os.geteuid() == 0, "only root can give the cluster a network of its own")
    cases = Path(__file__).with_name("ray_cases.py")
    assert " passed" in python("-m", "pytest", "-q", "-pno:cacheprovider", cases, timeout=550)
