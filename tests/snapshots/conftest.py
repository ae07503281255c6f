"""Tests here install from a mock index of their own."""

import os

import pytest
from support.servers import Index
from support.wheels import tool_files


@pytest.fixture
def with_index():
    """Points a host at an index that has `tool` 1.0 and 2.0, and `other`."""
    with Index(max_age=0) as index:
        index.add("other")
        for version in ("1.0", "2.0"):
            index.add("tool", version, files=tool_files("tool", version))

        def point(host):
            host.env = {k: v for k, v in host.env.items() if not k.startswith(("PIP_", "UV_"))}
            host.env.update(PIP_CONFIG_FILE=os.devnull, PIP_INDEX_URL=f"{index.url}/simple/")
            return host

        yield point
