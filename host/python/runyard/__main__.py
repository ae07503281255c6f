"""The `runyard` command."""

import signal
import sys

from . import _native


def main() -> int:
    # The command handles Ctrl-C itself. Python's handler would add a traceback after it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["runyard", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
