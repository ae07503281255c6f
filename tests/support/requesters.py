"""The two ways out of a sandbox, behind one face: a run's curl, and a plugin's `wasi:http`."""

import json
import re
import shutil

from support.box import Record
from support.clients import allowing, curl
from support.plugins import built


class Run:
    """Fetches through the proxy, in a sandbox with these options."""

    allowing = staticmethod(allowing)

    def __init__(self, host, **options):
        self.box = host.open(**options)

    @staticmethod
    def with_network(policy):
        return f'network: "{policy}"'

    def index(self):
        return self.box.shell("printf %s $PIP_INDEX_URL").stdout

    def fetch(self, url, *, method=None, headers=(), body=None, tunnel=False):
        """The outcome, which fails at an HTTP error. A `tunnel` is asked for even to localhost."""
        flags = [word for name, value in headers for word in ("-H", f"{name}: {value}")]
        flags += ["-X", method] if method else []
        flags += ["--data", body] if body else []
        flags += ["--proxytunnel", "--noproxy", ""] if tunnel else []
        return curl(self.box, url, *flags)


class Plugin:
    """Calls the `fetcher` plugin from the command line, each time in a new sandbox."""

    def __init__(self, host, *, grants=("wasi-http",), **options):
        self.host, self.options = host, options
        self.file = shutil.copy(built("fetcher"), host.folder)
        self.flags = [f"--plugin-grant={grant}" for grant in grants]
        self.flags += [f"--allow={entry}" for entry in options.get("allow", [])]
        self.flags += [f"--network={options['network']}"] if "network" in options else []

    @staticmethod
    def allowing(entry):
        return f"--allow {entry}"

    @staticmethod
    def with_network(policy):
        return f"--network {policy}"

    def index(self):
        return Run(self.host, **self.options).index()

    def arguments(self, function, *flags):
        """The command's arguments. It reads those of the function from standard input."""
        return ["plugin", "call", self.file, function, "-", "--json", *self.flags, *flags]

    def call(self, function, *flags, **arguments):
        """The `result` or the `error`, with the `notices` that the user saw."""
        ran = self.host.cli(*self.arguments(function, *flags), input=json.dumps(arguments))
        printed = json.loads(ran.stdout, object_hook=Record)
        assert not ran.returncode or printed.error.code == "plugin-failed", ran
        error = printed.error.message if ran.returncode else None
        # The command also tells of the tier, and repeats the error.
        said = ran.stderr.removesuffix(f"runyard: {error}\n")
        notices = re.findall(r"^runyard: (?!using the `)(.*)", said, re.MULTILINE)
        return Record(result=None if error else printed, error=error, notices=notices)

    def request(self, url, *flags, **request):
        return self.call("fetch", *flags, request={"url": url, **request})

    def fetch(self, url, *, method=None, headers=(), body=None, tunnel=False):
        # WASI has tunnels only for HTTPS, and no way to set `Host`.
        url = url.replace("http://", "https://") if tunnel else url
        headers = [header for header in headers if header[0] != "Host"]
        headers += [("Content-Length", str(len(body)))] if body else []
        called = self.request(url, method=method, headers=headers, body=body)
        response = called.result
        return Record(
            exit_code=int(not response or response.status >= 400),
            timed_out=False,
            stdout=response.start if response else "",
            stderr=called.error or str(response.status),
            notices=called.notices,
        )
