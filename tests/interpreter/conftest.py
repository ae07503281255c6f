import pytest


@pytest.fixture
def cells():
    """Makes a function that runs a cell in the given sandbox."""
    return lambda box: lambda code, **opts: box.call("interpreter.run", code=code, options=opts)


@pytest.fixture
def box(each_tier):
    return each_tier.open()


@pytest.fixture
def run(box, cells):
    return cells(box)
