"""Where the native module sends the progress of installs and agents."""

import logging
import re

_LOGGER = logging.getLogger("runyard")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def progress(text: str) -> None:
    """Logs text that an agent or a package wrote, so that it cannot steer a terminal."""
    for line in text.splitlines():
        _LOGGER.info("%s", _CONTROL.sub(lambda found: repr(found[0])[1:-1], line))
