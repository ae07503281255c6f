# Generated from the WIT by `cargo xtask generate`. Do not edit.
"""The Python packages in the sandbox's own venv.

A change that fails or is cancelled leaves the venv as it was.
"""

import builtins

from wit_world.imports import packages as _raw

from ._calls import configured, raising
from ._checks import U64, checked

Package = _raw.Package


@checked
def add(
    requirements: builtins.list[str],
    *,
    requirement_files: builtins.list[str] | None = None,
    wheels_only: bool | None = None,
    upgrade: bool | None = None,
    timeout_ms: U64 | None = None,
) -> builtins.list[_raw.Package]:
    """Installs requirements such as `pandas>=2`, and returns the packages that are new or
    changed. An option in place of a name is `invalid-input`; a failure has the code
    `install-failed`.

    `requirement_files`: Requirements files in the sandbox to install as well.

    `wheels_only`: Whether to refuse packages that must be built from source.

    `upgrade`: Whether to upgrade named packages that are already installed.

    `timeout_ms`: The time limit in milliseconds, or 0 for none.
    """
    with (
        raising(),
        configured(
            _raw.InstallOptions(),
            requirement_files=requirement_files,
            wheels_only=wheels_only,
            upgrade=upgrade,
            timeout_ms=timeout_ms,
        ) as options,
    ):
        return _raw.add(requirements, options)


@checked
def remove(names: builtins.list[str]) -> builtins.list[_raw.Package]:
    """Removes packages by name, and returns those that were there."""
    with raising():
        return _raw.remove(names)


def list() -> builtins.list[_raw.Package]:
    """Lists the installed packages, sorted by name."""
    with raising():
        return _raw.list()
