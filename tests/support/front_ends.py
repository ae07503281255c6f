"""The ways to carry a call to a sandbox, so that a case is written once and run through each."""

from support.guest import GuestBox
from support.host import Host
from support.python_box import PythonBox

FRONT_ENDS = {"serve": Host.open, "guest": GuestBox, "python": PythonBox}
