"""A local sandbox for AI agents: a workspace, a venv, and Python that the kernel confines.

    from runyard import Sandbox

    with Sandbox("work") as box:
        box.files.write("a.py", "print(6 * 7)")
        print(box.run("a.py").stdout)

`AsyncSandbox` is the same for asyncio. `runyard.linerun`, `runyard.deepagents`, `runyard.langchain`
and `runyard.ray` fit the sandbox to those libraries.
"""

# The API loads at first use, so that the `runyard` command does not pay for it, nor for `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._public import *  # noqa: F403
    from ._results import *  # noqa: F403
else:

    def __getattr__(name):
        if not name.startswith("_") or name in ("__all__", "__version__"):
            from . import _public

            if name == "__all__" or name in _public.__all__:
                return globals().setdefault(name, getattr(_public, name))
        raise AttributeError(f"module 'runyard' has no attribute {name!r}")

    def __dir__():
        return __getattr__("__all__")
