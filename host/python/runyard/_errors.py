"""The sandbox's error codes as Python's own exceptions."""

import errno
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from ._events import Usage

_Kind: TypeAlias = tuple[type[Exception], int | None]

_OTHER: _Kind = (RuntimeError, None)
_KINDS: dict[str, _Kind] = {
    "not-found": (FileNotFoundError, errno.ENOENT),
    "permission-denied": (PermissionError, errno.EACCES),
    "denied": (PermissionError, errno.EPERM),
    "already-exists": (FileExistsError, errno.EEXIST),
    "is-directory": (IsADirectoryError, errno.EISDIR),
    "not-directory": (NotADirectoryError, errno.ENOTDIR),
    "not-a-file": (OSError, errno.ENXIO),
    "link-loop": (OSError, errno.ELOOP),
    "not-empty": (OSError, errno.ENOTEMPTY),
    "no-space": (OSError, errno.ENOSPC),
    "busy": (OSError, errno.EBUSY),
    "io": (OSError, errno.EIO),
    "timed-out": (TimeoutError, errno.ETIMEDOUT),
    "not-text": (UnicodeError, None),
    "invalid-input": (ValueError, None),
    "invalid-argument": (TypeError, None),
    "invalid-agent": (ValueError, None),
    "too-large": (ValueError, None),
    "no-match": (ValueError, None),
    "ambiguous": (ValueError, None),
    "closed": (ValueError, None),
}


class Error(Exception):
    """Any failure of the sandbox.

    Each is also the built-in exception that fits, such as `FileNotFoundError` or `ValueError`.
    """

    code: str
    """The kind of failure, such as `not-found`, spelled as in every other front end."""
    hint: str | None = None
    """The end of the message, if it stands alone: the text nearest to what an edit missed."""
    value: Any = None
    """For `plugin-failed`, the `err` side of the function's result."""
    usage: "Usage | None" = None
    """For `agent-failed`, what the agent's model used."""

    def __reduce__(self) -> tuple[Any, ...]:
        return error, (self.code, *self.args), self.__dict__


class Err(Exception):
    """Raise this in a function that a plugin imports, to return the `err` side of its `result`."""

    def __init__(self, value: object = None) -> None:
        super().__init__(value)
        self.value = value


_CLASSES: dict[type[Exception], type[Error]] = {
    builtin: type(builtin.__name__, (Error, builtin), {"__module__": "runyard"})
    for builtin in dict([_OTHER, *_KINDS.values()])
}


def error(code: str, message: str, hint: str | None = None) -> Error:
    """The exception for a code. The native module calls this too."""
    builtin, number = _KINDS.get(code, _OTHER)
    made = _CLASSES[builtin](message)
    made.code, made.hint = code, hint
    if isinstance(made, OSError):
        made.errno = number
    return made
